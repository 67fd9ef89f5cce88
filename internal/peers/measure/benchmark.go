package measure

import (
	"cmp"
	"testing"
)

// Benchmark runs each row as a sub-benchmark that reports both figures and
// their ratio. Under -short it only shows that the rows run and that their sides
// agree: one round, at a size of 10,000 at most.
func Benchmark(b *testing.B, rows []Row) {
	for _, row := range rows {
		if testing.Short() {
			row.Size, row.Rounds = min(row.Size, 10_000), 1
		}
		b.Run(row.Package+"/"+row.Work+"/"+row.Peer, func(b *testing.B) {
			if err := row.Check(); err != nil {
				b.Fatal(err)
			}
			var m []float64
			for b.Loop() {
				m = Medians(row.Size, row.Rounds, row.Ours, row.Theirs)
			}
			unit := cmp.Or(row.Unit, "ns")
			b.ReportMetric(0, "ns/op") // that would be the time of the whole comparison
			b.ReportMetric(m[0], "marrow-"+unit)
			if row.Theirs != nil {
				b.ReportMetric(m[1], "peer-"+unit)
				b.ReportMetric(m[1]/m[0], "ratio")
			}
		})
	}
}

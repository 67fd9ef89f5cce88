// Package bloom compares marrow's bloom and scalable with the classic filter of
// bits-and-blooms and the split-block filter of parquet-go.
package bloom

import (
	"slices"

	"github.com/marrow/marrow/internal/peers/measure"
)

const (
	classicName = "bits-and-blooms/bloom"
	parquetName = "parquet-go"
)

// Rows lists the comparisons.
var Rows = slices.Concat(
	singleKeys(measure.Row{Package: "bloom", Work: "100k keys at 1%", Peer: classicName, Vector: true}, blocked, classic),
	singleKeys(measure.Row{Package: "bloom", Work: "100k keys at 1%", Peer: parquetName, Vector: true}, blocked, splitBlock),
	[]measure.Row{
		{
			Package: "bloom", Work: "batch lookup; 100M keys at 0.1%", Peer: parquetName,
			Size: 100_000_000, Other: 10_000_000, Vector: true, Ours: batchLookup, Theirs: splitBlockBatchLookup,
		},
		{
			Package: "bloom", Work: "size; 100M keys at 0.1%", Peer: "RedisBloom's default", Unit: "MB",
			Size: 100_000_000, Rounds: 1, Ours: megabytes, Theirs: redisBloomMegabytes,
		},
		{
			Package: "bloom", Work: "measured false positives; 100M keys at 0.1%", Unit: "%",
			Size: 100_000_000, Rounds: 1, Ours: falsePositives,
		},
	},
	singleKeys(measure.Row{Package: "scalable", Work: "one layer, 100k keys at 1%", Peer: classicName}, oneLayer, classic),
	singleKeys(measure.Row{Package: "scalable", Work: "grown to four layers, 100k keys at 1%", Peer: classicName}, grown, classic),
)

// singleKeys returns the rows for add, hit and miss, with the rest as in like.
func singleKeys(like measure.Row, ours, theirs func(n int) contender) []measure.Row {
	row := func(work string, run func(contender, int) measure.Round) measure.Row {
		r := like
		r.Work, r.Size, r.Other = work+"; "+like.Work, 100_000, 1_000_000
		r.Ours = func(n int) measure.Round { return run(ours(n), n) }
		r.Theirs = func(n int) measure.Round { return run(theirs(n), n) }
		return r
	}
	return []measure.Row{row("add", add), row("hit", hit), row("miss", miss)}
}

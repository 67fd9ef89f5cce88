package trie

import (
	"testing"

	"github.com/marrow/marrow/internal/peers/measure"
)

func BenchmarkRows(b *testing.B) { measure.Benchmark(b, Rows) }

func TestRowsAgree(t *testing.T) {
	for _, row := range Rows {
		if row.Peer == "" {
			continue
		}
		if err := row.Agree(min(row.Size, 1000)); err != nil {
			t.Errorf("%s: %s: %v", row.Package, row.Work, err)
		}
	}
}

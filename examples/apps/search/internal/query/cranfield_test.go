package query

import (
	"compress/gzip"
	"fmt"
	"html"
	"io"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/internal/testkit"
)

func readTSV(t *testing.T, name string) (rows [][]string) {
	t.Helper()
	file, err := os.Open(testkit.Data(t, "cranfield/"+name))
	sitetest.Check(t, err)
	var r io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		r = testkit.Must(gzip.NewReader(file))
	}
	for line := range strings.Lines(string(testkit.Must(io.ReadAll(r)))) {
		rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	sitetest.Check(t, file.Close())
	return rows
}

// Cyril Cleverdon's Cranfield collection: 1,400 abstracts and 225 queries, with
// judgements of relevance, which are taken as yes or no.
func TestCranfield(t *testing.T) {
	docs, queries := readTSV(t, "docs.tsv.gz"), readTSV(t, "queries.tsv")
	relevant, counts := map[[2]string]bool{}, map[string]int{}
	for _, row := range readTSV(t, "qrels.tsv") {
		if row[2] != "-1" {
			relevant[[2]string{row[0], row[1]}] = true
			counts[row[0]]++
		}
	}
	for name, layout := range map[string]string{"text alone": "<p>%[2]s", "title and text": "<title>%s</title><p>%s"} {
		var bodies []string
		for _, doc := range docs {
			bodies = append(bodies, fmt.Sprintf(layout, html.EscapeString(doc[1]), html.EscapeString(doc[2])))
		}
		e, sum := engineOf(t, "", bodies...), 0.0
		for _, q := range queries {
			var gain, ideal float64
			for rank, id := range found(t, e, q[1]) {
				if relevant[[2]string{q[0], docs[id][0]}] {
					gain += 1 / math.Log2(float64(rank+2))
				}
			}
			for rank := range min(10, counts[q[0]]) {
				ideal += 1 / math.Log2(float64(rank+2))
			}
			sum += gain / ideal
		}
		ndcg := sum / float64(len(queries))
		t.Logf("%s: nDCG@10 is %.4f", name, ndcg)
		if !(ndcg >= 0.38) || len(queries) != 225 {
			t.Errorf("%s: want at least 0.38 on 225 queries, not %d", name, len(queries))
		}
	}
}

package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
)

// perItem returns a side whose figure is in proportion to the size.
func perItem(cost float64) func(int) measure.Round {
	return func(n int) measure.Round { return func() float64 { return cost * float64(n) } }
}

func sample() []result {
	return []result{
		measureRow(measure.Row{Package: "a", Work: "up", Peer: "p<q", Size: 10, Rounds: 1, Other: 100, Ours: perItem(1), Theirs: perItem(300)}),
		measureRow(measure.Row{Package: "a", Work: "down", Peer: "p<q", Size: 10, Rounds: 1, Other: 1, Ours: perItem(4), Theirs: perItem(3)}),
		measureRow(measure.Row{Package: "b", Work: "memory", Unit: "B", Size: 10, Rounds: 1, Ours: perItem(2.5)}),
	}
}

func TestMarkdown(t *testing.T) {
	const want = "| a | up | 10.0 ns | p<q | 3.00 µs | 300× |  |  | 10.0× |\n" +
		"| a | down | 40.0 ns | p<q | 30.0 ns | 0.750× |  |  | 10.0× |\n" +
		"| b | memory | 25.0 B |  |  |  |  |  |  |\n"
	if got := markdown(sample()); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%swant it to end in:\n%s", got, want)
	}
}

func TestChart(t *testing.T) {
	var svg struct {
		Dots  []struct{} `xml:"circle"`
		Texts []string   `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(chart(sample())), &svg); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(svg.Texts, "|"); len(svg.Dots) != 2 || !strings.HasSuffix(got, "a|p<q|0.750 to 300×") {
		t.Errorf("%d dots and the texts %s", len(svg.Dots), got)
	}
}

func TestSplice(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(path, []byte("a\n<!-- begin table -->\nold\n<!-- end table -->\nb\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := splice(path, "new\n"); err != nil {
		t.Fatal(err)
	}
	if got := string(testkit.Must(os.ReadFile(path))); got != "a\n<!-- begin table -->\nnew\n<!-- end table -->\nb\n" {
		t.Errorf("got %q", got)
	}
}

func TestHeadlinesNameTheFastestPeer(t *testing.T) {
	results := append(sample(), result{Package: "a", Work: "up", Peer: "quick", Unit: "ns", Ours: 10, Theirs: 10.2})
	got, err := headlines(results, []job{{"a", "up"}})
	if err != nil || !strings.Contains(got, "each of 2 timed jobs, marrow is ahead in 0, within 5% in 1 and behind in 1.") ||
		!strings.HasSuffix(got, "| a | up | 10.0 ns | quick | 1.02× |\n| a | down | 40.0 ns | p<q | 0.750× |\n") {
		t.Errorf("got %v:\n%s", err, got)
	}
	if _, err := headlines(results, []job{{"b", "memory"}}); err == nil {
		t.Error("made a headline of a row with no peer")
	}
}

func TestEveryRowComparesAnswersAndEveryHeadlineHasARow(t *testing.T) {
	jobs := map[job]bool{}
	for _, row := range rows {
		jobs[job{row.Package, row.Work}] = row.Theirs != nil
		if row.Theirs != nil && row.Agree == nil {
			t.Errorf("%s: %s does not compare its answers with %s's", row.Package, row.Work, row.Peer)
		}
	}
	for _, j := range headlineJobs {
		if !jobs[j] {
			t.Errorf("%v has no row with a peer", j)
		}
	}
}

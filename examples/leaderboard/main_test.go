package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func Example() {
	if err := run(os.Stdout, options{repeats: "best"}); err != nil {
		fmt.Println(err)
	}
	// Output:
	// Made-up players; use -scores FILE for your own.
	//
	// Top 10 of 21 by score, highest first
	//    1  9875  lynx
	//    2  9400  ibex
	//    2  9400  badger
	//    4  8800  stoat
	//    5  8420  raven
	//    6  8150  heron
	//    7  7925  vole
	//    8  7300  marten
	//    9  7010  gecko
	//   10  6650  newt
	//
	// otter has rank 14 of 21, in a tie of 3
	//   11  6100  hare
	//   13  5900  finch
	//   14  5200  pike
	// > 14  5200  otter
	//   14  5200  egret
	//   17  4750  mole
	//   18  4100  wren
}

func runOn(t *testing.T, content string, o options) (string, error) {
	t.Helper()
	o.scores, o.repeats = filepath.Join(t.TempDir(), "in.csv"), cmp.Or(o.repeats, "best")
	if err := os.WriteFile(o.scores, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := run(&out, o)
	return out.String(), err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const want = ", highest first\n> 1  12.5  ann\n  2    -3  bo\n\nann has rank 1 of 2\n> 1  12.5  ann\n  2    -3  bo\n"
	for name, content := range map[string]string{
		"bare":          "ann,12.5\nbo,-3",
		"spreadsheet":   "\ufeffSpring cup;\r\n;\r\nPlayer;Score\r\n\"ann\";12,5\r\n\r\nbo;-3,0\r\nTotal;9,5\r\n",
		"other columns": "Rank\tPoints\tTeam\tName\n1\t12.5\tred\tann\n2\t-3\tblue\tbo\n",
	} {
		if got, err := runOn(t, content, options{player: "ann"}); !strings.HasSuffix(got, want) || err != nil {
			t.Errorf("%s: error %v, output:\n%s", name, err, got)
		}
	}
}

func TestColumnsAndOrder(t *testing.T) {
	for o, want := range map[options]string{
		{scores: "club-pts"}: "Top 2 of 2 by Pts, highest first\n  1  80  A\n  2  35  B\n",
		{scores: "club-pts", columns: "club,lost", order: "lowest"}: "Top 2 of 2 by Lost, lowest first\n  1   7  A\n  2  23  B\n",
		{scores: "club-pts", columns: "1,2"}:                        "Top 2 of 2 by Played, highest first\n  1  38  B\n  2  37  A\n",
		{scores: "hackerrank"}:                                      "Top 2 of 2 by score, highest first\n  1     265  ann\n  2  192.27  bo\n",
		{scores: "times"}:                                           "Top 2 of 2 by time, lowest first\n  1  2.15  ann\n  2   9.5  bo\n",
		{scores: "times", order: "highest"}:                         "Top 2 of 2 by time, highest first\n  1  26.18  ann\n  2    9.5  bo\n",
		{scores: "typo-in-first-row"}:                               `typo-in-first-row.csv:1: the score "9O0" is not a number`,
	} {
		o.scores, o.repeats = "testdata/leaderboard-"+o.scores+".csv", "best"
		var out strings.Builder
		if err := run(&out, o); err != nil {
			out.WriteString(err.Error())
		}
		if !strings.Contains(out.String(), want) {
			t.Errorf("%+v:\n%s\nwant\n%s", o, &out, want)
		}
	}
}

func TestOutput(t *testing.T) {
	const repeated = "ann,2\nann,5\nann,1\n"
	for _, c := range []struct {
		content string
		options options
		want    string
	}{
		{repeated, options{repeats: "best"}, "  1  5  ann\n"},
		{repeated, options{repeats: "last"}, "  1  1  ann\n"},
		{repeated, options{repeats: "sum"}, "  1  8  ann\n"},
		{"a,9\nb,1\nc,1\nd,1\ne,1\nf,1\ng,1\nh,1\ni,1\nj,1\nk,1\nl,1\nm,0\n", options{}, "   2  1  d\n  and 2 more at rank 2\n"},
		{"a,2\nb,1\n", options{player: "b"}, "b has rank 2 of 2\n  1  2  a\n> 2  1  b\n"},
		{"a,2\nb,1\nTotal,0\n", options{}, "  3  0  Total\n"},
		{"a,2:03:59\nb,1:02.50\nc,59.8\nd,62.5\n", options{}, "by column 2, lowest first\n  1   0:59.8  c\n  2   1:02.5  d\n  2   1:02.5  b\n  4  2:03:59  a\n"},
		{"Pos;Name;Lap time (s)\n2;a;3,5\n1;b;0\n", options{}, "by Lap time (s), lowest first\n  1    0  b\n  2  3.5  a\n"},
		{"name,time played\na,1\nb,2\n", options{}, "highest first\n  1  2  b\n  2  1  a\n"},
		{"id,score\n17,5\n", options{}, "  1  5  17\n"},
		{"Team,2025,2026\na,1,2\n", options{columns: "team,2026"}, "by 2026, highest first\n  1  2  a\n"},
		{"id,hacker,score\n1,a,5\n", options{}, "  1  5  a\n"},
		{repeated, options{repeats: "sum", order: "lowest"}, "  1  8  ann\n"},
		{"a\x1b[2J,1\n", options{}, `"a\x1b[2J"` + "\n"},
	} {
		if got, err := runOn(t, c.content, c.options); !strings.HasSuffix(got, c.want) || err != nil {
			t.Errorf("%q with %+v: error %v, output:\n%s", c.content, c.options, err, got)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for _, c := range []struct {
		content string
		options options
		want    string
	}{
		{"ann,1\nbo,NaN\n", options{}, `in.csv:2: the score "NaN" is not a number`},
		{"ann;980\nbo;12.500\n", options{}, `in.csv:2: the score "12.500" could have a thousands separator`},
		{"ann,1\nbo\n", options{}, "in.csv:2: the score is missing"},
		{"a,59\nb,1:02\n", options{}, `in.csv:2: "1:02" is a time, but`},
		{"a,1:75\n", options{}, `the score "1:75" is not a number`},
		{"Played,Pts\n38,80\n", options{}, "cannot tell which column is the player"},
		{"name,won,lost\na,1,2\n", options{}, "cannot tell which column is the score"},
		{"hacker,team,score\na,red,2\n", options{}, "cannot tell which column is the player"},
		{"Team,2025,2026\na,1,2\n", options{}, `in.csv:1: "Team" looks like a heading`},
		{"ann,1\n", options{order: "up"}, "want highest or lowest"},
		{"player,score\n", options{}, "no rows of player, score"},
		{"ann,1e308\nann,1e308\n", options{repeats: "sum"}, `in.csv:2: the sum of the scores of "ann" is out of range`},
		{"ann,1\n", options{repeats: "mean"}, "want best, last or sum"},
		{"ann,1\n", options{player: "bo"}, `no player is called "bo"`},
		{"ann,1\n", options{player: "Ann"}, `did you mean "ann"?`},
	} {
		if got, err := runOn(t, c.content, c.options); got != "" || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q with %+v: error %v, output %q; want %s", c.content, c.options, err, got, c.want)
		}
	}
}

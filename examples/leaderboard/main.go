// Leaderboard ranks players by score. It prints the top ten, one player's rank,
// and the players around them.
//
//	go run ./examples/leaderboard                              made-up players
//	go run ./examples/leaderboard -scores FILE -player NAME    your own
//
// A scores file has rows of player and score. A player with several rows keeps
// the best score; -repeats last or -repeats sum changes that. Players with equal
// scores share a rank, and the ranks that they use up are skipped: 1, 2, 2, 4.
// They are listed as Redis lists them, from Z to A.
//
// The highest score ranks first, except that the lowest does for times: scores
// written as 1:23.45 or 2:03:59, or a column with a name such as time, seconds or
// strokes. The output says which, and -order lowest or -order highest decides.
//
// The file is UTF-8, with tabs, commas, semicolons, | or :: between the fields.
// Quotes, blank rows and gzip (FILE.gz) are all fine. Under a header that names
// the player and the score, they may be any two columns, and titles may stand
// above it. Where its names are not the usual ones, choose the columns with
// -columns Club,Won or, by position, -columns 1,3. A row called Total or Sum that
// adds up those above it is passed over.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/marrow/marrow/skiplist/zset"
)

// samplePlayer is tied, and outside the top ten.
const samplePlayer = "otter"

type options struct {
	scores, columns, player, repeats, order string
}

func main() {
	var o options
	flag.StringVar(&o.scores, "scores", "", "`file` of player, score (default: made-up players)")
	flag.StringVar(&o.columns, "columns", "", "the `player,score` columns: names in the header, or positions from 1")
	flag.StringVar(&o.order, "order", "", "which score ranks first: `highest or lowest` (default: lowest for times, else highest)")
	flag.StringVar(&o.player, "player", "", "`name` of a player to find")
	flag.StringVar(&o.repeats, "repeats", "best", "what counts of a player's several rows: best, last or sum")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "leaderboard: unexpected argument %q; use -scores FILE and -player NAME\n", flag.Arg(0))
		os.Exit(2)
	}
	out := bufio.NewWriter(os.Stdout)
	if err := errors.Join(run(out, o), out.Flush()); err != nil {
		fmt.Fprintln(os.Stderr, "leaderboard:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, o options) error {
	board, err := load(o)
	if err != nil {
		return err
	}
	if _, known := board.set.Score(o.player); !known && o.player != "" {
		return unknownPlayer(&board.set, o.player)
	}
	if o.scores == "" {
		fmt.Fprint(w, "Made-up players; use -scores FILE for your own.\n\n")
		if o.player == "" {
			o.player = samplePlayer
		}
	}
	board.printTop(w, o.player)
	if o.player != "" {
		board.printPlayer(w, o.player)
	}
	return nil
}

func unknownPlayer(board *zset.Set, name string) error {
	for player := range board.Backward() {
		if strings.EqualFold(player, name) {
			return fmt.Errorf("no player is called %q; did you mean %q?", name, player)
		}
	}
	return fmt.Errorf("no player is called %q", name)
}

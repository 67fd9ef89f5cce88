// Music finds similar listeners and similar songs, and recommends songs with
// the reasons for each.
//
//	go run ./examples/music                            a small made-up catalogue
//	go run ./examples/music -ratings FILE -user ID     your own ratings
//	go run ./examples/music -ratings FILE -test FILE   how good the picks are
//
// With -factors the picks come from vectors that package factors learns first. They
// are better, and a long training shows its progress on standard error.
//
// A ratings file has rows of user, song and score. Scores are 5 on repeat,
// 4 loved, 3 saved, 2 searched, 1 finished, 0 unheard and -1 skipped, and a later
// row replaces an earlier one for the same user and song. Half stars are rounded
// up, and MovieLens is read as downloaded:
//
//	go run ./examples/music -ratings u.data -names u.item -song "Toy Story (1995)"
//
// In place of a score a row may have an event: repeat, love, save, search, finish
// or skip. Of a user's events for one song the highest on that scale counts, so
// skipping a loved song once leaves it loved.
//
// With -plays the third column counts plays instead, as in the user_artists.dat
// of the HetRec 2011 Last.fm set. Rows for the same user and song add up. The
// most played fifth of a user's songs score 5, the next fifth 4, and so on.
//
// With -test it recommends ten songs to each user of that file, and counts as a
// hit every song that the file lists for them, whatever its score.
//
// Files are UTF-8, with tabs, commas, semicolons, | or :: between the fields.
// Quotes, blank rows and gzip (FILE.gz) are all fine. A header that names the
// columns may put them in any order, and titles may stand above it. Where its
// names are not the usual ones, choose the columns with -columns who,what,stars
// or, by position, -columns 2,1,3.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/factors"
)

type (
	model  = recommend.Model[string, string]
	rating = recommend.Rating[string, string]
)

type options struct {
	ratings, names, test string // files
	columns, nameColumns string
	user, song           string
	plays, factors       bool
}

func main() {
	var o options
	flag.StringVar(&o.ratings, "ratings", "", "`file` of user, song, and a score or an event: repeat, love, save, search, finish, skip (default: a made-up catalogue)")
	flag.StringVar(&o.columns, "columns", "", "the `user,song,score` columns of -ratings and -test: names in the header, or positions from 1")
	flag.BoolVar(&o.plays, "plays", false, "the third column counts plays; turn those into scores")
	flag.StringVar(&o.names, "names", "", "`file` of song, name")
	flag.StringVar(&o.nameColumns, "name-columns", "", "the `song,name` columns of -names, as for -columns")
	flag.StringVar(&o.song, "song", "", "`id or name` of the song whose neighbours are shown (default: the listener's favourite)")
	flag.StringVar(&o.user, "user", "", "`id` of the listener to recommend to (default: the first)")
	flag.StringVar(&o.test, "test", "", "`file` of held-out ratings: print precision, recall and nDCG at 10")
	flag.BoolVar(&o.factors, "factors", false, "train vectors for listeners and songs, and recommend from those")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "music: unexpected argument %q; name the ratings with -ratings FILE\n", flag.Arg(0))
		os.Exit(2)
	}
	out := bufio.NewWriter(os.Stdout)
	if err := errors.Join(run(out, o), out.Flush()); err != nil {
		fmt.Fprintln(os.Stderr, "music:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, o options) error {
	if o.ratings == "" && (o.plays || o.test != "") {
		return errors.New("-plays and -test need -ratings FILE")
	}
	ratings, err := readRatings(o.ratings, o)
	if err != nil {
		return err
	}
	names, err := readNames(o, ratings)
	if err != nil {
		return err
	}
	m := new(model)
	for _, r := range ratings {
		if _, err := m.Rate(r.User, r.Song, r.Score); err != nil {
			return err
		}
	}
	if m.Len() == 0 {
		return fmt.Errorf("%s: every song is unheard, so there is nothing to learn from", o.ratings)
	}
	song, err := findSong(m, names, o.song)
	if err != nil {
		return err
	}
	tested, err := readHeldOut(m, o)
	if err != nil {
		return err
	}
	if _, known := m.UserDistance(o.user, o.user); !known && o.user != "" {
		return fmt.Errorf("the user %q has no ratings", o.user)
	}
	picker, err := prepare(m, o)
	if err != nil {
		return err
	}
	if o.test != "" {
		q := evaluate(picker, tested)
		fmt.Fprintf(w, "precision@10 %.4f\nrecall@10 %.4f\nnDCG@10 %.4f\n", q.precision, q.recall, q.ndcg)
		if o.user == "" && o.song == "" {
			return nil
		}
		fmt.Fprintln(w)
	}
	if o.ratings == "" {
		fmt.Fprintln(w, "A made-up catalogue; use -ratings FILE for your own.")
	}
	report{w, m, picker, names}.print(o.user, song)
	return nil
}

// A recommender is the model itself, or vectors that were learned from it.
type recommender interface {
	Recommend(user string, n int, skip func(string) bool) []recommend.Pick[string]
	Explain(user, song string) (users, songs []recommend.Reason[string])
}

func prepare(m *model, o options) (recommender, error) {
	ctx := context.Background()
	switch {
	case o.factors:
		return factors.TrainWith(ctx, m, factors.Config{}, progressLine(os.Stderr, time.Second))
	case o.test != "": // every user will ask
		return m, m.Refresh(ctx)
	}
	return m, nil
}

// progressLine keeps one line up to date, once training has lasted for the delay.
func progressLine(w io.Writer, delay time.Duration) func(done, rounds int) {
	start := time.Now()
	return func(done, rounds int) {
		if time.Since(start) < delay {
			return
		}
		fmt.Fprintf(w, "\rTraining: round %d of %d", done, rounds)
		if done == rounds {
			fmt.Fprintln(w)
		}
	}
}

// findSong returns the id of the song that has this id or name, if one is wanted.
func findSong(m *model, names map[string]string, wanted string) (string, error) {
	if wanted == "" {
		return "", nil
	}
	found := map[string]bool{}
	for r := range m.All() {
		if r.Song == wanted {
			return wanted, nil
		}
		if strings.EqualFold(r.Song, wanted) || strings.EqualFold(names[r.Song], wanted) {
			found[r.Song] = true
		}
	}
	ids := slices.SortedFunc(maps.Keys(found), compareIDs)
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("no rated song has the id or name %q", wanted)
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%d songs are called %q; give one of the ids %q", len(ids), wanted, ids[:min(len(ids), 10)])
}

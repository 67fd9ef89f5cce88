package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/marrow/marrow/examples/internal/table"
	"github.com/marrow/marrow/recommend"
)

//go:embed catalogue.csv
var catalogue string

// What a header may call the columns.
const (
	userNames  = "user userid listener listenerid username customerid"
	songIDs    = "songid trackid movieid itemid"
	songTitles = "songname songtitle trackname tracktitle movietitle title"
	songNames  = "song " + songIDs + " track movie item " + songTitles + " artist artistid artistname"
	scoreNames = "score rating stars event eventtype action"
	playsNames = "plays playcount listens listencount"
	countNames = "count weight" // either plays or scores
)

// events gives the score for each thing that a listener can do.
var events = map[string]recommend.Score{
	"repeat": recommend.OnRepeat, "repeated": recommend.OnRepeat, "on repeat": recommend.OnRepeat,
	"love": recommend.Loved, "loved": recommend.Loved,
	"save": recommend.Saved, "saved": recommend.Saved,
	"search": recommend.Searched, "searched": recommend.Searched,
	"finish": recommend.Finished, "finished": recommend.Finished,
	"skip": recommend.Skipped, "skipped": recommend.Skipped,
}

// A row is a user, a song, and a score or a number of plays.
type row struct {
	user, song string
	value      int64
}

// maxPlays is for one row. It keeps any sum of rows far from overflow.
const maxPlays = 1 << 32

// readRows reads the file, or the catalogue if there is no path.
func readRows(path string, o options) ([]row, error) {
	valueNames, readValue := scoreNames+" "+playsNames+" "+countNames, readScore
	if o.plays {
		valueNames, readValue = playsNames+" "+countNames+" "+scoreNames, readPlays
	}
	format := table.Format{Chosen: o.columns, Columns: []table.Column{
		{Names: userNames}, {Names: songNames}, {Names: valueNames, Kind: table.Number},
	}}
	var rows []row
	highest := map[[2]string]recommend.Score{} // of the events so far, by user and song
	visit := func(r table.Row) error {
		user, song := r.ID(0), r.ID(1)
		if len(rows) == 0 && !o.plays && countsPlays(r.Heading(2)) {
			return fmt.Errorf("the column %q counts plays; add -plays", r.Heading(2))
		}
		if score, isEvent := events[strings.ToLower(r.Text(2))]; isEvent && !o.plays {
			if before, seen := highest[[2]string{user, song}]; seen {
				score = max(score, before)
			}
			highest[[2]string{user, song}] = score
			rows = append(rows, row{user, song, int64(score)})
			return nil
		}
		value, err := readValue(r)
		rows = append(rows, row{user, song, value})
		return err
	}
	var err error
	if path == "" {
		err = format.Read("catalogue.csv", strings.NewReader(catalogue), visit)
	} else {
		err = format.ReadFile(path, visit)
	}
	return rows, err
}

func countsPlays(heading string) bool {
	return slices.Contains(strings.Fields(playsNames), table.Simplify(heading))
}

func readScore(r table.Row) (int64, error) {
	stars, err := r.Float(2)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%w; want -1 to 5, or repeat, love, save, search, finish or skip", err)
	case stars < float64(recommend.Skipped) || stars > float64(recommend.OnRepeat):
		return 0, fmt.Errorf("the score %s is not from -1 to 5; if the column counts plays, add -plays", r.Text(2))
	case math.Mod(stars, 0.5) != 0 || stars == -0.5:
		return 0, fmt.Errorf("the score %s is neither a whole number nor a half star", r.Text(2))
	}
	return int64(math.Ceil(stars)), nil
}

func readPlays(r table.Row) (int64, error) {
	plays, err := r.Int(2)
	if err == nil && (plays < 0 || plays > maxPlays) {
		return 0, fmt.Errorf("the number of plays %d is not from 0 to %d", plays, int64(maxPlays))
	}
	return plays, err
}

func readRatings(path string, o options) ([]rating, error) {
	rows, err := readRows(path, o)
	if err != nil {
		return nil, err
	}
	if o.plays {
		rows = scorePlays(rows)
	}
	ratings := make([]rating, len(rows))
	for i, r := range rows {
		ratings[i] = rating{User: r.user, Song: r.song, Score: recommend.Score(r.value)}
	}
	return ratings, nil
}

// scorePlays gives the song at position r of a user's n, most played first, the
// score 5 - floor(5r/n). The rows keep their order.
func scorePlays(rows []row) []row {
	var totals []row
	at, byUser := map[[2]string]int{}, map[string][]int{}
	for _, r := range rows {
		if i, seen := at[[2]string{r.user, r.song}]; seen {
			totals[i].value += r.value
		} else if r.value > 0 {
			at[[2]string{r.user, r.song}] = len(totals)
			byUser[r.user] = append(byUser[r.user], len(totals))
			totals = append(totals, r)
		}
	}
	for _, own := range byUser {
		slices.SortFunc(own, func(i, j int) int {
			return cmp.Or(cmp.Compare(totals[j].value, totals[i].value), compareIDs(totals[i].song, totals[j].song))
		})
		for r, i := range own {
			totals[i].value = int64(5 - 5*r/len(own))
		}
	}
	return totals
}

// compareIDs puts numbers first, by value, and then other ids, by their bytes.
func compareIDs(a, b string) int {
	digits := func(id string) uint {
		if strings.Trim(id, "0123456789") != "" {
			return ^uint(0)
		}
		return uint(len(id))
	}
	return cmp.Or(cmp.Compare(digits(a), digits(b)), strings.Compare(a, b))
}

// readNames returns the songs' names by their ids.
func readNames(o options, ratings []rating) (map[string]string, error) {
	names := map[string]string{}
	if o.names == "" {
		return names, nil
	}
	format := table.Format{Chosen: o.nameColumns, Flag: "-name-columns", Rewrite: decodeMovieLens, Columns: []table.Column{
		{Names: songIDs + " id artistid song"},
		{Names: "name " + songTitles + " song track movie artistname artist label", Kind: table.Name, MayBeEmpty: true},
	}}
	err := format.ReadFile(o.names, func(r table.Row) error {
		names[r.ID(0)] = r.Text(1)
		return nil
	})
	if err == nil && !slices.ContainsFunc(ratings, func(r rating) bool { return names[r.Song] != "" }) {
		err = fmt.Errorf("%s: names none of the rated songs; choose its columns of song and name with -name-columns", o.names)
	}
	return names, err
}

var movieLensRow = regexp.MustCompile(`^\d+(\||::)`)

// decodeMovieLens turns a title from MovieLens 100K or 1M, which are in Latin-1, into UTF-8.
func decodeMovieLens(line string) string {
	if utf8.ValidString(line) || !movieLensRow.MatchString(line) {
		return line
	}
	runes := make([]rune, len(line))
	for i := range runes {
		runes[i] = rune(line[i])
	}
	return string(runes)
}

package main

import (
	_ "embed"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/marrow/marrow/examples/internal/table"
	"github.com/marrow/marrow/skiplist/zset"
)

//go:embed scores.csv
var sample string

// Indexes into columns.
const (
	playerColumn = iota
	scoreColumn
)

var columns = []table.Column{
	playerColumn: {Kind: table.Name, Names: "player playername name username nickname user member athlete runner swimmer driver rider playerid userid"},
	scoreColumn:  {Kind: table.Number, Names: "score points highscore totalscore totalpoints pts total rating"},
}

// groupNames may head the players, but often stand beside them, and so do not name that column.
const groupNames = "team club country countryname nation state region city school class house company student"

var (
	// lowerIsBetter matches the heading of a column such as "Lap time (s)" or "best_time".
	lowerIsBetter = regexp.MustCompile(`(?i)(^|[^a-z]|lap|best|finish|total)(time|seconds|secs|duration|strokes|rank|position|place)\s*($|[(\[]|[_ ]m?s$)`)
	// clock matches minutes:seconds and hours:minutes:seconds.
	clock = regexp.MustCompile(`^(?:(\d{1,5}):([0-5]\d)|(\d{1,5})):([0-5]\d(?:[.,]\d+)?)$`)
)

// A board holds the players, the best last. Where the lowest score is the best,
// it holds the scores negated, so that all else works one way.
type board struct {
	set    zset.Set
	column string // that the scores come from
	lowest bool   // ranks first
	clock  bool   // scores are seconds, and are shown as 1:23.45
}

// load reads the file of scores, or the sample if there is none.
func load(o options) (*board, error) {
	if !slices.Contains([]string{"best", "last", "sum"}, o.repeats) {
		return nil, fmt.Errorf("-repeats is %q; want best, last or sum", o.repeats)
	}
	if !slices.Contains([]string{"", "highest", "lowest"}, o.order) {
		return nil, fmt.Errorf("-order is %q; want highest or lowest", o.order)
	}
	b := new(board)
	sum := 0.0
	visit := func(row table.Row) error {
		score, isClock, err := readScore(row)
		switch {
		case err != nil:
			return err
		case b.set.Len() == 0 && o.columns == "" && row.Heading(playerColumn) == "" && isHeading(row.Text(playerColumn)):
			return fmt.Errorf("%q looks like a heading", row.Text(playerColumn))
		case b.set.Len() == 0:
			b.column = row.Heading(scoreColumn)
			b.lowest = o.order == "lowest" || o.order == "" && (isClock || lowerIsBetter.MatchString(b.column))
			if b.column == "" {
				b.column = fmt.Sprint("column ", row.Position(scoreColumn))
			}
		case isTotal(row.Text(playerColumn), score, sum):
			return nil
		case isClock && !b.lowest && o.order == "":
			return fmt.Errorf("%q is a time, but the first score is not; add -order lowest or -order highest", row.Text(scoreColumn))
		}
		b.clock = b.clock || isClock
		sum += score
		// The set keeps the name, which must not keep its whole line alive.
		return b.record(strings.Clone(row.ID(playerColumn)), b.oriented(score), o.repeats)
	}
	format := table.Format{Columns: columns, Chosen: o.columns}
	if o.scores == "" {
		return b, format.Read("scores.csv", strings.NewReader(sample), visit)
	}
	return b, format.ReadFile(o.scores, visit)
}

// readScore returns a row's number, or its time in seconds.
func readScore(row table.Row) (score float64, isClock bool, err error) {
	score, err = row.Float(scoreColumn)
	if err == nil {
		return score, false, nil
	}
	parts := clock.FindStringSubmatch(row.Text(scoreColumn))
	if parts == nil {
		return 0, false, err
	}
	hours, minutes, seconds := "0"+parts[1], parts[2]+parts[3], strings.Replace(parts[4], ",", ".", 1)
	d, err := time.ParseDuration(hours + "h" + minutes + "m" + seconds + "s")
	return float64(d) / float64(time.Second), true, err
}

// isHeading tells a header such as "Team,2025,2026", which is also a valid row, from a player.
func isHeading(name string) bool {
	return slices.Contains(strings.Fields(groupNames), table.Simplify(name))
}

// isTotal tells a spreadsheet's row of totals from a player of that name.
func isTotal(name string, score, sumAbove float64) bool {
	switch strings.ToLower(strings.TrimSuffix(name, ":")) {
	case "total", "totals", "grand total", "sum":
		return math.Abs(score-sumAbove) <= 0.001*math.Abs(sumAbove) // it may be rounded
	}
	return false
}

// oriented turns a score into what the set holds, and back.
func (b *board) oriented(score float64) float64 {
	if b.lowest && score != 0 {
		return -score
	}
	return score
}

func (b *board) record(player string, score float64, repeats string) error {
	switch repeats {
	case "best":
		_, _, err := b.set.AddIf(player, score, zset.GT)
		return err
	case "last":
		_, err := b.set.Add(player, score)
		return err
	}
	sum, err := b.set.Incr(player, score)
	if math.IsInf(sum, 0) {
		return fmt.Errorf("the sum of the scores of %q is out of range", player)
	}
	return err
}

// format writes a score of the set as the file has it.
func (b *board) format(score float64) string {
	score = b.oriented(score)
	if !b.clock || score < 0 || score > 1e9 {
		return strconv.FormatFloat(score, 'f', -1, 64)
	}
	d := time.Duration(score * float64(time.Second)).Round(time.Microsecond)
	t := time.Time{}.Add(d)
	if d < time.Hour {
		return t.Format("4:05.999999")
	}
	return fmt.Sprintf("%d:%s", int(d.Hours()), t.Format("04:05.999999"))
}

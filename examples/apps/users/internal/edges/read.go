// Package edges reads a friendship graph from a file, and adds it to the database.
package edges

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/marrow/marrow/examples/internal/table"
	"github.com/marrow/marrow/examples/internal/text"
)

const (
	// Later sign-ups count on from the highest id, and must stay exact as JSON numbers.
	maxID    = 1e15
	maxEdges = 100_000_000
)

// What a header may call the two ids.
const (
	userNames = "user userid user1 userid1 user1id usera fromuserid fromuser fromid fromnodeid from " +
		"sourceid source src node1 id1 followerid follower requesterid senderid"
	friendNames = "friend friendid frienduserid user2 userid2 user2id userb touserid touser toid tonodeid to " +
		"targetid target dst node2 id2 followeeid followee followedid addresseeid receiverid"
)

var columns = []table.Column{{Names: userNames, Kind: table.Number}, {Names: friendNames, Kind: table.Number}}

// An Edge is a friendship between two ids.
type Edge struct{ A, B int64 }

func sortEdges(edges []Edge) {
	slices.SortFunc(edges, func(x, y Edge) int { return cmp.Or(cmp.Compare(x.A, y.A), cmp.Compare(x.B, y.B)) })
}

// A File is what was read.
type File struct {
	Edges []Edge // each friendship once

	Rows    int
	Repeats int       // rows with a friendship of an earlier row
	Loops   int       // rows that join a user to themselves
	Columns [2]string // where the ids were, such as "column 2 (user_id)"
	First   Edge      // of the first row
}

// Read reads a file. chosen is the value of the -columns flag.
func Read(ctx context.Context, path, chosen string) (File, error) {
	var f File
	format := table.Format{Columns: columns, Chosen: chosen, Ragged: true}
	format.Rewrite = func(line string) string { return fromEdgeList(line, chosen) }
	err := format.ReadFile(path, func(row table.Row) error { return cmp.Or(f.add(row), ctx.Err()) })
	if err != nil {
		return File{}, err
	}
	sortEdges(f.Edges)
	f.Edges = slices.Compact(f.Edges)
	f.Repeats = f.Rows - f.Loops - len(f.Edges)
	return f, nil
}

func (f *File) add(row table.Row) error {
	a, errA := readID(row, 0)
	b, errB := readID(row, 1)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	if f.Rows == 0 {
		f.First = Edge{a, b}
		f.Columns = [2]string{describeColumn(row, 0), describeColumn(row, 1)}
	}
	f.Rows++
	switch {
	case a == b:
		f.Loops++
	case len(f.Edges) == maxEdges:
		return fmt.Errorf("more than %d edges; import the file in parts", maxEdges)
	default:
		f.Edges = append(f.Edges, Edge{min(a, b), max(a, b)})
	}
	return nil
}

func readID(row table.Row, column int) (int64, error) {
	id, err := row.Int(column)
	if err == nil && (id < 0 || id > maxID) {
		err = fmt.Errorf("the id %d is not from 0 to %d", id, int64(maxID))
	}
	return id, err
}

func describeColumn(row table.Row, column int) string {
	if heading := row.Heading(column); heading != "" {
		return fmt.Sprintf("column %d (%s)", row.Position(column), text.Printable(heading))
	}
	return fmt.Sprintf("column %d", row.Position(column))
}

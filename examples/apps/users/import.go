package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/marrow/marrow/examples/internal/table"
)

const (
	// Later sign-ups count on from the highest id, and must stay exact as JSON numbers.
	maxImportID = 1e15
	maxEdges    = 100_000_000
	importBatch = 2000 // rows of one statement
)

var edgeColumns = []table.Column{
	{Kind: table.Number, Names: "user userid user1 userid1 user1id usera fromuserid fromuser fromid fromnodeid from " +
		"sourceid source src node1 id1 followerid follower requesterid senderid"},
	{Kind: table.Number, Names: "friend friendid frienduserid user2 userid2 user2id userb touserid touser toid tonodeid to " +
		"targetid target dst node2 id2 followeeid followee followedid addresseeid receiverid"},
}

type edge struct{ a, b int64 }

func sortEdges(edges []edge) {
	slices.SortFunc(edges, func(x, y edge) int { return cmp.Or(cmp.Compare(x.a, y.a), cmp.Compare(x.b, y.b)) })
}

// readEdges returns each friendship of a file once, and counts the rows that
// repeat one or that join a user to themselves.
func readEdges(ctx context.Context, path, columns string) (edges []edge, repeats, loops int, err error) {
	format := table.Format{Columns: edgeColumns, Chosen: columns, Plain: true}
	err = format.ReadFile(path, func(row table.Row) error {
		var ids [2]int64
		for i := range ids {
			id, err := row.Int(i)
			if err != nil {
				return err
			}
			if id < 0 || id > maxImportID {
				return fmt.Errorf("the id %d is not from 0 to %d", id, int64(maxImportID))
			}
			ids[i] = id
		}
		switch {
		case ids[0] == ids[1]:
			loops++
		case len(edges) == maxEdges:
			return fmt.Errorf("more than %d edges; import the file in parts", maxEdges)
		default:
			edges = append(edges, edge{min(ids[0], ids[1]), max(ids[0], ids[1])})
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, 0, 0, err
	}
	sortEdges(edges)
	distinct := slices.Compact(edges)
	return distinct, len(edges) - len(distinct), loops, nil
}

// importFile adds the friendships of a file, and the users who do not exist yet,
// in one transaction. Servers may be running: when it returns, they all see them.
func importFile(ctx context.Context, c config, path string, out io.Writer) error {
	edges, repeats, loops, err := readEdges(ctx, path, c.columns)
	if err != nil {
		return err
	}
	s, err := openStore(ctx, c.db)
	if err != nil {
		return err
	}
	var added importCounts
	_, err = s.transact(ctx, func(t *tx) error {
		s.aroundImport(t, func() { added = insertEdges(t, edges, microsOf(c.now())) })
		t.invalidate(everyKey)
		return nil
	})
	if err == nil {
		time.Sleep(c.lease) // as any write that cannot reach the cache
		fmt.Fprintf(out, "added %d users and %d friendships; passed over %d repeated, %d self, %d existing and %d blocked\n",
			added.users, added.friendships, repeats, loops, int64(len(edges))-added.friendships-added.blocked, added.blocked)
	}
	return errors.Join(err, s.close())
}

type importCounts struct{ users, friendships, blocked int64 }

// insertEdges reorders edges.
func insertEdges(t *tx, edges []edge, now micros) (added importCounts) {
	var rows int64
	for range 2 { // each direction, in the order of the key
		var ids []int64
		for i, e := range edges {
			edges[i] = edge{e.b, e.a}
		}
		sortEdges(edges)
		for _, e := range edges {
			if len(ids) == 0 || ids[len(ids)-1] != e.a {
				ids = append(ids, e.a)
			}
		}
		added.users += insertUsers(t, ids, now)
		for batch := range slices.Chunk(edges, importBatch) {
			rows += t.exec(`INSERT INTO friendships VALUES ` + tuples(batch, func(e edge) string {
				return fmt.Sprintf("%d,%d", e.a, e.b)
			}) + ` ON CONFLICT DO NOTHING`)
		}
	}
	added.blocked = t.exec(`DELETE FROM friendships WHERE (user_id, friend_id) IN
		(SELECT * FROM (SELECT blocker, blocked FROM blocks UNION SELECT blocked, blocker FROM blocks) AS pairs)`) / 2
	added.friendships = rows/2 - added.blocked
	t.exec(`DELETE FROM friend_requests WHERE EXISTS (SELECT 1 FROM friendships WHERE user_id = sender AND friend_id = receiver)`)
	return added
}

// insertUsers creates those that are missing. They have no password, and a
// username that nobody can have registered.
func insertUsers(t *tx, ids []int64, now micros) (added int64) {
	for batch := range slices.Chunk(ids, importBatch) {
		added += t.exec(`INSERT INTO users (id, username, username_fold, created) VALUES ` + tuples(batch, func(id int64) string {
			return fmt.Sprintf("%d,'user~%[1]d','user~%[1]d',%d", id, now)
		}) + ` ON CONFLICT (id) DO NOTHING`)
	}
	return added
}

// tuples writes rows into a statement, which is safe for integers and is the
// fast way in that both databases share.
func tuples[T any](rows []T, format func(T) string) string {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = format(row)
	}
	return "(" + strings.Join(texts, "),(") + ")"
}

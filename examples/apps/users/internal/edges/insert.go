package edges

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/marrow/marrow/examples/apps/users/internal/feed"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/intset"
)

const batchSize = 2000 // rows of one statement

// Counts say what became of a file's edges. All but Users count edges.
type Counts struct {
	Users, Friendships int64 // added
	Existing, Blocked  int64
	Deleted            int64 // with a user who was deleted
	Doubtful           int64 // with an id that may be one of those; see Insert
}

// Insert adds the friendships, and the users who do not exist yet. It needs other
// writers locked out, and may reorder edges.
//
// It never brings back a deleted id. Version 1 of the schema kept no record of
// those, so any gap in the ids of its time may be one, and stays unless fillGaps.
func Insert(t *store.Tx, edges []Edge, fillGaps bool, now store.Micros) (Counts, error) {
	var c Counts
	deleted, doubtful, err := goneUsers(t, userIDs(edges), fillGaps)
	if err != nil {
		return c, err
	}
	edges, c.Deleted = without(edges, deleted)
	edges, c.Doubtful = without(edges, doubtful)

	ids := userIDs(edges)
	c.Users = InsertUsers(t, ids, now)
	rows := insertReversed(t, edges)
	rows += insertReversed(t, edges)
	c.Blocked = t.Exec(`DELETE FROM friendships WHERE (user_id, friend_id) IN
		(SELECT * FROM (SELECT blocker, blocked FROM blocks UNION SELECT blocked, blocker FROM blocks) AS pairs)`) / 2
	c.Friendships = rows/2 - c.Blocked
	c.Existing = int64(len(edges)) - rows/2
	for batch := range slices.Chunk(ids, batchSize) {
		feed.SubscribeFriends(t, batch)
	}
	t.Exec(`DELETE FROM friend_requests WHERE EXISTS (SELECT 1 FROM friendships WHERE user_id = sender AND friend_id = receiver)`)
	return c, nil
}

// userIDs returns each id once, in order.
func userIDs(edges []Edge) []int64 {
	ids := make([]int64, 0, 2*len(edges))
	for _, e := range edges {
		ids = append(ids, e.A, e.B)
	}
	slices.Sort(ids)
	return slices.Clone(slices.Compact(ids)) // lets go of the long array
}

// goneUsers returns those of the ids that were deleted, and those that may have been.
func goneUsers(t *store.Tx, ids []int64, fillGaps bool) (deleted, doubtful *intset.Set, err error) {
	unrecorded, err := store.One(t.Query, sql.ErrNoRows, store.Column[int64], `SELECT value FROM counters WHERE name = 'unrecorded'`)
	if err != nil {
		return nil, nil, err
	}
	var recorded, gaps []int64
	for batch := range slices.Chunk(ids, batchSize) {
		recorded = append(recorded, store.Values[int64](t, `SELECT id FROM deleted_users WHERE id = ANY($1)`, batch)...)
		if fillGaps || batch[0] > unrecorded {
			continue
		}
		existing := intset.Of(store.Values[int64](t, `SELECT id FROM users WHERE id = ANY($1)`, batch)...)
		for _, id := range batch {
			// No sign-up gets id 0, and an imported user cannot log in to be deleted.
			if id > 0 && id <= unrecorded && !existing.Contains(id) {
				gaps = append(gaps, id)
			}
		}
	}
	return intset.Of(recorded...), intset.Of(gaps...), nil
}

// without leaves edges as it is, since a transaction may be run again.
func without(edges []Edge, users *intset.Set) (kept []Edge, removed int64) {
	if users.Len() == 0 {
		return edges, 0
	}
	kept = slices.DeleteFunc(slices.Clone(edges), func(e Edge) bool { return users.Contains(e.A) || users.Contains(e.B) })
	return kept, int64(len(edges) - len(kept))
}

// insertReversed turns each edge around, and inserts them in the order of the key.
func insertReversed(t *store.Tx, edges []Edge) (added int64) {
	for i, e := range edges {
		edges[i] = Edge{e.B, e.A}
	}
	sortEdges(edges)
	row := func(e Edge) string { return fmt.Sprintf("%d,%d", e.A, e.B) }
	for batch := range slices.Chunk(edges, batchSize) {
		added += t.Exec(`INSERT INTO friendships VALUES ` + tuples(batch, row) + ` ON CONFLICT DO NOTHING`)
	}
	return added
}

// InsertUsers creates those that are missing. They have no password, and a
// username that nobody can have registered.
func InsertUsers(t *store.Tx, ids []int64, now store.Micros) (added int64) {
	row := func(id int64) string { return fmt.Sprintf("%d,'user~%[1]d','user~%[1]d',%d", id, now) }
	for batch := range slices.Chunk(ids, batchSize) {
		added += t.Exec(`INSERT INTO users (id, username, username_fold, created) VALUES ` + tuples(batch, row) + ` ON CONFLICT (id) DO NOTHING`)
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

package friends

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/marrow/marrow/examples/apps/users/internal/accounts"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/intset"
)

// A Degree is the length of the shortest chain of friends.
type Degree int

const far Degree = 4 // or more, or no chain at all

// MarshalJSON gives 1, 2, 3 or "more".
func (d Degree) MarshalJSON() ([]byte, error) {
	if d == far {
		return json.Marshal("more")
	}
	return json.Marshal(int(d))
}

// Degrees searches from both ends, in at most two queries:
//
//	from ── its friends ┄┄ the targets' friends ── targets
//
// The first reads the friends of everyone named, which settles 1 and 2. The
// second asks for a friendship between the two inner sets, which settles 3. No
// chain passes through a user who is hidden from the viewer.
func (s *Service) Degrees(ctx context.Context, v accounts.Viewer, from int64, targets []int64) (map[int64]Degree, error) {
	friends, err := readFriends(s.DB.Read(ctx), v, append([]int64{from}, targets...))
	if err != nil {
		return nil, err
	}
	found := map[int64]Degree{}
	near, beyond := friends[from], new(intset.Set)
	for _, id := range targets {
		switch {
		case near.Contains(id):
			found[id] = 1
		case near.IntersectionLen(friends[id]) > 0:
			found[id] = 2
		default:
			found[id] = far
			beyond = beyond.Union(friends[id])
		}
	}
	if near.Len() == 0 || beyond.Len() == 0 {
		return found, nil
	}

	// The database walks the friendships of the smaller set and looks each up in
	// the larger. The unary plus keeps it from probing the index for every pair.
	wanted, walked, other := "user_id", beyond, near
	if near.Len() < beyond.Len() {
		wanted, walked, other = "friend_id", near, beyond
	}
	ids, err := store.List(s.DB.Read(ctx), store.Column[int64],
		`SELECT DISTINCT `+wanted+` FROM friendships WHERE user_id = ANY($1) AND +friend_id = ANY($2)`,
		slices.Collect(walked.All()), slices.Collect(other.All()))
	if err != nil {
		return nil, err
	}
	bridges := intset.Of(ids...)
	for id, d := range found {
		if d == far && bridges.IntersectionLen(friends[id]) > 0 {
			found[id] = 3
		}
	}
	return found, nil
}

type friendList struct {
	user    int64
	friends string // a row for each would cost the driver more than the query costs
}

func (l *friendList) fields() []any { return []any{&l.user, &l.friends} }

// readFriends passes the cache by, which could cost a query for each user.
func readFriends(q store.Querier, v accounts.Viewer, users []int64) (map[int64]*intset.Set, error) {
	lists, err := store.List(q, (*friendList).fields, `
		SELECT id, coalesce((SELECT string_agg(CAST(friend_id AS TEXT), ' ') FROM friendships WHERE user_id = users.id), '')
		FROM users WHERE id = ANY($1)`, users)
	if err != nil {
		return nil, err
	}
	sets := map[int64]*intset.Set{}
	for _, l := range lists {
		var ids []int64
		for text := range strings.FieldsSeq(l.friends) {
			id, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return nil, err
			}
			ids = append(ids, id)
		}
		sets[l.user] = intset.Of(ids...).Difference(v.Hidden)
	}
	for _, id := range users {
		if sets[id] == nil || !v.Sees(id) {
			return nil, fault.NoUser(id)
		}
	}
	return sets, nil
}

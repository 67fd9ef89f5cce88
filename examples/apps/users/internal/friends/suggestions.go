package friends

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/marrow/marrow/examples/apps/users/internal/accounts"
	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

const (
	// MaxCounted is the most friends that a user may have and still count as a mutual
	// friend. Knowing someone who has more says little, and each of their new friends
	// would change the suggestions of all the others.
	MaxCounted = 5000

	maxSuggestions = 1000   // that are kept for a user
	maxDue         = 10_000 // users who wait for Precompute
)

// A Suggestion is a friend of friends.
type Suggestion struct {
	ID     int64 `json:"id"`
	Mutual int64 `json:"mutual"`
}

func (s *Suggestion) fields() []any { return []any{&s.ID, &s.Mutual} }

// Before is the order of suggestions: most mutual friends first, and then by id.
func (s Suggestion) Before(other Suggestion) bool {
	return s.Mutual > other.Mutual || s.Mutual == other.Mutual && s.ID < other.ID
}

// secondDegree returns a user's best suggestions, hidden users among them. They
// take one query, and are cached until friendsChanged.
func (s *Service) secondDegree(ctx context.Context, user int64) ([]Suggestion, error) {
	encoded, err := s.DB.Get(ctx, cache.SuggestionsKey(user), func(ctx context.Context) ([]byte, error) {
		all, err := store.List(s.DB.Read(ctx), (*Suggestion).fields, `
			SELECT friend_id, count(*) FROM friendships AS theirs
			WHERE user_id = ANY(ARRAY(
				SELECT friend_id FROM friendships AS mine WHERE user_id = $1
				AND (SELECT 1 FROM friendships WHERE user_id = mine.friend_id LIMIT 1 OFFSET $2) IS NULL
				ORDER BY friend_id LIMIT $2
			))
			GROUP BY friend_id
			HAVING friend_id <> $1 AND NOT EXISTS (SELECT 1 FROM friendships WHERE user_id = $1 AND friend_id = theirs.friend_id)
			ORDER BY 2 DESC, 1 LIMIT $3`, user, MaxCounted, maxSuggestions)
		if err != nil {
			return nil, err
		}
		return binary.Append(nil, binary.BigEndian, all)
	})
	if err != nil {
		return nil, err
	}
	all := make([]Suggestion, len(encoded)/binary.Size(Suggestion{}))
	_, err = binary.Decode(encoded, binary.BigEndian, all)
	return all, err
}

// Suggestions lists the viewer's friends of friends, in order.
func (s *Service) Suggestions(ctx context.Context, v accounts.Viewer) ([]Suggestion, error) {
	all, err := s.secondDegree(ctx, v.User)
	return slices.DeleteFunc(all, func(other Suggestion) bool { return !v.Sees(other.ID) }), err
}

// friendsChanged declares stale all that depends on the friends of these users,
// each of whom has gained or lost one and is locked. That includes the
// suggestions of their friends, unless the user counted neither before nor after.
func friendsChanged(t *store.Tx, users []int64) {
	for _, id := range users {
		t.Invalidate(cache.FriendsKey(id), cache.SuggestionsKey(id))
	}
	affected := store.Values[int64](t, `
		SELECT DISTINCT friend_id FROM friendships WHERE user_id = ANY(ARRAY(
			SELECT id FROM users WHERE id = ANY($1) AND (SELECT 1 FROM friendships WHERE user_id = users.id LIMIT 1 OFFSET $2) IS NULL
		))`, users, MaxCounted+1)
	for _, id := range affected {
		t.Invalidate(cache.SuggestionsKey(id))
	}
}

// dueUsers are those whose suggestions are to be worked out ahead. Each waits for
// one whole round, so that the sweep of the write that made them due, which would
// delete the result, comes first.
type dueUsers struct {
	mu         sync.Mutex
	next, ripe []int64
}

// Expect notes that users may soon ask for suggestions. Under overload it forgets
// them, and their first request does the work.
func (s *Service) Expect(users ...int64) {
	s.due.mu.Lock()
	defer s.due.mu.Unlock()
	if len(s.due.next) < maxDue {
		s.due.next = append(s.due.next, users...)
	}
}

// Precompute caches the suggestions of the users who were expected before its last call.
func (s *Service) Precompute(ctx context.Context) error {
	s.due.mu.Lock()
	users := s.due.ripe
	s.due.ripe, s.due.next = s.due.next, nil
	s.due.mu.Unlock()

	slices.Sort(users)
	for _, user := range slices.Compact(users) {
		if ctx.Err() != nil || !s.DB.InUse() {
			break
		}
		if _, err := s.secondDegree(ctx, user); err != nil {
			return err
		}
	}
	return nil
}

package friends

import (
	"context"
	"strconv"

	"github.com/marrow/marrow/examples/apps/users/internal/accounts"
	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/intset"
)

// A Range is the first Limit ids from From on.
type Range struct {
	From  int64
	Limit int
}

// A Page is part of a list of users in order of id. Its cursor is the id at which
// the next part starts, so changes in between neither repeat nor skip anyone.
type Page struct {
	IDs   []int64 `json:"ids"`
	Next  string  `json:"next,omitempty"`
	Total *int    `json:"total,omitempty"`
}

// pageOf takes up to limit+1 ids.
func pageOf(ids []int64, limit int) Page {
	if len(ids) <= limit {
		return Page{IDs: ids}
	}
	return Page{IDs: ids[:limit], Next: strconv.FormatInt(ids[limit], 10)}
}

// Following lists those whom a user follows.
func (s *Service) Following(ctx context.Context, v accounts.Viewer, user int64, r Range) (Page, error) {
	return s.follows(ctx, v, "follower", "followed", user, r)
}

// Followers lists those who follow a user.
func (s *Service) Followers(ctx context.Context, v accounts.Viewer, user int64, r Range) (Page, error) {
	return s.follows(ctx, v, "followed", "follower", user, r)
}

func (s *Service) follows(ctx context.Context, v accounts.Viewer, given, listed string, user int64, r Range) (Page, error) {
	if err := s.Accounts.CheckVisible(ctx, v, user); err != nil {
		return Page{}, err
	}
	ids, err := store.List(s.DB.Read(ctx), store.Column[int64], `
		SELECT `+listed+` FROM follows WHERE `+given+` = $1 AND `+listed+` >= $2
		AND NOT EXISTS (SELECT 1 FROM blocks WHERE blocker = $4 AND blocked = `+listed+`)
		AND NOT EXISTS (SELECT 1 FROM blocks WHERE blocked = $4 AND blocker = `+listed+`)
		ORDER BY 1 LIMIT $3`, user, r.From, r.Limit+1, v.User)
	return pageOf(ids, r.Limit), err
}

// Requesters lists those who have asked me for a friendship.
func (s *Service) Requesters(ctx context.Context, me int64, r Range) (Page, error) {
	return s.list(ctx, `SELECT sender FROM friend_requests WHERE receiver = $1 AND sender >= $2 ORDER BY 1 LIMIT $3`, me, r)
}

// Blocked lists those whom I have blocked.
func (s *Service) Blocked(ctx context.Context, me int64, r Range) (Page, error) {
	return s.list(ctx, `SELECT blocked FROM blocks WHERE blocker = $1 AND blocked >= $2 ORDER BY 1 LIMIT $3`, me, r)
}

func (s *Service) list(ctx context.Context, query string, me int64, r Range) (Page, error) {
	ids, err := store.List(s.DB.Read(ctx), store.Column[int64], query, me, r.From, r.Limit+1)
	return pageOf(ids, r.Limit), err
}

// friendsOf returns a user's friends, as far as the viewer sees them.
func (s *Service) friendsOf(ctx context.Context, v accounts.Viewer, user int64) (*intset.Set, error) {
	if err := s.Accounts.CheckVisible(ctx, v, user); err != nil {
		return nil, err
	}
	all, err := s.DB.GetSet(ctx, cache.FriendsKey(user), `SELECT friend_id FROM friendships WHERE user_id = $1`, user)
	if err != nil {
		return nil, err
	}
	return all.Difference(v.Hidden), nil
}

// Friends lists a user's friends.
func (s *Service) Friends(ctx context.Context, v accounts.Viewer, user int64, r Range) (Page, error) {
	friends, err := s.friendsOf(ctx, v, user)
	if err != nil {
		return Page{}, err
	}
	return pageOfSet(friends, r), nil
}

// Mutual lists the friends that two users share.
func (s *Service) Mutual(ctx context.Context, v accounts.Viewer, a, b int64, r Range) (Page, error) {
	ofA, err := s.friendsOf(ctx, v, a)
	if err != nil {
		return Page{}, err
	}
	ofB, err := s.friendsOf(ctx, v, b)
	if err != nil {
		return Page{}, err
	}
	return pageOfSet(ofA.Intersection(ofB), r), nil
}

func pageOfSet(set *intset.Set, r Range) Page {
	first, _ := set.Rank(r.From)
	ids := make([]int64, min(r.Limit+1, set.Len()-first))
	for i := range ids {
		ids[i], _ = set.At(first + i)
	}
	page := pageOf(ids, r.Limit)
	page.Total = new(set.Len())
	return page
}

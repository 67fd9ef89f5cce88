// Package friends is the friend service: follows, friendships and blocks, and
// what is worked out from them. Whatever it tells a viewer is told of the graph
// without the users who are hidden from that viewer.
package friends

import (
	"context"

	"github.com/marrow/marrow/examples/apps/users/internal/accounts"
	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/feed"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

// A Service is the friend service.
type Service struct {
	DB       *cache.DB
	Accounts *accounts.Service

	due dueUsers // for Precompute
}

// change runs a transaction with two users locked. Each change below can be made
// twice, with the same result as once.
func (s *Service) change(ctx context.Context, me, other int64, change func(*store.Tx) error) error {
	if other == me {
		return fault.Invalid.Errorf("that is your own id")
	}
	return s.DB.Write(ctx, func(t *store.Tx) error {
		if err := t.LockUsers(other, me); err != nil {
			return err
		}
		return change(t)
	})
}

// join is a change that brings two users closer, which no block may stand between.
func (s *Service) join(ctx context.Context, me, other int64, change func(*store.Tx) error) error {
	return s.change(ctx, me, other, func(t *store.Tx) error {
		if err := accounts.CheckUnblocked(t, me, other); err != nil {
			return err
		}
		return change(t)
	})
}

// part is a change that undoes one. A user may make it towards one whom they have
// blocked, but otherwise finds one who has blocked them missing.
func (s *Service) part(ctx context.Context, me, other int64, change func(t *store.Tx, me, other int64)) error {
	return s.change(ctx, me, other, func(t *store.Tx) error {
		if hasBlocked(t, other, me) && !hasBlocked(t, me, other) {
			return fault.NoUser(other)
		}
		change(t, me, other)
		return nil
	})
}

func hasBlocked(t *store.Tx, blocker, blocked int64) bool {
	return t.Exists(`SELECT 1 FROM blocks WHERE blocker = $1 AND blocked = $2`, blocker, blocked)
}

// Follow makes me a follower of other.
func (s *Service) Follow(ctx context.Context, me, other int64) error {
	return s.join(ctx, me, other, func(t *store.Tx) error {
		if t.Exec(`INSERT INTO follows VALUES ($1, $2) ON CONFLICT DO NOTHING`, me, other) > 0 {
			feed.Subscribe(t, me, other)
		}
		return nil
	})
}

// Unfollow undoes Follow.
func (s *Service) Unfollow(ctx context.Context, me, other int64) error {
	return s.part(ctx, me, other, unfollow)
}

func unfollow(t *store.Tx, me, other int64) {
	if t.Exec(`DELETE FROM follows WHERE follower = $1 AND followed = $2`, me, other) > 0 {
		feed.Unsubscribe(t, me, other)
	}
}

// Request asks for a friendship. If the other has asked already, it accepts.
func (s *Service) Request(ctx context.Context, me, other int64) (areFriends bool, err error) {
	err = s.join(ctx, me, other, func(t *store.Tx) error {
		areFriends = s.befriend(t, me, other)
		if !areFriends {
			t.Exec(`INSERT INTO friend_requests VALUES ($1, $2) ON CONFLICT DO NOTHING`, me, other)
		}
		return nil
	})
	return areFriends, err
}

// Accept turns the other's request into a friendship.
func (s *Service) Accept(ctx context.Context, me, other int64) error {
	return s.join(ctx, me, other, func(t *store.Tx) error {
		if !s.befriend(t, me, other) {
			return fault.NotFound.Errorf("no friend request from user %d", other)
		}
		return nil
	})
}

// befriend turns the other's request, if any, into a friendship, and reports
// whether the two are friends afterwards.
func (s *Service) befriend(t *store.Tx, me, other int64) bool {
	if t.Exec(`DELETE FROM friend_requests WHERE sender = $1 AND receiver = $2`, other, me) == 0 {
		return t.Exists(`SELECT 1 FROM friendships WHERE user_id = $1 AND friend_id = $2`, me, other)
	}
	t.Exec(`INSERT INTO friendships VALUES ($1, $2), ($2, $1)`, me, other)
	feed.Subscribe(t, me, other)
	feed.Subscribe(t, other, me)
	friendsChanged(t, []int64{me, other})
	s.Expect(me, other)
	return true
}

// DropRequest declines a request or withdraws one.
func (s *Service) DropRequest(ctx context.Context, me, other int64) error {
	return s.part(ctx, me, other, dropRequest)
}

func dropRequest(t *store.Tx, me, other int64) {
	t.Exec(`DELETE FROM friend_requests WHERE sender = $1 AND receiver = $2 OR sender = $2 AND receiver = $1`, me, other)
}

// Unfriend ends a friendship.
func (s *Service) Unfriend(ctx context.Context, me, other int64) error {
	return s.part(ctx, me, other, s.unfriend)
}

func (s *Service) unfriend(t *store.Tx, me, other int64) {
	if t.Exec(`DELETE FROM friendships WHERE user_id = $1 AND friend_id = $2 OR user_id = $2 AND friend_id = $1`, me, other) == 0 {
		// This may be the retry of a request whose server died after its commit.
		t.Invalidate(cache.FriendsKey(me), cache.FriendsKey(other))
		return
	}
	feed.Unsubscribe(t, me, other)
	feed.Unsubscribe(t, other, me)
	friendsChanged(t, []int64{me, other})
	s.Expect(me, other)
}

// Block ends all that is between two users, and hides each from the other. One
// who has been blocked may block in return, so as to stay hidden.
func (s *Service) Block(ctx context.Context, me, other int64) error {
	return s.change(ctx, me, other, func(t *store.Tx) error {
		t.Exec(`INSERT INTO blocks VALUES ($1, $2) ON CONFLICT DO NOTHING`, me, other)
		t.Invalidate(cache.HiddenKey(me), cache.HiddenKey(other))
		s.unfriend(t, me, other)
		dropRequest(t, me, other)
		unfollow(t, me, other)
		unfollow(t, other, me)
		return nil
	})
}

// Unblock lifts a block of mine.
func (s *Service) Unblock(ctx context.Context, me, other int64) error {
	return s.part(ctx, me, other, func(t *store.Tx, me, other int64) {
		t.Exec(`DELETE FROM blocks WHERE blocker = $1 AND blocked = $2`, me, other)
		t.Invalidate(cache.HiddenKey(me), cache.HiddenKey(other))
	})
}

// Forget ends the friendships of a user who is being deleted.
func Forget(t *store.Tx, user int64) {
	friends := store.Values[int64](t, `DELETE FROM friendships WHERE user_id = $1 RETURNING friend_id`, user)
	// Locked, so that none gains a friend whose suggestions would keep the user.
	store.Values[int64](t, `SELECT id FROM users WHERE id = ANY($1) ORDER BY id FOR UPDATE`, friends)
	t.Exec(`DELETE FROM friendships WHERE user_id = ANY($1) AND friend_id = $2`, friends, user)
	friendsChanged(t, append(friends, user))
	t.Invalidate(cache.HiddenKey(user))
}

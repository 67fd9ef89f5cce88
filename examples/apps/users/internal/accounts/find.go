package accounts

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/names"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/intset"
)

// A Viewer is who asks. The zero Viewer is a guest.
//
// A block hides two users from each other: every route answers either of them as
// if the other did not exist.
type Viewer struct {
	User   int64
	Hidden *intset.Set // nil for a guest
}

// Viewer returns a user with those who are hidden from them.
func (s *Service) Viewer(ctx context.Context, user int64) (Viewer, error) {
	hidden, err := s.db.GetSet(ctx, cache.HiddenKey(user),
		`SELECT blocked FROM blocks WHERE blocker = $1 UNION ALL SELECT blocker FROM blocks WHERE blocked = $1`, user)
	return Viewer{user, hidden}, err
}

// Sees reports whether no block stands between the viewer and a user.
func (v Viewer) Sees(user int64) bool { return v.Hidden == nil || !v.Hidden.Contains(user) }

// CheckUnblocked is [Viewer.Sees] within a transaction.
func CheckUnblocked(t *store.Tx, me, other int64) error {
	if t.Exists(`SELECT 1 FROM blocks WHERE blocker = $1 AND blocked = $2 OR blocker = $2 AND blocked = $1`, me, other) {
		return fault.NoUser(other)
	}
	return nil
}

// ProfileJSON returns a [Profile], which is cached as it is sent.
func (s *Service) ProfileJSON(ctx context.Context, v Viewer, id int64) ([]byte, error) {
	if !v.Sees(id) {
		return nil, fault.NoUser(id)
	}
	encoded, err := s.db.Get(ctx, cache.ProfileKey(id), func(ctx context.Context) ([]byte, error) {
		p, err := store.One(s.db.Read(ctx), cache.ErrNoUser, (*Profile).fields, `SELECT `+profileColumns+` FROM users WHERE id = $1`, id)
		if err != nil {
			return nil, err
		}
		encoded, err := json.Marshal(p)
		return append(encoded, '\n'), err
	})
	if errors.Is(err, cache.ErrNoUser) {
		return nil, fault.NoUser(id)
	}
	return encoded, err
}

// CheckVisible fails unless a user exists and the viewer sees them.
func (s *Service) CheckVisible(ctx context.Context, v Viewer, id int64) error {
	_, err := s.ProfileJSON(ctx, v, id)
	return err
}

var lookups = map[string]struct {
	condition      string
	normalize, key func(string) string
}{
	"username": {"username_fold = $1", names.Fold, cache.UsernameKey},
	"email":    {"email_fold = $1 AND findable_by_email", names.Fold, cache.EmailKey},
	"phone":    {"phone_digits = $1 AND findable_by_phone", names.PhoneDigits, cache.PhoneKey},
}

func (s *Service) admitLookups(ctx context.Context, n int, user, address string) error {
	for range n {
		if err := s.lookupsByUser.Admit(ctx, user); err != nil {
			return err
		}
		if err := s.lookupsByAddress.Admit(ctx, address); err != nil {
			return err
		}
	}
	return nil
}

// Find is ProfileJSON by a field: "username", or for a viewer who is no guest
// "email" or "phone". These are cached as ids, so that each profile is cached once.
func (s *Service) Find(ctx context.Context, v Viewer, field, value, address string) ([]byte, error) {
	if err := fault.CheckText(field, value, 254); err != nil {
		return nil, err
	}
	if field != "username" {
		if err := s.admitLookups(ctx, 1, strconv.FormatInt(v.User, 10), address); err != nil {
			return nil, err
		}
	}
	by := lookups[field]
	value = by.normalize(strings.TrimSpace(value))
	text, err := s.db.Get(ctx, by.key(value), func(ctx context.Context) ([]byte, error) {
		id, err := store.One(s.db.Read(ctx), cache.ErrNoUser, store.Column[int64], `SELECT id FROM users WHERE `+by.condition, value)
		return strconv.AppendInt(nil, id, 10), err
	})
	var profile []byte
	if err == nil {
		id, _ := strconv.ParseInt(string(text), 10, 64) // written just above
		profile, err = s.ProfileJSON(ctx, v, id)
	}
	// One answer for all causes, and one that does not give the id away.
	if errors.Is(err, cache.ErrNoUser) || fault.Is(err, fault.NotFound) {
		return nil, fault.NotFound.Errorf("no user has that %s", field)
	}
	return profile, err
}

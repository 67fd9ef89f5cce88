package auth

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

const (
	// SessionLife is how long a session lasts from its login.
	SessionLife = 30 * 24 * time.Hour
	// MaxSessions is the most of one user. A further login ends the oldest.
	MaxSessions = 100
)

// A Session is one login.
type Session struct {
	ID      int64        `json:"id"`
	User    int64        `json:"user"`
	Device  string       `json:"device"`
	Created store.Micros `json:"created"`
	Expires store.Micros `json:"expires"`
	Current bool         `json:"current"`

	tokenHash string
}

const selectSessions = `SELECT id, user_id, device, created, expires FROM sessions `

func (s *Session) fields() []any { return []any{&s.ID, &s.User, &s.Device, &s.Created, &s.Expires} }

// A cachedSession is the part of a session that every request needs.
type cachedSession struct {
	ID, User int64
	Expires  store.Micros
}

// Authenticate returns the id, user and expiry of a token's session, or [ErrNoSession].
func (s *Service) Authenticate(ctx context.Context, token string) (Session, error) {
	if token == "" {
		return Session{}, ErrNoSession
	}
	hash := Digest(token)
	encoded, err := s.db.Get(ctx, cache.SessionKey(hash), func(ctx context.Context) ([]byte, error) {
		found, err := store.One(s.db.Read(ctx), ErrNoSession, (*Session).fields, selectSessions+`WHERE token_hash = $1`, hash)
		if err != nil {
			return nil, err
		}
		return binary.Append(nil, binary.BigEndian, cachedSession{found.ID, found.User, found.Expires})
	})
	if err != nil {
		return Session{}, err
	}
	var c cachedSession
	if _, err := binary.Decode(encoded, binary.BigEndian, &c); err != nil {
		return Session{}, err
	}
	if store.MicrosOf(s.now()) >= c.Expires {
		return Session{}, ErrNoSession
	}
	return Session{ID: c.ID, User: c.User, Expires: c.Expires, tokenHash: hash}, nil
}

// Sessions lists those of the current one's user.
func (s *Service) Sessions(ctx context.Context, current Session) ([]Session, error) {
	all, err := store.List(s.db.Read(ctx), (*Session).fields,
		selectSessions+`WHERE user_id = $1 AND expires > $2 ORDER BY id`, current.User, store.MicrosOf(s.now()))
	for i := range all {
		all[i].Current = all[i].ID == current.ID
	}
	return all, err
}

// endSessions deletes the sessions that meet a condition, and counts them.
func endSessions(t *store.Tx, condition string, args ...any) int {
	hashes := store.Values[string](t, `DELETE FROM sessions WHERE `+condition+` RETURNING token_hash`, args...)
	for _, hash := range hashes {
		t.Invalidate(cache.SessionKey(hash))
	}
	return len(hashes)
}

// EndSessions deletes all the sessions of a user.
func EndSessions(t *store.Tx, user int64) { endSessions(t, `user_id = $1`, user) }

// LogOut ends the current session.
func (s *Service) LogOut(ctx context.Context, current Session) error {
	return s.logOut(ctx, current, `id = $1`, current.ID)
}

// LogOutEverywhere ends all the sessions of the current one's user.
func (s *Service) LogOutEverywhere(ctx context.Context, current Session) error {
	return s.logOut(ctx, current, `user_id = $1`, current.User)
}

func (s *Service) logOut(ctx context.Context, current Session, condition string, id int64) error {
	return s.db.Write(ctx, func(t *store.Tx) error {
		endSessions(t, condition, id)
		// Even if the row is gone: this may be the retry of a logout whose server died.
		t.Invalidate(cache.SessionKey(current.tokenHash))
		return nil
	})
}

// EndSession ends one of a user's sessions.
func (s *Service) EndSession(ctx context.Context, user, id int64) error {
	return s.db.Write(ctx, func(t *store.Tx) error {
		if endSessions(t, `id = $1 AND user_id = $2`, id, user) == 0 {
			return fault.NotFound.Errorf("you have no session with id %d", id)
		}
		return nil
	})
}

// Purge deletes expired sessions, and forgets clients that have long been unused.
// A cached session knows its own expiry.
func (s *Service) Purge(ctx context.Context) error {
	err := s.deleteInBatches(ctx, s.now(), `DELETE FROM sessions WHERE id IN (SELECT id FROM sessions WHERE expires <= $1 LIMIT $2)`)
	if err != nil {
		return err
	}
	return s.deleteInBatches(ctx, s.now().Add(-DeviceLife), `DELETE FROM known_clients WHERE (user_id, kind, hash) IN
		(SELECT user_id, kind, hash FROM known_clients WHERE last_login <= $1 LIMIT $2)`)
}

func (s *Service) deleteInBatches(ctx context.Context, upTo time.Time, statement string) error {
	const batch = 1000
	for {
		var deleted int64
		err := s.db.Write(ctx, func(t *store.Tx) error {
			deleted = t.Exec(statement, store.MicrosOf(upTo), batch)
			return nil
		})
		if err != nil || deleted < batch {
			return err
		}
	}
}

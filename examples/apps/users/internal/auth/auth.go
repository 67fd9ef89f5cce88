// Package auth checks passwords, limits guessing, and keeps sessions.
package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"strings"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/limit"
	"github.com/marrow/marrow/examples/apps/users/internal/names"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

var (
	// ErrNoSession is the answer to a request that needs a session and has none.
	ErrNoSession = fault.Unidentified.Errorf("log in first")

	errBadLogin      = fault.Unidentified.Errorf("wrong login or password")
	errNeedsPassword = fault.Forbidden.Errorf("this needs your current password, in the field password")
	errWrongPassword = fault.Forbidden.Errorf("wrong password")
)

// A Service is the authentication service.
type Service struct {
	Hasher *Hasher

	db     *cache.DB
	limits limits
	now    func() time.Time
}

// New returns a service that lets one client try loginRate passwords a minute.
func New(db *cache.DB, hasher *Hasher, place limit.Place, loginRate int, now func() time.Time) (*Service, error) {
	limits, err := newLimits(place, loginRate)
	return &Service{Hasher: hasher, db: db, limits: limits, now: now}, err
}

// Digest is how a token is stored. Tokens are too random to guess, so it needs
// no salt and no cost.
func Digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// A Login is a request for a session.
type Login struct {
	Login    string `json:"login"` // a username or an email
	Password string `json:"password"`
	Device   string `json:"device"`
}

// Check refuses a login that is malformed.
func (l Login) Check() error {
	if l.Login == "" || l.Password == "" {
		return fault.Invalid.Errorf("give login (a username or an email) and password")
	}
	return cmp.Or(fault.CheckText("login", l.Login, 254), fault.CheckText("device", l.Device, 200))
}

// A Grant is a new session, with the tokens for the client to keep.
type Grant struct {
	Session
	SessionToken, DeviceToken string `json:"-"`
}

// A candidate is the user whom a login names, or zero if there is none.
type candidate struct {
	user                      int64
	passwordHash              string
	knownDevice, knownAddress bool
	hasSession                bool
}

func (c *candidate) fields() []any {
	return []any{&c.user, &c.passwordHash, &c.knownDevice, &c.knownAddress, &c.hasSession}
}

func (s *Service) candidate(ctx context.Context, login string, from Client) (candidate, error) {
	column := "username_fold"
	if strings.Contains(login, "@") {
		column = "email_fold"
	}
	return store.One(s.db.Read(ctx), nil, (*candidate).fields, `
		SELECT id, password_hash,
			EXISTS (SELECT 1 FROM known_clients WHERE user_id = users.id AND kind = 'device' AND hash = $2),
			EXISTS (SELECT 1 FROM known_clients WHERE user_id = users.id AND kind = 'address' AND hash = $3),
			EXISTS (SELECT 1 FROM sessions WHERE user_id = users.id AND token_hash = $4)
		FROM users WHERE `+column+` = $1`,
		login, Digest(from.DeviceToken), Digest(from.Address), Digest(from.SessionToken))
}

// LogIn starts a session for a login that has passed [Login.Check]. It does the
// same work, and gives the same answers, for an unknown name as for a wrong password.
func (s *Service) LogIn(ctx context.Context, l Login, from Client) (Grant, error) {
	login := names.Fold(strings.TrimSpace(l.Login))
	c, err := s.candidate(ctx, login, from)
	if err != nil {
		return Grant{}, err
	}
	forgive, err := s.limits.admit(ctx, login, c, from)
	if err != nil {
		return Grant{}, err
	}
	hasher := s.Hasher
	if c.knownDevice || c.knownAddress || c.hasSession {
		hasher = hasher.forKnown()
	}
	ok, err := hasher.matches(ctx, l.Password, c.passwordHash)
	if err != nil || !ok {
		return Grant{}, cmp.Or(err, errBadLogin)
	}
	forgive()

	now := s.now()
	g := Grant{SessionToken: rand.Text(), DeviceToken: deviceToken(from)}
	g.Session = Session{User: c.user, Device: l.Device, Created: store.MicrosOf(now), Expires: store.MicrosOf(now.Add(SessionLife)), Current: true}
	err = s.db.Write(ctx, func(t *store.Tx) (err error) {
		if (Proof{c.user, c.passwordHash}).Lock(t) != nil {
			return errBadLogin // deleted, or its password changed, meanwhile
		}
		remember(t, c.user, "device", g.DeviceToken, g.Created)
		remember(t, c.user, "address", from.Address, g.Created)
		g.ID, err = startSession(t, g.Session, g.SessionToken)
		return err
	})
	return g, err
}

// A Proof shows that the holder of a session has given the password too.
type Proof struct {
	user         int64
	passwordHash string
}

// Confirm checks the password of a session's user. Attempts count against that
// session alone, so a thief who has one cannot keep the owner from ending it.
func (s *Service) Confirm(ctx context.Context, session Session, password string) (Proof, error) {
	if password == "" {
		return Proof{}, errNeedsPassword
	}
	key := "confirm:" + session.tokenHash
	if err := s.limits.attempts.Admit(ctx, key); err != nil {
		return Proof{}, err
	}
	if err := s.limits.guesses.Admit(ctx, key); err != nil {
		return Proof{}, err
	}
	hash, err := store.One(s.db.Read(ctx), ErrNoSession, store.Column[string], `SELECT password_hash FROM users WHERE id = $1`, session.User)
	if err != nil {
		return Proof{}, err
	}
	ok, err := s.Hasher.forKnown().matches(ctx, password, hash)
	if err != nil || !ok {
		return Proof{}, cmp.Or(err, errWrongPassword)
	}
	s.limits.guesses.Reset(ctx, key)
	return Proof{session.User, hash}, nil
}

// Lock locks the user, and fails unless the password is still the one that was
// given. The zero Proof always fails.
func (p Proof) Lock(t *store.Tx) error {
	if p.passwordHash == "" {
		return errNeedsPassword
	}
	if !t.Exists(`SELECT id FROM users WHERE id = $1 AND password_hash = $2 FOR UPDATE`, p.user, p.passwordHash) {
		return errWrongPassword
	}
	return nil
}

// ChangePassword also ends all the user's sessions but this one.
func (s *Service) ChangePassword(ctx context.Context, session Session, current, next string) error {
	proof, err := s.Confirm(ctx, session, current)
	if err != nil {
		return err
	}
	hash, err := s.Hasher.forKnown().Hash(ctx, "new_password", next)
	if err != nil {
		return err
	}
	return s.db.Write(ctx, func(t *store.Tx) error {
		if err := proof.Lock(t); err != nil {
			return err
		}
		t.Exec(`UPDATE users SET password_hash = $2 WHERE id = $1`, session.User, hash)
		endSessions(t, `user_id = $1 AND id <> $2`, session.User, session.ID)
		return nil
	})
}

func startSession(t *store.Tx, s Session, token string) (id int64, err error) {
	endSessions(t, `user_id = $1 AND id <= (SELECT id FROM sessions WHERE user_id = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)`, s.User, MaxSessions-1)
	return store.One(t.Query, sql.ErrNoRows, store.Column[int64],
		`INSERT INTO sessions (token_hash, user_id, device, created, expires) VALUES ($1, $2, $3, $4, $5) RETURNING id`,
		Digest(token), s.User, s.Device, s.Created, s.Expires)
}

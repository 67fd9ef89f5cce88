// Package accounts is the user service: it keeps accounts, finds profiles, and
// knows who is hidden from whom.
package accounts

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"strconv"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/auth"
	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/limit"
	"github.com/marrow/marrow/examples/apps/users/internal/names"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

// A Service is the user service.
type Service struct {
	// OnDelete removes what other services keep of a user, who is locked. Rows
	// with a foreign key need no help.
	OnDelete []func(t *store.Tx, user int64)

	db   *cache.DB
	auth *auth.Service
	now  func() time.Time
	// Both count what can tell whether an email or a phone has an account.
	lookupsByUser, lookupsByAddress *limit.Limiter
}

// New returns a service that lets one user look up lookupRate emails and phones an hour.
func New(db *cache.DB, passwords *auth.Service, place limit.Place, lookupRate int, now func() time.Time) (*Service, error) {
	s := &Service{db: db, auth: passwords, now: now}
	var errs [2]error
	s.lookupsByUser, errs[0] = place.New("user-lookups", limit.Per(time.Hour, lookupRate))
	s.lookupsByAddress, errs[1] = place.New("address-lookups", limit.Per(time.Hour, 10*lookupRate))
	return s, errors.Join(errs[:]...)
}

// Register makes an account. If it is refused, its email and phone count as lookups,
// for which the address stands in for a user.
func (s *Service) Register(ctx context.Context, e Edit, address string) (Account, error) {
	a, err := e.applied(Account{})
	if err != nil {
		return Account{}, err
	}
	a.Created = store.MicrosOf(s.now())
	hash, err := s.auth.Hasher.Hash(ctx, "password", e.Password)
	if err != nil {
		return Account{}, err
	}
	contacts, guest := newContacts(Account{}, a), "guest:"+address
	if err := s.admitLookups(ctx, contacts, guest, address); err != nil {
		return Account{}, err
	}
	err = s.db.Write(ctx, func(t *store.Tx) (err error) {
		a.ID, err = store.One(t.Query, sql.ErrNoRows, store.Column[int64], `
			INSERT INTO users (username, username_fold, username_skeleton, email, email_fold, phone, phone_digits,
				findable_by_email, findable_by_phone, name, bio, password_hash, created)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) RETURNING id`,
			a.Username, names.Fold(a.Username), names.Skeleton(a.Username), a.Email, a.emailFold(), a.Phone, a.phoneDigits(),
			a.FindableByEmail, a.FindableByPhone, a.Name, a.Bio, hash, a.Created)
		t.Invalidate(a.keys()...)
		return err
	})
	if err != nil {
		return Account{}, s.explainDuplicate(err)
	}
	for range contacts { // or an office could not sign up in one morning
		s.lookupsByUser.Refund(ctx, guest)
		s.lookupsByAddress.Refund(ctx, address)
	}
	return a, nil
}

func (s *Service) explainDuplicate(err error) error {
	for _, field := range []string{"username", "email", "phone"} {
		if s.db.Duplicate(err, field) {
			return fault.Conflict.Errorf("that %s is taken", field)
		}
	}
	return err
}

// Account returns a user's own account.
func (s *Service) Account(ctx context.Context, user int64) (Account, error) {
	return store.One(s.db.Read(ctx), auth.ErrNoSession, (*Account).fields, selectAccount, user)
}

// lockAccount returns an account, and declares stale all that it is found by.
func lockAccount(t *store.Tx, user int64) (Account, error) {
	a, err := store.One(t.Query, auth.ErrNoSession, (*Account).fields, selectAccount+` FOR UPDATE`, user)
	t.Invalidate(a.keys()...)
	return a, err
}

// Edit changes the account of a session. A new username, email or phone needs
// the password, and a new email or phone counts as a lookup.
func (s *Service) Edit(ctx context.Context, session auth.Session, e Edit, address string) (Account, error) {
	proof, err := s.authorize(ctx, session, e, address)
	if err != nil {
		return Account{}, err
	}
	var a Account
	err = s.db.Write(ctx, func(t *store.Tx) error {
		old, err := lockAccount(t, session.User)
		if err != nil {
			return err
		}
		a, err = e.applied(old)
		if err != nil {
			return err
		}
		if needsPassword(old, a) {
			if err := proof.Lock(t); err != nil {
				return err
			}
		}
		update(t, old, a)
		return nil
	})
	return a, s.explainDuplicate(err)
}

// authorize does the slow checks of an edit before its transaction begins.
func (s *Service) authorize(ctx context.Context, session auth.Session, e Edit, address string) (auth.Proof, error) {
	if e.Password == "" {
		return auth.Proof{}, nil
	}
	proof, err := s.auth.Confirm(ctx, session, e.Password)
	if err != nil {
		return auth.Proof{}, err
	}
	old, err := s.Account(ctx, session.User)
	if err != nil {
		return auth.Proof{}, err
	}
	a, err := e.applied(old)
	if err != nil {
		return auth.Proof{}, err
	}
	return proof, s.admitLookups(ctx, newContacts(old, a), strconv.FormatInt(session.User, 10), address)
}

func update(t *store.Tx, old, a Account) {
	t.Exec(`UPDATE users SET username = $2, email = $3, email_fold = $4, phone = $5, phone_digits = $6,
		findable_by_email = $7, findable_by_phone = $8, name = $9, bio = $10 WHERE id = $1`,
		a.ID, a.Username, a.Email, a.emailFold(), a.Phone, a.phoneDigits(), a.FindableByEmail, a.FindableByPhone, a.Name, a.Bio)
	if fold := names.Fold(a.Username); fold != names.Fold(old.Username) {
		t.Exec(`UPDATE users SET username_fold = $2, username_skeleton = $3 WHERE id = $1`, a.ID, fold, names.Skeleton(a.Username))
	}
	t.Invalidate(a.keys()...)
}

// Delete removes the account of a session and all that belongs to it. Only its
// id is kept, so that it is never used again.
func (s *Service) Delete(ctx context.Context, session auth.Session, password string) error {
	proof, err := s.auth.Confirm(ctx, session, password)
	if err != nil {
		return err
	}
	user := session.User
	err = s.db.Write(ctx, func(t *store.Tx) error {
		if _, err := lockAccount(t, user); err != nil {
			return err
		}
		if err := proof.Lock(t); err != nil {
			return err
		}
		auth.EndSessions(t, user)
		for _, forget := range s.OnDelete {
			forget(t, user)
		}
		t.Exec(`DELETE FROM users WHERE id = $1`, user)
		t.Exec(`INSERT INTO deleted_users VALUES ($1)`, user)
		t.NeedErasure()
		return nil
	})
	if err != nil {
		return err
	}
	if err := s.db.EraseQuickly(context.WithoutCancel(ctx)); err != nil {
		slog.Warn("a deleted account's bytes stay until the next erasure", "error", err)
	}
	return nil
}

package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"regexp"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/limit"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

const (
	// DeviceLife is how long a device or an address stays known after a login. It is
	// the longest that browsers keep a cookie.
	DeviceLife = 400 * 24 * time.Hour
	maxKnown   = 100 // devices of one user, and as many addresses
)

// A Client is where a request comes from.
type Client struct {
	Address                   string
	DeviceToken, SessionToken string // its cookies, if any
}

// limits bound the guessing of passwords, in such a way that it locks out nobody
// who has logged in before. A client that the user has logged in from spends only
// counts of its own. All others are strangers, and share a count for each name.
//
// The counts go by the login as it was typed, not by user. Otherwise a stranger
// could use up those of a username, and then see which email is refused too.
type limits struct {
	attempts  *limit.Limiter // by address: all that costs a hash, right or wrong
	guesses   *limit.Limiter // by login and client: failures since the last success
	strangers *limit.Limiter // by login: the failures of all strangers
}

func newLimits(place limit.Place, rate int) (l limits, err error) {
	var errs [3]error
	l.attempts, errs[0] = place.New("attempts", limit.Per(time.Minute, 10*rate))
	l.guesses, errs[1] = place.New("guesses", limit.Per(time.Minute, rate), limit.Per(time.Hour, 5*rate))
	// Three clients' worth, so that one or two cannot keep out even a new device.
	l.strangers, errs[2] = place.New("strangers", limit.Per(time.Minute, 3*rate), limit.Per(time.Hour, 15*rate))
	return l, errors.Join(errs[:]...)
}

// AdmitAddress counts a sign-up or a malformed login against its address.
func (s *Service) AdmitAddress(ctx context.Context, address string) error {
	return s.limits.attempts.Admit(ctx, address)
}

// admit counts a login as a failure before its password is checked, so that many
// at once get no further than one after another. forgive takes that back.
func (l limits) admit(ctx context.Context, login string, c candidate, from Client) (forgive func(), err error) {
	login = Digest(login)
	var kind, client string
	switch {
	case c.knownDevice:
		kind, client = ":device:", Digest(from.DeviceToken)
	case c.hasSession:
		kind, client = ":session:", Digest(from.SessionToken)
	case c.knownAddress:
		kind, client = ":address:", from.Address
	default:
		return l.admitStranger(ctx, login, from.Address)
	}
	key := login + kind + client
	if err := l.guesses.Admit(ctx, key); err != nil {
		return nil, err
	}
	// Not the address's own count, which a stranger at that address could use up.
	if err := l.attempts.Admit(ctx, login+kind+from.Address); err != nil {
		l.guesses.Refund(ctx, key)
		return nil, err
	}
	return func() { l.guesses.Reset(ctx, key) }, nil
}

func (l limits) admitStranger(ctx context.Context, login, address string) (forgive func(), err error) {
	if err := l.attempts.Admit(ctx, address); err != nil {
		return nil, err
	}
	key := login + ":address:" + address
	if err := l.guesses.Admit(ctx, key); err != nil {
		return nil, err
	}
	if err := l.strangers.Admit(ctx, login); err != nil {
		l.guesses.Refund(ctx, key)
		return nil, err
	}
	return func() {
		l.guesses.Reset(ctx, key)
		l.strangers.Refund(ctx, login)
	}, nil
}

var tokenSyntax = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

// deviceToken keeps the client's token, by which other users of the device know it.
func deviceToken(from Client) string {
	if tokenSyntax.MatchString(from.DeviceToken) {
		return from.DeviceToken
	}
	return rand.Text()
}

// remember records a client, and forgets the longest unused beyond maxKnown.
func remember(t *store.Tx, user int64, kind, client string, now store.Micros) {
	hash := Digest(client)
	t.Exec(`INSERT INTO known_clients VALUES ($1, $2, $3, $4) ON CONFLICT (user_id, kind, hash) DO UPDATE SET last_login = $4`, user, kind, hash, now)
	t.Exec(`DELETE FROM known_clients WHERE user_id = $1 AND kind = $2 AND hash <> $3 AND hash NOT IN
		(SELECT hash FROM known_clients WHERE user_id = $1 AND kind = $2 AND hash <> $3 ORDER BY last_login DESC LIMIT $4)`,
		user, kind, hash, maxKnown-1)
}

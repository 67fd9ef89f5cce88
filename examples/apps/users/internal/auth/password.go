package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/marrow/marrow/examples/apps/users/internal/fault"
)

const (
	minPassword, maxPassword = 8, 1024 // characters
	costFormat               = "m=%d,t=%d,p=%d"
	saltBytes, hashBytes     = 16, 32
)

// A HashCost is argon2id's parameters. Each hash is stored with its own.
type HashCost struct {
	Kibibytes, Passes uint32
	Lanes             uint8
}

// DefaultCost takes a core for some tens of milliseconds.
var DefaultCost = HashCost{Kibibytes: 19 << 10, Passes: 2, Lanes: 1}

// A Hasher hashes passwords, a few at a time, since each takes a core and its
// cost in memory.
//
// A stranger passes a gate before waiting for a slot. However many are at the
// gate, a client that has logged in before waits only behind the few who are through.
type Hasher struct {
	cost     HashCost
	gate     chan struct{} // nil for a known client
	slots    chan struct{}
	patience time.Duration // for both
}

// NewHasher returns a Hasher for strangers that works on at most atOnce passwords,
// and gives up on one that has waited for patience.
func NewHasher(cost HashCost, atOnce int, patience time.Duration) *Hasher {
	return &Hasher{cost: cost, gate: make(chan struct{}, atOnce), slots: make(chan struct{}, atOnce), patience: patience}
}

// forKnown returns a Hasher with the same slots and no gate.
func (h *Hasher) forKnown() *Hasher {
	return &Hasher{cost: h.cost, slots: h.slots, patience: h.patience}
}

// acquire takes a place in a semaphore, unless ctx ends first.
func acquire(ctx context.Context, semaphore chan struct{}) error {
	select {
	case semaphore <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (h *Hasher) derive(ctx context.Context, password string, salt []byte, cost HashCost) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, h.patience, errBusy)
	defer cancel()
	if h.gate != nil {
		if err := acquire(ctx, h.gate); err != nil {
			return nil, err
		}
		defer func() { <-h.gate }()
	}
	if err := acquire(ctx, h.slots); err != nil {
		return nil, err
	}
	defer func() { <-h.slots }()
	return argon2.IDKey(norm.NFC.Bytes([]byte(password)), salt, cost.Passes, cost.Kibibytes, cost.Lanes, hashBytes), nil
}

// Hash returns a new password in the PHC string format. An error names its field.
func (h *Hasher) Hash(ctx context.Context, field, password string) (string, error) {
	if n := utf8.RuneCountInString(password); n < minPassword || n > maxPassword {
		return "", fault.Invalid.Errorf("%s must have %d to %d characters", field, minPassword, maxPassword)
	}
	salt := make([]byte, saltBytes)
	_, _ = rand.Read(salt) // never fails
	key, err := h.derive(ctx, password, salt, h.cost)
	if err != nil {
		return "", err
	}
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=19$"+costFormat+"$%s$%s", h.cost.Kibibytes, h.cost.Passes, h.cost.Lanes, encode(salt), encode(key)), nil
}

// matches takes as long for an empty stored hash, which nothing matches, as for
// a real one.
func (h *Hasher) matches(ctx context.Context, password, stored string) (bool, error) {
	cost, salt, want := h.cost, make([]byte, saltBytes), []byte(nil)
	if stored != "" {
		parts := strings.Split(strings.TrimPrefix(stored, "$argon2id$v=19$"), "$")
		if len(parts) != 3 {
			return false, errBadHash
		}
		var errs [3]error
		_, errs[0] = fmt.Sscanf(parts[0], costFormat, &cost.Kibibytes, &cost.Passes, &cost.Lanes)
		salt, errs[1] = base64.RawStdEncoding.DecodeString(parts[1])
		want, errs[2] = base64.RawStdEncoding.DecodeString(parts[2])
		if errors.Join(errs[:]...) != nil || cost.Passes == 0 || cost.Lanes == 0 {
			return false, errBadHash
		}
	}
	got, err := h.derive(ctx, password, salt, cost)
	return err == nil && subtle.ConstantTimeCompare(got, want) == 1, err
}

var (
	errBadHash = errors.New("a stored password is not an argon2id hash")
	errBusy    = fault.Unavailable.Errorf("too many passwords are being checked; try again")
)

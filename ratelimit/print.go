package ratelimit

import (
	"fmt"
	"log/slog"

	"github.com/marrow/marrow/internal/textform"
)

// notStored gives a limiter the methods that make encoders fail, where they would
// otherwise write {}. Their receivers are values, so that a limiter has them even
// when it is reached by value.
type notStored struct{}

var errNotStored = textform.Refuse("ratelimit", "limiter", "package redislimit keeps counts across restarts")

// MarshalText fails with [errors.ErrUnsupported]: a limiter has no stored form.
func (notStored) MarshalText() ([]byte, error) { return nil, errNotStored }

// UnmarshalText fails as MarshalText does.
func (notStored) UnmarshalText([]byte) error { return errNotStored }

// String returns a short summary.
func (l *Limiter) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return fmt.Sprintf("ratelimit.Limiter{%d policies}", len(l.ledger.Rules))
}

// LogValue gives [Limiter.String] to log/slog.
func (l *Limiter) LogValue() slog.Value { return slog.StringValue(l.String()) }

// String returns a short summary, which names no key.
func (l *Keyed[K]) String() string { return fmt.Sprintf("ratelimit.Keyed{%d keys}", l.Len()) }

// LogValue gives [Keyed.String] to log/slog.
func (l *Keyed[K]) LogValue() slog.Value { return slog.StringValue(l.String()) }

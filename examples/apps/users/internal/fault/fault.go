// Package fault has the errors that a client is told of. The services say what
// kind each is, and package web alone turns a kind into a status.
package fault

import (
	"errors"
	"fmt"
	"time"
	"unicode"
	"unicode/utf8"
)

// A Kind is a reason to refuse a request.
type Kind int

// The kinds of error.
const (
	Invalid      Kind = iota + 1 // the request makes no sense
	TooLarge                     // its body is past the limit
	Unidentified                 // it has no session, or a wrong login
	Forbidden                    // the session is not enough
	NotFound                     // what it names does not exist, or is hidden
	WrongMethod                  // the route exists, but not for this method
	Conflict                     // a name is taken
	Limited                      // there were too many like it
	Unavailable                  // the service cannot do it just now
)

// An Error is one whose text is safe to show to the client.
type Error struct {
	Kind       Kind
	Cause      string
	RetryAfter time.Duration // for Limited
}

func (e *Error) Error() string { return e.Cause }

// Errorf returns an [*Error] of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return &Error{Kind: k, Cause: fmt.Sprintf(format, args...)}
}

// Is reports whether err is of the given kind.
func Is(err error, kind Kind) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == kind
}

// NoUser is the one answer for a user who does not exist and for one who is
// hidden by a block.
func NoUser(id int64) error { return NotFound.Errorf("no user has id %d", id) }

// CheckText refuses a field that is too long, is not UTF-8, or has a control
// character such as the NUL that PostgreSQL cannot store.
func CheckText(field, text string, maxCharacters int) error {
	for _, r := range text {
		if unicode.IsControl(r) && !unicode.IsSpace(r) {
			return Invalid.Errorf("%s must be text without control characters", field)
		}
	}
	switch {
	case !utf8.ValidString(text):
		return Invalid.Errorf("%s must be UTF-8", field)
	case utf8.RuneCountInString(text) > maxCharacters:
		return Invalid.Errorf("%s is longer than %d characters", field, maxCharacters)
	}
	return nil
}

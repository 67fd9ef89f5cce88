package ziplist

import (
	"errors"
	"fmt"

	"github.com/marrow/marrow/internal/listpack"
	"github.com/marrow/marrow/internal/rawziplist"
)

// MarshalBinary returns the list as Redis 6.2 lays out a ziplist. It never
// fails.
func (l *List) MarshalBinary() ([]byte, error) { return l.AppendBinary(nil) }

// AppendBinary appends the bytes of [List.MarshalBinary] to dst.
func (l *List) AppendBinary(dst []byte) ([]byte, error) { return l.entries.AppendZiplist(dst), nil }

// UnmarshalBinary replaces the list with a copy of the ziplist in data, which
// may use longer forms than it needs. On [ErrCorrupt] or [ErrTooLarge] the list
// is unchanged.
func (l *List) UnmarshalBinary(data []byte) error {
	entries, err := rawziplist.View(data)
	if err != nil {
		return classify(err)
	}
	if err := checkMemory(uint64(len(data))); err != nil {
		return err
	}
	l.entries = entries.Clone()
	l.writes++
	return nil
}

// AppendListpack appends the list to dst as the listpack of Redis 7 and later.
//
// Servers disagree on the bytes behind a string of exactly 16,378, 2,097,146 or
// 268,435,450 bytes. This is the shortest form, that of Redis 8.8 and Valkey
// 9.1; Redis 7.0 to 8.6 write and expect one byte more.
func (l *List) AppendListpack(dst []byte) []byte { return listpack.Append(dst, &l.entries) }

// FromListpack returns a list of the entries of a listpack, whichever server
// wrote it. It fails with [ErrCorrupt] or [ErrTooLarge].
func FromListpack(data []byte) (*List, error) {
	if err := checkMemory(uint64(len(data))); err != nil {
		return nil, err
	}
	l := new(List)
	l.entries.Grow(len(data))
	fits := true
	err := listpack.Walk(data, func(e rawziplist.Entry) {
		if v, isInt := e.Int(); isInt { // another writer may have stored digits as text
			e = rawziplist.OfInt(v)
		}
		if fits {
			fits = l.entries.Push(e)
		}
	})
	if err == nil && !fits {
		err = rawziplist.ErrTooLarge
	}
	if err != nil {
		return nil, classify(err)
	}
	return l, nil
}

// classify wraps the fault of stored bytes in the package's own error.
func classify(err error) error {
	if errors.Is(err, rawziplist.ErrTooLarge) {
		return fmt.Errorf("%w: %w", ErrTooLarge, err)
	}
	return fmt.Errorf("%w: %w", ErrCorrupt, err)
}

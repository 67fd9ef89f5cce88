package quicklist

import (
	"errors"
	"slices"

	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/redisint"
)

var (
	// ErrCorrupt reports a payload that is damaged or cut short.
	ErrCorrupt = errors.New("quicklist: corrupt data")
	// ErrWrongType reports the payload of something other than a list.
	ErrWrongType = errors.New("quicklist: wrong type")
	// ErrUnsupported reports a payload from a server newer than Redis 8.8 or
	// Valkey 9.1.
	ErrUnsupported = errors.New("quicklist: unsupported data")
	// ErrTooLarge reports a payload whose value would take the process past
	// GOMEMLIMIT, or has a part that this machine cannot address.
	ErrTooLarge = errors.New("quicklist: too large")
)

var errs = &rdb.Errors{Corrupt: ErrCorrupt, WrongType: ErrWrongType, Unsupported: ErrUnsupported, TooLarge: ErrTooLarge}

// MarshalBinary returns the list as a DUMP payload of version 9, which RESTORE
// takes from Redis 6.2 on and in Valkey. It never fails, and equal lists give
// equal bytes. An empty list loads again here, but servers have no empty lists
// and refuse it.
func (l *List) MarshalBinary() ([]byte, error) { return l.AppendBinary(nil) }

// AppendBinary appends the bytes of [List.MarshalBinary] to dst.
func (l *List) AppendBinary(dst []byte) ([]byte, error) {
	if l.ring != nil && l.Len() <= maxPackedLen {
		// It may fit the packed form again, which the bytes must not tell apart.
		rebuilt := new(List)
		for _, element := range l.All() {
			rebuilt.PushBack(element)
		}
		l = rebuilt
	}
	if l.small.Len() > 0 {
		return rdb.AppendPacked(dst, rdb.TypeListZiplists, &l.small), nil
	}
	// Element by element: any length fits, and the bytes do not depend on
	// where the nodes happen to end.
	start := len(dst)
	dst = append(dst, rdb.TypeList)
	dst = rdb.AppendLength(dst, uint64(l.Len()))
	if l.ring != nil {
		dst = l.ring.appendElements(dst)
	}
	return rdb.Seal(dst, start), nil
}

// appendElements appends each element as a string of a payload.
func (r *ring) appendElements(dst []byte) []byte {
	size := rdb.FooterSize
	for n := r.head; n != nil; n = r.after(n) {
		size += n.entries.End() + len(n.bare) + rawziplist.MaxOverhead
	}
	dst = slices.Grow(dst, max(size, 0)) // only an estimate, which may overflow
	var scratch [redisint.MaxDigits]byte
	for n := r.head; n != nil; n = r.after(n) {
		if n.bare != "" {
			dst = rdb.AppendString(dst, n.bare)
		}
		for at := 0; at < n.entries.End(); {
			e, next := n.entries.Read(at)
			dst = rdb.AppendString(dst, e.View(&scratch))
			at = next
		}
	}
	return dst
}

// UnmarshalBinary replaces the list with the one in a DUMP payload from Redis
// 6.2 to 8.8 or Valkey. It keeps no reference to data. On an error the list is
// unchanged.
func (l *List) UnmarshalBinary(data []byte) error {
	var loaded List
	loaded.small.Grow(min(len(data), maxPackedLen*maxPackedValue))
	if err := rdb.ReadList(data, errs, loaded.PushBack); err != nil {
		return err
	}
	l.small = loaded.small.Clone() // without the spare capacity
	l.ring = loaded.ring
	l.writes++
	return nil
}

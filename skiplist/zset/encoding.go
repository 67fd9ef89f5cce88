package zset

import (
	"errors"
	"slices"

	"github.com/marrow/marrow/internal/rdb"
)

var (
	// ErrCorrupt reports a payload that is damaged or cut short, repeats a member
	// or has a NaN score.
	ErrCorrupt = errors.New("zset: corrupt data")
	// ErrWrongType reports the payload of something other than a sorted set.
	ErrWrongType = errors.New("zset: wrong type")
	// ErrUnsupported reports a payload from a server newer than Redis 8.8 or
	// Valkey 9.1.
	ErrUnsupported = errors.New("zset: unsupported data")
	// ErrTooLarge reports a payload whose value would take the process past
	// GOMEMLIMIT, or has a part that this machine cannot address.
	ErrTooLarge = errors.New("zset: too large")
)

var errs = &rdb.Errors{Corrupt: ErrCorrupt, WrongType: ErrWrongType, Unsupported: ErrUnsupported, TooLarge: ErrTooLarge}

// MarshalBinary returns the set as a DUMP payload of version 9, which RESTORE
// takes from Redis 6.2 on and in Valkey. It never fails, and equal sets give
// equal bytes. An empty set loads again here, but servers have no empty sorted
// sets and refuse it.
func (s *Set) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends the bytes of [Set.MarshalBinary] to dst.
func (s *Set) AppendBinary(dst []byte) ([]byte, error) {
	// Both forms are written with binary scores, which need no text to agree on.
	// A server packs a small set as it loads it, and loads the highest first
	// fastest.
	size := rdb.Framing
	for member := range s.All() {
		size += rdb.StringSize(member) + 8
	}
	start := len(dst)
	dst = slices.Grow(dst, max(size, 0)) // strings that share their bytes can overflow the sum
	dst = append(dst, rdb.TypeSortedSet)
	dst = rdb.AppendLength(dst, uint64(s.Len()))
	for member, score := range s.Backward() {
		dst = rdb.AppendString(dst, member)
		dst = rdb.AppendFloat64(dst, score)
	}
	return rdb.Seal(dst, start), nil
}

// UnmarshalBinary replaces the set with the sorted set in a DUMP payload from
// Redis 6.2 to 8.8 or Valkey. It keeps no reference to data. On an error the set
// is unchanged.
func (s *Set) UnmarshalBinary(data []byte) error {
	var loaded Set
	if err := rdb.ReadSortedSet(data, errs, loaded.put); err != nil {
		return err
	}
	s.small, s.large = loaded.small, loaded.large
	s.writes++
	return nil
}

package strset

import (
	"errors"
	"slices"

	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/intset"
)

var (
	// ErrCorrupt reports a payload that is damaged or cut short, or repeats a
	// member.
	ErrCorrupt = errors.New("strset: corrupt data")
	// ErrWrongType reports the payload of something other than a set.
	ErrWrongType = errors.New("strset: wrong type")
	// ErrUnsupported reports a payload from a server newer than Redis 8.8 or
	// Valkey 9.1.
	ErrUnsupported = errors.New("strset: unsupported data")
	// ErrTooLarge reports a payload whose value would take the process past
	// GOMEMLIMIT, or has a part that this machine cannot address.
	ErrTooLarge = errors.New("strset: too large")
)

var errs = &rdb.Errors{Corrupt: ErrCorrupt, WrongType: ErrWrongType, Unsupported: ErrUnsupported, TooLarge: ErrTooLarge}

// MarshalBinary returns the set as a DUMP payload of version 9, which RESTORE
// takes from Redis 6.2 on and in Valkey. It never fails, and equal sets give
// equal bytes. An empty set loads again here, but servers have no empty sets
// and refuse it.
func (s *Set) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends the bytes of [Set.MarshalBinary] to dst.
func (s *Set) AppendBinary(dst []byte) ([]byte, error) {
	start := len(dst)
	if ints := s.narrowest(); ints.Len() > 0 {
		blob, err := ints.MarshalBinary()
		if err != nil {
			return dst, err
		}
		dst = append(dst, rdb.TypeSetIntset)
		dst = rdb.AppendLength(dst, uint64(len(blob)))
		dst = append(dst, blob...)
		return rdb.Seal(dst, start), nil
	}
	// A dict's order depends on its random seed, so the members are sorted.
	sorted := make([]string, 0, s.Len())
	size := rdb.Framing
	for member := range s.All() {
		sorted = append(sorted, member)
		size += rdb.StringSize(member)
	}
	slices.Sort(sorted)
	dst = slices.Grow(dst, max(size, 0)) // strings that share their bytes can overflow the sum
	dst = append(dst, rdb.TypeSet)
	dst = rdb.AppendLength(dst, uint64(len(sorted)))
	for _, member := range sorted {
		dst = rdb.AppendString(dst, member)
	}
	return rdb.Seal(dst, start), nil
}

// narrowest returns the members as a fresh intset if they fit the packed form,
// and an empty one otherwise. The present form and width depend on members that
// are long gone.
func (s *Set) narrowest() *intset.Set {
	if s.large == nil {
		return intset.Of(slices.Collect(s.ints().All())...)
	}
	if s.Len() > maxPackedLen {
		return new(intset.Set)
	}
	return collect(s.All()).ints()
}

// UnmarshalBinary replaces the set with the one in a DUMP payload from Redis
// 6.2 to 8.8 or Valkey. It keeps no reference to data. On an error the set is
// unchanged.
func (s *Set) UnmarshalBinary(data []byte) error {
	var loaded Set
	if err := rdb.ReadSet(data, errs, loaded.Add); err != nil {
		return err
	}
	s.setState = loaded.setState
	return nil
}

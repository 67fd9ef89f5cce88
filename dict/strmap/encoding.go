package strmap

import (
	"errors"
	"slices"
	"strings"

	"github.com/marrow/marrow/dict"
	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/rdb"
)

var (
	// ErrCorrupt reports a payload that is damaged or cut short, or repeats a
	// field.
	ErrCorrupt = errors.New("strmap: corrupt data")
	// ErrWrongType reports the payload of something other than a hash.
	ErrWrongType = errors.New("strmap: wrong type")
	// ErrUnsupported reports a payload from a server newer than Redis 8.8 or
	// Valkey 9.1, or of a hash with a field that is set to expire.
	ErrUnsupported = errors.New("strmap: unsupported data")
	// ErrTooLarge reports a payload whose value would take the process past
	// GOMEMLIMIT, or has a part that this machine cannot address.
	ErrTooLarge = errors.New("strmap: too large")
)

var errs = &rdb.Errors{Corrupt: ErrCorrupt, WrongType: ErrWrongType, Unsupported: ErrUnsupported, TooLarge: ErrTooLarge}

// MarshalBinary returns the map as a DUMP payload of version 9, which RESTORE
// takes from Redis 6.2 on and in Valkey. It never fails, and the same writes
// always give the same bytes. An empty map loads again here, but servers have
// no empty hashes and refuse it.
func (m *Map) MarshalBinary() ([]byte, error) { return m.AppendBinary(nil) }

// AppendBinary appends the bytes of [Map.MarshalBinary] to dst.
func (m *Map) AppendBinary(dst []byte) ([]byte, error) {
	if m.small.Len() > 0 {
		return rdb.AppendPacked(dst, rdb.TypeHashZiplist, &m.small), nil
	}
	// A dict's order depends on its random seed, so the fields are sorted.
	type pair struct{ field, value string }
	sorted := make([]pair, 0, m.Len())
	size := rdb.Framing
	for field, value := range m.All() {
		sorted = append(sorted, pair{field, value})
		size += rdb.StringSize(field) + rdb.StringSize(value)
	}
	slices.SortFunc(sorted, func(a, b pair) int { return strings.Compare(a.field, b.field) })

	if len(sorted) > 0 && len(sorted) <= maxPackedLen {
		// If it fits the packed form again, write what loading it would give.
		var rebuilt Map
		for _, p := range sorted {
			rebuilt.Set(p.field, p.value)
		}
		if rebuilt.Packed() {
			return rebuilt.AppendBinary(dst)
		}
	}
	start := len(dst)
	dst = slices.Grow(dst, max(size, 0)) // strings that share their bytes can overflow the sum
	dst = append(dst, rdb.TypeHash)
	dst = rdb.AppendLength(dst, uint64(len(sorted)))
	for _, p := range sorted {
		dst = rdb.AppendString(dst, p.field)
		dst = rdb.AppendString(dst, p.value)
	}
	return rdb.Seal(dst, start), nil
}

// UnmarshalBinary replaces the map with the hash in a DUMP payload from Redis
// 6.2 to 8.8 or Valkey. It keeps no reference to data. On an error the map is
// unchanged.
func (m *Map) UnmarshalBinary(data []byte) error {
	var loaded Map
	loaded.small.Grow(min(len(data), 2*maxPackedLen*maxPackedString))
	var seen fieldFilter
	err := rdb.ReadHash(data, errs, func(field, value string) bool {
		if loaded.Packed() && loaded.fits(field, len(value), false) && seen.add(field) {
			loaded.put(0, false, field, rawziplist.Of(value))
			return true
		}
		_, present := loaded.Set(field, value)
		return !present
	})
	if err != nil {
		return err
	}
	m.small = loaded.small.Clone() // without the spare capacity
	m.large = loaded.large
	m.writes++
	return nil
}

// A fieldFilter is a Bloom filter with one bit for each field. It spares loading
// most searches of the ziplist for a duplicate, which would take quadratic time.
type fieldFilter [8192 / 8]byte

// add records a field, and reports whether it is new for certain.
func (f *fieldFilter) add(field string) bool {
	bit := dict.Murmur2(field) % uint64(8*len(f))
	mask := byte(1) << (bit % 8)
	isNew := f[bit/8]&mask == 0
	f[bit/8] |= mask
	return isNew
}

package strmap

import (
	"slices"
	"strings"

	"github.com/marrow/marrow/dict"
	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/rdb"
)

var errs = rdb.NewErrors("strmap")

var (
	// ErrCorrupt reports a payload that is damaged or cut short, or repeats a
	// field.
	ErrCorrupt = errs.Corrupt
	// ErrWrongType reports the payload of something other than a hash.
	ErrWrongType = errs.WrongType
	// ErrUnsupported reports a payload from a server newer than Redis 8.8 or
	// Valkey 9.1, or of a hash with field expiry.
	ErrUnsupported = errs.Unsupported
	// ErrTooLarge reports a payload with a part that this machine cannot address.
	ErrTooLarge = errs.TooLarge
)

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
	sorted, size := make([]pair, 0, m.Len()), rdb.Framing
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
	dst = rdb.AppendLength(append(dst, rdb.TypeHash), uint64(len(sorted)))
	for _, p := range sorted {
		dst = rdb.AppendString(rdb.AppendString(dst, p.field), p.value)
	}
	return rdb.Seal(dst, start), nil
}

// UnmarshalBinary replaces the map with the hash in a DUMP payload from Redis
// 6.2 to 8.8 or Valkey. It keeps no reference to data. On an error the map is
// unchanged.
func (m *Map) UnmarshalBinary(data []byte) error {
	loaded := Map{writes: m.writes + 1}
	loaded.small.Grow(min(len(data), 2*maxPackedLen*maxPackedString))
	// Searching the ziplist for each field would take quadratic time. A field
	// whose bit is still off here is new for certain.
	var seen [8192 / 8]byte
	err := rdb.ReadHash(data, errs, func(field, value string) bool {
		if loaded.large == nil && loaded.fits(field, len(value), false) {
			h := dict.Murmur2(field)
			if at, bit := &seen[h>>3%uint64(len(seen))], byte(1)<<(h&7); *at&bit == 0 {
				*at |= bit
				loaded.put(0, false, field, rawziplist.Of(value))
				return true
			}
		}
		_, present := loaded.Set(field, value)
		return !present
	})
	if err == nil {
		loaded.small = loaded.small.Clone() // without the spare room
		*m = loaded
	}
	return err
}

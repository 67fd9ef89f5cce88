package strmap

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"

	"github.com/marrow/marrow/dict"
	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/redisint"
)

var (
	// ErrInvalid reports an increment of a value that is not an integer.
	ErrInvalid = errors.New("strmap: invalid argument")
	// ErrOverflow reports an increment whose result does not fit an int64.
	ErrOverflow = errors.New("strmap: overflow")
)

// The limits of the packed form, both inclusive.
const (
	maxPackedLen    = 512
	maxPackedString = 64
)

// A Map holds a string value for each of its fields. The zero Map is empty and
// ready to use. Copy one with [Map.Clone], not by assignment.
type Map struct {
	_ nocopy.Marker
	mapState
}

// mapState is embedded so that the methods in text.go work on a Map that is passed
// by value.
//
// Invariants:
//   - While large is nil, small alternates distinct fields and their values, within
//     the limits of the packed form.
//   - Otherwise small is empty, and large is not.
type mapState struct {
	small  rawziplist.List
	large  *dict.Map[string, string]
	writes uint64 // tells a loop over the packed form that its copy is stale
}

// Len returns the number of fields.
func (m *Map) Len() int {
	if m.large != nil {
		return m.large.Len()
	}
	return m.small.Len() / 2
}

// Packed reports whether the map is still a ziplist.
func (m *Map) Packed() bool { return m.large == nil }

// find returns the offset of a packed field, and its value.
func (m *Map) find(field string) (at int, value rawziplist.Entry, present bool) {
	at, _, present = m.small.FindKey(field)
	if present {
		value, _ = m.small.Read(m.small.Skip(at, 1))
	}
	return at, value, present
}

// Get returns the value of a field, as HGET does.
func (m *Map) Get(field string) (string, bool) {
	if m.large != nil {
		return m.large.Get(field)
	}
	_, value, present := m.find(field)
	return value.String(), present
}

// Set gives a field a value, as HSET does, and returns the one it had.
func (m *Map) Set(field, value string) (prev string, present bool) {
	if m.large != nil {
		return m.large.Set(field, value)
	}
	at, old, present := m.find(field)
	prev = old.String()
	if m.fits(field, len(value), present) {
		m.put(at, present, field, rawziplist.Of(value))
	} else {
		m.unpack()
		m.large.Set(field, value)
	}
	return prev, present
}

// fits reports whether the packed form can take a field and a value of size
// bytes.
func (m *Map) fits(field string, size int, present bool) bool {
	return max(len(field), size) <= maxPackedString && (present || m.Len() < maxPackedLen)
}

// put stores a pair that fits, where find has looked for it.
func (m *Map) put(at int, present bool, field string, value rawziplist.Entry) {
	m.writes++
	if present {
		m.small.Splice(m.small.Skip(at, 1), 1, value)
	} else {
		m.small.Push(rawziplist.Of(field))
		m.small.Push(value)
	}
}

// unpack changes a packed map to the large form.
func (m *Map) unpack() {
	m.large = new(dict.Map[string, string])
	for field, value := range pairs(&m.small) {
		m.large.Set(field.String(), value.String())
	}
	m.small = rawziplist.List{}
	m.writes++
}

// pairs yields the entries of l two by two.
func pairs(l *rawziplist.List) iter.Seq2[rawziplist.Entry, rawziplist.Entry] {
	return func(yield func(field, value rawziplist.Entry) bool) {
		for at := 0; at < l.End(); {
			field, valueAt := l.Read(at)
			value, next := l.Read(valueAt)
			if !yield(field, value) {
				return
			}
			at = next
		}
	}
}

// Incr adds by to the integer in a field and returns the sum, as HINCRBY does.
// A missing field counts as 0. A value that strconv.FormatInt would not write,
// such as "007", gives [ErrInvalid], and a sum outside int64 [ErrOverflow];
// neither changes the map.
func (m *Map) Incr(field string, by int64) (int64, error) {
	var (
		at      int
		old     rawziplist.Entry
		present bool
	)
	if m.large != nil {
		var text string
		text, present = m.large.Get(field)
		old = rawziplist.Of(text)
	} else {
		at, old, present = m.find(field)
	}
	n, isInt := old.Int()
	sum := n + by
	switch {
	case present && !isInt:
		return 0, fmt.Errorf("%w: field %.40q holds %.40q, not an integer", ErrInvalid, field, old.String())
	case (sum < n) != (by < 0): // it has wrapped around
		return 0, fmt.Errorf("%w: field %.40q holds %d, to which %d cannot be added", ErrOverflow, field, n, by)
	case m.large == nil && m.fits(field, redisint.MaxDigits, present):
		m.put(at, present, field, rawziplist.OfInt(sum))
	default:
		m.Set(field, strconv.FormatInt(sum, 10))
	}
	return sum, nil
}

// Delete removes a field, as HDEL does, and returns the value it had.
func (m *Map) Delete(field string) (prev string, present bool) {
	if m.large != nil {
		prev, present = m.large.Delete(field)
		if m.large.Len() == 0 {
			m.Clear()
		}
		return prev, present
	}
	at, old, present := m.find(field)
	if present {
		prev = old.String()
		m.small.Splice(at, 2)
		m.writes++
	}
	return prev, present
}

// Random returns a field picked at random and its value, as HRANDFIELD does, or
// false if the map is empty.
func (m *Map) Random() (field, value string, ok bool) {
	if m.large != nil {
		return m.large.Random()
	}
	if m.Len() == 0 {
		return "", "", false
	}
	f, at := m.small.Read(m.small.Offset(2 * rand.IntN(m.Len())))
	v, _ := m.small.Read(at)
	return f.String(), v.String(), true
}

// All yields each field and its value, in no particular order, as HGETALL does.
// The loop may change the map: a field that stays is yielded once, with its value
// at that moment; one deleted before its turn is not yielded, nor is a new one.
//
// The strings of a packed map share one allocation, like those of
// strings.Split.
func (m *Map) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if large := m.large; large != nil {
			for field, value := range large.All() {
				// Clear and UnmarshalBinary replace the dict, and leave the old one full.
				if m.large != large || !yield(field, value) {
					return
				}
			}
			return
		}
		// The copy holds the loop's place through any write, even a change of
		// form. After one, it only says which fields to look up.
		snapshot, writes := m.small.Clone(), m.writes
		for f, v := range pairs(&snapshot) {
			field, value, present := f.Shared(), v.Shared(), true
			if m.writes != writes {
				value, present = m.Get(field)
			}
			if present && !yield(field, value) {
				return
			}
		}
	}
}

// Keys yields the fields of [Map.All], as HKEYS does.
func (m *Map) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		m.All()(func(field, _ string) bool { return yield(field) })
	}
}

// Values yields the values of [Map.All], as HVALS does.
func (m *Map) Values() iter.Seq[string] {
	return func(yield func(string) bool) {
		m.All()(func(_, value string) bool { return yield(value) })
	}
}

// Clear removes all fields and releases their memory.
func (m *Map) Clear() { m.mapState = mapState{writes: m.writes + 1} }

// Clone returns an independent copy.
func (m *Map) Clone() *Map {
	c := new(Map)
	if m.large != nil {
		c.large = m.large.Clone()
	} else {
		c.small = m.small.Clone()
	}
	return c
}

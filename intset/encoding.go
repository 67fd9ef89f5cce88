package intset

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/textform"
)

var (
	// ErrCorrupt reports bytes that are not a stored set.
	ErrCorrupt = errors.New("intset: corrupt data")
	// ErrTooLarge reports a set of 2^32 members or more, which the stored
	// form cannot count, or a stored set that would take the process past GOMEMLIMIT.
	ErrTooLarge = errors.New("intset: too large")
)

// The stored form is Redis's, little-endian throughout:
//
//	| width: uint32, 2, 4 or 8 | count: uint32 | members, signed, ascending |
const headerSize = 8

// MarshalBinary returns the set as Redis lays out an intset in memory. That is
// not a DUMP payload, and RESTORE refuses it; strset moves sets to and from a server.
func (s *Set) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends the bytes of [Set.MarshalBinary] to dst.
func (s *Set) AppendBinary(dst []byte) ([]byte, error) {
	if uint64(s.Len()) > math.MaxUint32 {
		return dst, fmt.Errorf("%w: %d members", ErrTooLarge, s.Len())
	}
	le := binary.LittleEndian
	dst = slices.Grow(dst, headerSize+s.Size())
	dst = le.AppendUint32(dst, uint32(s.width.bytes()))
	dst = le.AppendUint32(dst, uint32(s.Len()))
	for _, v := range s.v16 {
		dst = le.AppendUint16(dst, uint16(v))
	}
	for _, v := range s.v32 {
		dst = le.AppendUint32(dst, uint32(v))
	}
	for _, v := range s.v64 {
		dst = le.AppendUint64(dst, uint64(v))
	}
	return dst, nil
}

// UnmarshalBinary replaces the set with a copy of the one in data. On
// [ErrCorrupt] or [ErrTooLarge] the set is unchanged.
func (s *Set) UnmarshalBinary(data []byte) (err error) {
	if len(data) < headerSize {
		return fmt.Errorf("%w: %d bytes are too few for a header", ErrCorrupt, len(data))
	}
	size := binary.LittleEndian.Uint32(data)
	count := binary.LittleEndian.Uint32(data[4:])
	body := data[headerSize:]
	var loaded state
	switch size {
	case 2:
		loaded.v16, err = decode[int16](body, size, count)
	case 4:
		loaded.width = width32
		loaded.v32, err = decode[int32](body, size, count)
	case 8:
		loaded.width = width64
		loaded.v64, err = decode[int64](body, size, count)
	default:
		err = fmt.Errorf("%w: width %d is not 2, 4 or 8", ErrCorrupt, size)
	}
	if err == nil {
		s.state = loaded
	}
	return err
}

// MarshalText returns the stored form in base64, which is how encoding/json stores
// a Set.
func (s state) MarshalText() ([]byte, error) { return textform.Marshal(&Set{state: s}) }

// UnmarshalText undoes MarshalText.
func (s *Set) UnmarshalText(text []byte) error { return textform.Unmarshal(s, text, ErrCorrupt) }

func decode[T member](body []byte, size, count uint32) ([]T, error) {
	if uint64(size)*uint64(count) != uint64(len(body)) {
		return nil, fmt.Errorf("%w: %d members of %d bytes in %d bytes", ErrCorrupt, count, size, len(body))
	}
	if !memlimit.Allows(uint64(len(body))) {
		return nil, fmt.Errorf("%w: %d more bytes would pass GOMEMLIMIT", ErrTooLarge, len(body))
	}
	values := make([]T, count)
	if _, err := binary.Decode(body, binary.LittleEndian, values); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	for i := 1; i < len(values); i++ {
		if values[i-1] >= values[i] {
			return nil, fmt.Errorf("%w: member %d follows %d", ErrCorrupt, values[i], values[i-1])
		}
	}
	return values, nil
}

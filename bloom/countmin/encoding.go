package countmin

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/textform"
)

// The stored form is the DUMP payload of a module's value. Its fields are the width, the
// depth, the total, and a string of the counters, each a little-endian uint32.
const (
	moduleID = 0x08c4a4f9360f1000 // "CMSk-TYPE", and version 0 in the low ten bits

	// maxFraming bounds what a payload holds besides the counters.
	maxFraming = 80
)

var errs = &rdb.Errors{Corrupt: ErrCorrupt, WrongType: ErrWrongType, Unsupported: ErrUnsupported, TooLarge: ErrTooLarge}

// MarshalBinary returns the sketch as a payload for RESTORE on a server that has RedisBloom.
// A zero Sketch gives [ErrInvalid].
func (s *Sketch) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends the bytes of [Sketch.MarshalBinary] to dst.
func (s *Sketch) AppendBinary(dst []byte) ([]byte, error) {
	buf := bytes.NewBuffer(slices.Grow(dst, s.Size()+maxFraming))
	if _, err := s.WriteTo(buf); err != nil {
		return dst, err
	}
	return buf.Bytes(), nil
}

// WriteTo writes the bytes of [Sketch.MarshalBinary] to w, without making a copy of the
// sketch.
func (s *Sketch) WriteTo(w io.Writer) (int64, error) {
	if s.depth == 0 {
		return 0, fmt.Errorf("%w: a zero value cannot be stored", ErrInvalid)
	}
	m := rdb.NewModuleWriter(w, moduleID)
	m.Uint(uint64(s.width))
	m.Uint(uint64(s.depth))
	m.Uint(s.total)
	const pieceCounters = 64 << 10 / counterBytes
	buffer := make([]byte, min(len(s.counters), pieceCounters)*counterBytes)
	if len(s.counters) <= pieceCounters {
		m.Bytes(putCounters(buffer, s.counters)) // which, as a server does, writes digits as an integer
		return m.Close()
	}
	m.StartBytes(uint64(s.Size()))
	for piece := range slices.Chunk(s.counters, pieceCounters) {
		m.Put(putCounters(buffer, piece))
	}
	return m.Close()
}

// putCounters returns the start of buffer, filled with the stored form of counters.
func putCounters(buffer []byte, counters []uint32) []byte {
	for i, count := range counters {
		binary.LittleEndian.PutUint32(buffer[i*counterBytes:], count)
	}
	return buffer[:len(counters)*counterBytes]
}

// UnmarshalBinary replaces the sketch with a copy of the one in a DUMP payload, whatever its
// shape. On [ErrCorrupt], [ErrWrongType], [ErrUnsupported] or [ErrTooLarge] the sketch is
// unchanged. A payload that the server compressed may expand 88 times.
func (s *Sketch) UnmarshalBinary(data []byte) error {
	m := rdb.OpenModule(data, moduleID, errs)
	width := m.Uint()
	depth := m.Uint()
	total := m.Uint()
	stored := m.Bytes()
	overflow, n := bits.Mul64(width, depth)
	if overflow != 0 || n == 0 || len(stored)%counterBytes != 0 || n != uint64(len(stored)/counterBytes) {
		m.Fail(ErrCorrupt, "width %d and depth %d in %d bytes", width, depth, len(stored))
	}
	if err := m.Close(); err != nil {
		return err
	}
	loaded, err := newSketch(width, depth)
	if err != nil {
		return err
	}
	for i := range loaded.counters {
		loaded.counters[i] = binary.LittleEndian.Uint32(stored[i*counterBytes:])
	}
	loaded.total = total
	s.sketchState = loaded.sketchState
	return nil
}

// MarshalText returns the bytes of [Sketch.MarshalBinary] in base64, which is how
// encoding/json stores the sketch.
func (s sketchState) MarshalText() ([]byte, error) { return textform.Marshal(&Sketch{sketchState: s}) }

// UnmarshalText is [Sketch.UnmarshalBinary] for the result of MarshalText.
func (s *Sketch) UnmarshalText(text []byte) error { return textform.Unmarshal(s, text, ErrCorrupt) }

// ReadFrom is [Sketch.UnmarshalBinary] for a stream. It reads one sketch and not a byte more,
// so that other data may follow. It takes memory only as the bytes arrive, and briefly twice
// the sketch's size.
//
// A stream that ends early gives [ErrCorrupt], which also matches [io.EOF] if it held nothing
// at all. Errors of r are passed on.
func (s *Sketch) ReadFrom(r io.Reader) (int64, error) {
	payload, n, err := rdb.ScanModule(r, table.MaxBytes+maxFraming, errs)
	if err != nil {
		return n, err
	}
	return n, s.UnmarshalBinary(payload)
}

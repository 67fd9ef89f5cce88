package topk

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/textform"
	"github.com/marrow/marrow/internal/view"
)

// The stored form is the DUMP payload of a module's value. Its fields are k, width,
// depth, decay, a string of cells, a string of k records, and k names. Numbers in the
// strings are little-endian.
//
//	cell     | fingerprint: 4 | count: 4 |
//	record   | fingerprint: 4 | key's length: 4 | unused: 8 | count: 4 | unused: 4 |
//	name     | key | 0 |
//
// Records and names are in the order of the heap's places. A blank place has a record
// of zeros and an empty key; the real empty key has a fingerprint that is not 0.
const (
	moduleID   = 0x4e8a4af9360f1000 // "TopK-TYPE", and version 0 in the low ten bits
	recordSize = 24

	maxFraming = 80      // bounds what a payload holds besides its cells, records and names
	pieceSize  = 4 << 10 // the bytes of cells or records that are written at once

	// maxPayload allows for as many bytes of keys as of all else.
	maxPayload = 2*table.MaxBytes - 1
)

var errs = &rdb.Errors{Corrupt: ErrCorrupt, WrongType: ErrWrongType, Unsupported: ErrUnsupported, TooLarge: ErrTooLarge}

// MarshalBinary returns the sketch as a payload for RESTORE on a server that has
// RedisBloom. A zero Sketch gives [ErrInvalid].
func (s *Sketch) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends the bytes of [Sketch.MarshalBinary] to dst.
func (s *Sketch) AppendBinary(dst []byte) ([]byte, error) {
	buf := bytes.NewBuffer(slices.Grow(dst, maxFraming+s.Size()))
	if _, err := s.WriteTo(buf); err != nil {
		return dst, err
	}
	return buf.Bytes(), nil
}

// WriteTo writes the bytes of [Sketch.MarshalBinary] to w, without making a copy
// of the sketch.
func (s *Sketch) WriteTo(w io.Writer) (int64, error) {
	if s.depth == 0 {
		return 0, fmt.Errorf("%w: the sketch is a zero value; make it with New", ErrInvalid)
	}
	if slices.ContainsFunc(s.top.entries, func(e entry) bool { return uint64(len(e.key)) > math.MaxUint32 }) {
		return 0, fmt.Errorf("%w: a listed key has 4 GiB or more", ErrTooLarge)
	}
	m := rdb.NewModuleWriter(w, moduleID)
	m.Uint(uint64(len(s.top.places)))
	m.Uint(uint64(s.columns.divisor))
	m.Uint(uint64(s.depth))
	m.Float64(s.decay.base)

	piece := make([]byte, 0, pieceSize)
	m.StartBytes(cellSize * uint64(len(s.cells)))
	for cells := range slices.Chunk(s.cells, pieceSize/cellSize) {
		piece = piece[:0]
		for _, c := range cells {
			piece = binary.LittleEndian.AppendUint64(piece, uint64(c.fingerprint)|uint64(c.count)<<32)
		}
		m.Put(piece)
	}

	m.StartBytes(recordSize * uint64(len(s.top.places)))
	for places := range slices.Chunk(s.top.places, pieceSize/recordSize) {
		piece = piece[:0]
		for _, p := range places {
			e := &s.top.entries[p.entry]
			piece = record{e.fingerprint, uint32(len(e.key)), p.count}.appendTo(piece)
		}
		m.Put(piece)
	}

	for _, p := range s.top.places {
		piece = append(piece[:0], s.top.entries[p.entry].key...)
		piece = append(piece, 0)
		m.Bytes(piece)
	}
	return m.Close()
}

type record struct{ fingerprint, length, count uint32 }

func (r record) appendTo(dst []byte) []byte {
	var b [recordSize]byte
	binary.LittleEndian.PutUint32(b[0:], r.fingerprint)
	binary.LittleEndian.PutUint32(b[4:], r.length)
	binary.LittleEndian.PutUint32(b[16:], r.count)
	return append(dst, b[:]...)
}

// parseRecord ignores the unused bytes, where a server leaves a memory address.
func parseRecord(b []byte) record {
	return record{binary.LittleEndian.Uint32(b[0:]), binary.LittleEndian.Uint32(b[4:]), binary.LittleEndian.Uint32(b[16:])}
}

// MarshalText returns the bytes of [Sketch.MarshalBinary] in base64, which is how
// encoding/json stores the sketch.
func (s sketchState) MarshalText() ([]byte, error) { return textform.Marshal(&Sketch{sketchState: s}) }

// UnmarshalText is [Sketch.UnmarshalBinary] for the result of MarshalText.
func (s *Sketch) UnmarshalText(text []byte) error { return textform.Unmarshal(s, text, ErrCorrupt) }

// ReadFrom is [Sketch.UnmarshalBinary] for a stream. It reads one sketch and not a
// byte more, so that other data may follow. It takes memory only as the bytes arrive,
// and briefly three times the sketch's size.
//
// A stream that ends early gives [ErrCorrupt], which also matches [io.EOF] if it
// held nothing at all. Errors of r are passed on.
func (s *Sketch) ReadFrom(r io.Reader) (int64, error) {
	payload, n, err := rdb.ScanModule(r, maxPayload, errs)
	if err != nil {
		return n, err
	}
	return n, s.UnmarshalBinary(payload)
}

// UnmarshalBinary replaces the sketch with a copy of the one in a DUMP payload.
// On [ErrCorrupt], [ErrWrongType], [ErrUnsupported] or [ErrTooLarge] the sketch
// is unchanged. A payload that the server compressed may expand 88 times.
//
// A server's DUMP cuts a key short at its first zero byte. Such a key is left off the
// list, but keeps its cells, and so returns when it is next added.
func (s *Sketch) UnmarshalBinary(data []byte) error {
	m := rdb.OpenModule(data, moduleID, errs)
	k := m.Uint()
	width := m.Uint()
	depth := m.Uint()
	decay := m.Float64()
	cells := m.Bytes()
	records := m.Bytes()
	switch {
	case !inRange(k, width, depth, decay):
		m.Fail(ErrCorrupt, "k %d, width %d, depth %d and decay %v", k, width, depth, decay)
	case len(cells)%cellSize != 0 || uint64(len(cells)/cellSize) != width*depth:
		m.Fail(ErrCorrupt, "%d rows of %d cells in %d bytes", depth, width, len(cells))
	case uint64(len(records)) != k*recordSize:
		m.Fail(ErrCorrupt, "%d records in %d bytes", k, len(records))
	}
	if !m.Holds(k) {
		return m.Err()
	}
	loaded, err := allocate(k, width, depth, decay)
	if err != nil {
		return err
	}
	for i := range loaded.cells {
		both := binary.LittleEndian.Uint64(cells[i*cellSize:])
		loaded.cells[i] = cell{uint32(both), uint32(both >> 32)}
	}
	readHeap(m, &loaded.top, records)
	if err := m.Close(); err != nil {
		return err
	}
	// The payload has no field for the generator. With one seed for every load, a
	// program that loads, adds and stores in turn would make the same draws each time.
	// The checksum differs whenever the sketch does.
	loaded.random = generator(binary.LittleEndian.Uint64(data[len(data)-8:]))
	s.sketchState = loaded.sketchState
	return nil
}

// readHeap reads a name for each record into the blank heap h.
func readHeap(m rdb.ModuleReader, h *heap, records []byte) {
	// Keys with one fingerprint are easy to craft, and h.find would take quadratic time on them.
	seen := make(map[string]bool)
	unchecked := uint64(0) // bytes allocated since memlimit was last asked
	for p := 0; p < len(h.places) && m.Err() == nil; p++ {
		r := parseRecord(records[p*recordSize:])
		key, terminated := bytes.CutSuffix(m.Bytes(), []byte{0})
		unchecked += uint64(len(key)) + bytesPerPlace
		if unchecked >= 1<<20 {
			if !memlimit.Allows(unchecked) {
				m.Fail(ErrTooLarge, "the keys would pass the memory limit")
				return
			}
			unchecked = 0
		}
		switch {
		case !terminated:
			m.Fail(ErrCorrupt, "name %d does not end in a zero byte", p)
		case r == record{} && len(key) == 0: // blank
		case uint64(len(key)) < uint64(r.length) && !slices.Contains(key, 0): // cut short
			h.raise(p) // to where the next key will take it
		case uint64(len(key)) != uint64(r.length) || fingerprintOf(key) != r.fingerprint:
			m.Fail(ErrCorrupt, "name %d does not have the length and fingerprint of its record", p)
		case seen[string(key)]:
			m.Fail(ErrCorrupt, "name %d is listed twice", p)
		default:
			h.fill(int32(p), view.String(key), r.fingerprint)
			h.places[p].count = r.count
			seen[h.entries[p].key] = true
		}
	}
}

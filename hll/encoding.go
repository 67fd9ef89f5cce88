package hll

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/marrow/marrow/internal/envelope"
	"github.com/marrow/marrow/internal/textform"
)

// Precision 14 is stored as Redis's string:
//
//	| "HYLL" | form: 1 byte | 3 unused bytes | cached count: 8 bytes | body |
//
// The top bit of the count's last byte marks it stale. We write a stale count
// of zero, so that the bytes depend on the registers alone, and never read it.
//
// Every other precision has an envelope of our own around the same bodies:
//
//	| "MHLL" | version: 1 byte, 1 | precision: 1 byte | form: 1 byte | body | CRC |
//
// The CRC is the CRC-32C (Castagnoli) of all the bytes before it, as a
// little-endian uint32. Later versions keep the magic, the place of the version
// and the CRC. An empty sketch of precision 10 is
//
//	4d 48 4c 4c   01   0a   01   43 ff   and the CRC.
//
// Form 0 is the packed body and form 1 the run-length body; body.go lays them
// out. We write runs if no rank is above 32 and they take at most runLimit
// bytes, and read either form at any length.
const (
	redisMagic      = "HYLL"
	redisHeaderSize = 16
	staleCount      = 1 << 63

	formPacked = 0
	formRuns   = 1
)

var ownFormat = envelope.Format{Magic: "MHLL", Version: 1, Corrupt: ErrCorrupt, Unsupported: ErrUnsupported}

// runLimit is a quarter of the packed size, or for precision 14 what Redis's
// default hll-sparse-max-bytes allows.
func (s *Sketch) runLimit() int {
	if s.Precision() == redisPrecision {
		return 3000 - redisHeaderSize
	}
	return s.packedSize() / 4
}

// MarshalBinary returns the stored form: Redis's string at precision 14, and a
// format of this package's own otherwise. Sketches with the same registers give
// the same bytes, however they came by them. The error is always nil.
func (s *Sketch) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends the bytes of [Sketch.MarshalBinary] to dst.
func (s *Sketch) AppendBinary(dst []byte) ([]byte, error) {
	if s.Precision() == redisPrecision {
		return s.appendRedis(dst), nil
	}
	return s.appendOwn(dst), nil
}

func (s *Sketch) appendRedis(dst []byte) []byte {
	dst = append(dst, redisMagic...)
	formAt := len(dst) // the form is known only once the body is written
	dst = append(dst, 0, 0, 0, 0)
	dst = binary.LittleEndian.AppendUint64(dst, staleCount)
	dst, form := s.appendBody(dst)
	dst[formAt] = form
	return dst
}

func (s *Sketch) appendOwn(dst []byte) []byte {
	start := len(dst)
	dst = ownFormat.Begin(dst)
	dst = append(dst, s.precision, 0)
	formAt := len(dst) - 1
	dst, form := s.appendBody(dst)
	dst[formAt] = form
	return envelope.Seal(dst, start)
}

// MarshalText returns the bytes of [Sketch.MarshalBinary] in base64, which is how
// encoding/json stores the sketch.
func (s sketchState) MarshalText() ([]byte, error) { return textform.Marshal(&Sketch{sketchState: s}) }

// UnmarshalText is [Sketch.UnmarshalBinary] for the result of MarshalText.
func (s *Sketch) UnmarshalText(text []byte) error { return textform.Unmarshal(s, text, ErrCorrupt) }

// UnmarshalBinary replaces the sketch, precision included, with a copy of the
// one in data. It reads both of Redis's encodings and ignores their cached
// count. On [ErrCorrupt] or [ErrUnsupported] the sketch is unchanged.
func (s *Sketch) UnmarshalBinary(data []byte) (err error) {
	var loaded Sketch
	switch {
	case len(data) >= redisHeaderSize && bytes.HasPrefix(data, []byte(redisMagic)):
		err = loaded.readBody(data[len(redisMagic)], data[redisHeaderSize:])
	case bytes.HasPrefix(data, []byte(ownFormat.Magic)):
		err = loaded.readOwn(data)
	default:
		err = fmt.Errorf("%w: %d bytes do not start with a sketch's header", ErrCorrupt, len(data))
	}
	if err == nil {
		s.sketchState = loaded.sketchState
	}
	return err
}

func (s *Sketch) readOwn(data []byte) error {
	body, err := ownFormat.Open(data)
	if err != nil {
		return err
	}
	if len(body) < 2 {
		return fmt.Errorf("%w: only %d bytes", ErrCorrupt, len(data))
	}
	precision, form := body[0], body[1]
	if precision < minPrecision || precision > maxPrecision || precision == redisPrecision {
		return fmt.Errorf("%w: precision %d", ErrCorrupt, precision)
	}
	s.precision = precision
	if err := s.readBody(form, body[2:]); err != nil {
		return err
	}
	// Redis's strings are spared this check, as Redis accepts any rank.
	for index, rank := range s.nonzero {
		if rank > s.maxRank() {
			return fmt.Errorf("%w: register %d has rank %d", ErrCorrupt, index, rank)
		}
	}
	return nil
}

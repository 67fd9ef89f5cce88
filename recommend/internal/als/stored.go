package als

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/marrow/marrow/internal/envelope"
	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/recommend/internal/fingerprint"
	"github.com/marrow/marrow/recommend/internal/linalg"
	"github.com/marrow/marrow/recommend/internal/matrix"
)

// The stored form is little-endian throughout:
//
//	magic "MFAC", version 1
//	the header, below
//	for each user: a fingerprint of 16 bytes, and Width float32s
//	for each song: the same
//	for each song: its number of listeners, as a uint32
//	CRC-32C of all that comes before
//
// The version also fixes the formulas in weights.go, and those of package fingerprint.
func format(errs *Errors) *envelope.Format {
	return &envelope.Format{Magic: "MFAC", Version: 1, Corrupt: errs.Corrupt, Unsupported: errs.Unsupported}
}

type header struct {
	Width, Users, Songs uint32
	Ratings, Edits      uint64     // the model's at training, and since
	Weights             [5]float64 // gU, gI, E, c and the unit of targets
}

var le = binary.LittleEndian

// Write saves the model, with the number of edits since its training.
func (m *Model) Write(w io.Writer, edits uint64, errs *Errors) (int64, error) {
	buffer, err := binary.Append(nil, le, header{
		uint32(m.SongGram.Width), uint32(len(m.Users)), uint32(len(m.Songs)), m.Ratings, edits,
		[5]float64{m.Weights.userLen, m.Weights.songLen, m.Weights.songs, m.Weights.ridge, m.Weights.unit},
	})
	if err != nil {
		return 0, err
	}
	out := format(errs).NewWriter(w)
	for _, side := range [][]Record{m.Users, m.Songs} {
		for _, record := range side {
			buffer = append(buffer, record.Print[:]...)
			for _, value := range record.Vector {
				buffer = le.AppendUint32(buffer, math.Float32bits(value))
			}
			if len(buffer) >= 64<<10 {
				out.Put(buffer)
				buffer = buffer[:0]
			}
		}
	}
	for _, song := range m.Songs {
		buffer = le.AppendUint32(buffer, song.Scores)
	}
	out.Put(buffer)
	return out.Close()
}

// Read undoes [Model.Write].
func Read(from io.Reader, errs *Errors) (m *Model, edits uint64, err error) {
	in, err := format(errs).NewReader(from)
	if err != nil {
		return nil, 0, err
	}
	h, err := readHeader(in, errs)
	if err != nil {
		return nil, 0, err
	}
	recordSize := fingerprint.Size + 4*uint64(h.Width)
	size := uint64(h.Users)*recordSize + uint64(h.Songs)*(recordSize+4)
	if size > math.MaxInt {
		return nil, 0, fmt.Errorf("%w: %d bytes of vectors", errs.TooLarge, size)
	}
	var body []byte
	err = in.FillLarge(int(size), func() ([]byte, error) {
		if !memlimit.Allows(size) {
			return nil, fmt.Errorf("%w: %d bytes of vectors", errs.TooLarge, size)
		}
		body = make([]byte, size)
		return body, nil
	})
	if err != nil {
		return nil, 0, err
	}
	if err := in.Close(); err != nil {
		return nil, 0, err
	}
	m, err = decode(h, body, errs)
	return m, h.Edits, err
}

func readHeader(in *envelope.Reader, errs *Errors) (h header, err error) {
	data := make([]byte, binary.Size(h))
	if err := in.Fill(data); err != nil {
		return h, err
	}
	_, err = binary.Decode(data, le, &h)
	valid := err == nil && h.Width > 0 && h.Width <= MaxFactors && h.Width%linalg.Align == 0 && max(h.Users, h.Songs) <= matrix.MaxIDs
	for _, w := range h.Weights {
		valid = valid && w >= 0.1 && w <= 1e10 // which NaN is not
	}
	if !valid {
		return h, fmt.Errorf("%w: the header is %+v", errs.Corrupt, h)
	}
	return h, nil
}

func decode(h header, body []byte, errs *Errors) (*Model, error) {
	w := h.Weights
	m := &Model{Weights: Weights{w[0], w[1], w[2], w[3], w[4]}, Ratings: h.Ratings}
	x, y, err := m.allocate(int(h.Users), int(h.Songs), int(h.Width), errs)
	if err != nil {
		return nil, err
	}
	valid := true
	for _, side := range [][]Record{m.Users, m.Songs} {
		seen := make(map[fingerprint.Print]bool, len(side))
		for i := range side {
			record := &side[i]
			record.Print = fingerprint.Print(body)
			seen[record.Print] = true
			body = body[fingerprint.Size:]
			for j := range record.Vector {
				record.Vector[j] = math.Float32frombits(le.Uint32(body[4*j:]))
				valid = valid && math.Abs(float64(record.Vector[j])) < 1e4
			}
			body = body[4*len(record.Vector):]
		}
		valid = valid && len(seen) == len(side)
	}
	for s := range m.Songs {
		m.Songs[s].Scores = le.Uint32(body[4*s:])
		valid = valid && m.Songs[s].Scores > 0
	}
	if !valid {
		return nil, fmt.Errorf("%w: a repeated id, or a value that no training gives", errs.Corrupt)
	}
	workers := new(linalg.Workers)
	m.updateUserGram(context.Background(), workers, x)
	m.updateSongGram(context.Background(), workers, y)
	return m, nil
}

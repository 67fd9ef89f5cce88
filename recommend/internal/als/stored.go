package als

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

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
func (m *Model[U, S]) Write(w io.Writer, edits uint64, errs *Errors) (int64, error) {
	if len(m.Users.pinned)+len(m.Songs.pinned) > 0 {
		return 0, fmt.Errorf("%w: an id holds a pointer or a channel, which means nothing to another process", errs.Unsupported)
	}
	head, err := binary.Append(nil, le, header{
		uint32(m.Users.Vectors.Width), uint32(len(m.Users.prints)), uint32(len(m.Songs.prints)), m.Ratings, edits,
		[5]float64{m.Weights.userLen, m.Weights.songLen, m.Weights.songs, m.Weights.ridge, m.Weights.unit},
	})
	if err != nil {
		return 0, err
	}
	out := format(errs).NewWriter(w)
	out.Put(head)
	m.Users.write(out)
	m.Songs.write(out)
	var counts []byte
	for _, n := range m.Listeners {
		counts = le.AppendUint32(counts, n)
	}
	out.Put(counts)
	return out.Close()
}

func (s *Side[T]) write(out *envelope.Writer) {
	var buffer []byte
	for row, p := range s.prints {
		buffer = append(buffer, p[:]...)
		for _, value := range s.Vectors.Row(row) {
			buffer = le.AppendUint32(buffer, math.Float32bits(value))
		}
		if len(buffer) >= 64<<10 || row == len(s.prints)-1 {
			out.Put(buffer)
			buffer = buffer[:0]
		}
	}
}

// Read undoes [Model.Write].
func Read[U, S comparable](from io.Reader, errs *Errors) (m *Model[U, S], edits uint64, err error) {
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

	w := h.Weights
	m = &Model[U, S]{Weights: Weights{w[0], w[1], w[2], w[3], w[4]}, Ratings: h.Ratings}
	if err := m.decode(h, body, errs); err != nil {
		return nil, 0, err
	}
	m.updateUserGram(context.Background(), new(linalg.Workers))
	m.updateSongGram(context.Background(), new(linalg.Workers))
	return m, h.Edits, nil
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

func (m *Model[U, S]) decode(h header, body []byte, errs *Errors) error {
	if err := m.allocate(int(h.Users), int(h.Songs), int(h.Width), errs); err != nil {
		return err
	}
	body, validUsers := m.Users.decode(body)
	body, validSongs := m.Songs.decode(body)
	m.Listeners = make([]uint32, h.Songs)
	_, err := binary.Decode(body, le, m.Listeners)
	if err != nil || !validUsers || !validSongs || slices.Contains(m.Listeners, 0) {
		return fmt.Errorf("%w: a repeated id, or a value that no training gives", errs.Corrupt)
	}
	return nil
}

// decode fills the vectors from the start of data, and returns the rest.
func (s *Side[T]) decode(data []byte) (rest []byte, valid bool) {
	s.rows = make(map[fingerprint.Print]int, s.Vectors.Len())
	valid = true
	for row := range s.Vectors.Len() {
		p := fingerprint.Print(data)
		s.prints = append(s.prints, p)
		s.rows[p] = row
		data = data[len(p):]
		vector := s.Vectors.Row(row)
		for i := range vector {
			vector[i] = math.Float32frombits(le.Uint32(data[4*i:]))
			valid = valid && math.Abs(float64(vector[i])) < 1e4
		}
		data = data[4*len(vector):]
	}
	return data, valid && len(s.rows) == len(s.prints)
}

package factors

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"math"
	"slices"

	"github.com/marrow/marrow/internal/envelope"
	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/textform"
	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/internal/fingerprint"
	"github.com/marrow/marrow/recommend/internal/linalg"
	"github.com/marrow/marrow/recommend/internal/store"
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
var format = envelope.Format{Magic: "MFAC", Version: 1, Corrupt: ErrCorrupt, Unsupported: ErrUnsupported}

type header struct {
	Width, Users, Songs uint32
	Ratings, Edits      uint64     // the model's at training, and since
	Weights             [5]float64 // gU, gI, E, c and the unit of targets
}

var le = binary.LittleEndian

// WriteTo saves the trained vectors for [Load], but not the model's ratings. In place of
// each id it saves a hash of its value, so an id may be any number, string, array, struct
// or interface of those. One that holds a pointer or a channel gives [ErrUnsupported].
func (r *Recommender[U, S]) WriteTo(w io.Writer) (int64, error) {
	if len(r.users.pinned)+len(r.songs.pinned) > 0 {
		return 0, fmt.Errorf("%w: an id holds a pointer or a channel, which means nothing to another process", ErrUnsupported)
	}
	head, err := binary.Append(nil, le, header{
		uint32(r.users.vectors.Width), uint32(len(r.users.prints)), uint32(len(r.songs.prints)), r.ratings, r.editsSinceTraining(),
		[5]float64{r.weights.userLen, r.weights.songLen, r.weights.songs, r.weights.ridge, r.weights.unit},
	})
	if err != nil {
		return 0, err
	}
	out := format.NewWriter(w)
	out.Put(head)
	r.users.write(out)
	r.songs.write(out)
	var counts []byte
	for _, n := range r.listeners {
		counts = le.AppendUint32(counts, n)
	}
	out.Put(counts)
	return out.Close()
}

func (s *side[T]) write(out *envelope.Writer) {
	var buffer []byte
	for row, p := range s.prints {
		buffer = append(buffer, p[:]...)
		for _, value := range s.vectors.Row(row) {
			buffer = le.AppendUint32(buffer, math.Float32bits(value))
		}
		if len(buffer) >= 64<<10 || row == len(s.prints)-1 {
			out.Put(buffer)
			buffer = buffer[:0]
		}
	}
}

// Load reads what [Recommender.WriteTo] saved, and not a byte more, for use with m. Fill m
// first. Its ratings may come in any order, and may have changed: a vector goes only to the
// id that it was trained for, and other users and songs count as new. Of the changes
// since saving, [Recommender.Changed] sees only the difference in the number of ratings.
//
// It returns [ErrCorrupt], [ErrUnsupported], [ErrTooLarge] or an error of from.
func Load[U, S comparable](m *recommend.Model[U, S], from io.Reader) (*Recommender[U, S], error) {
	in, err := format.NewReader(from)
	if err != nil {
		return nil, err
	}
	h, err := readHeader(in)
	if err != nil {
		return nil, err
	}
	recordSize := fingerprint.Size + 4*uint64(h.Width)
	size := uint64(h.Users)*recordSize + uint64(h.Songs)*(recordSize+4)
	if size > math.MaxInt {
		return nil, fmt.Errorf("%w: %d bytes of vectors", ErrTooLarge, size)
	}
	var body []byte
	err = in.FillLarge(int(size), func() ([]byte, error) {
		if !memlimit.Allows(size) {
			return nil, fmt.Errorf("%w: %d bytes of vectors", ErrTooLarge, size)
		}
		body = make([]byte, size)
		return body, nil
	})
	if err != nil {
		return nil, err
	}
	if err := in.Close(); err != nil {
		return nil, err
	}

	w := h.Weights
	r := &Recommender[U, S]{model: store.Of[U, S](m), weights: weights{w[0], w[1], w[2], w[3], w[4]}, ratings: h.Ratings}
	if err := r.decode(h, body); err != nil {
		return nil, err
	}
	r.model.RLock()
	ratings := uint64(r.model.Ratings)
	r.editsAtStart = r.model.Edits - max(h.Edits, max(ratings, h.Ratings)-min(ratings, h.Ratings))
	r.model.RUnlock()
	r.updateUserGram(context.Background(), new(linalg.Workers))
	r.updateSongGram(context.Background(), new(linalg.Workers))
	r.catchUp()
	return r, nil
}

func readHeader(in *envelope.Reader) (h header, err error) {
	data := make([]byte, binary.Size(h))
	if err := in.Fill(data); err != nil {
		return h, err
	}
	_, err = binary.Decode(data, le, &h)
	valid := err == nil && h.Width > 0 && h.Width <= maxFactors && h.Width%linalg.Align == 0 && max(h.Users, h.Songs) <= store.MaxKeys
	for _, w := range h.Weights {
		valid = valid && w >= 0.1 && w <= 1e10 // which NaN is not
	}
	if !valid {
		return h, fmt.Errorf("%w: the header is %+v", ErrCorrupt, h)
	}
	return h, nil
}

func (r *Recommender[U, S]) decode(h header, body []byte) error {
	if err := r.allocate(int(h.Users), int(h.Songs), int(h.Width)); err != nil {
		return err
	}
	body, validUsers := r.users.decode(body)
	body, validSongs := r.songs.decode(body)
	r.listeners = make([]uint32, h.Songs)
	_, err := binary.Decode(body, le, r.listeners)
	if err != nil || !validUsers || !validSongs || slices.Contains(r.listeners, 0) {
		return fmt.Errorf("%w: a repeated id, or a value that no training gives", ErrCorrupt)
	}
	return nil
}

// decode fills the vectors from the start of data, and returns the rest.
func (s *side[T]) decode(data []byte) (rest []byte, valid bool) {
	s.rows = make(map[fingerprint.Print]int, s.vectors.Len())
	valid = true
	for row := range s.vectors.Len() {
		p := fingerprint.Print(data)
		s.prints = append(s.prints, p)
		s.rows[p] = row
		data = data[len(p):]
		vector := s.vectors.Row(row)
		for i := range vector {
			vector[i] = math.Float32frombits(le.Uint32(data[4*i:]))
			valid = valid && math.Abs(float64(vector[i])) < 1e4
		}
		data = data[4*len(vector):]
	}
	return data, valid && len(s.rows) == len(s.prints)
}

// A summary is how a Recommender, or a pointer to one, is printed and meets encoding/json.
type summary struct{ trainedUsers, trainedSongs int }

// String returns a short summary, with no ids in it.
func (s summary) String() string {
	return fmt.Sprintf("factors.Recommender{%d users, %d songs}", s.trainedUsers, s.trainedSongs)
}

// LogValue is String for log/slog.
func (s summary) LogValue() slog.Value { return slog.StringValue(s.String()) }

var errNoTextForm = textform.Refuse("factors", "Recommender", "save its vectors with WriteTo, and Load them for a model")

// MarshalText returns an error, as the vectors are of no use without their model.
func (summary) MarshalText() ([]byte, error) { return nil, errNoTextForm }

// UnmarshalText returns the error of MarshalText.
func (summary) UnmarshalText([]byte) error { return errNoTextForm }

package tdigest

import (
	"bytes"
	"io"
	"math"
	"slices"

	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/textform"
)

// The stored form is the DUMP payload of a module's value. Its fields are:
//
//	doubles    compression, min, max
//	integers   capacity, centroids, pending values, passes
//	doubles    the centroids' weight, the pending weight, each mean, each weight
//
// A pass comes first, so nothing is pending. An empty sketch has the largest double
// as its min, and the negative of that as its max.
const (
	moduleID = 0x4c3212f9360f1000 // "TDIS-TYPE", and version 0 in the low ten bits

	maxFraming       = 120 // bounds what a payload holds besides the centroids
	bytesPerCentroid = 18  // two tagged doubles
	maxPayload       = maxFraming + bytesPerCentroid*(6*maxCompression+10)
)

var errs = &rdb.Errors{Corrupt: ErrCorrupt, WrongType: ErrWrongType, Unsupported: ErrUnsupported, TooLarge: ErrTooLarge}

// MarshalBinary returns the sketch as a payload for RESTORE on a server that has
// RedisBloom. The error is always nil.
func (s *Sketch) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends the bytes of [Sketch.MarshalBinary] to dst.
func (s *Sketch) AppendBinary(dst []byte) ([]byte, error) {
	buf := bytes.NewBuffer(slices.Grow(dst, maxFraming+bytesPerCentroid*len(s.summary())))
	_, err := s.WriteTo(buf)
	return buf.Bytes(), err
}

// WriteTo writes the bytes of [Sketch.MarshalBinary] to w.
func (s *Sketch) WriteTo(w io.Writer) (int64, error) {
	summary := s.summary()
	lowest, highest := s.min, s.max
	if len(summary) == 0 {
		lowest, highest = math.MaxFloat64, -math.MaxFloat64
	}
	m := rdb.NewModuleWriter(w, moduleID)
	m.Float64(float64(s.Compression()))
	m.Float64(lowest)
	m.Float64(highest)
	m.Uint(uint64(s.capacity()))
	m.Uint(uint64(len(summary)))
	m.Uint(0)
	m.Uint(s.passesAfterFlush())
	m.Float64(float64(summary.count()))
	m.Float64(0)
	for _, c := range summary {
		m.Float64(c.mean)
	}
	for _, c := range summary {
		m.Float64(float64(c.weight))
	}
	return m.Close()
}

// MarshalText returns the bytes of [Sketch.MarshalBinary] in base64, which is how
// encoding/json stores the sketch.
func (s sketchState) MarshalText() ([]byte, error) { return textform.Marshal(&Sketch{sketchState: s}) }

// UnmarshalText is [Sketch.UnmarshalBinary] for the result of MarshalText.
func (s *Sketch) UnmarshalText(text []byte) error { return textform.Unmarshal(s, text, ErrCorrupt) }

// ReadFrom is [Sketch.UnmarshalBinary] for a stream. It reads one sketch and not a
// byte more, so that other data may follow. It reads a few bytes at a time, so give it
// a buffered reader.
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

// UnmarshalBinary replaces the sketch, and its compression, with the one in a DUMP
// payload. On [ErrCorrupt], [ErrWrongType], [ErrUnsupported] or [ErrTooLarge] the
// sketch is unchanged.
func (s *Sketch) UnmarshalBinary(data []byte) error {
	m := rdb.OpenModule(data, moduleID, errs)
	var loaded Sketch
	compression := m.Float64()
	loaded.min = m.Float64()
	loaded.max = m.Float64()
	capacity := m.Uint()
	length := m.Uint()
	pending := m.Uint()
	loaded.passes = m.Uint()
	weight := m.Float64()
	pendingWeight := m.Float64()

	// The server makes no pass over a single value, and so dumps it as pending and
	// without a mean. It is still there, as min and max.
	single := length == 0 && pending == 1 && pendingWeight == 1 && loaded.min == loaded.max
	switch {
	case !isWhole(compression) || compression < 1:
		m.Fail(ErrCorrupt, "compression %v", compression)
	case compression > maxCompression:
		m.Fail(ErrTooLarge, "compression %v is above 2^24", compression)
	case capacity != 6*uint64(compression)+10 || length >= capacity:
		m.Fail(ErrCorrupt, "%d centroids and a capacity of %d at compression %v", length, capacity, compression)
	case !single && (pending != 0 || pendingWeight != 0):
		m.Fail(ErrCorrupt, "%d values of weight %v are pending", pending, pendingWeight)
	}
	if !m.Holds(2 * length) {
		return m.Err()
	}
	if err := checkMemory(int(length)); err != nil {
		return err
	}
	loaded.compression = int(compression)
	loaded.centroids = readCentroids(m, int(length))

	// The header's weight may be too high, after the server has lost a value, and
	// past 2^53 it is rounded.
	if count := float64(loaded.centroids.count()); !isWhole(weight) || weight < count*(1-1e-9) || count == 0 && weight != 0 {
		m.Fail(ErrCorrupt, "centroids of weight %v claim %v", count, weight)
	}
	if single {
		loaded.centroids = loaded.centroids.with(node{loaded.min, 1})
	}
	if !loaded.boundsHold() {
		m.Fail(ErrCorrupt, "min %v and max %v do not fit the centroids", loaded.min, loaded.max)
	}
	if err := m.Close(); err != nil {
		return err
	}
	if len(loaded.centroids) == 0 {
		loaded.Clear()
	}
	s.sketchState = loaded.sketchState
	return nil
}

// isWhole reports whether x is a whole number that an int64 holds, and not negative.
func isWhole(x float64) bool { return x >= 0 && x < 1<<63 && x == math.Trunc(x) }

// readCentroids reads n means and n weights, and checks the invariants of centroids.
func readCentroids(m rdb.ModuleReader, n int) centroids {
	read := make(centroids, n)
	for i := range read {
		read[i].mean = m.Float64()
	}
	kept := read[:0]
	for i := range read {
		mean, weight := read[i].mean, m.Float64()
		switch {
		case mean == 0 && weight == 0:
			// This is all that remains of a single value that the server reloaded.
		case !isWhole(weight) || weight == 0 || int64(weight) > math.MaxInt64-kept.count():
			m.Fail(ErrCorrupt, "centroid %d has weight %v after %d", i, weight, kept.count())
		case !isFinite(mean) || len(kept) > 0 && mean < kept[len(kept)-1].mean:
			m.Fail(ErrCorrupt, "centroid %d has mean %v, which is not finite or out of order", i, mean)
		default:
			kept = kept.with(node{mean, int64(weight)})
		}
	}
	return kept
}

// boundsHold reports whether a payload's min and max suit its centroids.
func (s *Sketch) boundsHold() bool {
	c := s.centroids
	if len(c) == 0 {
		return s.min == math.MaxFloat64 && s.max == -math.MaxFloat64
	}
	return isFinite(s.min) && isFinite(s.max) && s.min <= c[0].mean && c[len(c)-1].mean <= s.max
}

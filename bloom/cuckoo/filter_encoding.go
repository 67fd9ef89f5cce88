package cuckoo

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math/bits"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/envelope"
	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/textform"
)

// The stored form of a Filter is little-endian throughout:
//
//	bytes
//	4       magic, "MCKF"
//	1       version, 1
//	8       the capacity: 1 to 4m
//	8       m, the number of buckets: even, 2 to 2^33
//	8       s, the number of entries in the stash
//	8 m     the buckets, each four uint16 slots; free ones are 0, and come last
//	16 s    the entries, ascending: 2^16 * lower bucket + fingerprint, and a count
//	4       CRC-32C of all that comes before
//
// The version also fixes where a key lies. With h = MurmurHash64A(key, seed 0):
//
//	fingerprint f = h mod 2^16, or 1 in place of 0
//	one bucket  i = h * m / 2^64
//	the other     = (((f * 0x9e3779b97f4a7c15 mod 2^64) * m / 2^64 | 1) - i) mod m
var filterFormat = envelope.Format{Magic: "MCKF", Version: 1, Corrupt: ErrCorrupt, Unsupported: ErrUnsupported}

const (
	shapeBytes       = 3 * 8
	maxStoredBuckets = 1 << 33
)

var le = binary.LittleEndian

// MarshalBinary returns the filter in a versioned, checksummed format that is the same
// on every architecture and 33 bytes longer than [Filter.Size]. A zero Filter gives
// [ErrInvalid].
func (f *Filter) MarshalBinary() ([]byte, error) { return f.AppendBinary(nil) }

// AppendBinary appends the bytes of [Filter.MarshalBinary] to dst.
func (f *Filter) AppendBinary(dst []byte) ([]byte, error) {
	return appendStream(dst, f, envelope.Overhead+shapeBytes+f.Size())
}

// appendStream appends what v writes, which is at most size bytes.
func appendStream(dst []byte, v io.WriterTo, size int) ([]byte, error) {
	buf := bytes.NewBuffer(slices.Grow(dst, size))
	if _, err := v.WriteTo(buf); err != nil {
		return dst, err
	}
	return buf.Bytes(), nil
}

// WriteTo writes the bytes of [Filter.MarshalBinary] to w, without making a copy of the
// filter.
func (f *Filter) WriteTo(w io.Writer) (int64, error) {
	if len(f.buckets) == 0 {
		return 0, errZero
	}
	out := filterFormat.NewWriter(w)
	shape := le.AppendUint64(nil, uint64(f.capacity))
	shape = le.AppendUint64(shape, uint64(len(f.buckets)))
	out.Put(le.AppendUint64(shape, uint64(len(f.stash))))

	const pieceBuckets = 1 << 20 / bucketBytes
	for piece := range slices.Chunk(f.buckets, pieceBuckets) {
		if cpu.IsBigEndian {
			piece = slices.Clone(piece)
			piece.reverseBytes()
		}
		out.Put(table.Bytes(piece))
	}

	var entries []byte
	for _, key := range slices.Sorted(maps.Keys(f.stash)) {
		entries = le.AppendUint64(entries, uint64(key))
		entries = le.AppendUint64(entries, uint64(f.stash[key]))
	}
	out.Put(entries)
	return out.Close()
}

func (t buckets) reverseBytes() {
	for i, b := range t {
		t[i] = bucket(bits.ReverseBytes64(uint64(b)))
	}
}

// MarshalText returns the bytes of [Filter.MarshalBinary] in base64, which is how
// encoding/json stores the filter.
func (s filterState) MarshalText() ([]byte, error) { return textform.Marshal(&Filter{filterState: s}) }

// UnmarshalText is [Filter.UnmarshalBinary] for the result of MarshalText.
func (f *Filter) UnmarshalText(text []byte) error { return textform.Unmarshal(f, text, ErrCorrupt) }

// UnmarshalBinary replaces the filter with a copy of the one in data, whatever its
// capacity. On [ErrCorrupt], [ErrUnsupported] or [ErrTooLarge] the filter is unchanged.
func (f *Filter) UnmarshalBinary(data []byte) error {
	body, err := filterFormat.Open(data)
	if err != nil {
		return err
	}
	if len(body) < shapeBytes {
		return fmt.Errorf("%w: only %d bytes", ErrCorrupt, len(data))
	}
	s, err := parseShape(body)
	if err != nil {
		return err
	}
	body = body[shapeBytes:]
	if want := s.buckets*bucketBytes + s.stashed*stashEntryBytes; uint64(len(body)) != want {
		return fmt.Errorf("%w: %d bytes where the header calls for %d", ErrCorrupt, len(body), want)
	}
	t, err := makeBuckets(s.buckets)
	if err != nil {
		return err
	}
	n := copy(table.Bytes(t), body)
	return f.load(s, t, body[n:])
}

// ReadFrom is [Filter.UnmarshalBinary] for a stream. It reads one filter and not a byte
// more, so that other data may follow. It takes memory only as the bytes arrive, at most
// one and a half times the filter's size.
//
// A stream that ends early gives [ErrCorrupt], which also matches [io.EOF] if it held
// nothing at all. Errors of r are passed on.
func (f *Filter) ReadFrom(r io.Reader) (int64, error) {
	in, err := filterFormat.NewReader(r)
	if err == nil {
		err = f.readBody(in)
	}
	return in.Count(), err
}

func (f *Filter) readBody(in *envelope.Reader) error {
	var header [shapeBytes]byte
	if err := in.Fill(header[:]); err != nil {
		return err
	}
	s, err := parseShape(header[:])
	if err != nil {
		return err
	}
	t, err := readLarge[bucket](in, s.buckets, bucketBytes)
	if err != nil {
		return err
	}
	entries, err := readLarge[[stashEntryBytes]byte](in, s.stashed, stashEntryBytes)
	if err != nil {
		return err
	}
	if err := in.Close(); err != nil {
		return err
	}
	return f.load(s, t, table.Bytes(entries))
}

// readLarge reads the memory of n elements.
func readLarge[T any](in *envelope.Reader, n, elementBytes uint64) ([]T, error) {
	size := n * elementBytes
	if size > table.MaxBytes {
		return nil, errOverMaxBytes
	}
	if peak := size + size/2; !memlimit.Allows(peak) {
		return nil, errNoMemory(peak)
	}
	var elements []T
	err := in.FillLarge(int(size), func() ([]byte, error) {
		elements = table.MustMake[T](int(n))
		return table.Bytes(elements), nil
	})
	return elements, err
}

// A shape is the three numbers that start a stored Filter.
type shape struct{ capacity, buckets, stashed uint64 }

func parseShape(b []byte) (shape, error) {
	s := shape{le.Uint64(b), le.Uint64(b[8:]), le.Uint64(b[16:])}
	if s.buckets%2 != 0 || s.buckets > maxStoredBuckets ||
		s.capacity < 1 || s.capacity > s.buckets*bucketSlots || s.stashed > s.capacity {
		return s, fmt.Errorf("%w: capacity %d, %d buckets and a stash of %d", ErrCorrupt, s.capacity, s.buckets, s.stashed)
	}
	return s, nil
}

// load checks the stored bytes that t and entries hold, and makes f the filter that they
// describe.
func (f *Filter) load(s shape, t buckets, entries []byte) error {
	if cpu.IsBigEndian {
		t.reverseBytes()
	}
	loaded := filterState{buckets: t, capacity: int(s.capacity)}
	if err := loaded.parseStash(entries); err != nil {
		return err
	}
	for i, b := range t {
		if firstFree, _ := b.find(0); firstFree != b.len() {
			return fmt.Errorf("%w: bucket %d has a gap", ErrCorrupt, i)
		}
		loaded.n += b.len()
	}
	f.filterState = loaded
	return nil
}

// parseStash fills the stash of a filter that has counted no keys yet.
func (s *filterState) parseStash(entries []byte) error {
	if len(entries) == 0 {
		return nil
	}
	const mapOverhead = 3 // at worst, a map takes so many times the bytes of its entries
	if size := mapOverhead * uint64(len(entries)); !memlimit.Allows(size) {
		return errNoMemory(size)
	}
	s.stash = make(map[stashKey]int, len(entries)/stashEntryBytes)
	var previous stashKey
	for entry := range slices.Chunk(entries, stashEntryBytes) {
		key, count := stashKey(le.Uint64(entry)), le.Uint64(entry[8:])
		if key <= previous || !s.buckets.canStash(key) || count < 1 || count > uint64(s.capacity-s.n) {
			return fmt.Errorf("%w: entry %d of the stash is %#x, %d times", ErrCorrupt, len(s.stash), key, count)
		}
		s.stash[key] = int(count)
		s.n += int(count)
		previous = key
	}
	return nil
}

// canStash reports whether some key has this stashKey.
func (t buckets) canStash(key stashKey) bool {
	i, fp := uint64(key>>slotBits), fingerprint(key)
	return fp != 0 && i < uint64(len(t)) && int(i) < t.partner(int(i), fp)
}

package cuckoo

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"math/bits"

	"github.com/marrow/marrow/bloom/internal/scandump"
	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/textform"
)

// The stored form of a Scalable is the DUMP payload of a module's value. Its fields are:
//
//	filter   layers, buckets of the first, items, deletes, bucket size, iterations, expansion
//	layer    buckets, the slots
//
// The first of its chunks is a header, little-endian. The layers' slots follow, as package
// scandump describes.
//
//	u64   items, buckets of the first layer, deletes, layers
//	u16   bucket size, iterations, expansion
const (
	moduleID = 0x3016e5a289821404 // "MBbloomCF", and version 4 in the low ten bits

	// These bound what a payload holds besides the slots.
	filterFraming = 100
	layerFraming  = 20

	chunkHeaderBytes = 4*8 + 3*2
)

var errs = &rdb.Errors{Corrupt: ErrCorrupt, WrongType: ErrWrongType, Unsupported: ErrUnsupported, TooLarge: ErrTooLarge}

// MarshalBinary returns the filter as a payload for RESTORE on a server that has
// RedisBloom. A zero Scalable gives [ErrInvalid].
func (s *Scalable) MarshalBinary() ([]byte, error) { return s.AppendBinary(nil) }

// AppendBinary appends the bytes of [Scalable.MarshalBinary] to dst.
func (s *Scalable) AppendBinary(dst []byte) ([]byte, error) {
	return appendStream(dst, s, s.Size()+filterFraming+layerFraming*len(s.layers))
}

// WriteTo writes the bytes of [Scalable.MarshalBinary] to w, without making a copy of the
// filter.
func (s *Scalable) WriteTo(w io.Writer) (int64, error) {
	if len(s.layers) == 0 {
		return 0, errZero
	}
	info := s.Info()
	m := rdb.NewModuleWriter(w, moduleID)
	m.Uint(uint64(info.Filters))
	m.Uint(uint64(info.Buckets))
	m.Uint(uint64(info.Items))
	m.Uint(info.Deletes)
	m.Uint(uint64(info.BucketSize))
	m.Uint(uint64(info.MaxIterations))
	m.Uint(uint64(info.Expansion))
	for _, l := range s.layers {
		m.Uint(l.mask + 1)
		m.Bytes(l.slots)
	}
	return m.Close()
}

// MarshalText returns the bytes of [Scalable.MarshalBinary] in base64, which is how
// encoding/json stores the filter.
func (s scalableState) MarshalText() ([]byte, error) {
	return textform.Marshal(&Scalable{scalableState: s})
}

// UnmarshalText is [Scalable.UnmarshalBinary] for the result of MarshalText.
func (s *Scalable) UnmarshalText(text []byte) error { return textform.Unmarshal(s, text, ErrCorrupt) }

// UnmarshalBinary replaces the filter with a copy of the one in a DUMP payload. On
// [ErrCorrupt], [ErrWrongType], [ErrUnsupported] or [ErrTooLarge] the filter is unchanged.
// A payload that the server compressed may expand 88 times.
func (s *Scalable) UnmarshalBinary(data []byte) error {
	return s.decode(data, rdb.ModuleReader.OwnedBytes)
}

// ReadFrom is [Scalable.UnmarshalBinary] for a stream. It reads one filter and not a byte
// more, so that other data may follow. It takes memory only as the bytes arrive, and
// briefly twice the filter's size.
//
// A stream that ends early gives [ErrCorrupt], which also matches [io.EOF] if it held
// nothing at all. Errors of r are passed on.
func (s *Scalable) ReadFrom(r io.Reader) (int64, error) {
	payload, n, err := rdb.ScanModule(r, table.MaxBytes+filterFraming+layerFraming*maxLayers, errs)
	if err != nil {
		return n, err
	}
	return n, s.decode(payload, rdb.ModuleReader.Bytes) // the layers may keep the payload
}

func (s *Scalable) decode(payload []byte, readBytes func(rdb.ModuleReader) []byte) error {
	m := rdb.OpenModule(payload, moduleID, errs)
	var h header
	h.layers = m.Uint()
	h.buckets = m.Uint()
	h.items = m.Uint()
	h.deletes = m.Uint()
	h.bucketSize = m.Uint()
	h.iterations = m.Uint()
	h.expansion = m.Uint()
	if !m.Holds(h.layers) {
		return m.Err()
	}
	sizes, err := h.layerSizes()
	if err != nil {
		return err
	}
	layers := make([][]byte, len(sizes))
	for i, size := range sizes {
		buckets := m.Uint()
		layers[i] = readBytes(m)
		if buckets != size/h.bucketSize || uint64(len(layers[i])) != size {
			m.Fail(ErrCorrupt, "layer %d has %d buckets in %d bytes, not %d in %d", i, buckets, len(layers[i]), size/h.bucketSize, size)
			break
		}
	}
	if err := m.Close(); err != nil {
		return err
	}
	for _, slots := range layers {
		table.Advise(slots)
	}
	return s.load(h, layers)
}

// Chunks yields the cursor and data of each CF.LOADCHUNK that makes this filter under a new
// key. They are the pairs that CF.SCANDUMP gives, without its final 0, except that an empty
// filter has chunks too. Each data is a copy of at most 16 MiB, which the caller may keep.
// A zero Scalable yields nothing.
//
// If the loop changes the filter, the chunks may not load, or may lack keys.
func (s *Scalable) Chunks() iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		if len(s.layers) == 0 {
			return
		}
		info := s.Info()
		b := make([]byte, 0, chunkHeaderBytes)
		b = le.AppendUint64(b, uint64(info.Items))
		b = le.AppendUint64(b, uint64(info.Buckets))
		b = le.AppendUint64(b, info.Deletes)
		b = le.AppendUint64(b, uint64(info.Filters))
		b = le.AppendUint16(b, uint16(info.BucketSize))
		b = le.AppendUint16(b, uint16(info.MaxIterations))
		b = le.AppendUint16(b, uint16(info.Expansion))
		layers := make([][]byte, len(s.layers))
		for i := range s.layers {
			layers[i] = s.layers[i].slots
		}
		scandump.Split(b, layers, yield)
	}
}

// FromChunks builds a filter from copies of CF.SCANDUMP's pairs, with or without the final
// 0. A chunk that is missing, repeated or out of order gives [ErrCorrupt]. So does the scan
// of a filter with no keys, for which the server sends not even a header: use DUMP. Memory
// is taken only as the data arrives; a filter past the package's limits or GOMEMLIMIT gives
// [ErrTooLarge].
//
// Chunks have no checksum, and the server's filter must not change while it is scanned.
func FromChunks(chunks iter.Seq2[int64, []byte]) (*Scalable, error) {
	var h header
	layers, err := scandump.Join(chunks, errs, func(b []byte) ([]uint64, error) {
		if len(b) != chunkHeaderBytes {
			return nil, fmt.Errorf("%w: the first chunk, of %d bytes, is not a cuckoo filter's header", ErrCorrupt, len(b))
		}
		h = header{
			items:      le.Uint64(b),
			buckets:    le.Uint64(b[8:]),
			deletes:    le.Uint64(b[16:]),
			layers:     le.Uint64(b[24:]),
			bucketSize: uint64(le.Uint16(b[32:])),
			iterations: uint64(le.Uint16(b[34:])),
			expansion:  uint64(le.Uint16(b[36:])),
		}
		return h.layerSizes()
	})
	if err != nil {
		return nil, err
	}
	s := new(Scalable)
	if err := s.load(h, layers); err != nil {
		return nil, err
	}
	return s, nil
}

// A header is what a payload or a first chunk claims about a filter.
type header struct{ layers, buckets, items, deletes, bucketSize, iterations, expansion uint64 }

// layerSizes checks the header, and returns the slots that each layer must have.
func (h header) layerSizes() ([]uint64, error) {
	switch {
	case h.bucketSize < 1 || h.bucketSize > maxBucketSize:
		return nil, fmt.Errorf("%w: bucket size %d", ErrCorrupt, h.bucketSize)
	case h.buckets < 2 || h.buckets > ceilPowerOfTwo(maxCapacity/h.bucketSize) || bits.OnesCount64(h.buckets) != 1:
		return nil, fmt.Errorf("%w: %d buckets of size %d", ErrCorrupt, h.buckets, h.bucketSize)
	case h.iterations < 1 || h.iterations > maxIterations:
		return nil, fmt.Errorf("%w: %d iterations", ErrCorrupt, h.iterations)
	case h.expansion > maxExpansion || bits.OnesCount64(h.expansion) > 1:
		return nil, fmt.Errorf("%w: expansion %d", ErrCorrupt, h.expansion)
	case h.layers < 1 || h.layers > maxLayers || h.layers > 1 && h.expansion == 0:
		return nil, fmt.Errorf("%w: %d layers with expansion %d", ErrCorrupt, h.layers, h.expansion)
	}
	var sizes []uint64
	var total uint64
	size := h.buckets * h.bucketSize
	for range h.layers {
		total += size
		if total > table.MaxBytes { // long before size could overflow
			return nil, errOverMaxBytes
		}
		sizes = append(sizes, size)
		size *= h.expansion
	}
	return sizes, nil
}

// load makes s the filter of a checked header, with layers of the sizes that it calls for.
func (s *Scalable) load(h header, layers [][]byte) error {
	loaded := scalableState{deletes: h.deletes, iterations: int(h.iterations), expansion: int(h.expansion)}
	for _, slots := range layers {
		buckets := uint64(len(slots)) / h.bucketSize
		loaded.layers = append(loaded.layers, layer{slots, buckets - 1, int(h.bucketSize)})
		loaded.n += len(slots) - bytes.Count(slots, []byte{free})
	}
	if uint64(loaded.n) != h.items {
		return fmt.Errorf("%w: %d items, but %d slots in use", ErrCorrupt, h.items, loaded.n)
	}
	s.scalableState = loaded
	return nil
}

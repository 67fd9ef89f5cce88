package scalable

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/marrow/marrow/bloom/internal/scandump"
)

// The first chunk is a header, little-endian, with one part for each layer:
//
//	filter   items u64, layers u32, options u32, expansion u32
//	layer    bytes u64, bits u64, items u64, error rate f64, bits a key f64,
//	         hashes u32, capacity u64, log2 u8
//
// The layers' bytes follow, as package scandump describes.
const (
	filterHeaderSize = 20
	layerHeaderSize  = 53
)

var le = binary.LittleEndian

// Chunks yields the cursor and data of each BF.LOADCHUNK that makes this filter
// under a new key. They are the pairs that BF.SCANDUMP gives, without its final
// 0. Each data is a copy of at most 16 MiB, which the caller may keep. A key
// added inside the loop may or may not be in the result. A zero Filter yields
// nothing.
func (f *Filter) Chunks() iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		if len(f.layers) == 0 {
			return
		}
		layers := make([][]byte, len(f.layers))
		for i := range f.layers {
			layers[i] = f.layers[i].data
		}
		scandump.Split(f.header(), layers, yield)
	}
}

func (f *Filter) header() []byte {
	b := make([]byte, 0, filterHeaderSize+layerHeaderSize*len(f.layers))
	b = le.AppendUint64(b, f.items())
	b = le.AppendUint32(b, uint32(len(f.layers)))
	b = le.AppendUint32(b, uint32(f.options))
	b = le.AppendUint32(b, uint32(f.expansion))
	for _, l := range f.layers {
		b = le.AppendUint64(b, l.bits/8)
		b = le.AppendUint64(b, l.bits)
		b = le.AppendUint64(b, l.items)
		b = le.AppendUint64(b, math.Float64bits(l.errorRate))
		b = le.AppendUint64(b, math.Float64bits(l.bitsPerKey))
		b = le.AppendUint32(b, uint32(l.hashes))
		b = le.AppendUint64(b, l.capacity)
		b = append(b, byte(l.log2))
	}
	return b
}

// FromChunks builds a filter from copies of BF.SCANDUMP's pairs, with or without
// the final 0. A chunk that is missing, repeated or out of order gives
// [ErrCorrupt]. Memory is taken only as the data arrives; a filter past the
// package's limits or GOMEMLIMIT gives [ErrTooLarge].
//
// Chunks have no checksum, and the server's filter must not change while it is
// scanned.
func FromChunks(chunks iter.Seq2[int64, []byte]) (*Filter, error) {
	var f Filter
	layers, err := scandump.Join(chunks, errs, f.parseHeader)
	if err != nil {
		return nil, err
	}
	for i, data := range layers {
		f.layers[i].attach(data)
	}
	return &f, nil
}

// parseHeader fills in a zero Filter, but for its layers' bytes, and returns how many
// those are.
func (f *Filter) parseHeader(b []byte) (sizes []uint64, err error) {
	if len(b) < filterHeaderSize || uint64(len(b)) != filterHeaderSize+layerHeaderSize*uint64(le.Uint32(b[8:])) {
		return nil, fmt.Errorf("%w: the first chunk, of %d bytes, is not a filter's header", ErrCorrupt, len(b))
	}
	if err := checkLayerCount(uint64(le.Uint32(b[8:]))); err != nil {
		return nil, err
	}
	f.options = uint64(le.Uint32(b[12:]))
	f.expansion = uint64(le.Uint32(b[16:]))
	for part := range slices.Chunk(b[filterHeaderSize:], layerHeaderSize) {
		l := layer{
			bits:       le.Uint64(part[8:]),
			items:      le.Uint64(part[16:]),
			errorRate:  math.Float64frombits(le.Uint64(part[24:])),
			bitsPerKey: math.Float64frombits(le.Uint64(part[32:])),
			hashes:     uint64(le.Uint32(part[40:])),
			capacity:   le.Uint64(part[44:]),
			log2:       uint64(part[52]),
		}
		if size := le.Uint64(part); size != l.bits/8 {
			return nil, fmt.Errorf("%w: layer %d has %d bits in %d bytes", ErrCorrupt, len(f.layers), l.bits, size)
		}
		f.layers = append(f.layers, l)
		sizes = append(sizes, l.bits/8)
	}
	return sizes, f.validate(le.Uint64(b))
}

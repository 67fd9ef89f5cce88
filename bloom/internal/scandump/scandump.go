// Package scandump writes and reads the chunks in which RedisBloom's SCANDUMP and
// LOADCHUNK commands move a filter that is made of layers.
//
// Each chunk comes with a cursor. The first is the filter's header, at cursor 1.
// The layers' bytes follow, oldest layer first, in chunks that never span two
// layers. A chunk's cursor is 1 plus the number of those bytes up to its end:
//
//	| header | layer 0: 100 bytes | layer 1: 16 MiB | and 50 bytes more |
//	         1                  101        16777317            16777367
//
// The server ends a scan with cursor 0 and no data.
package scandump

import (
	"fmt"
	"iter"
	"slices"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/rdb"
)

// ChunkSize is the most bytes in one chunk of a layer.
const ChunkSize = 16 << 20

// Split yields the header, and then copies of the layers' chunks, without the
// final cursor 0.
func Split(header []byte, layers [][]byte, yield func(cursor int64, data []byte) bool) {
	cursor := int64(1)
	if !yield(cursor, header) {
		return
	}
	for _, layer := range layers {
		for chunk := range slices.Chunk(layer, ChunkSize) {
			cursor += int64(len(chunk))
			if !yield(cursor, slices.Clone(chunk)) {
				return
			}
		}
	}
}

// A HeaderParser checks a header, and returns the bytes in each layer that it
// announces: at least 1, and at most [table.MaxBytes]. It must not keep header.
type HeaderParser func(header []byte) (sizes []uint64, err error)

// Join undoes [Split], with or without the final cursor 0, and returns copies of
// the layers. A chunk that is missing, repeated or out of order gives errs.Corrupt,
// and a layer that the memory limit has no place for errs.TooLarge. Errors of
// parse are passed on.
//
// A damaged header can claim any size, so a layer is allocated only once half of
// its bytes have arrived.
func Join(chunks iter.Seq2[int64, []byte], errs *rdb.Errors, parse HeaderParser) ([][]byte, error) {
	j := joiner{errs: errs, parse: parse}
	for cursor, data := range chunks {
		if err := j.take(cursor, data); err != nil {
			return nil, err
		}
	}
	if !j.done() {
		return nil, fmt.Errorf("%w: the chunks after cursor %d are missing", errs.Corrupt, j.cursor)
	}
	return j.layers, nil
}

// A joiner gathers chunks. The bytes of the first incomplete layer are either all
// in pieces, or all at the start of current.
type joiner struct {
	errs  *rdb.Errors
	parse HeaderParser

	cursor int64    // of the last chunk; 0 until the header has come
	sizes  []uint64 // of every layer
	layers [][]byte // those that are complete

	pieces   [][]byte
	current  []byte
	received uint64 // bytes of the incomplete layer
}

func (j *joiner) done() bool { return j.cursor > 0 && len(j.layers) == len(j.sizes) }

func (j *joiner) take(cursor int64, data []byte) error {
	switch {
	case cursor == 0 && len(data) == 0:
		return nil
	case j.cursor == 0 && cursor == 1:
		sizes, err := j.parse(data)
		j.cursor, j.sizes = cursor, sizes
		return err
	case j.cursor == 0:
		return fmt.Errorf("%w: the first chunk has cursor %d, not 1", j.errs.Corrupt, cursor)
	case j.done():
		return fmt.Errorf("%w: a chunk with cursor %d follows the last", j.errs.Corrupt, cursor)
	case len(data) == 0 || cursor != j.cursor+int64(len(data)):
		return fmt.Errorf("%w: %d bytes with cursor %d cannot follow cursor %d", j.errs.Corrupt, len(data), cursor, j.cursor)
	}
	j.cursor = cursor
	return j.extendLayer(data)
}

// extendLayer adds data to the first incomplete layer.
func (j *joiner) extendLayer(data []byte) error {
	size, end := j.sizes[len(j.layers)], j.received+uint64(len(data))
	if end > size {
		return fmt.Errorf("%w: the chunk with cursor %d passes the end of layer %d", j.errs.Corrupt, j.cursor, len(j.layers))
	}
	if end < size/2 {
		// The pieces and the layer will briefly be held together.
		if j.received == 0 && !memlimit.Allows(size+size/2) {
			return j.tooLarge(size)
		}
		j.pieces = append(j.pieces, slices.Clone(data))
		j.received = end
		return nil
	}
	if j.current == nil {
		layer, ok := table.Make[byte](size)
		if !ok {
			return j.tooLarge(size)
		}
		j.current = layer[:0]
		for _, piece := range j.pieces {
			j.current = append(j.current, piece...)
		}
		j.pieces = nil
	}
	j.current = append(j.current, data...)
	j.received = end
	if end == size {
		j.layers = append(j.layers, j.current)
		j.current, j.received = nil, 0
	}
	return nil
}

func (j *joiner) tooLarge(size uint64) error {
	return fmt.Errorf("%w: a layer of %d bytes would pass the memory limit", j.errs.TooLarge, size)
}

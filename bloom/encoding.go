package bloom

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/envelope"
	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/textform"
)

// The stored form is little-endian throughout:
//
//	offset    bytes
//	0         4       magic, "MBLM"
//	4         1       version, 1
//	5         1       0
//	6         2       p, the blocks for each key: 1 to 7
//	8         8       n, the number of blocks: 1 to 2^30
//	16        64 n    the blocks, each eight uint64 lanes
//	16 + 64n  4       CRC-32C of all that comes before
//
// The version also fixes which bits a key sets. Start with h = XXH64(key) with
// seed 0 and repeat p times, with arithmetic modulo 2^64 but for the first line:
//
//	block = h * n / 2^64
//	in its lane i, set bit (h * 0x9e3779b97f4a7c15 >> 8i) & 63
//	h = (h ^ h>>32) * 0xbf58476d1ce4e5b9
var filterFormat = envelope.Format{Magic: "MBLM", Version: 1, Corrupt: ErrCorrupt, Unsupported: ErrUnsupported}

const (
	shapeSize      = 11 // offsets 5 to 15
	filterOverhead = envelope.Overhead + shapeSize
)

var le = binary.LittleEndian

var errStoringZero = fmt.Errorf("%w: a zero value cannot be stored", ErrInvalid)

// MarshalBinary returns the filter in a versioned, checksummed format that is
// the same on every architecture and 20 bytes longer than [Filter.Size]. A
// zero Filter gives [ErrInvalid].
func (f *Filter) MarshalBinary() ([]byte, error) { return f.AppendBinary(nil) }

// AppendBinary appends the bytes of [Filter.MarshalBinary] to dst.
func (f *Filter) AppendBinary(dst []byte) ([]byte, error) {
	return appendStream(dst, f, f.Size()+filterOverhead)
}

// WriteTo writes the bytes of [Filter.MarshalBinary] to w, without making a
// copy of the filter.
func (f *Filter) WriteTo(w io.Writer) (int64, error) { return f.writeTo(w, putBlocks) }

// UnmarshalBinary replaces the filter with a copy of the one in data, whatever
// its shape. On [ErrCorrupt], [ErrUnsupported] or [ErrTooLarge] the filter is
// unchanged.
func (f *Filter) UnmarshalBinary(data []byte) error {
	loaded, err := unmarshalFilter(data)
	if err == nil {
		f.filterState = loaded.filterState
	}
	return err
}

// MarshalText returns the bytes of [Filter.MarshalBinary] in base64, which is how
// encoding/json stores the filter.
func (s filterState) MarshalText() ([]byte, error) { return textform.Marshal(&Filter{filterState: s}) }

// UnmarshalText is [Filter.UnmarshalBinary] for the result of MarshalText.
func (f *Filter) UnmarshalText(text []byte) error { return textform.Unmarshal(f, text, ErrCorrupt) }

// ReadFrom is [Filter.UnmarshalBinary] for a stream. It reads one filter and
// not a byte more, so that other data may follow. It takes memory only as the
// bytes arrive, at most one and a half times the filter's size.
//
// A stream that ends early gives [ErrCorrupt], which also matches [io.EOF] if
// it held nothing at all. Errors of r are passed on.
func (f *Filter) ReadFrom(r io.Reader) (int64, error) {
	loaded, n, err := readFilter(r)
	if err == nil {
		f.filterState = loaded.filterState
	}
	return n, err
}

// appendStream appends what v writes, which is about size bytes.
func appendStream(dst []byte, v io.WriterTo, size int) ([]byte, error) {
	buf := bytes.NewBuffer(slices.Grow(dst, size))
	if _, err := v.WriteTo(buf); err != nil {
		return dst, err
	}
	return buf.Bytes(), nil
}

func (f *Filter) writeTo(w io.Writer, put func(*envelope.Writer, []block)) (int64, error) {
	if len(f.blocks) == 0 {
		return 0, errStoringZero
	}
	out := filterFormat.NewWriter(w)
	out.Put(f.appendShape(nil))
	put(out, f.blocks)
	return out.Close()
}

func (f *Filter) appendShape(dst []byte) []byte {
	dst = append(dst, 0)
	dst = le.AppendUint16(dst, uint16(f.probes))
	return le.AppendUint64(dst, uint64(len(f.blocks)))
}

// putBlocks writes blocks from their own memory, if its byte order is right.
func putBlocks(out *envelope.Writer, blocks []block) {
	if cpu.IsBigEndian {
		putCopies(out, blocks)
		return
	}
	out.Put(table.Bytes(blocks))
}

// putCopies writes blocks through a buffer, which it fills with atomic loads.
func putCopies(out *envelope.Writer, blocks []block) {
	const bufferBlocks = 64 << 10 / blockSize
	buffer := make([]block, min(len(blocks), bufferBlocks))
	for piece := range slices.Chunk(blocks, bufferBlocks) {
		if out.Err() != nil {
			return
		}
		buffer = buffer[:len(piece)]
		copyShared(buffer, piece)
		swapIfBigEndian(buffer)
		out.Put(table.Bytes(buffer))
	}
}

// swapIfBigEndian converts between the machine's byte order and the stored one.
func swapIfBigEndian(blocks []block) {
	if !cpu.IsBigEndian {
		return
	}
	for i := range blocks {
		for lane, v := range &blocks[i] {
			blocks[i][lane] = bits.ReverseBytes64(v)
		}
	}
}

// parseShape checks the shapeSize bytes that appendShape wrote.
func parseShape(shape []byte) (blocks uint64, probes int, err error) {
	if shape[0] != 0 {
		return 0, 0, fmt.Errorf("%w: the byte after the version is %d", ErrUnsupported, shape[0])
	}
	probes, blocks = int(le.Uint16(shape[1:])), le.Uint64(shape[3:])
	if probes < 1 || probes > maxProbes || blocks < 1 || blocks > maxStoredBlocks {
		return 0, 0, fmt.Errorf("%w: %d blocks, %d for each key", ErrCorrupt, blocks, probes)
	}
	return blocks, probes, nil
}

func unmarshalFilter(data []byte) (*Filter, error) {
	body, err := filterFormat.Open(data)
	if err != nil {
		return nil, err
	}
	if len(body) < shapeSize {
		return nil, fmt.Errorf("%w: only %d bytes", ErrCorrupt, len(data))
	}
	n, probes, err := parseShape(body)
	if err != nil {
		return nil, err
	}
	blocks, err := unmarshalBlocks(body[shapeSize:], n)
	if err != nil {
		return nil, err
	}
	return newFilter(blocks, probes), nil
}

// unmarshalBlocks copies data, which must be exactly n blocks.
func unmarshalBlocks(data []byte, n uint64) ([]block, error) {
	if uint64(len(data)) != n*blockSize {
		return nil, fmt.Errorf("%w: %d bytes of blocks where the header calls for %d", ErrCorrupt, len(data), n*blockSize)
	}
	blocks, err := allocate(n)
	if err != nil {
		return nil, err
	}
	copy(table.Bytes(blocks), data)
	swapIfBigEndian(blocks)
	return blocks, nil
}

// readFilter also returns the number of bytes read.
func readFilter(r io.Reader) (*Filter, int64, error) {
	in, err := filterFormat.NewReader(r)
	if err != nil {
		return nil, in.Count(), err
	}
	var shape [shapeSize]byte
	if err := in.Fill(shape[:]); err != nil {
		return nil, in.Count(), err
	}
	n, probes, err := parseShape(shape[:])
	if err != nil {
		return nil, in.Count(), err
	}
	blocks, err := readBlocks(in, n)
	if err != nil {
		return nil, in.Count(), err
	}
	return newFilter(blocks, probes), in.Count(), nil
}

// readBlocks reads the n blocks that end a stored value, and its checksum.
func readBlocks(in *envelope.Reader, n uint64) ([]block, error) {
	size := n * blockSize
	if n > maxBlocks {
		return nil, fmt.Errorf("%w: %d bytes are over %d GiB", ErrTooLarge, size, table.MaxBytes>>30)
	}
	if peak := size + size/2; !memlimit.Allows(peak) {
		return nil, errNoMemory(peak)
	}
	var blocks []block
	err := in.FillLarge(int(size), func() ([]byte, error) {
		var err error
		blocks, err = allocate(n)
		return table.Bytes(blocks), err
	})
	if err != nil {
		return nil, err
	}
	swapIfBigEndian(blocks)
	return blocks, in.Close()
}

package rdb

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/redisint"
)

// maxExpanded bounds one decompressed string. Only where an int has 32 bits can
// real data reach it.
const maxExpanded = math.MaxInt / 2

// A Reader takes a payload's body apart. Its first error sticks: from then on
// every read gives zero, so a run of reads needs one check.
type Reader struct {
	typ  byte
	body []byte // what is still unread
	errs *Errors
	err  error

	allowance uint64 // bytes that may still be allocated without asking; see reserve
	expanded  int    // the size of the last string read if it was compressed, or 0
}

// Open checks the checksum, version and type of a payload that must hold the
// given kind of value, and returns a reader of its body. A fault is the reader's
// first error.
func Open(payload []byte, want Kind, errs *Errors) *Reader {
	r := &Reader{errs: errs, allowance: reserveStep}
	if len(payload) <= FooterSize {
		r.Fail(errs.Corrupt, "%d bytes are too few for a DUMP payload", len(payload))
		return r
	}
	footer := payload[len(payload)-FooterSize:]
	r.typ, r.body = payload[0], payload[1:len(payload)-FooterSize]
	version := binary.LittleEndian.Uint16(footer)
	t := typeIn(version, r.typ)
	switch {
	case Checksum(0, payload[:len(payload)-8]) != binary.LittleEndian.Uint64(footer[2:]):
		r.Fail(errs.Corrupt, "wrong checksum: damaged, cut short or not a DUMP payload")
	case version == 0 || version > newestRedis && version != newestValkey:
		r.Fail(errs.Unsupported, "RDB version %d", version)
	case t.kind == "":
		r.Fail(errs.Unsupported, "RDB type %d", r.typ)
	case t.kind != want:
		r.Fail(errs.WrongType, "the payload holds a %s, not a %s", t.kind, want)
	case t.lacking != "":
		r.Fail(errs.Unsupported, "a %s with %s", t.kind, t.lacking)
	}
	return r
}

// Fail records an error that wraps sentinel, unless there is one already.
func (r *Reader) Fail(sentinel error, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%w: %s", sentinel, fmt.Sprintf(format, args...))
		r.body = nil
	}
}

// Err returns the first error so far.
func (r *Reader) Err() error { return r.err }

// Close returns the first error. Unread bytes are one too.
func (r *Reader) Close() error {
	if len(r.body) > 0 {
		r.Fail(r.errs.Corrupt, "%d bytes follow the value", len(r.body))
	}
	return r.err
}

// reserveStep is the least that a Reader asks memlimit for. Asking takes
// microseconds, which is too slow for each of many small strings.
const reserveStep = 256 << 10

// reserve reports whether size more bytes may be allocated, and fails if not.
// memlimit looks at the real heap, so an error in size lasts only for one step.
func (r *Reader) reserve(size uint64) bool {
	if size > r.allowance {
		step := max(size, reserveStep)
		if !memlimit.Allows(step) {
			r.Fail(r.errs.TooLarge, "%d more bytes would pass the memory limit (GOMEMLIMIT)", step)
			return false
		}
		r.allowance = step
	}
	r.allowance -= size
	return true
}

// take returns the next n bytes, or nil.
func (r *Reader) take(n uint64) []byte {
	if n > uint64(len(r.body)) {
		r.Fail(r.errs.Corrupt, "%d bytes are needed where %d remain", n, len(r.body))
		return nil
	}
	taken := r.body[:n:n]
	r.body = r.body[n:]
	return taken
}

// bigEndian reads an unsigned integer of n bytes.
func (r *Reader) bigEndian(n uint64) (v uint64) {
	for _, b := range r.take(n) {
		v = v<<8 | uint64(b)
	}
	return v
}

// Length reads a length, which is also how a module stores an integer or a tag.
func (r *Reader) Length() uint64 {
	first := r.bigEndian(1)
	switch {
	case first < length14:
		return first
	case first < length32:
		return (first-length14)<<8 | r.bigEndian(1)
	case first == length32:
		return r.bigEndian(4)
	case first == length64:
		return r.bigEndian(8)
	}
	r.Fail(r.errs.Corrupt, "byte %#x does not start a length", first)
	return 0
}

// Count reads the number of items that follow, and refuses more than there are
// bytes left.
func (r *Reader) Count() int {
	n := r.Length()
	if n > uint64(len(r.body)) {
		r.Fail(r.errs.Corrupt, "%d items cannot fit in %d bytes", n, len(r.body))
		return 0
	}
	return int(n)
}

// uint64 reads eight little-endian bytes.
func (r *Reader) uint64() uint64 {
	b := r.take(8)
	if b == nil {
		return 0
	}
	return binary.LittleEndian.Uint64(b)
}

// Float64 reads eight little-endian bytes.
func (r *Reader) Float64() float64 { return math.Float64frombits(r.uint64()) }

// Bytes reads a string in any form. The result may point into the payload.
func (r *Reader) Bytes() []byte {
	r.expanded = 0
	if len(r.body) == 0 || r.body[0] < formInt8 || r.body[0] > formLZF {
		return r.take(r.Length())
	}
	form := r.take(1)[0]
	if form == formLZF {
		return r.expand()
	}
	integer := r.take(1 << (form - formInt8)) // 1, 2 or 4 bytes
	if integer == nil {
		return nil
	}
	return strconv.AppendInt(nil, redisint.Decode(integer), 10)
}

// OwnedBytes is Bytes with a result that the caller may keep and change. It
// does not copy what it has just decompressed.
func (r *Reader) OwnedBytes() []byte {
	b := r.Bytes()
	if r.expanded > 0 {
		return b
	}
	if !r.reserve(uint64(len(b))) {
		return nil
	}
	return append([]byte(nil), b...)
}

// expand reads a compressed string into memory of its own.
func (r *Reader) expand() []byte {
	compressed := r.Length()
	claimed := r.Length()
	src := r.take(compressed)
	size, ok := lzfSize(src)
	switch {
	case r.err != nil:
	case !ok || size == 0:
		r.Fail(r.errs.Corrupt, "a compressed string is malformed")
	case size != claimed:
		r.Fail(r.errs.Corrupt, "a compressed string of %d bytes claims %d", size, claimed)
	case size > maxExpanded:
		r.Fail(r.errs.TooLarge, "a compressed string of %d bytes", size)
	}
	if r.err != nil || !r.reserve(size) {
		return nil
	}
	r.expanded = int(size)
	return lzfExpand(src, int(size))
}

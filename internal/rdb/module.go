package rdb

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/marrow/marrow/internal/memlimit"
	"github.com/marrow/marrow/internal/view"
)

// The body of a module's value is a length that names the module and its
// version, then fields. Each field follows a tag, itself a length.
const (
	tagEnd     = 0
	tagInt     = 1 // a length
	tagUint    = 2 // a length
	tagFloat32 = 3
	tagFloat64 = 4
	tagString  = 5

	moduleVersionBits = 10
)

// moduleName spells the nine characters of an id.
func moduleName(id uint64) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	var name [9]byte
	for i := range name {
		name[i] = alphabet[id>>(58-6*i)&63]
	}
	return string(name[:])
}

// A ModuleReader reads the fields of a module's value. As with a [Reader], its
// first error sticks.
type ModuleReader struct{ r *Reader }

// OpenModule is [Open] for a value of the module and version that id names.
func OpenModule(payload []byte, id uint64, errs *Errors) ModuleReader {
	r := Open(payload, Module, errs)
	switch got := r.Length(); {
	case got>>moduleVersionBits != id>>moduleVersionBits:
		r.Fail(errs.WrongType, "the payload holds a %s, not a %s", moduleName(got), moduleName(id))
	case got != id:
		r.Fail(errs.Unsupported, "version %d of %s", got%(1<<moduleVersionBits), moduleName(id))
	}
	return ModuleReader{r}
}

func (m ModuleReader) field(tag uint64) *Reader {
	if got := m.r.Length(); got != tag {
		m.r.Fail(m.r.errs.Corrupt, "a field with tag %d where %d belongs", got, tag)
	}
	return m.r
}

// Uint reads an unsigned integer.
func (m ModuleReader) Uint() uint64 { return m.field(tagUint).Length() }

// Float64 reads a double.
func (m ModuleReader) Float64() float64 { return m.field(tagFloat64).Float64() }

// Bytes is like [Reader.Bytes].
func (m ModuleReader) Bytes() []byte { return m.field(tagString).Bytes() }

// OwnedBytes is like [Reader.OwnedBytes].
func (m ModuleReader) OwnedBytes() []byte { return m.field(tagString).OwnedBytes() }

// Holds reports whether the unread part is long enough for n more fields, and
// fails if not. Ask it before allocating by a count that the payload claims.
func (m ModuleReader) Holds(n uint64) bool {
	const smallestField = 2 // a tag and a length
	if n > uint64(len(m.r.body)/smallestField) {
		m.r.Fail(m.r.errs.Corrupt, "%d fields cannot fit in %d bytes", n, len(m.r.body))
	}
	return m.r.err == nil
}

// Fail is like [Reader.Fail].
func (m ModuleReader) Fail(sentinel error, format string, args ...any) {
	m.r.Fail(sentinel, format, args...)
}

// Err returns the first error so far.
func (m ModuleReader) Err() error { return m.r.Err() }

// Close returns the first error. Unread fields are one too.
func (m ModuleReader) Close() error { return m.field(tagEnd).Close() }

// A ModuleWriter streams the payload of a module's value. It stops writing at
// the first error, which Close returns.
type ModuleWriter struct {
	w       io.Writer
	pending []byte
	n       int64
	crc     uint64
	err     error
}

// NewModuleWriter starts a value of the module and version that id names.
func NewModuleWriter(w io.Writer, id uint64) *ModuleWriter {
	return &ModuleWriter{w: w, pending: AppendLength([]byte{TypeModule}, id)}
}

// writeSize is how many bytes of small fields are gathered for one write.
const writeSize = 4 << 10

// Uint writes an unsigned integer.
func (m *ModuleWriter) Uint(v uint64) {
	m.startField(tagUint)
	m.pending = AppendLength(m.pending, v)
}

// Float64 writes a double.
func (m *ModuleWriter) Float64(v float64) {
	m.startField(tagFloat64)
	m.pending = AppendFloat64(m.pending, v)
}

// Bytes writes a string, as a server does with compression off. It does not copy a
// long one.
func (m *ModuleWriter) Bytes(b []byte) {
	if len(b) < writeSize {
		m.startField(tagString)
		m.pending = AppendString(m.pending, view.String(b))
		return
	}
	m.StartBytes(uint64(len(b)))
	m.Put(b)
}

// StartBytes starts a string of size bytes, which calls of Put must then supply. It
// serves a string that is made a piece at a time.
func (m *ModuleWriter) StartBytes(size uint64) {
	m.startField(tagString)
	m.pending = AppendLength(m.pending, size)
}

// Put writes the next piece of the string that StartBytes started.
func (m *ModuleWriter) Put(piece []byte) {
	m.flush()
	m.write(piece)
}

// Close ends the payload, and returns the bytes written and the first error.
func (m *ModuleWriter) Close() (int64, error) {
	m.pending = append(m.pending, tagEnd)
	m.write(AppendFooter(m.pending, Checksum(m.crc, m.pending)))
	return m.n, m.err
}

func (m *ModuleWriter) startField(tag byte) {
	if len(m.pending) >= writeSize {
		m.flush()
	}
	m.pending = append(m.pending, tag)
}

func (m *ModuleWriter) flush() {
	m.write(m.pending)
	m.pending = m.pending[:0]
}

func (m *ModuleWriter) write(b []byte) {
	if m.err != nil || len(b) == 0 {
		return
	}
	n, err := m.w.Write(b)
	if err == nil && n < len(b) {
		err = io.ErrShortWrite
	}
	m.n += int64(n)
	m.crc = Checksum(m.crc, b)
	m.err = err
}

// ScanModule reads the payload of one module's value from src, and not a byte
// more. It follows only the framing, and leaves all else to [OpenModule]. It
// takes memory as the bytes arrive, and refuses more than limit of them, or than
// the process's memory limit leaves. n is the number of bytes read, also after an
// error.
//
// A stream that ends early gives errs.Corrupt, which also matches [io.EOF] if
// the stream held nothing.
func ScanModule(src io.Reader, limit uint64, errs *Errors) (payload []byte, n int64, err error) {
	s := scanner{src: src, limit: limit, errs: errs}
	if typ := s.byte(); s.err == nil && typ != TypeModule {
		if kind := types[typ].kind; kind != "" && kind != Module {
			return nil, s.n, fmt.Errorf("%w: the stream starts like a %s, not a %s", errs.WrongType, kind, Module)
		}
		return nil, s.n, fmt.Errorf("%w: RDB type %d", errs.Unsupported, typ)
	}
	s.length(s.byte())
	for tag := s.byte(); tag != tagEnd && s.err == nil; tag = s.byte() {
		s.field(tag)
	}
	s.take(FooterSize)
	if s.err != nil {
		return nil, s.n, s.err
	}
	return bytes.Join(append(s.full, s.piece), nil), s.n, nil
}

// A scanner gathers a stream in pieces. Its first error sticks.
type scanner struct {
	src   io.Reader
	limit uint64
	errs  *Errors

	full  [][]byte
	piece []byte // being filled
	n     int64
	err   error
}

func (s *scanner) field(tag byte) {
	switch tag {
	case tagInt, tagUint:
		s.length(s.byte())
	case tagFloat32:
		s.take(4)
	case tagFloat64:
		s.take(8)
	case tagString:
		switch form := s.byte(); form {
		case formInt8, formInt16, formInt32:
			s.take(1 << (form - formInt8))
		case formLZF:
			compressed := s.length(s.byte())
			s.length(s.byte())
			s.take(compressed)
		default:
			s.take(s.length(form))
		}
	default:
		s.err = fmt.Errorf("%w: a field with tag %d", s.errs.Corrupt, tag)
	}
}

// length reads the rest of a length that starts with the byte first.
func (s *scanner) length(first byte) uint64 {
	size := 1
	switch {
	case first == length64:
		size = 9
	case first == length32:
		size = 5
	case first >= length14 && first < length32:
		size = 2
	}
	encoded := [9]byte{first}
	for i := 1; i < size; i++ {
		encoded[i] = s.byte()
	}
	r := Reader{body: encoded[:size], errs: s.errs}
	v := r.Length()
	if s.err == nil {
		s.err = r.err
	}
	return v
}

func (s *scanner) byte() byte {
	s.take(1)
	if s.err != nil {
		return 0
	}
	return s.piece[len(s.piece)-1]
}

// take reads n more bytes into the pieces.
func (s *scanner) take(n uint64) {
	if s.err == nil && n > s.limit-uint64(s.n) {
		s.err = fmt.Errorf("%w: the payload is longer than %d bytes", s.errs.TooLarge, s.limit)
	}
	for n > 0 && s.err == nil {
		if len(s.piece) == cap(s.piece) {
			s.nextPiece()
			continue
		}
		free := s.piece[len(s.piece):cap(s.piece)]
		got, err := io.ReadFull(s.src, free[:min(n, uint64(len(free)))])
		s.piece = s.piece[:len(s.piece)+got]
		s.n += int64(got)
		n -= uint64(got)
		switch {
		case err == nil:
		case errors.Is(err, io.EOF) && s.n == 0:
			s.err = fmt.Errorf("%w: %w", s.errs.Corrupt, io.EOF)
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			s.err = fmt.Errorf("%w: %w after %d bytes", s.errs.Corrupt, io.ErrUnexpectedEOF, s.n)
		default:
			s.err = err
		}
	}
}

// nextPiece starts an empty piece, if memory is left both for it and for the copy
// that joins all the pieces in the end.
func (s *scanner) nextPiece() {
	const smallest, largest = 512, 64 << 10
	size := min(max(s.n, smallest), largest)
	if !memlimit.Allows(uint64(s.n + 2*size)) {
		s.err = fmt.Errorf("%w: a payload of over %d bytes would pass the memory limit", s.errs.TooLarge, s.n)
		return
	}
	s.full = append(s.full, s.piece)
	s.piece = make([]byte, 0, size)
}

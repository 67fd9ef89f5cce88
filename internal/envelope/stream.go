package envelope

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// A Writer streams one value. It stops at the first error, which Close returns.
type Writer struct {
	w   io.Writer
	n   int64
	sum uint32
	err error
}

// NewWriter writes the magic and the version, and returns a writer of the body.
func (f *Format) NewWriter(w io.Writer) *Writer {
	writer := &Writer{w: w}
	writer.Put(f.Begin(nil))
	return writer
}

// Put writes the next part of the body.
func (w *Writer) Put(data []byte) {
	if w.err != nil {
		return
	}
	n, err := w.w.Write(data)
	if err == nil && n < len(data) {
		err = io.ErrShortWrite
	}
	w.n += int64(n)
	w.sum = checksum(w.sum, data)
	w.err = err
}

// Err returns the first error so far.
func (w *Writer) Err() error { return w.err }

// Close writes the checksum, and returns the bytes written and the first error.
func (w *Writer) Close() (int64, error) {
	w.Put(binary.LittleEndian.AppendUint32(nil, w.sum))
	return w.n, w.err
}

// A Reader takes one value from a stream, and not a byte more. A stream that ends
// early gives the format's Corrupt, which also matches [io.EOF] if the stream held
// nothing, and [io.ErrUnexpectedEOF] otherwise. Other errors are passed on.
type Reader struct {
	format *Format
	r      io.Reader
	n      int64
	sum    uint32
}

// NewReader checks the magic and the version, and returns a reader of the body.
// After an error, the reader still serves for [Reader.Count].
func (f *Format) NewReader(r io.Reader) (*Reader, error) {
	reader := &Reader{format: f, r: r}
	var header [headerSize]byte
	if err := reader.Fill(header[:]); err != nil {
		return reader, err
	}
	return reader, f.checkHeader(header[:])
}

// Count returns how many bytes have been read.
func (r *Reader) Count() int64 { return r.n }

// Fill reads the next len(data) bytes of the body.
func (r *Reader) Fill(data []byte) error {
	n, err := io.ReadFull(r.r, data)
	r.n += int64(n)
	switch {
	case err == nil:
		r.sum = checksum(r.sum, data)
		return nil
	case errors.Is(err, io.EOF) && r.n == 0:
		return fmt.Errorf("%w: %w", r.format.Corrupt, io.EOF)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: %w after %d bytes", r.format.Corrupt, io.ErrUnexpectedEOF, r.n)
	}
	return err
}

// pieceSize is how much FillLarge gathers at a time.
const pieceSize = 64 << 10

// FillLarge reads size bytes into the memory that allocate returns, which must be
// that long. A damaged header can claim any size, so allocate is called only once
// half of the bytes have arrived. Until then they wait in small pieces, which makes
// the peak one and a half times the size.
func (r *Reader) FillLarge(size int, allocate func() ([]byte, error)) error {
	var pieces [][]byte
	for range size / 2 / pieceSize {
		piece := make([]byte, pieceSize)
		if err := r.Fill(piece); err != nil {
			return err
		}
		pieces = append(pieces, piece)
	}
	data, err := allocate()
	if err != nil {
		return err
	}
	for i, piece := range pieces {
		copy(data[i*pieceSize:], piece)
	}
	return r.Fill(data[len(pieces)*pieceSize:])
}

// Close reads the checksum and compares it with all that was read.
func (r *Reader) Close() error {
	want := r.sum
	var stored [crc32.Size]byte
	if err := r.Fill(stored[:]); err != nil {
		return err
	}
	return r.format.checkSum(stored[:], want)
}

package bitmap

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/marrow/marrow/internal/textform"
)

// The stored form is Redis's string: the bytes themselves, with no header.

// MarshalBinary returns a copy of the bytes, as GET would. The error is always
// nil.
func (b *Bitmap) MarshalBinary() ([]byte, error) { return b.AppendBinary([]byte{}) }

// AppendBinary appends the bytes of [Bitmap.MarshalBinary] to dst.
func (b *Bitmap) AppendBinary(dst []byte) ([]byte, error) { return append(dst, b.data...), nil }

// UnmarshalBinary replaces the bitmap with a copy of data. Any bytes are a
// bitmap, so damage cannot be detected. More than 512 MiB, or than GOMEMLIMIT
// allows, is [ErrTooLarge] and changes nothing.
func (b *Bitmap) UnmarshalBinary(data []byte) error {
	if len(data) > maxSize {
		return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, len(data), maxSize)
	}
	if err := checkMemory(len(data)); err != nil {
		return err
	}
	b.replace(slices.Clone(data))
	return nil
}

// MarshalText returns the bytes in base64, which is how encoding/json stores a
// Bitmap.
func (s state) MarshalText() ([]byte, error) { return textform.Marshal(&Bitmap{state: s}) }

// UnmarshalText undoes MarshalText.
func (b *Bitmap) UnmarshalText(text []byte) error { return textform.Unmarshal(b, text, ErrInvalid) }

// WriteTo writes the bytes of [Bitmap.MarshalBinary] to w without copying them.
func (b *Bitmap) WriteTo(w io.Writer) (int64, error) { return bytes.NewReader(b.data).WriteTo(w) }

// ReadFrom replaces the bitmap with what r holds up to its end, and returns the
// number of bytes read. It briefly holds twice that. On an error from r, or on
// [ErrTooLarge] past 512 MiB or GOMEMLIMIT, the bitmap is unchanged.
//
// Redis's form has no length, so a bitmap is the whole of its stream. To put more
// in one stream, write Size before each bitmap and read it through [io.LimitReader].
func (b *Bitmap) ReadFrom(r io.Reader) (int64, error) {
	// Pieces joined once take less memory than a buffer that keeps doubling.
	var pieces [][]byte
	var piece []byte
	for total := 0; ; {
		if len(piece) == cap(piece) {
			// The joined copy will take as much again as all the pieces.
			if err := checkMemory(total); err != nil {
				return int64(total), err
			}
			pieces = append(pieces, piece)
			piece = make([]byte, 0, min(max(total/8, 512), 1<<20, maxSize+1-total))
		}
		n, err := r.Read(piece[len(piece):cap(piece)])
		piece = piece[:len(piece)+n]
		total += n
		switch {
		case total > maxSize:
			return int64(total), fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, maxSize)
		case err == io.EOF:
			b.replace(bytes.Join(append(pieces, piece), nil))
			return int64(total), nil
		case err != nil:
			return int64(total), fmt.Errorf("bitmap: reading: %w", err)
		}
	}
}

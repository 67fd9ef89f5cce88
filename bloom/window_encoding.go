package bloom

import (
	"fmt"
	"io"
	"time"

	"github.com/marrow/marrow/internal/envelope"
	"github.com/marrow/marrow/internal/textform"
)

// A window's stored form is little-endian throughout. It begins as a filter's does,
// and a key sets the same bits in a generation as in a filter.
//
//	offset     bytes
//	0          4       magic, "MBLW"
//	4          1       version, 1
//	5          1       0
//	6          2       the blocks for each key: 1 to 7
//	8          8       n, the number of blocks in a generation: 1 to 2^29
//	16         8       the span in nanoseconds: 1 to 2^63-1
//	24         8       when the current period began, in nanoseconds since 1970; signed
//	32         64 n    the current generation
//	32 + 64n   64 n    the previous generation
//	32 + 128n  4       CRC-32C of all that comes before
var windowFormat = envelope.Format{Magic: "MBLW", Version: 1, Corrupt: ErrCorrupt, Unsupported: ErrUnsupported}

const windowHeaderSize = shapeSize + 16 // offsets 5 to 31

// MarshalBinary returns the window in a versioned, checksummed format that is the
// same on every architecture and 36 bytes longer than [Window.Size]. A zero Window
// gives [ErrInvalid].
func (w *Window) MarshalBinary() ([]byte, error) { return w.AppendBinary(nil) }

// AppendBinary appends the bytes of [Window.MarshalBinary] to dst.
func (w *Window) AppendBinary(dst []byte) ([]byte, error) {
	return appendStream(dst, w, w.Size()+envelope.Overhead+windowHeaderSize)
}

// WriteTo writes the bytes of [Window.MarshalBinary] to dst, without making a copy of
// the window.
func (w *Window) WriteTo(dst io.Writer) (int64, error) {
	if w.span == 0 {
		return 0, errStoringZero
	}
	// The wall clock may have been set since the period began, so ask it again. The
	// two clocks are not read at one instant; a small difference is only that.
	start := w.start
	now := time.Now()
	if recounted := now.Round(0).Add(-now.Sub(start)); recounted.Sub(start).Abs() > time.Second {
		start = recounted
	}
	header := w.current.appendShape(nil)
	header = le.AppendUint64(header, uint64(w.span))
	header = le.AppendUint64(header, uint64(start.UnixNano()))

	out := windowFormat.NewWriter(dst)
	out.Put(header)
	putBlocks(out, w.current.blocks)
	putBlocks(out, w.previous.blocks)
	return out.Close()
}

// MarshalText returns the bytes of [Window.MarshalBinary] in base64, which is how
// encoding/json stores the window.
func (s windowState) MarshalText() ([]byte, error) { return textform.Marshal(&Window{windowState: s}) }

// UnmarshalText is [Window.UnmarshalBinary] for the result of MarshalText.
func (w *Window) UnmarshalText(text []byte) error { return textform.Unmarshal(w, text, ErrCorrupt) }

// UnmarshalBinary replaces the window with a copy of the one in data, whatever its
// shape and span. Its keys have aged while it was stored. If its period has not yet
// begun by this machine's clock, it begins now. On [ErrCorrupt], [ErrUnsupported] or
// [ErrTooLarge] the window is unchanged.
func (w *Window) UnmarshalBinary(data []byte) error {
	body, err := windowFormat.Open(data)
	if err != nil {
		return err
	}
	if len(body) < windowHeaderSize {
		return fmt.Errorf("%w: only %d bytes", ErrCorrupt, len(data))
	}
	return w.decode(body[:windowHeaderSize], func(n uint64) ([]block, error) {
		return unmarshalBlocks(body[windowHeaderSize:], n)
	})
}

// ReadFrom is [Window.UnmarshalBinary] for a stream, which it treats as
// [Filter.ReadFrom] does.
func (w *Window) ReadFrom(r io.Reader) (int64, error) {
	in, err := windowFormat.NewReader(r)
	if err != nil {
		return in.Count(), err
	}
	var header [windowHeaderSize]byte
	if err := in.Fill(header[:]); err != nil {
		return in.Count(), err
	}
	err = w.decode(header[:], func(n uint64) ([]block, error) { return readBlocks(in, n) })
	return in.Count(), err
}

// decode checks a header, gets the blocks that it calls for, and replaces w.
func (w *Window) decode(header []byte, getBlocks func(n uint64) ([]block, error)) error {
	n, probes, err := parseShape(header)
	if err != nil {
		return err
	}
	span := time.Duration(le.Uint64(header[shapeSize:]))
	start := time.Unix(0, int64(le.Uint64(header[shapeSize+8:])))
	if span <= 0 || n > maxStoredBlocks/2 {
		return fmt.Errorf("%w: span %v, %d blocks in a generation", ErrCorrupt, span, n)
	}
	blocks, err := getBlocks(2 * n)
	if err != nil {
		return err
	}
	// Counting back from now puts start on the monotonic clock. A start in the future
	// would keep keys for more than two spans.
	now := time.Now()
	elapsed := max(0, now.Sub(start))
	w.windowState = newWindowState(blocks, probes, now.Add(-elapsed), span)
	return nil
}

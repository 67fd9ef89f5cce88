package sketchtest

import (
	"bytes"
	"encoding"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/marrow/marrow/internal/testkit"
)

// A Stored is a pointer to a T that has a stored form and streams it.
type Stored[T any] interface {
	*T
	encoding.BinaryMarshaler
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
	io.WriterTo
	io.ReaderFrom
}

// Load returns the T that data holds.
func Load[T any, P Stored[T]](tb testing.TB, data []byte) P {
	tb.Helper()
	loaded := P(new(T))
	if err := loaded.UnmarshalBinary(data); err != nil {
		tb.Fatal(err)
	}
	return loaded
}

// Refuses checks that both decoders give the error want for data, and leave v as it is.
func Refuses[T any, P Stored[T]](t *testing.T, v P, what string, data []byte, want error) {
	t.Helper()
	before := testkit.Must(v.MarshalBinary())
	if err := v.UnmarshalBinary(data); !errors.Is(err, want) {
		t.Errorf("UnmarshalBinary of %s: error %v, want %v", what, err, want)
	}
	if _, err := v.ReadFrom(bytes.NewReader(data)); !errors.Is(err, want) {
		t.Errorf("ReadFrom of %s: error %v, want %v", what, err, want)
	}
	if !bytes.Equal(testkit.Must(v.MarshalBinary()), before) {
		t.Fatalf("%s changed the receiver", what)
	}
}

// CheckStored checks every way of storing v, which must be small. The errors are those
// for damaged data and for storing a zero value.
func CheckStored[T any, P Stored[T]](t *testing.T, v P, corrupt, invalid error) {
	t.Helper()
	data := testkit.Must(v.MarshalBinary())
	same := func(how string, loaded P) {
		t.Helper()
		if got := testkit.Must(loaded.MarshalBinary()); !bytes.Equal(got, data) {
			t.Errorf("%s: got %x, want %x", how, got, data)
		}
	}

	input := slices.Clone(data)
	loaded := Load[T, P](t, input)
	clear(input)
	same("UnmarshalBinary", loaded)
	same("JSON", testkit.ViaJSON(t, (*T)(v), corrupt))
	same("a move", testkit.Moved((*T)(loaded)))
	if got := testkit.Must(v.AppendBinary([]byte("abc"))); string(got) != "abc"+string(data) {
		t.Errorf("AppendBinary gives %x", got)
	}
	if _, err := P(new(T)).MarshalBinary(); !errors.Is(err, invalid) {
		t.Errorf("storing a zero value: error %v, want %v", err, invalid)
	}

	var stream bytes.Buffer
	for range 2 {
		if n, err := v.WriteTo(&stream); err != nil || n != int64(len(data)) {
			t.Fatalf("WriteTo = %d, %v; want %d", n, err, len(data))
		}
	}
	for range 2 {
		loaded := P(new(T))
		if n, err := loaded.ReadFrom(iotest.OneByteReader(&stream)); err != nil || n != int64(len(data)) {
			t.Fatalf("ReadFrom = %d, %v; want %d", n, err, len(data))
		}
		same("ReadFrom", loaded)
	}
	if _, err := v.ReadFrom(&stream); !errors.Is(err, io.EOF) {
		t.Errorf("after the last value: error %v, want EOF", err)
	}

	errBroken := errors.New("broken")
	for n := range data {
		Refuses(t, v, "a part of the bytes", data[:n], corrupt)
		flipped := slices.Clone(data)
		flipped[n] ^= 1 << (n % 8)
		if err := v.UnmarshalBinary(flipped); !errors.Is(err, corrupt) {
			t.Fatalf("a flipped bit in byte %d: error %v, want %v", n, err, corrupt)
		}
		if _, err := v.ReadFrom(bytes.NewReader(flipped)); err == nil {
			t.Fatalf("ReadFrom takes a flipped bit in byte %d", n)
		}
		read, err := v.ReadFrom(io.MultiReader(bytes.NewReader(data[:n]), iotest.ErrReader(errBroken)))
		if read != int64(n) || !errors.Is(err, errBroken) {
			t.Fatalf("a reader that breaks after %d bytes: %d, %v", n, read, err)
		}
		written, err := v.WriteTo(&breakingWriter{n, errBroken})
		if written != int64(n) || !errors.Is(err, errBroken) {
			t.Fatalf("a writer that breaks after %d bytes: %d, %v", n, written, err)
		}
	}
	same("failed reads", v)
}

// A breakingWriter takes so many bytes, and then fails.
type breakingWriter struct {
	left int
	err  error
}

func (w *breakingWriter) Write(b []byte) (int, error) {
	n := min(len(b), w.left)
	w.left -= n
	if n < len(b) {
		return n, w.err
	}
	return n, nil
}

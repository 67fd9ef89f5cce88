package envelope

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

var format = Format{Magic: "TEST", Version: 1, Corrupt: errors.New("corrupt"), Unsupported: errors.New("unsupported")}

func sealed(f Format, body []byte) []byte { return Seal(append(f.Begin(nil), body...), 0) }

func stream(src io.Reader, size int) (body []byte, err error) {
	r, err := format.NewReader(src)
	if err != nil {
		return nil, err
	}
	err = r.FillLarge(size, func() ([]byte, error) {
		body = make([]byte, size)
		return body, nil
	})
	if err != nil {
		return nil, err
	}
	return body, r.Close()
}

func TestWholeAndStreamedAgree(t *testing.T) {
	body := make([]byte, 5*pieceSize+3)
	for i := range body {
		body[i] = byte(i % 251)
	}
	var written bytes.Buffer
	w := format.NewWriter(&written)
	w.Put(body)
	n, err := w.Close()
	if err != nil || n != int64(len(body)+Overhead) || !bytes.Equal(written.Bytes(), sealed(format, body)) {
		t.Fatalf("wrote %d bytes that differ from the sealed ones, or %v", n, err)
	}
	if got, err := format.Open(written.Bytes()); err != nil || !bytes.Equal(got, body) {
		t.Errorf("Open gave another body, or %v", err)
	}
	written.WriteString("next")
	if got, err := stream(&written, len(body)); err != nil || !bytes.Equal(got, body) || written.String() != "next" {
		t.Errorf("the reader gave another body, left %d bytes, or %v", written.Len(), err)
	}
}

func TestDamage(t *testing.T) {
	data := sealed(format, []byte("body"))
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 4
		if _, err := format.Open(flipped); !errors.Is(err, format.Corrupt) {
			t.Errorf("byte %d flipped: Open gave %v", i, err)
		}
		if _, err := stream(bytes.NewReader(flipped), 4); err == nil {
			t.Errorf("byte %d flipped: the reader took it", i)
		}
		_, err := stream(bytes.NewReader(data[:i]), 4)
		if !errors.Is(err, format.Corrupt) || errors.Is(err, io.EOF) != (i == 0) {
			t.Errorf("cut to %d bytes: %v", i, err)
		}
	}
}

func TestLaterVersion(t *testing.T) {
	later := format
	later.Version++
	_, err := format.Open(sealed(later, nil))
	if !errors.Is(err, format.Unsupported) || errors.Is(err, format.Corrupt) {
		t.Errorf("got %v", err)
	}
}

func TestClaimedSizeIsNotAllocated(t *testing.T) {
	var err error
	allocated := testkit.Allocated(func() { _, err = stream(bytes.NewReader(sealed(format, nil)), 1<<30) })
	if !errors.Is(err, format.Corrupt) || allocated > 4*pieceSize {
		t.Errorf("allocated %d bytes, and gave %v", allocated, err)
	}
}

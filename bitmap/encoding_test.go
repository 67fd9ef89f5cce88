package bitmap

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"testing"
	"testing/iotest"

	"github.com/marrow/marrow/internal/testkit"
)

func TestStoredGolden(t *testing.T) {
	b := of(1, 7, 9, 64)
	b.Set(100, false)
	var loaded Bitmap
	err := loaded.UnmarshalBinary(testkit.Golden(t, "bitmap.bin", testkit.Must(b.MarshalBinary())))
	if err != nil || !loaded.Equal(b) || loaded.Size() != 13 {
		t.Errorf("loaded %x, error %v", loaded.data, err)
	}
}

func TestFailedReadChangesNothing(t *testing.T) {
	b := of(3)
	n, err := b.ReadFrom(io.MultiReader(bytes.NewReader(make([]byte, 1000)), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if n != 1000 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("read %d bytes, error %v", n, err)
	}
	wantMembers(t, b, 3)
}

// endless yields zeros without touching the memory that it is given.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessStreamIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("takes 512 MiB of address space")
	}
	b := of(3)
	if n, err := b.ReadFrom(endless{}); n != maxSize+1 || !errors.Is(err, ErrTooLarge) {
		t.Errorf("read %d bytes, error %v", n, err)
	}
	wantMembers(t, b, 3)
}

func TestStreamsTakeLittleMemory(t *testing.T) {
	const size = 4 << 20
	var b Bitmap
	r := bytes.NewReader(make([]byte, size))
	read := testkit.Allocated(func() { testkit.Must(b.ReadFrom(r)) })
	written := testkit.Allocated(func() { testkit.Must(b.WriteTo(io.Discard)) })
	if b.Size() != size || read > size*9/4 || written > size/100 {
		t.Errorf("reading %d bytes took %d, and writing them %d", b.Size(), read, written)
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte{0x41, 0x40, 0})
	f.Add(randomize(1, make([]byte, 1500)))
	f.Fuzz(func(t *testing.T, data []byte) {
		var loaded, streamed Bitmap
		var out bytes.Buffer
		input := bytes.Clone(data)
		_, err := streamed.ReadFrom(iotest.DataErrReader(iotest.HalfReader(bytes.NewReader(input))))
		if err := errors.Join(err, loaded.UnmarshalBinary(input), check(&loaded), check(&streamed)); err != nil {
			t.Fatal(err)
		}
		clear(input) // neither may share it
		if n := testkit.Must(streamed.WriteTo(&out)); int(n) != len(data) || !bytes.Equal(out.Bytes(), data) {
			t.Fatalf("streamed back as %x", &out)
		}
		if again := testkit.Must(loaded.AppendBinary([]byte("#"))); string(again) != "#"+string(data) {
			t.Fatalf("stored again as %x", again)
		}
		left := loaded.Count()
		for range loaded.All() {
			left--
		}
		if left != 0 {
			t.Fatalf("All and Count differ by %d", int64(left))
		}
	})
}

func TestJSONByValue(t *testing.T) {
	type day struct{ Active, Idle Bitmap }
	text := testkit.Must(json.Marshal(map[string]day{"mon": {Active: Bitmap{state: of(1, 7, 9).state}}}))
	if want := `{"mon":{"Active":"QUA=","Idle":""}}`; string(text) != want {
		t.Fatalf("got %s, want %s", text, want)
	}
	var loaded map[string]*day
	if err := json.Unmarshal(text, &loaded); err != nil {
		t.Fatal(err)
	}
	active := &loaded["mon"].Active
	if err := json.Unmarshal([]byte(`"*"`), active); !errors.Is(err, ErrInvalid) {
		t.Errorf("text that is not base64 gave %v", err)
	}
	wantMembers(t, active, 1, 7, 9)
}

func TestMemoryLimit(t *testing.T) {
	data := make([]byte, 40<<20)
	testkit.LimitMemory(t, 64<<20)
	b := of(3)
	_, fieldErr := b.SetField(Field{Offset: 1 << 31, Bits: 8}, 1)
	_, readErr := b.ReadFrom(bytes.NewReader(data))
	for i, err := range []error{fieldErr, readErr, b.UnmarshalBinary(data)} {
		if !errors.Is(err, ErrTooLarge) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
	wantMembers(t, b, 3)
}

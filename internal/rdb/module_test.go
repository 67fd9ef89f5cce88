package rdb_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

const testModule = 0x08c4a4f9360f1000

func TestStoredModuleFields(t *testing.T) {
	var got bytes.Buffer
	w := rdb.NewModuleWriter(&got, testModule)
	w.Uint(300)
	w.Float64(0.5)
	w.Bytes([]byte("ab"))
	w.Bytes([]byte("12")) // a server writes digits as an integer
	w.StartBytes(3)
	w.Put([]byte("x"))
	w.Put([]byte("yz"))
	n, err := w.Close()
	want := rdbtest.SealHex("07 8108c4a4f9360f1000 02412c 04000000000000e03f 05026162 05c00c 050378797a 00")
	if err != nil || n != int64(len(want)) || !bytes.Equal(got.Bytes(), want) {
		t.Fatalf("wrote %d bytes %x, error %v; want %x", n, got.Bytes(), err, want)
	}
	r := rdb.OpenModule(want, testModule, errs)
	if !r.Holds(5) || r.Uint() != 300 || r.Float64() != 0.5 {
		t.Errorf("the numbers differ; error %v", r.Err())
	}
	for _, want := range []string{"ab", "12", "xyz"} {
		if got := r.Bytes(); string(got) != want {
			t.Errorf("read %q, want %q", got, want)
		}
	}
	if r.Holds(1) || !errors.Is(r.Err(), errs.Corrupt) {
		t.Errorf("claiming a field after the last: error %v", r.Err())
	}
}

// A countingWriter counts calls.
type countingWriter struct {
	bytes.Buffer
	calls int
}

func (w *countingWriter) Write(b []byte) (int, error) {
	w.calls++
	return w.Buffer.Write(b)
}

func TestModuleWriterGathersSmallFields(t *testing.T) {
	const fields = 10_000
	var out countingWriter
	w := rdb.NewModuleWriter(&out, testModule)
	for range fields {
		w.Bytes([]byte("name"))
	}
	testkit.Must(w.Close())
	if out.calls < 10 || out.calls > 20 {
		t.Errorf("%d bytes took %d writes", out.Len(), out.calls)
	}
	r := rdb.OpenModule(out.Bytes(), testModule, errs)
	for range fields {
		r.Bytes()
	}
	if err := r.Close(); err != nil {
		t.Error(err)
	}
}

func TestScanModuleKeepsToTheMemoryLimit(t *testing.T) {
	var payload bytes.Buffer
	w := rdb.NewModuleWriter(&payload, testModule)
	w.Bytes(make([]byte, 12<<20))
	testkit.Must(w.Close())
	rdbtest.PastTheLimit(t, payload.Bytes(), errs.TooLarge, func(payload []byte) error {
		_, _, err := rdb.ScanModule(bytes.NewReader(payload), 1<<30, errs)
		return err
	})
}

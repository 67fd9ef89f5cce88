package scalable

import (
	"bytes"
	"errors"
	"runtime"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// nextLayerIsHuge returns a small, sound and full filter whose next layer takes 4 GB.
func nextLayerIsHuge() *Filter {
	f := testkit.Must(New(80_000, 0.01, maxExpansion))
	f.layers[0].items = f.layers[0].capacity
	return f
}

func TestMemoryLimit(t *testing.T) {
	large := testkit.Must(New(30_000_000, 0.01, 2)) // 39 MiB
	payload, f := payloadOf(large), nextLayerIsHuge()
	before := f.Info()
	testkit.LimitMemory(t, 110<<20)

	_, newErr := New(30_000_000, 0.01, 2)
	_, fixedErr := NewFixed(8*40<<20, 3)
	_, chunksErr := FromChunks(large.Chunks())
	_, readErr := f.ReadFrom(bytes.NewReader(payload))
	_, addErr := f.AddString("one more")
	for i, err := range []error{newErr, fixedErr, chunksErr, readErr, f.UnmarshalBinary(payload), addErr, f.AddStringBatch(nil, []string{"x"})} {
		if !errors.Is(err, ErrTooLarge) {
			t.Errorf("case %d: error %v", i, err)
		}
	}
	if f.Info() != before {
		t.Errorf("%+v became %+v", before, f.Info())
	}
	runtime.KeepAlive(large)
	runtime.KeepAlive(payload)
}

package bloom

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

func TestMemoryLimit(t *testing.T) {
	const capacity = 30_000_000 // 37 MiB
	filterData := stored(capacity, 0.01)
	windowData := testkit.Must(testkit.Must(NewWindow(capacity/2, 0.02, time.Hour)).MarshalBinary())
	h := filledHolder(t)
	testkit.LimitMemory(t, 100<<20)

	read := func(to io.ReaderFrom, data []byte) error {
		r := bytes.NewReader(data)
		n, err := to.ReadFrom(r)
		if n > 100 {
			t.Errorf("a %T took %d bytes before it refused them", to, n)
		}
		return err
	}
	_, newErr := New(capacity, 0.01)
	_, concurrentErr := NewConcurrent(capacity, 0.01)
	_, windowErr := NewWindow(capacity/2, 0.02, time.Hour)
	for i, err := range []error{
		newErr, concurrentErr, windowErr,
		h.Filter.UnmarshalBinary(filterData), h.Concurrent.UnmarshalBinary(filterData), h.Window.UnmarshalBinary(windowData),
		read(&h.Filter, filterData), read(&h.Concurrent, filterData), read(&h.Window, windowData),
	} {
		if !errors.Is(err, ErrTooLarge) {
			t.Errorf("case %d: error %v", i, err)
		}
	}
	if !h.Filter.ContainsString("key") || !h.Concurrent.ContainsString("key") || !h.Window.ContainsString("key") {
		t.Error("a receiver changed")
	}
	if _, err := New(capacity/100, 0.01); err != nil {
		t.Errorf("a filter that fits: error %v", err)
	}
	runtime.KeepAlive(filterData)
	runtime.KeepAlive(windowData)
}

package bloom

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

type holder struct {
	Filter     Filter
	Concurrent Concurrent
	Window     Window
}

func filledHolder(t *testing.T) *holder {
	var h holder
	w := testkit.Must(NewWindow(100, 0.01, time.Hour))
	w.AddString("key")
	data := stored(100, 0.01, "key")
	if err := errors.Join(h.Filter.UnmarshalBinary(data), h.Concurrent.UnmarshalBinary(data), h.Window.UnmarshalBinary(testkit.Must(w.MarshalBinary()))); err != nil {
		t.Fatal(err)
	}
	return &h
}

func TestStoredInJSON(t *testing.T) {
	h := filledHolder(t)
	f, c, w := testkit.ViaJSON(t, &h.Filter, ErrCorrupt), testkit.ViaJSON(t, &h.Concurrent, ErrCorrupt), testkit.ViaJSON(t, &h.Window, ErrCorrupt)
	if !f.ContainsString("key") || !c.ContainsString("key") || !w.ContainsString("key") {
		t.Error("a key is lost")
	}
	for _, zero := range []encoding.TextMarshaler{new(Filter), new(Concurrent), new(Window)} {
		if _, err := json.Marshal(zero); !errors.Is(err, ErrInvalid) {
			t.Errorf("a zero %T: error %v", zero, err)
		}
	}
}

func TestCopiesAndPrinting(t *testing.T) {
	testkit.CopyIsReported[Filter](t)
	testkit.CopyIsReported[Concurrent](t)
	testkit.CopyIsReported[Window](t)
	h := testkit.Moved(filledHolder(t))
	testkit.PrintsAs(t, &h.Filter, "bloom.Filter{192 bytes, 8 bits set by each key}")
	testkit.PrintsAs(t, &h.Concurrent, "bloom.Concurrent{192 bytes, 8 bits set by each key}")
	testkit.PrintsAs(t, &h.Window, "bloom.Window{span 1h0m0s, 384 bytes}")
	testkit.PrintsAs(t, new(Concurrent), "bloom.Concurrent{0 bytes, 0 bits set by each key}")
	testkit.PrintsAs(t, new(Window), "bloom.Window{span 0s, 0 bytes}")
}

// The race detector is the other judge of this test.
func TestConcurrentPrintsWhileItIsReplaced(t *testing.T) {
	c, data := testkit.Must(NewConcurrent(100, 0.01)), stored(100, 0.01)
	var wg sync.WaitGroup
	wg.Go(func() { testkit.Must(c.ReadFrom(bytes.NewReader(data))) })
	if text, err := c.MarshalText(); err != nil || len(text) < len(data) || !strings.Contains(c.String(), "192") {
		t.Errorf("%v as %d bytes of text, error %v", c, len(text), err)
	}
	wg.Wait()
}

package bloom

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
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

// byValue returns *p, as a caller who ignores go vet would pass it.
func byValue(p any) any { return reflect.ValueOf(p).Elem().Interface() }

func TestStoredInJSON(t *testing.T) {
	h := filledHolder(t)
	for _, v := range []any{h, byValue(h)} {
		var loaded holder
		if err := json.Unmarshal(testkit.Must(json.Marshal(v)), &loaded); err != nil {
			t.Fatal(err)
		}
		if !loaded.Filter.ContainsString("key") || !loaded.Concurrent.ContainsString("key") || !loaded.Window.ContainsString("key") {
			t.Errorf("%T lost a key", v)
		}
	}
	for _, v := range []encoding.TextUnmarshaler{new(Filter), new(Concurrent), new(Window)} {
		if _, err := json.Marshal(byValue(v)); !errors.Is(err, ErrInvalid) {
			t.Errorf("a zero %T: error %v", v, err)
		}
		if err := v.UnmarshalText([]byte("?")); !errors.Is(err, ErrCorrupt) {
			t.Errorf("bad text for a %T: error %v", v, err)
		}
	}
}

func TestPrintingIsShort(t *testing.T) {
	h := filledHolder(t)
	for p, want := range map[any]string{
		&h.Filter:       "bloom.Filter{192 bytes, 8 bits set by each key}",
		&h.Concurrent:   "bloom.Concurrent{192 bytes, 8 bits set by each key}",
		&h.Window:       "bloom.Window{span 1h0m0s, 384 bytes}",
		new(Concurrent): "bloom.Concurrent{0 bytes, 0 bits set by each key}",
		new(Window):     "bloom.Window{span 0s, 0 bytes}",
	} {
		for _, v := range []any{p, byValue(p)} {
			var log strings.Builder
			slog.New(slog.NewJSONHandler(&log, nil)).Info("", "v", v)
			if got := fmt.Sprintf("%+v", v); got != want || !strings.Contains(log.String(), want) {
				t.Errorf("%T prints as %.80s and logs as %.160s, want %s", v, got, &log, want)
			}
		}
	}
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

package countmin

import (
	"bytes"
	"slices"
	"strconv"
	"testing"

	"github.com/marrow/marrow/bloom/internal/sketchtest"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

// filled returns a sketch in which key i came 1000 × i times, for i below n.
func filled(width, depth int, n uint32) *Sketch {
	s := testkit.Must(NewFixed(width, depth))
	for i := range n {
		s.AddString("key:"+strconv.Itoa(int(i)), 1000*i)
	}
	return s
}

func TestStoredGoldenFile(t *testing.T) {
	s := sketchtest.Load[Sketch](t, testkit.Golden(t, "sketch.dump", []byte(stored(filled(31, 9, 20)))))
	if got := s.EstimateString("key:17"); got != 17_000 || s.Total() != 190_000 {
		t.Errorf("%v estimates %d", s, got)
	}
}

func TestStoredForms(t *testing.T) {
	sketchtest.CheckStored(t, filled(7, 3, 9), ErrCorrupt, ErrInvalid)
}

func TestStoredInPieces(t *testing.T) {
	for _, width := range []int{1 << 13, 1<<13 + 1, 20_001} {
		s := filled(width, 2, 40_000)
		if loaded := sketchtest.Load[Sketch](t, []byte(stored(s))); !slices.Equal(loaded.counters, s.counters) {
			t.Errorf("%v loads with other counters", s)
		}
	}
}

func TestStoredCountersThatSpellANumber(t *testing.T) {
	s := testkit.Must(NewFixed(1, 1))
	s.Add(nil, 0x34333231) // "1234"
	want := rdbtest.SealHex("07 8108c4a4f9360f1000 0201 0201 028034333231 05c1d204 00")
	if stored(s) != string(want) || sketchtest.Load[Sketch](t, want).Estimate(nil) != 0x34333231 {
		t.Errorf("stored as %x, want %x", stored(s), want)
	}
}

func payload(id, width, depth uint64, size int) []byte {
	var b bytes.Buffer
	m := rdb.NewModuleWriter(&b, id)
	m.Uint(width)
	m.Uint(depth)
	m.Uint(0)
	m.Bytes(make([]byte, size))
	testkit.Must(m.Close())
	return b.Bytes()
}

func TestRefusesUnsoundData(t *testing.T) {
	s := sketchtest.Load[Sketch](t, payload(moduleID, 3, 2, 24))
	for name, data := range map[string][]byte{
		"width 0":                payload(moduleID, 0, 2, 0),
		"depth 0":                payload(moduleID, 3, 0, 0),
		"a counter too few":      payload(moduleID, 3, 2, 20),
		"a counter too many":     payload(moduleID, 3, 2, 28),
		"a byte too many":        payload(moduleID, 3, 2, 25),
		"counters that overflow": payload(moduleID, 1<<63+3, 2, 24),
		"bytes that overflow":    payload(moduleID, 1<<62+6, 1, 24),
		"a claim of 16 GiB":      payload(moduleID, 1<<30, 4, 24),
		"a field after the last": rdbtest.SealHex("07 8108c4a4f9360f1000 0201 0201 0200 050400000000 0200 00"),
	} {
		sketchtest.Refuses(t, s, name, data, ErrCorrupt)
	}
	sketchtest.Refuses(t, s, "a top-k sketch", payload(0x4e8a4af9360f1000, 3, 2, 24), ErrWrongType)
	sketchtest.Refuses(t, s, "a string", rdbtest.SealHex("00 0161"), ErrWrongType)
	sketchtest.Refuses(t, s, "version 1", payload(moduleID+1, 3, 2, 24), ErrUnsupported)
}

func TestMemoryLimit(t *testing.T) {
	const width = 4 << 20
	rdbtest.PastTheLimit(t, nil, ErrTooLarge, func([]byte) error {
		_, err := NewFixed(width, 1)
		return err
	})
	var s Sketch
	data := payload(moduleID, width, 1, width*counterBytes)
	rdbtest.PastTheLimit(t, data, ErrTooLarge, s.UnmarshalBinary)
	rdbtest.PastTheLimit(t, data, ErrTooLarge, func(data []byte) error {
		_, err := s.ReadFrom(bytes.NewReader(data))
		return err
	})
}

func FuzzUnmarshalBinary(f *testing.F) {
	for _, r := range recordings(f) {
		if r.Dump != nil && len(r.Dump) < 300 {
			f.Add(rdbtest.Body(r.Dump))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		data := rdbtest.Seal(body)
		var s, streamed Sketch
		_, streamErr := streamed.ReadFrom(bytes.NewReader(data))
		if s.UnmarshalBinary(data) != nil {
			return
		}
		if s.width < 1 || s.depth < 1 || len(s.counters) != s.width*s.depth {
			t.Fatalf("%v has %d counters", &s, len(s.counters))
		}
		if streamErr == nil && stored(&streamed) != stored(&s) {
			t.Fatalf("UnmarshalBinary gives %v, and ReadFrom %v", &s, &streamed)
		}
		if got := s.AddString("key", 5); got < 5 || sketchtest.Load[Sketch](t, []byte(stored(&s))).EstimateString("key") != got {
			t.Fatalf("%v estimates %d", &s, got)
		}
	})
}

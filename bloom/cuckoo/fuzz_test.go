package cuckoo

import (
	"bytes"
	"testing"

	"github.com/marrow/marrow/bloom/internal/sketchtest"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
)

// exercise uses a filter that a decoder has accepted.
func exercise(t *testing.T, s set, check func() error) {
	for _, key := range []string{"a", "b", "a"} {
		if err := check(); err != nil {
			t.Fatal(err)
		}
		if s.Size() > 1<<10 { // an add may make it 32,768 times as large
			return
		}
		if s.AddString(key) == nil && !s.ContainsString(key) {
			t.Fatalf("%v loses %q", s, key)
		}
	}
	s.DeleteString("b")
	if err := s.UnmarshalBinary([]byte(stored(s))); err != nil {
		t.Fatal(err)
	}
}

func FuzzFilter(f *testing.F) {
	data := stored(stashingFilter(f))
	f.Add([]byte(data[5 : len(data)-4]))
	f.Add(words(8, 2, 2, 0x0001_0002, 0, 5, 3, 6, 5))
	f.Fuzz(func(t *testing.T, body []byte) {
		data := sealFilter(body)
		var loaded, streamed Filter
		n, streamErr := streamed.ReadFrom(bytes.NewReader(data))
		err := loaded.UnmarshalBinary(data)
		if (err == nil) != (streamErr == nil && n == int64(len(data))) {
			t.Fatalf("UnmarshalBinary gives %v, and ReadFrom %v", err, streamErr)
		}
		if err != nil {
			return
		}
		if stored(&loaded) != string(data) || stored(&streamed) != string(data) {
			t.Fatalf("%v is stored in another way", &loaded)
		}
		exercise(t, &loaded, loaded.check)
	})
}

func FuzzScalable(f *testing.F) {
	for _, r := range recordings(f) {
		if r.Dump != nil && len(r.Dump) < 200 {
			f.Add(rdbtest.Body(r.Dump))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		data := rdbtest.Seal(body)
		var loaded, streamed Scalable
		_, streamErr := streamed.ReadFrom(bytes.NewReader(data))
		if loaded.UnmarshalBinary(data) != nil {
			return
		}
		if streamErr == nil && stored(&streamed) != stored(&loaded) {
			t.Fatalf("UnmarshalBinary gives %v, and ReadFrom %v", &loaded, &streamed)
		}
		exercise(t, &loaded, loaded.check)
	})
}

func FuzzFromChunks(f *testing.F) {
	var parts [][]byte
	for _, data := range sketchtest.Load[Scalable](f, payload(moduleID, header{2, 2, 5, 0, 1, 9, 2}, "ab", "cd\x00e")).Chunks() {
		parts = append(parts, data)
	}
	f.Add(parts[0], parts[1], parts[2])
	f.Fuzz(func(t *testing.T, header, first, second []byte) {
		cursor := int64(1 + len(first))
		s, err := FromChunks(sequence(chunk{1, header}, chunk{cursor, first}, chunk{cursor + int64(len(second)), second}))
		if err == nil {
			exercise(t, s, s.check)
		}
	})
}

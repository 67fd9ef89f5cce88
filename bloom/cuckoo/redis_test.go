package cuckoo

import (
	"bytes"
	"errors"
	"iter"
	"testing"

	"github.com/marrow/marrow/bloom/internal/sketchtest"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

func recordings(tb testing.TB) []sketchtest.Recording {
	return testkit.Records[sketchtest.Recording](tb, "testdata/cuckoo.jsonl")
}

// A server answers recorded commands with a Scalable, which is the key "a".
type server struct{ s *Scalable }

func (srv *server) run(t *testing.T, steps []sketchtest.Step) {
	t.Helper()
	for _, step := range steps {
		if step.Key == "a" { // the others show how the server treats a missing key
			step.Run(t, func(item string) sketchtest.Value { return srv.reply(t, step, item) })
		}
	}
}

func (srv *server) reply(t *testing.T, step sketchtest.Step, item string) sketchtest.Value {
	if step.Cmd == "CF.RESERVE" {
		return srv.reserve(t, step.Args)
	}
	if srv.s == nil {
		srv.reserve(t, []sketchtest.Value{"1024"})
	}
	s, bit := srv.s, map[bool]sketchtest.Value{false: "0", true: "1"}
	switch step.Cmd {
	case "CF.ADD", "CF.ADDNX":
		if step.Cmd == "CF.ADDNX" && s.ContainsString(item) {
			return "0"
		}
		err := s.AddString(item)
		if errors.Is(err, ErrFull) {
			return sketchtest.Refused
		}
		return bit[err == nil]
	case "CF.EXISTS":
		return bit[s.ContainsString(item)]
	case "CF.DEL":
		return bit[s.DeleteString(item)]
	case "CF.COUNT":
		return sketchtest.Int(s.CountString(item) + countedTwice(s, item))
	case "CF.COMPACT":
		s.Compact()
		return "OK"
	case "CF.INFO":
		i := s.Info()
		return sketchtest.List(uint64(i.Size), uint64(i.Buckets), uint64(i.Filters), uint64(i.Items), i.Deletes,
			uint64(i.BucketSize), uint64(i.Expansion), uint64(i.MaxIterations))
	}
	t.Fatalf("unknown command %s", step.Cmd)
	return ""
}

func (srv *server) reserve(t *testing.T, args []sketchtest.Value) sketchtest.Value {
	c := Config{Capacity: args[0].Int(), BucketSize: 2, MaxIterations: 20, Expansion: 1}
	options := map[sketchtest.Value]*int{"BUCKETSIZE": &c.BucketSize, "MAXITERATIONS": &c.MaxIterations, "EXPANSION": &c.Expansion}
	for i := 1; i < len(args); i += 2 {
		*options[args[i]] = args[i+1].Int()
	}
	s, err := NewScalableWith(c)
	if errors.Is(err, ErrInvalid) {
		return sketchtest.Refused
	}
	if err != nil {
		t.Fatal(err)
	}
	srv.s = s
	return "OK"
}

// countedTwice returns what the server adds to a count by mistake: the matches in each
// bucket that is its own partner.
func countedTwice(s *Scalable, key string) (n int) {
	h := hash([]byte(key))
	fp := byteFingerprint(h)
	for _, l := range s.layers {
		if uint64(fp)&l.mask == 0 {
			n += bytes.Count(l.bucket(h), []byte{fp})
		}
	}
	return n
}

func TestStoredRecordingsReplay(t *testing.T) {
	for _, r := range recordings(t) {
		if r.Fault == "32 layers" {
			continue // see TestThirtyTwoLayersStillTakeKeys
		}
		t.Run(r.Name, func(t *testing.T) {
			var srv server
			srv.run(t, r.Steps)
			srv.run(t, r.Queries)
			if srv.s == nil {
				return
			}
			checkChunks(t, srv.s, r)
			if r.Dump == nil {
				return
			}
			ours := testkit.Must(srv.s.MarshalBinary())
			if !r.LZF && !bytes.Equal(rdbtest.Body(ours), rdbtest.Body(r.Dump)) {
				t.Errorf("the payload is %x, want %x", ours, []byte(r.Dump))
			}
			if stored(sketchtest.Load[Scalable](t, r.Dump)) != string(ours) {
				t.Error("the server's payload holds another filter")
			}
		})
	}
}

func checkChunks(t *testing.T, s *Scalable, r sketchtest.Recording) {
	t.Helper()
	n := 0
	for cursor, data := range s.Chunks() {
		if s.Len() > 0 && (cursor != r.Chunks[n].Iter || !r.Chunks[n].Data.Matches(data)) {
			t.Fatalf("chunk %d, with cursor %d, is not the server's", n, cursor)
		}
		n++
	}
	if s.Len() > 0 && n != len(r.Chunks) { // the server has none for an empty filter
		t.Errorf("%d chunks, want %d", n, len(r.Chunks))
	}
	loaded := server{testkit.Must(FromChunks(s.Chunks()))}
	loaded.run(t, r.Queries)
}

func TestStoredRecordingsLoad(t *testing.T) {
	for _, r := range recordings(t) {
		if r.Dump == nil {
			continue
		}
		t.Run(r.Name, func(t *testing.T) {
			loaded := server{sketchtest.Load[Scalable](t, r.Dump)}
			loaded.run(t, r.Queries)
			var streamed Scalable
			if n, err := streamed.ReadFrom(bytes.NewReader(r.Dump)); err != nil || n != int64(len(r.Dump)) || stored(&streamed) != stored(loaded.s) {
				t.Errorf("ReadFrom = %d, %v, and gives %v", n, err, &streamed)
			}
		})
	}
}

func recordedFault(t *testing.T, fault string) *Scalable {
	t.Helper()
	for _, r := range recordings(t) {
		if r.Fault == fault {
			return sketchtest.Load[Scalable](t, r.Dump)
		}
	}
	t.Fatalf("no recording shows %q", fault)
	return nil
}

func TestThirtyTwoLayersStillTakeKeys(t *testing.T) {
	s, keys := recordedFault(t, "32 layers"), numbered("", 1000)
	mustAdd(t, s, keys...)
	if countFound(s, keys) != len(keys) || s.Info().Filters <= 32 {
		t.Errorf("%v finds %d keys", s, countFound(s, keys))
	}
}

func TestNoSlotCountsTwice(t *testing.T) {
	s := recordedFault(t, "count doubled")
	for _, key := range numbered("aja:", 12) {
		if n := s.Count([]byte(key)); n != 1 {
			t.Errorf("%s counts %d times", key, n)
		}
	}
}

// A chunk is a reply of CF.SCANDUMP.
type chunk struct {
	cursor int64
	data   []byte
}

func sequence(chunks ...chunk) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		for _, c := range chunks {
			if !yield(c.cursor, c.data) {
				return
			}
		}
	}
}

func TestFromChunksRefuses(t *testing.T) {
	var good []chunk
	for cursor, data := range grownScalable(t).Chunks() {
		good = append(good, chunk{cursor, data})
	}
	emptied := chunk{good[1].cursor, make([]byte, len(good[1].data))}
	for name, chunks := range map[string][]chunk{
		"the scan of an empty filter": {{0, nil}},
		"no header":                   good[1:],
		"a short header":              {{1, good[0].data[1:]}},
		"a long header":               append([]chunk{{1, append(bytes.Clone(good[0].data), 0)}}, good[1:]...),
		"a header of zeros":           {{1, make([]byte, chunkHeaderBytes)}},
		"a missing layer":             good[:len(good)-1],
		"slots that changed":          append([]chunk{good[0], emptied}, good[2:]...),
	} {
		if _, err := FromChunks(sequence(chunks...)); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s: error %v", name, err)
		}
	}
	if _, err := FromChunks(sequence(append(good, chunk{})...)); err != nil {
		t.Errorf("with the final 0: %v", err)
	}
}

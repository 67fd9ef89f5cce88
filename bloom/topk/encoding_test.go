package topk

import (
	"bytes"
	"maps"
	"math"
	"strconv"
	"testing"

	"github.com/marrow/marrow/bloom/internal/sketchtest"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

func TestStoredGolden(t *testing.T) {
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		for name, c := range map[string]struct {
			Info
			largest uint32 // of every tenth increment
		}{
			"stream":     {Info{10, 40, 4, 0.9}, 100},
			"admission":  {Info{5, leastWidth, 1, 0.9}, 5000},
			"slow-decay": {Info{20, 10, 9, 0.99999}, 100_000},
		} {
			s, random := testkit.Must(NewFixed(c.K, c.Width, c.Depth, c.Decay)), testkit.Rand(1)
			for i := range 5000 {
				n := uint32(1)
				if i%10 == 0 {
					n = random.Uint32N(c.largest)
				}
				s.AddString("key:"+strconv.FormatUint(random.Uint64N(1<<random.Uint64N(16)), 10), n)
			}
			loaded := sketchtest.Load[Sketch](t, testkit.Golden(t, name+".dump", testkit.Must(s.MarshalBinary())))
			if loaded.Info() != c.Info || loaded.Len() != c.K || !maps.Equal(maps.Collect(loaded.All()), maps.Collect(s.All())) {
				t.Errorf("%s: %v loads as %v", name, s, loaded)
			}
		}
	})
}

func TestStoredInEveryWay(t *testing.T) {
	s := addAll(testkit.Must(NewFixed(5, 8, 2, 0.9)), "", "\xff\x00", "12", "12")
	sketchtest.CheckStored(t, s, ErrCorrupt, ErrInvalid)
}

// The cells and the records each take several pieces.
func TestStoredLargeSketch(t *testing.T) {
	s := addAll(testkit.Must(New(400)), zipf(1, testkit.MixedKeys(1, 1000), 1, 5000)...)
	loaded := sketchtest.Load[Sketch](t, testkit.Must(s.MarshalBinary()))
	for key, count := range s.All() {
		if loaded.EstimateString(key) != s.EstimateString(key) || !loaded.ContainsString(key) {
			t.Fatalf("%q, with %d, is lost", key, count)
		}
	}
}

// fields are those of a payload.
type fields struct {
	id, k, width, depth uint64
	decay               float64
	cells               []byte
	records             []record
	names               []string
}

func recordOf(key string, count uint32) record {
	return record{fingerprintOf([]byte(key)), uint32(len(key)), count}
}

// payloadWith returns a sound payload after change has been at its fields.
func payloadWith(change func(f *fields)) []byte {
	f := fields{
		id: moduleID, k: 3, width: 2, depth: 2, decay: 0.9, cells: make([]byte, 4*cellSize),
		records: []record{recordOf("a", 1), recordOf("bb", 2), recordOf("c", 3)},
		names:   []string{"a\x00", "bb\x00", "c\x00"},
	}
	change(&f)
	var buf bytes.Buffer
	m := rdb.NewModuleWriter(&buf, f.id)
	m.Uint(f.k)
	m.Uint(f.width)
	m.Uint(f.depth)
	m.Float64(f.decay)
	m.Bytes(f.cells)
	var records []byte
	for _, r := range f.records {
		records = r.appendTo(records)
	}
	m.Bytes(records)
	for _, name := range f.names {
		m.Bytes([]byte(name))
	}
	testkit.Must(m.Close())
	return buf.Bytes()
}

func TestPlaceOfACutKeyIsTheNextTaken(t *testing.T) {
	s := sketchtest.Load[Sketch](t, payloadWith(func(f *fields) { f.records[1] = recordOf("bb\x00b", 2) }))
	check(t, s)
	s.AddString("d", 5)
	if got := maps.Collect(s.All()); !maps.Equal(got, map[string]uint32{"a": 1, "c": 3, "d": 5}) {
		t.Errorf("the list is %v", got)
	}
}

func TestUnsoundPayloads(t *testing.T) {
	s := sketchtest.Load[Sketch](t, payloadWith(func(*fields) {}))
	size := testkit.Allocated(func() {
		for what, change := range map[string]func(f *fields){
			"k 0":                     func(f *fields) { f.k, f.records, f.names = 0, nil, nil },
			"width 0":                 func(f *fields) { f.width, f.cells = 0, nil },
			"decay 0":                 func(f *fields) { f.decay = 0 },
			"decay NaN":               func(f *fields) { f.decay = math.NaN() },
			"a vast k":                func(f *fields) { f.k = 1 << 28 },
			"a vast width":            func(f *fields) { f.width = 1 << 28 },
			"a size that overflows":   func(f *fields) { f.width, f.depth, f.cells = 1<<31, 1<<30, nil },
			"a width that overflows":  func(f *fields) { f.width = 1<<63 + 2 },
			"a byte too many":         func(f *fields) { f.cells = append(f.cells, 0) },
			"a record too few":        func(f *fields) { f.records = f.records[1:] },
			"a record too many":       func(f *fields) { f.records = append(f.records, record{}) },
			"a name too few":          func(f *fields) { f.names = f.names[:2] },
			"a name too many":         func(f *fields) { f.names = append(f.names, "\x00") },
			"a name with no end":      func(f *fields) { f.names[0] = "a" },
			"another name":            func(f *fields) { f.names[0] = "z\x00" },
			"too short a length":      func(f *fields) { f.records[1].length = 1 },
			"a name cut after a zero": func(f *fields) { f.records[0], f.names[0] = recordOf("a\x00bc", 1), "a\x00b\x00" },
			"a name twice":            func(f *fields) { f.records[2], f.names[2] = recordOf("a", 3), "a\x00" },
			"a blank with a count":    func(f *fields) { f.records[0], f.names[0] = record{count: 1}, "\x00" },
			"a blank with a name":     func(f *fields) { f.records[0] = record{} },
		} {
			sketchtest.Refuses(t, s, what, payloadWith(change), ErrCorrupt)
		}
	})
	if size > 4<<20 {
		t.Errorf("the refusals took %d bytes", size)
	}
	sketchtest.Refuses(t, s, "a later version", payloadWith(func(f *fields) { f.id++ }), ErrUnsupported)
	sketchtest.Refuses(t, s, "another module", payloadWith(func(f *fields) { f.id += 1 << 10 }), ErrWrongType)
}

func FuzzUnmarshalBinary(f *testing.F) {
	for _, r := range recordings(f) {
		if r.Dump != nil && (len(r.Dump) < 600 || r.LZF) {
			f.Add(rdbtest.Body(r.Dump))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		s := new(Sketch)
		if s.UnmarshalBinary(rdbtest.Seal(body)) != nil {
			return
		}
		check(t, s)
		s.AddString("a key", 1)
		s.AddString("another", math.MaxUint32)
		check(t, s)
		check(t, sketchtest.Load[Sketch](t, testkit.Must(s.MarshalBinary())))
	})
}

package tdigest

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/marrow/marrow/bloom/internal/sketchtest"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

// A recording is a session with RedisBloom 8.8. Dump and Queries are about the key "a".
type recording struct {
	Name, Fault    string
	Ties, LZF      bool // with ties, the centroids depend on the server's sort
	Steps, Queries []step
	Dump           testkit.Hex
}

// A step with Values was sent once for each.
type step struct {
	sketchtest.Step
	Values []json.RawMessage
}

func recordings(tb testing.TB) []recording {
	return testkit.Records[recording](tb, "testdata/tdigest.jsonl")
}

// values expands the step's numbers, ramps and pseudo-random streams.
func (st step) values() (all []float64) {
	for _, raw := range st.Values {
		var g struct {
			From, Step   float64
			Shape        string
			Seed, N, Mod int64
		}
		if json.Unmarshal(raw, &g) != nil {
			all = append(all, sketchtest.Value(raw).Float())
		}
		for i := range g.N {
			g.Seed = g.Seed * 48271 % 2147483647
			switch g.Shape {
			case "flat":
				all = append(all, float64(g.Seed)/1024-(1<<20))
			case "tail":
				all = append(all, 2147483647/float64(g.Seed))
			case "few":
				all = append(all, float64(g.Seed%g.Mod))
			default:
				all = append(all, g.From+float64(float64(i)*g.Step))
			}
		}
	}
	return all
}

// A server runs recorded commands on our sketches.
type server struct {
	*testing.T
	keys    map[string]*Sketch
	compare bool // whether replies must match the recorded ones
	fault   string
}

func (sv server) run(steps []step) {
	for _, st := range steps {
		values := st.values()
		replies := []sketchtest.Value{st.Reply}
		if st.Values == nil {
			values = []float64{0}
		} else {
			replies = nil
			for _, run := range st.Replies {
				replies = append(replies, slices.Repeat(run[:1], run[1].Int())...)
			}
		}
		if len(replies) != len(values) {
			sv.Fatalf("%s has %d replies for %d values", st.Cmd, len(replies), len(values))
		}
		for i, x := range values {
			sv.send(st, x, replies[i])
		}
	}
}

func (sv server) send(st step, x float64, want sketchtest.Value) {
	s := sv.keys[st.Key]
	var err error
	switch cmd := strings.TrimPrefix(st.Cmd, "TDIGEST."); cmd {
	case "CREATE":
		sv.keys[st.Key], err = create(st.Args, 100)
	case "ADD":
		if st.Args != nil { // a good value and a bad one, which the server refuses together
			x = st.Args[1].Float()
		}
		err = s.Add(x)
	case "RESET":
		s.Clear()
	case "RELOAD":
		err = s.UnmarshalBinary(testkit.Must(s.MarshalBinary()))
	case "MERGE":
		err = sv.merge(st)
	case "INFO":
		sv.info(s, want)
		return
	default:
		sv.query(s, cmd, x, st.Args, want)
		return
	}
	if (err == nil) != (want == "OK") {
		sv.Fatalf("%s %v: error %v, want %s", st.Cmd, st.Args, err, want)
	}
}

func create(args []sketchtest.Value, compression int) (s *Sketch, err error) {
	if i := slices.Index(args, "COMPRESSION"); i >= 0 {
		compression, err = strconv.Atoi(string(args[i+1]))
	}
	if err != nil {
		return nil, err
	}
	return New(compression)
}

func (sv server) merge(st step) error {
	var inputs []*Sketch
	compression := 0
	for _, key := range st.Sources {
		inputs = append(inputs, sv.keys[key])
		compression = max(compression, sv.keys[key].Compression())
	}
	if old := sv.keys[st.Key]; old != nil && !slices.Contains(st.Args, "OVERRIDE") {
		inputs = slices.Insert(inputs, 0, old)
		compression = old.Compression()
	}
	merged := testkit.Must(create(st.Args, compression))
	for _, input := range inputs {
		input.flush() // as the server does
		if err := merged.Merge(input); err != nil {
			return err
		}
	}
	sv.keys[st.Key] = merged
	return nil
}

// info compares all but the memory. The server leaves a merge's last centroids pending,
// which we never do, so then only the totals can agree.
func (sv server) info(s *Sketch, reply sketchtest.Value) {
	var want []int64
	if err := json.Unmarshal([]byte(reply), &want); err != nil {
		sv.Fatal(err)
	}
	pending := int64(len(s.pending))
	got := []int64{
		int64(s.Compression()), int64(s.capacity()), int64(len(s.centroids)), pending,
		s.centroids.count(), pending, int64(s.Count()), int64(s.passes), want[8],
	}
	if !sv.compare || strings.Contains(sv.Name(), "replayed") && strings.Contains(sv.Name(), "merge") {
		copy(got[2:6], want[2:6])
		got[7] = want[7]
	}
	if !slices.Equal(got, want) {
		sv.Errorf("INFO is %v, want %v", got, want)
	}
}

// answer gives a query's reply in the server's terms, or false for an error.
func answer(s *Sketch, cmd string, x float64, args []sketchtest.Value) (float64, bool) {
	n := float64(s.Count())
	switch {
	case n == 0 && (cmd == "RANK" || cmd == "REVRANK"):
		return -2, true
	case n == 0:
		return math.NaN(), true
	case cmd == "RANK" && x < s.min, cmd == "REVRANK" && x > s.max:
		return -1, true
	case cmd == "BYRANK" && x >= n:
		return math.Inf(1), true
	case cmd == "BYREVRANK" && x >= n:
		return math.Inf(-1), true
	}
	switch cmd {
	case "MIN":
		return s.Min()
	case "MAX":
		return s.Max()
	case "QUANTILE":
		return s.Quantile(x)
	case "CDF":
		return s.CDF(x)
	case "RANK":
		rank, ok := s.Rank(x)
		return float64(rank), ok
	case "REVRANK":
		share, ok := s.CDF(x)
		return n - math.Round(share*n), ok
	case "BYRANK":
		return s.At(uint64(int64(x)))
	case "BYREVRANK":
		return s.At(uint64(n - 1 - x))
	}
	return s.TrimmedMean(args[0].Float(), args[1].Float())
}

func (sv server) query(s *Sketch, cmd string, x float64, args []sketchtest.Value, reply sketchtest.Value) {
	got, ok := answer(s, cmd, x, args)
	if !ok {
		if !reply.Matches(sketchtest.Refused) {
			sv.Errorf("%s %v %v is refused, want %s", cmd, x, args, reply)
		}
		return
	}
	if cmd == "QUANTILE" || cmd == "CDF" || cmd == "TRIMMED_MEAN" {
		s.flush() // as the server does
	}
	want := reply.Float()
	switch {
	case !sv.compare, near(got, want), s.Count() == 0 && math.IsNaN(want):
	case sv.fault != "" && (math.IsNaN(want) || want == math.MinInt64):
		if !isFinite(got) {
			sv.Errorf("%s %v is %v, as on the server", cmd, x, got)
		}
	case !offByOne(s, cmd, x, want):
		sv.Errorf("%s %v %v is %v, want %v", cmd, x, args, got, want)
	}
}

func near(got, want float64) bool { return got == want || math.Abs(got-want) <= 1e-11*math.Abs(want) }

// offByOne reports whether want is the server's fault of dividing a position by N and
// multiplying it again, which can round it across a step.
func offByOne(s *Sketch, cmd string, x, want float64) bool {
	n := float64(s.Count())
	switch cmd {
	case "RANK", "REVRANK":
		position := s.positionOf(x)
		if cmd == "REVRANK" {
			position = n - position
		}
		return math.Abs(position-want) == 0.5
	case "BYRANK":
		return near(s.valueAt(x/n*n), want)
	case "BYREVRANK":
		return near(s.valueAt((n-1-x)/n*n), want)
	}
	return false
}

func TestStoredPayloadsGiveTheRecordedAnswers(t *testing.T) {
	for _, r := range recordings(t) {
		if r.Dump == nil {
			continue
		}
		t.Run(r.Name, func(t *testing.T) {
			s := new(Sketch)
			err := s.UnmarshalBinary(r.Dump)
			if r.Fault == "overflow" { // a mean is NaN
				if !errors.Is(err, ErrCorrupt) {
					t.Errorf("error %v", err)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			check(t, s)
			switch r.Fault {
			case "one value":
				server{t, map[string]*Sketch{"a": s}, true, r.Fault}.run(r.Queries[1:]) // INFO calls the value pending
				wantExact(t, s, []float64{4.49})
			case "lost value": // the server's N is 4
				if mean, _ := s.TrimmedMean(0, 1); s.Count() != 3 || s.min != 4.49 || !near(mean, (6.49+8.49+9.49)/3) {
					t.Errorf("%v has min %v and mean %v", s, s.min, mean)
				}
			default:
				server{t, map[string]*Sketch{"a": s}, true, r.Fault}.run(r.Queries)
				if !r.LZF && !bytes.Equal(rdbtest.Body(testkit.Must(s.MarshalBinary())), rdbtest.Body(r.Dump)) {
					t.Error("the sketch is not stored as it was loaded")
				}
			}
		})
	}
}

// Without equal values or a fault, the same commands give the server's centroids to the last bit.
func TestStoredSessionsCanBeReplayed(t *testing.T) {
	for _, r := range recordings(t) {
		t.Run("replayed "+r.Name, func(t *testing.T) {
			exact := !r.Ties && (r.Fault == "" || r.Fault == "rank off by one")
			sv := server{t, map[string]*Sketch{}, exact, r.Fault}
			sv.run(r.Steps)
			s := sv.keys["a"]
			if (s == nil) != (r.Dump == nil) {
				t.Fatalf("the sketch is %v, and the dump has %d bytes", s, len(r.Dump))
			}
			if s == nil {
				return
			}
			check(t, s)
			if !exact {
				return
			}
			want := sketchtest.Load[Sketch](t, r.Dump)
			if strings.Contains(r.Name, "merge") {
				want.passes = s.passesAfterFlush() // the server counts no pass over a single value
			}
			if !bytes.Equal(testkit.Must(s.MarshalBinary()), testkit.Must(want.MarshalBinary())) {
				t.Errorf("%d passes give %v,\nwant %d and %v", s.passesAfterFlush(), s.summary(), want.passes, want.centroids)
			}
		})
	}
}

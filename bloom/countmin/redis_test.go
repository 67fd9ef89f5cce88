package countmin

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/marrow/marrow/bloom/internal/sketchtest"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

func recordings(tb testing.TB) []sketchtest.Recording {
	return testkit.Records[sketchtest.Recording](tb, "testdata/countmin.jsonl")
}

// A server answers recorded commands with a Sketch for each key.
type server map[string]*Sketch

func (srv server) run(t *testing.T, steps []sketchtest.Step) {
	t.Helper()
	for _, step := range steps {
		step.Run(t, func(item string) sketchtest.Value { return srv.reply(t, step, item) })
	}
}

func (srv server) reply(t *testing.T, step sketchtest.Step, item string) sketchtest.Value {
	s := srv[step.Key]
	var err error
	switch {
	case step.Cmd == "CMS.INITBYDIM":
		s, err = NewFixed(step.Args[0].Int(), step.Args[1].Int())
	case step.Cmd == "CMS.INITBYPROB":
		s, err = New(step.Args[0].Float(), step.Args[1].Float())
	case s == nil:
		return sketchtest.Refused
	case step.Cmd == "CMS.MERGE":
		s, err = srv.merge(step)
	case step.Cmd == "CMS.INCRBY":
		return increase(s, item, step.Args[0])
	case step.Cmd == "CMS.QUERY":
		return sketchtest.Int(s.EstimateString(item))
	case step.Cmd == "CMS.INFO":
		return sketchtest.Value("[" + strconv.Itoa(s.Width()) + "," + strconv.Itoa(s.Depth()) + "," +
			strconv.FormatInt(int64(s.Total()), 10) + "]") // the server shows the total with a sign
	default:
		t.Fatalf("unknown command %s", step.Cmd)
	}
	if errors.Is(err, ErrInvalid) || errors.Is(err, ErrMismatch) || errors.Is(err, ErrOverflow) {
		return sketchtest.Refused
	}
	srv[step.Key] = testkit.Must(s, err)
	return "OK"
}

// increase takes an amount that is too large for Add in several parts.
func increase(s *Sketch, item string, amount sketchtest.Value) sketchtest.Value {
	n, err := strconv.ParseUint(string(amount), 10, 63)
	if err != nil {
		return sketchtest.Refused
	}
	for ; n > math.MaxUint32; n -= math.MaxUint32 {
		s.AddString(item, math.MaxUint32)
	}
	estimate := s.AddString(item, uint32(n))
	if estimate == math.MaxUint32 {
		return sketchtest.Refused // though the change is made
	}
	return sketchtest.Int(estimate)
}

// merge sums the sources, each multiplied by its weight through doubling and adding.
func (srv server) merge(step sketchtest.Step) (*Sketch, error) {
	sum := srv[step.Key].Clone()
	sum.Clear()
	for i, key := range step.Sources {
		weight := int64(1)
		if step.Args != nil {
			weight = testkit.Must(strconv.ParseInt(string(step.Args[1+i]), 10, 64))
		}
		for power := srv[key].Clone(); weight > 0; weight /= 2 {
			if weight%2 == 1 {
				if err := sum.Merge(power); err != nil {
					return nil, err
				}
			}
			if err := power.Merge(power); err != nil && weight > 1 {
				return nil, err
			}
		}
	}
	return sum, nil
}

func TestStoredRecordingsReplay(t *testing.T) {
	for _, r := range recordings(t) {
		// Two kinds are only loaded: the server's faults, for which see TestNew and
		// TestTotalStops, and merges with a negative weight.
		subtracts := slices.ContainsFunc(r.Steps, func(s sketchtest.Step) bool {
			return s.Cmd == "CMS.MERGE" && slices.Contains(s.Args, "-1")
		})
		if r.Fault == "" && !subtracts {
			t.Run(r.Name, func(t *testing.T) { replay(t, r) })
		}
	}
}

func replay(t *testing.T, r sketchtest.Recording) {
	srv := server{}
	srv.run(t, r.Steps)
	srv.run(t, r.Queries)
	if r.Dump == nil {
		return
	}
	ours := testkit.Must(srv["a"].MarshalBinary())
	if !r.LZF && !bytes.Equal(rdbtest.Body(ours), rdbtest.Body(r.Dump)) {
		t.Errorf("the payload is %x, want %x", ours, []byte(r.Dump))
	}
	if stored(sketchtest.Load[Sketch](t, r.Dump)) != string(ours) {
		t.Error("the server's payload holds another sketch")
	}
}

func TestStoredRecordingsLoad(t *testing.T) {
	for _, r := range recordings(t) {
		if r.Dump == nil {
			continue
		}
		t.Run(r.Name, func(t *testing.T) {
			loaded := sketchtest.Load[Sketch](t, r.Dump)
			server{"a": loaded}.run(t, r.Queries)
			var streamed Sketch
			if n, err := streamed.ReadFrom(bytes.NewReader(r.Dump)); err != nil || n != int64(len(r.Dump)) || stored(&streamed) != stored(loaded) {
				t.Errorf("ReadFrom = %d, %v, and gives %v", n, err, &streamed)
			}
		})
	}
}

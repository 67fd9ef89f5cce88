package topk

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/marrow/marrow/bloom/internal/sketchtest"
	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

// A recording is a session with RedisBloom 8.8.
type recording struct {
	sketchtest.Recording
	Random bool // it depends on the server's draws, and cannot be replayed
}

func recordings(tb testing.TB) []recording {
	return testkit.Records[recording](tb, "testdata/topk.jsonl")
}

// reserve does what TOPK.RESERVE does, or returns nil.
func reserve(args []sketchtest.Value) *Sketch {
	if len(args) == 1 {
		args = append(args, "8", "7", "0.9")
	}
	k, err := strconv.Atoi(string(args[0]))
	if err != nil { // too large for a 32-bit int
		return nil
	}
	s, _ := NewFixed(k, args[1].Int(), args[2].Int(), args[3].Float())
	return s
}

// send runs any other command on s.
func send(t *testing.T, s *Sketch, st sketchtest.Step) {
	t.Helper()
	if st.Cmd == "TOPK.LIST" {
		wantList(t, s, st.Reply)
		return
	}
	st.Run(t, func(item string) sketchtest.Value {
		n := 1
		switch st.Cmd {
		case "TOPK.INFO":
			info := s.Info()
			return sketchtest.Value(fmt.Sprintf("[%d,%d,%d,%v]", info.K, info.Width, info.Depth, info.Decay))
		case "TOPK.QUERY":
			return map[bool]sketchtest.Value{false: "0", true: "1"}[s.ContainsString(item)]
		case "TOPK.COUNT":
			return sketchtest.Int(s.EstimateString(item))
		case "TOPK.INCRBY":
			n = st.Args[0].Int()
		}
		if n < 0 || n > 100_000 { // the server's limit, not ours
			return sketchtest.Refused
		}
		if evicted, ok := s.AddString(item, uint32(n)); ok {
			return sketchtest.Value(hex.EncodeToString([]byte(evicted)))
		}
		return "null"
	})
}

// wantList compares All with a reply, whose ties are in no promised order.
func wantList(t *testing.T, s *Sketch, reply sketchtest.Value) {
	t.Helper()
	want := map[string]uint32{}
	if reply != "[]" {
		for pair := range slices.Chunk(strings.Split(strings.Trim(string(reply), "[]"), ","), 2) {
			want[string(testkit.Must(hex.DecodeString(pair[0])))] = uint32(sketchtest.Value(pair[1]).Int())
		}
	}
	if diff := cmp.Diff(want, maps.Collect(s.All())); diff != "" {
		t.Errorf("TOPK.LIST (-want +got):\n%s", diff)
	}
}

// withoutAddresses returns the body of an uncompressed payload, with zeros in the unused
// bytes of its records.
func withoutAddresses(payload []byte) []byte {
	payload = slices.Clone(payload)
	m := rdb.OpenModule(payload, moduleID, errs)
	for range 3 {
		m.Uint()
	}
	m.Float64()
	m.Bytes()
	for r := range slices.Chunk(m.Bytes(), recordSize) {
		clear(r[8:16])
		clear(r[20:])
	}
	return rdbtest.Body(payload)
}

func TestStoredPayloadsGiveTheRecordedAnswers(t *testing.T) {
	for _, r := range recordings(t) {
		if r.Dump == nil {
			continue
		}
		t.Run(r.Name, func(t *testing.T) {
			s := sketchtest.Load[Sketch](t, r.Dump)
			check(t, s)
			if r.Fault == "zero byte" {
				wantList(t, s, "[6c793a30,1]")
				s.AddString("ly:\x00e", 1)
				wantList(t, s, "[6c793a0065,4,6c793a30,1]")
				return
			}
			for _, query := range r.Queries {
				send(t, s, query)
			}
			if !r.LZF && !bytes.Equal(rdbtest.Body(testkit.Must(s.MarshalBinary())), withoutAddresses(r.Dump)) {
				t.Error("the sketch is not stored as it was loaded")
			}
		})
	}
}

func TestStoredSessionsCanBeReplayed(t *testing.T) {
	all := slices.DeleteFunc(recordings(t), func(r recording) bool { return r.Random })
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		for _, r := range all {
			t.Run(r.Name, func(t *testing.T) { replay(t, r) })
		}
	})
}

func replay(t *testing.T, r recording) {
	s := reserve(r.Steps[0].Args)
	if (s != nil) != (r.Steps[0].Reply == "OK") {
		t.Fatalf("got %v, want %s", s, r.Steps[0].Reply)
	}
	for _, st := range r.Steps[1:] {
		send(t, s, st)
	}
	switch {
	case s == nil:
	case r.Fault == "counter wraps":
		if got := s.EstimateString("ly:0"); got != math.MaxUint32 {
			t.Errorf("the count is %d", got)
		}
	case r.Fault == "zero byte":
		wantList(t, sketchtest.Load[Sketch](t, testkit.Must(s.MarshalBinary())), "[6c793a0065,3,6c793a30,1]")
	default:
		want := testkit.Must(sketchtest.Load[Sketch](t, r.Dump).MarshalBinary())
		if got := testkit.Must(s.MarshalBinary()); !bytes.Equal(got, want) {
			t.Errorf("stored as %x, want %x", got, want)
		}
	}
}

package strset

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/intset"
)

func stored(s *Set) []byte { return testkit.Must(s.MarshalBinary()) }

func TestStoredPayloadsMatchRedis(t *testing.T) {
	for _, r := range rdbtest.Dumps(t, "set") {
		s, _ := of("old")
		built, want := of(r.Items.Strings()...)
		if r.Payload[0] == rdb.TypeSetIntset && !r.Compression && !bytes.Equal(stored(built), rdbtest.WithVersion(r.Payload, 9)) {
			t.Errorf("%s: wrote %x, unlike %s", r.Name, stored(built), r.Server)
		}
		err := s.UnmarshalBinary(r.Payload)
		clear(r.Payload) // the set has its own copy
		if err := errors.Join(err, check(s, want)); err != nil || s.Packed() != (r.Encoding == "intset") {
			t.Errorf("%s from %s: packed %t, error %v", r.Name, r.Server, s.Packed(), err)
		}
	}
}

func TestStoredGolden(t *testing.T) {
	for name, members := range map[string][]string{
		"empty.bin":  nil,
		"packed.bin": {"7", "-40000", "300"},
		"dict.bin":   {"7", "007", "", "-5000000000", strings.Repeat("x", 65)},
	} {
		s, want := of(members...)
		data := testkit.Golden(t, name, testkit.Must(s.AppendBinary([]byte("xy")))[2:])
		s.Add("old")
		err := s.UnmarshalBinary(data)
		clear(data)
		if err := errors.Join(err, check(s, want)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// A server's limit can be raised, and it then writes a longer intset.
func TestStoredIntsetPastTheLimitLoads(t *testing.T) {
	wide := Set{setState: setState{small: new(intset.Set)}}
	for v := range int64(600) {
		wide.small.Add(v)
	}
	s, want := of(numbers(0, 600)...)
	payload := stored(&wide)
	if err := errors.Join(s.UnmarshalBinary(payload), check(s, want)); err != nil || payload[0] != rdb.TypeSetIntset {
		t.Errorf("type %d, error %v", payload[0], err)
	}
}

func TestStoredDamageIsRefused(t *testing.T) {
	s, want := of("kept")
	rdbtest.Refusals(t, "set", *errs, s.UnmarshalBinary)
	rdbtest.HugeClaims(t, s.UnmarshalBinary)
	for body, text := range map[string]string{
		"02 02 0161 0161":                       "duplicate",
		"02 02 0137 c007":                       "duplicate", // "7" as text and as an integer
		"02 03 c007 0161 c007":                  "duplicate", // across the change of form
		"14 0c 0c000000 0200 813702 0701 ff":    "duplicate",
		"0b 0c 02000000 02000000 0100 0100":     "1 follows 1",
		"0b 0c 02000000 02000000 0200 0100":     "1 follows 2",
		"0b 0e 03000000 02000000 010000 020000": "width",
	} {
		if err := s.UnmarshalBinary(rdbtest.SealHex(body)); !errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), text) {
			t.Errorf("%s: error %v, want %q", body, err, text)
		}
	}
	if err := check(s, want); err != nil {
		t.Error(err)
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	rdbtest.Fuzz(f, "set", func(t *testing.T, payload []byte) {
		s, want := of("kept")
		if s.UnmarshalBinary(payload) == nil {
			_, want = of(slices.Collect(s.All())...)
		}
		var again Set
		if err := errors.Join(check(s, want), again.UnmarshalBinary(stored(s)), check(&again, want)); err != nil {
			t.Fatal(err)
		}
	})
}

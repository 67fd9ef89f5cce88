package zset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

func stored(s *Set) []byte { return testkit.Must(s.MarshalBinary()) }

func TestStoredPayloadsMatchRedis(t *testing.T) {
	compared := 0
	for _, r := range rdbtest.Dumps(t, "zset") {
		var want []item
		for i, member := range r.Items.Strings() {
			want = append(want, item{Score: testkit.Must(strconv.ParseFloat(r.Scores[i], 64)), Member: member})
		}
		slices.SortFunc(want, order)
		s := of(a)
		err := s.UnmarshalBinary(r.Payload)
		minusZero := slices.ContainsFunc(want, func(it item) bool { return it.Score == 0 && math.Signbit(it.Score) })
		if r.Payload[0] == rdb.TypeSortedSet && !r.Compression && !minusZero {
			compared++
			if !bytes.Equal(stored(s), rdbtest.WithVersion(r.Payload, 9)) {
				t.Errorf("%s: wrote %x, unlike %s", r.Name, stored(s), r.Server)
			}
		}
		clear(r.Payload) // the set has its own copy
		if err := errors.Join(err, check(s, want)); err != nil || s.Packed() != (r.Encoding != "skiplist") {
			t.Errorf("%s from %s: Packed %t; %v", r.Name, r.Server, s.Packed(), err)
		}
	}
	if compared == 0 {
		t.Error("no recorded payload is of the type that we write")
	}
}

func ziplistPayload(entries ...string) []byte {
	var l rawziplist.List
	for _, e := range entries {
		l.Push(rawziplist.Of(e))
	}
	return rdb.AppendPacked(nil, rdb.TypeSortedSetZiplist, &l)
}

func TestStoredScoreTextsMatchRedis(t *testing.T) {
	for _, r := range rdbtest.Records(t) {
		if r.Op != "score" {
			continue
		}
		var s, again Set
		want := []item{{Score: math.Float64frombits(binary.BigEndian.Uint64(r.Bits)), Member: "m"}}
		if err := errors.Join(
			s.UnmarshalBinary(ziplistPayload("m", r.Text)), check(&s, want),
			again.UnmarshalBinary(stored(&s)), check(&again, want),
		); err != nil {
			t.Errorf("%s from %s: %v", r.Text, r.Server, err)
		}
	}
}

func TestStoredGolden(t *testing.T) {
	mixed := []item{
		{Score: math.Inf(-1), Member: "low"}, {Score: 0, Member: ""}, {Score: 0.1, Member: "007"},
		{Score: 0.1, Member: "1024"}, {Score: 1 << 53, Member: "\xff"},
	}
	for name, want := range map[string][]item{
		"empty.bin":  nil,
		"packed.bin": mixed,
		"large.bin":  append(slices.Clone(mixed), item{Score: math.Inf(1), Member: strings.Repeat("x", maxPackedMember+1)}),
	} {
		s, data := of(a), testkit.Golden(t, name, testkit.Must(of(want...).AppendBinary([]byte("xy")))[2:])
		if err := errors.Join(s.UnmarshalBinary(data), check(s, want)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	inBothForms(t, mixed, func(t *testing.T, s *Set) { testkit.Golden(t, "packed.bin", stored(s)) })
}

func TestStoredDamageIsRefused(t *testing.T) {
	s := of(a)
	rdbtest.Refusals(t, "zset", *errs, s.UnmarshalBinary)
	pair := func(score float64) []byte { return rdb.AppendFloat64([]byte{1, 'm'}, score) }
	for name, payload := range map[string][]byte{
		"a repeated member":        rdbtest.Seal(slices.Concat([]byte{rdb.TypeSortedSet, 2}, pair(1), pair(2))),
		"a repeated packed member": ziplistPayload("7", "1", "7", "1"),
		"a NaN score":              rdbtest.Seal(slices.Concat([]byte{rdb.TypeSortedSet, 1}, pair(math.NaN()))),
		"a packed NaN":             ziplistPayload("m", "nan"),
		"a score that is a word":   ziplistPayload("m", "high"),
		"a member without a score": ziplistPayload("m", "1", "n"),
		"2^62 members":             rdbtest.Seal(rdb.AppendLength([]byte{rdb.TypeSortedSet}, 1<<62)),
		"a member of 2 GiB":        rdbtest.Seal(rdb.AppendLength([]byte{rdb.TypeSortedSet, 1}, 1<<31)),
	} {
		var err error
		if spent := testkit.Allocated(func() { err = s.UnmarshalBinary(payload) }); !errors.Is(err, ErrCorrupt) || spent > 1<<20 {
			t.Errorf("%s: error %v after allocating %d bytes", name, err, spent)
		}
	}
	if err := check(s, []item{a}); err != nil {
		t.Error(err)
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	f.Add(rdbtest.Body(stored(of(three...))))
	f.Add([]byte{rdb.TypeSortedSetText, 2, 1, 'a', 3, '1', '.', '5', 1, 'b', 254})
	rdbtest.Fuzz(f, "zset", func(t *testing.T, payload []byte) {
		s, again, want := of(a), new(Set), []item{a}
		if s.UnmarshalBinary(payload) == nil {
			want = collect(s.All())
		}
		if err := errors.Join(check(s, want), again.UnmarshalBinary(stored(s)), check(again, want)); err != nil {
			t.Fatal(err)
		}
	})
}

func TestLoadingKeepsToTheMemoryLimit(t *testing.T) {
	// Members of five bytes in the payload, which take a hundred once loaded.
	const n = 400_000
	payload := rdb.AppendLength([]byte{rdb.TypeSortedSetText}, n)
	for i := range n {
		payload = append(payload, 3, byte(i), byte(i>>8), byte(i>>16), 254)
	}
	s := of(a)
	rdbtest.PastTheLimit(t, rdbtest.Seal(payload), ErrTooLarge, s.UnmarshalBinary)
	if err := check(s, []item{a}); err != nil {
		t.Error(err)
	}
}

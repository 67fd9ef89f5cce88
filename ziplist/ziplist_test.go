package ziplist

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

func TestWalksAgreeThroughCascades(t *testing.T) {
	for size := 245; size <= 260; size++ {
		want := slices.Repeat([]string{strings.Repeat("x", size)}, 5)
		l := of(want...)
		insert := func(i int, v string) {
			want = slices.Insert(want, i, v)
			if err := errors.Join(l.Insert(i, v), check(l, want)); err != nil {
				t.Fatalf("entries of %d bytes, insert at %d: %v", size, i, err)
			}
		}
		insert(0, strings.Repeat("y", 300))
		l.Delete(0)
		want = want[1:]
		if check(l, want) != nil {
			t.Fatalf("entries of %d bytes, delete: %v", size, check(l, want))
		}
		for i := 5; i >= 0; i-- {
			insert(i, "1")
		}
	}
}

func TestCascadeCopiesTheRunOnlyAFewTimes(t *testing.T) {
	l := of(slices.Repeat([]string{strings.Repeat("x", 250)}, 2000)...)
	before := l.Size()
	allocated := testkit.Allocated(func() {
		if err := l.Insert(0, strings.Repeat("y", 300)); err != nil {
			t.Fatal(err)
		}
	})
	if grown := l.Size() - before; grown != 303+4*2000 || allocated > 10*uint64(before) {
		t.Errorf("grew by %d bytes and allocated %d", grown, allocated)
	}
}

func TestTextThatLooksLikeANumberReadsBackUnchanged(t *testing.T) {
	want := []string{"007", "+1", "-0", " 1", "", "9223372036854775808"}
	l := of(want...)
	if err := check(l, want); err != nil {
		t.Error(err)
	}
	for _, e := range l.All() {
		if v, ok := e.Int(); ok {
			t.Errorf("%q is the integer %d", e, v)
		}
	}
	for _, v := range []string{"7", "1", "0"} {
		if i, ok := l.Index(v); ok {
			t.Errorf("found %q at %d", v, i)
		}
	}
}

func TestLengthPastTheHeadersCount(t *testing.T) {
	l, want := new(List), make([]string, 70_000)
	for i := range want {
		want[i] = strconv.Itoa(i)
	}
	if err := errors.Join(l.UnmarshalBinary(stored(of(want...))), check(l, want)); err != nil {
		t.Error(err)
	}
	l.DeleteSlice(3, math.MaxInt)
	if !slices.Equal(stored(l), stored(of("0", "1", "2"))) {
		t.Errorf("shrunk to %x", stored(l))
	}
}

func TestExtremeIndexes(t *testing.T) {
	l := of("a")
	for _, i := range []int{math.MinInt, -1, 2, math.MaxInt} {
		e, ok := l.At(i)
		if ok || e.String() != "" || l.Delete(i) || !errors.Is(l.Set(i, "b"), ErrInvalid) || !errors.Is(l.Insert(i, "b"), ErrInvalid) {
			t.Errorf("index %d is accepted", i)
		}
	}
	if n := l.DeleteSlice(math.MinInt, math.MaxInt); n != 1 {
		t.Errorf("deleted %d", n)
	}
}

func TestWritesInsideALoop(t *testing.T) {
	l := of("a", "b", "c")
	var seen []string
	for i, e := range l.All() {
		seen = append(seen, e.String())
		if err := l.Set(i, strings.Repeat("x", 300)); err != nil {
			t.Fatal(err)
		}
	}
	l = of("d", "e", "f")
	for i, e := range l.Backward() {
		seen = append(seen, e.String())
		l.Delete(i)
	}
	l = of("g", "h", "i")
	for _, e := range l.Backward() {
		seen = append(seen, e.String())
		if err := l.UnmarshalBinary(stored(of("j"))); err != nil {
			t.Fatal(err)
		}
	}
	for _, e := range l.All() {
		seen = append(seen, e.String())
		l.Clear()
	}
	if got := strings.Join(seen, ""); got != "abcfedijj" {
		t.Errorf("saw %s", got)
	}
}

func TestALoopThatPushesEnds(t *testing.T) {
	l := of("a", "b")
	for i, e := range l.All() {
		if err := l.Push(e.String()); err != nil || i >= 2 {
			t.Fatalf("position %d, error %v", i, err)
		}
	}
	if err := check(l, []string{"a", "b", "a", "b"}); err != nil {
		t.Error(err)
	}
}

func TestGrowthKeepsToTheMemoryLimit(t *testing.T) {
	huge := strings.Repeat("x", 16<<20)
	big, l := of(huge), of("a")
	for _, c := range []struct {
		data []byte
		try  func(data []byte) error
	}{
		{nil, func([]byte) error { return l.Push(huge) }},
		{nil, func([]byte) error { return l.Insert(0, huge) }},
		{nil, func([]byte) error { return l.Set(0, huge) }},
		{nil, func([]byte) error { return big.Push(huge[:1<<15]) }},
		{stored(big), l.UnmarshalBinary},
		{big.AppendListpack(nil), func(data []byte) error { _, err := FromListpack(data); return err }},
	} {
		rdbtest.PastTheLimit(t, c.data, ErrTooLarge, c.try)
	}
	if err := check(l, []string{"a"}); err != nil || big.Len() != 1 {
		t.Errorf("a refused write changed its list: %v", err)
	}
}

func TestStringOutlivesWrites(t *testing.T) {
	l := of("first", "other")
	e, _ := l.At(0)
	kept := e.String()
	l.Delete(0)
	if kept != "first" {
		t.Errorf("the string became %q", kept)
	}
}

func TestReadsDoNotAllocate(t *testing.T) {
	l, buf := of("a", "1024", strings.Repeat("x", 300), "-70000"), make([]byte, 0, 400)
	var sum int64
	allocs := testing.AllocsPerRun(10, func() {
		sum = 0
		for _, e := range l.All() {
			buf = e.AppendTo(buf[:0])
		}
		for _, e := range l.Backward() {
			v, _ := e.Int()
			sum += v
		}
		l.At(2)
		l.Index("-70000")
	})
	if allocs != 0 || sum != 1024-70000 {
		t.Errorf("%v allocations for a sum of %d", allocs, sum)
	}
}

func TestDeletingReleasesMemory(t *testing.T) {
	retained := testkit.Retained(func() *List {
		l := of(strings.Repeat("x", 1<<20), "a")
		l.Delete(0)
		return l
	})
	if retained > 1<<16 {
		t.Errorf("one short entry keeps %v bytes", retained)
	}
}

package bitmap

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func of(positions ...uint32) *Bitmap {
	b := new(Bitmap)
	for _, i := range positions {
		b.Set(i, true)
	}
	return b
}

func wantMembers(t *testing.T, b *Bitmap, want ...uint32) {
	t.Helper()
	if got := slices.Collect(b.All()); !slices.Equal(got, want) || int(b.Count()) != len(want) {
		t.Errorf("holds %v and counts %d, want %v", got, b.Count(), want)
	}
}

func TestRangesAtWordEdges(t *testing.T) {
	b := of(0, 63)
	b.Truncate(64)
	wantMembers(t, b, 0, 63)

	for _, edge := range []uint64{63, 64, 65, 65535, 65536} {
		b.Clear()
		b.SetRange(1, edge, true)
		off, _ := b.Next(1, false)
		_, beyond := b.Next(edge, true)
		if b.CountRange(0, edge) != edge-1 || b.CountRange(edge-1, math.MaxUint64) != 1 || uint64(off) != edge || beyond {
			t.Errorf("[1, %d) has %d bits and ends at %d", edge, b.Count(), off)
		}
		b.SetRange(2, edge-1, false)
		wantMembers(t, b, 1, uint32(edge-1))
		b.Truncate(edge - 1)
		wantMembers(t, b, 1)
	}
}

func TestLargestPosition(t *testing.T) {
	if testing.Short() {
		t.Skip("takes 512 MiB of address space")
	}
	const last = math.MaxUint32
	var b Bitmap
	b.SetRange(1<<32-3, math.MaxUint64, true)
	wantMembers(t, &b, last-2, last-1, last)
	on, _ := b.Next(last, true)
	if _, ok := b.Next(last-2, false); ok || on != last || b.CountRange(last, 1<<40) != 1 || b.Size() != 1<<29 {
		t.Errorf("an off bit %v, the last on bit %d, size %d", ok, on, b.Size())
	}
	straddling := Field{Offset: last, Bits: 2}
	if v, err := b.GetField(straddling); v != 2 || err != nil {
		t.Errorf("read %d, %v", v, err)
	}
	if _, err := b.SetField(straddling, 0); !errors.Is(err, ErrTooLarge) || !b.Get(last) {
		t.Errorf("a write past the end: %v", err)
	}
	if was, err := b.SetField(Field{Offset: last - 1, Bits: 2}, 1); was != 3 || err != nil {
		t.Errorf("the last field was %d, %v", was, err)
	}
	b.Truncate(last)
	if b.CountRange(last-8, 1<<32) != 1 {
		t.Error("Truncate left the last bit")
	}
	if err := b.UnmarshalBinary(make([]byte, 1<<29+1)); !errors.Is(err, ErrTooLarge) || !b.Get(last-2) {
		t.Errorf("a byte too many: %v", err)
	}
}

func TestLogicWithItselfAndWithNothing(t *testing.T) {
	for _, c := range []struct {
		op                       func(b, other *Bitmap)
		self, withNone, intoNone []uint32
	}{
		{(*Bitmap).And, []uint32{1, 2, 3}, nil, nil},
		{(*Bitmap).Or, []uint32{1, 2, 3}, []uint32{200}, []uint32{200}},
		{(*Bitmap).Xor, nil, []uint32{200}, []uint32{200}},
		{(*Bitmap).AndNot, nil, []uint32{200}, nil},
	} {
		a, b, empty := of(1, 2, 3), of(200), of()
		c.op(a, a)
		c.op(empty, b)
		c.op(b, nil)
		wantMembers(t, a, c.self...)
		wantMembers(t, b, c.withNone...)
		wantMembers(t, empty, c.intoNone...)
	}
}

func TestBitsPastTheEndAreOff(t *testing.T) {
	var b Bitmap
	if i, ok := b.Next(8, false); i != 8 || !ok {
		t.Errorf("in an empty bitmap: %d, %v", i, ok)
	}
	b.SetRange(0, 16, true)
	for from, want := range map[uint64]uint32{0: 16, 40: 40} {
		if i, ok := b.Next(from, false); i != want || !ok {
			t.Errorf("from %d: %d, %v", from, i, ok)
		}
	}
	if i, ok := b.NextInRange(0, 16, false); ok {
		t.Errorf("within [0, 16): %d", i)
	}
	longer := b.Clone()
	longer.Set(9999, false)
	if !b.Equal(longer) || !longer.Equal(&b) {
		t.Error("Equal looks at the size")
	}
}

func TestWritesInsideAll(t *testing.T) {
	b := of(1, 2, 3, 500, 9000)
	var got []uint32
	for i := range b.All() {
		got = append(got, i)
		b.Set(i, false)
		b.Set(2, false)
		if i == 500 {
			b.Clear()
		}
	}
	if !slices.Equal(got, []uint32{1, 3, 500}) {
		t.Errorf("yielded %v", got)
	}
}

func TestAllSeesEveryKindOfErasure(t *testing.T) {
	for i, erase := range []func(b *Bitmap){
		func(b *Bitmap) { b.SetRange(2, 3, false) },
		func(b *Bitmap) { b.Truncate(2) },
		func(b *Bitmap) { b.And(nil) },
		func(b *Bitmap) { b.Xor(b) },
		func(b *Bitmap) { b.AndNot(b) },
		func(b *Bitmap) { testkit.Must(b.SetField(Field{Bits: 8}, 0)) },
		func(b *Bitmap) { testkit.Must(0, b.UnmarshalBinary(nil)) },
		func(b *Bitmap) { testkit.Must(b.ReadFrom(strings.NewReader("\x00"))) },
		(*Bitmap).Not, (*Bitmap).Clear,
	} {
		b := of(1, 2)
		for position := range b.All() {
			if position == 2 {
				t.Errorf("write %d went unseen", i)
			}
			erase(b)
		}
	}
}

func TestInvalidFieldsChangeNothing(t *testing.T) {
	var b Bitmap
	for _, f := range []Field{{}, {Bits: -1}, {Bits: 64}, {Bits: 65, Signed: true}, {Bits: 8, Overflow: -1}, {Bits: 8, Overflow: Fail + 1}} {
		_, get := b.GetField(f)
		_, set := b.SetField(f, 1)
		_, incr := b.IncrField(f, 1)
		if !errors.Is(get, ErrInvalid) || !errors.Is(set, ErrInvalid) || !errors.Is(incr, ErrInvalid) || b.Size() != 0 {
			t.Errorf("%+v: errors %v, %v, %v and size %d", f, get, set, incr, b.Size())
		}
	}
}

func TestNoAllocations(t *testing.T) {
	a, b := of(5, 50_000), of(7, 50_000)
	if n := testing.AllocsPerRun(10, func() {
		a.Xor(b)
		for i := range a.All() {
			a.Set(i, a.Count() > a.AndCount(b))
		}
		if _, err := a.IncrField(Field{Offset: 49_990, Bits: 9}, 1); err != nil {
			t.Error(err)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAllEndsThoughTheLoopGrowsTheBitmap(t *testing.T) {
	b := of(0, 9)
	var seen []uint32
	for i := range b.All() {
		seen = append(seen, i)
		if len(seen) > 2 {
			t.Fatalf("yielded %v", seen)
		}
		b.Set(i+10_000, true)
	}
	wantMembers(t, b, 0, 9, 10_000, 10_009)
}

func TestGrowingByteByByteSeldomCopies(t *testing.T) {
	allocs := testing.AllocsPerRun(1, func() {
		var b Bitmap
		for i := range uint32(10_000) {
			b.Set(8*i, true)
		}
	})
	if allocs > 30 {
		t.Errorf("%v allocations", allocs)
	}
}

package bitmap

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

func randomize(seed uint64, data []byte) []byte {
	r := testkit.Rand(seed)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	return data
}

// eachLength calls test with pairs of slices that start or end at an unreadable
// page, at every short length and around each multiple of a block.
func eachLength(t *testing.T, test func(t *testing.T, set isa.Set, a, b []byte)) {
	const longest = 13 * 256
	memA, memB := testkit.Guarded(t, longest+9), testkit.Guarded(t, longest+9)
	for _, set := range isa.Variants() {
		t.Run(set.String(), func(t *testing.T) {
			for n := 0; n <= longest+9; n++ {
				if n < 340 || (n+1)%64 <= 2 || n%256 == 9 {
					test(t, set, randomize(1, memA[:n]), randomize(2, memB[len(memB)-n:]))
					test(t, set, randomize(3, memA[len(memA)-n:]), randomize(4, memB[:n]))
				}
			}
		})
	}
}

func TestCountKernels(t *testing.T) {
	eachLength(t, func(t *testing.T, set isa.Set, a, b []byte) {
		for range 2 { // random bits, and then all on, which makes every adder carry
			var want [2]uint64
			for i := range a {
				want[0] += uint64(bits.OnesCount8(a[i]))
				want[1] += uint64(bits.OnesCount8(a[i] & b[i]))
			}
			if got := [2]uint64{count(set, a), andCount(set, a, b)}; got != want {
				t.Fatalf("%d bytes: counts %v, want %v", len(a), got, want)
			}
			copy(a, bytes.Repeat([]byte{0xff}, len(a)))
		}
	})
}

func TestCombineKernels(t *testing.T) {
	eachLength(t, func(t *testing.T, set isa.Set, a, b []byte) {
		before, want := slices.Clone(a), make([]byte, len(a))
		for op := opAnd; op <= opNot; op++ {
			for i, d := range before {
				want[i] = [...]byte{opAnd: d & b[i], opOr: d | b[i], opXor: d ^ b[i], opAndNot: d &^ b[i], opNot: ^b[i]}[op]
			}
			copy(a, before)
			combine(set, op, a, b)
			if !bytes.Equal(a, want) {
				t.Fatalf("%d bytes: operation %d is wrong", len(a), op)
			}
		}
	})
}

func TestSkipKernels(t *testing.T) {
	eachLength(t, func(t *testing.T, set isa.Set, a, _ []byte) {
		for _, value := range []byte{0, 0xff} {
			copy(a, bytes.Repeat([]byte{value}, len(a)))
			// Each differing byte lies before the last, in another lane.
			for want := len(a); want >= 0; want -= 1 + (len(a)-want)%29 + len(a)/200 {
				if want < len(a) {
					a[want] ^= 1 << (want % 8)
				}
				if got := skip(set, a, value); got != want {
					t.Fatalf("%d bytes of %#x: skipped %d, want %d", len(a), value, got, want)
				}
			}
		}
	})
}

func TestListKernels(t *testing.T) {
	eachLength(t, func(t *testing.T, set isa.Set, a, _ []byte) {
		a = a[max(len(a)-stride, 0):]
		for range 2 { // random bits, and then all on, which fills the list
			var found offsets
			var want []uint16
			for i := range 8 * uint16(len(a)) {
				if a[i/8]&(0x80>>(i%8)) != 0 {
					want = append(want, i)
				}
			}
			if got := found[:list(set, &found, a)]; !slices.Equal(got, want) {
				t.Fatalf("%x: listed %v, want %v", a, got, want)
			}
			copy(a, bytes.Repeat([]byte{0xff}, len(a)))
		}
	})
}

func BenchmarkKernels(b *testing.B) {
	for _, n := range []int{4 << 10, 64 << 10, testkit.Size(128<<20, 256<<10)} {
		x, y, zeros := randomize(1, make([]byte, n)), randomize(2, make([]byte, n)), bytes.Repeat([]byte{0}, n)
		for _, set := range isa.Variants() {
			var found offsets
			kernels := []func(){
				func() { count(set, x) }, func() { andCount(set, x, y) }, func() { combine(set, opXor, x, y) }, func() { skip(set, zeros, 0) },
				func() {
					for part := range slices.Chunk(x, stride) {
						list(set, &found, part)
					}
				},
			}
			for i, name := range []string{"count", "andcount", "xor", "skip", "list"} {
				b.Run(fmt.Sprintf("op=%s/impl=%s/bytes=%d", name, set.String(), n), func(b *testing.B) {
					b.SetBytes(int64(n))
					for b.Loop() {
						kernels[i]()
					}
				})
			}
		}
	}
}

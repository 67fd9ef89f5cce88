package ahocorasick

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

// guardedText returns random letters that reach from one unreadable page to another.
func guardedText(t *testing.T, n int) []byte {
	text, r := testkit.Guarded(t, n), testkit.Rand(1)
	for i := range text {
		text[i] = "abcq\xe1"[r.IntN(5)]
	}
	return text
}

func TestFilterKernels(t *testing.T) { testkit.EachISA(t, testFilterKernel) }

func testFilterKernel(t *testing.T, _ isa.Set) {
	f, page := testkit.Must(New([]string{"abca", "bb", "c\xe1q", "qqqqqq", "\xe1ab"}, Options{})).filter, guardedText(t, 300)
	for n := 1; n < 300; n++ {
		for _, text := range [][]byte{page[:n], page[len(page)-n:]} {
			want, padded := make([]uint64, (n+63)/64), append(slices.Clone(text), 0, 0, 0)
			for i := range text {
				buckets := uint8(0xff)
				for place, b := range padded[i : i+probe] {
					buckets &= f.buckets(place, b)
				}
				want[i/64] |= uint64(min(buckets, 1)) << (i % 64)
			}
			got := make([]uint64, len(want))
			f.mark(got, text)
			if !slices.Equal(got, want) {
				t.Fatalf("%d bytes: %x, want %x", n, got, want)
			}
		}
	}
}

func TestWalkKernels(t *testing.T) { testkit.EachISA(t, testWalkKernels) }

func testWalkKernels(t *testing.T, set isa.Set) {
	m, page := testkit.Must(New([]string{"abca", "bb", "c\xe1q", "a"}, Options{})), guardedText(t, tile)
	for _, text := range [][]byte{page, page[1:], page[len(page)-tile:]} {
		var want, got [tile]state
		wantMarks, s := make([]uint64, tile/64), state(0)
		for i := tile - 1; i >= 0; i-- {
			if (i+1)%lane == 0 {
				s = 0
			}
			s = m.step(s, m.class[text[i]])
			want[i] = s
			wantMarks[i/64] |= uint64(s&1) << (i % 64)
		}
		walkLanes(set, &got, (*[tile]byte)(text), m.table, &m.class)
		if got != want {
			t.Error("wrong states")
		}
		memory := testkit.Guarded(t, 1024)
		guarded := unsafe.Slice((*state)(unsafe.Pointer(&memory[0])), len(memory)/4)
		for n := range 4 {
			for _, states := range [][]state{guarded[:64*n], guarded[len(guarded)-64*n:]} {
				copy(states, want[:])
				marks := []uint64{7, 7, 7, 7}
				markOdd(set, marks[:n], states)
				if !slices.Equal(marks[:n], wantMarks[:n]) || marks[n] != 7 {
					t.Errorf("%d marks are %x, want %x", n, marks, wantMarks[:n])
				}
			}
		}
	}
}

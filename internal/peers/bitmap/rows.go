// Package bitmap compares marrow's bitmap with bits-and-blooms/bitset and
// kelindar/bitmap. Sizes are in bytes.
package bitmap

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/bits-and-blooms/bitset"
	kelindar "github.com/kelindar/bitmap"

	"github.com/marrow/marrow/bitmap"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
)

const (
	small  = 64 << 10
	medium = 4 << 20 // more than the branch predictor can learn by heart
	large  = 128 << 20
)

// Rows lists the comparisons.
var Rows = slices.Concat(
	[]measure.Row{
		{
			Package: "bitmap", Work: "count; 64 KiB", Peer: "bits-and-blooms/bitset",
			Size: small, Other: 10 * small, Vector: true, Ours: count, Theirs: bitsetCount, Agree: sameCount,
		},
		{
			Package: "bitmap", Work: "count; 64 KiB", Peer: "kelindar/bitmap",
			Size: small, Vector: true, Ours: count, Theirs: kelindarCount, Agree: sameCount,
		},
		{
			Package: "bitmap", Work: "iterate; 4 MiB, one bit in 8 set", Peer: "bits-and-blooms/bitset",
			Size: medium, Other: medium / 10, Vector: true, Ours: iterate, Theirs: bitsetIterate, Agree: samePositions,
		},
		{
			Package: "bitmap", Work: "next set bit, 64 KiB away", Peer: "kelindar/bitmap",
			Size: small, Other: 10 * small, Vector: true, Ours: next, Theirs: kelindarNext, Agree: sameNext,
		},
	},
	logic("and", (*bitmap.Bitmap).And, (*kelindar.Bitmap).And),
	logic("or", (*bitmap.Bitmap).Or, (*kelindar.Bitmap).Or),
	logic("xor", (*bitmap.Bitmap).Xor, (*kelindar.Bitmap).Xor),
)

// words returns size random bytes in which one bit in 8 is set.
func words(seed uint64, size int) []uint64 {
	r, all := testkit.Rand(seed), make([]uint64, size/8)
	for i := range all {
		all[i] = r.Uint64() & r.Uint64() & r.Uint64()
	}
	return all
}

// bitmapOf returns the bitmap with the positions that the peers see in words. They
// count from the lowest bit of a word, and Redis from the highest of a byte.
func bitmapOf(words []uint64) *bitmap.Bitmap {
	data := make([]byte, 0, 8*len(words))
	for _, word := range words {
		data = binary.BigEndian.AppendUint64(data, bits.Reverse64(word))
	}
	b := new(bitmap.Bitmap)
	return testkit.Must(b, b.UnmarshalBinary(data))
}

func count(size int) measure.Round {
	b := bitmapOf(words(1, size))
	return measure.Timed(1, func() int { return int(b.Count()) })
}

func bitsetCount(size int) measure.Round {
	b := bitset.From(words(1, size))
	return measure.Timed(1, func() int { return int(b.Count()) })
}

func kelindarCount(size int) measure.Round {
	b := kelindar.Bitmap(words(1, size))
	return measure.Timed(1, func() int { return b.Count() })
}

func sameCount(size int) error {
	all := words(1, size)
	ours := int(bitmapOf(all).Count())
	return measure.Same([]int{ours, ours}, []int{int(bitset.From(all).Count()), kelindar.Bitmap(all).Count()})
}

func iterate(size int) measure.Round {
	b := bitmapOf(words(1, size))
	return measure.Timed(int(b.Count()), func() (sum int) {
		for i := range b.All() {
			sum += int(i)
		}
		return sum
	})
}

func bitsetIterate(size int) measure.Round {
	b := bitset.From(words(1, size))
	return measure.Timed(int(b.Count()), func() (sum int) {
		for i := range b.EachSet() {
			sum += int(i)
		}
		return sum
	})
}

func samePositions(size int) error {
	var theirs []uint32
	for i := range bitset.From(words(1, size)).EachSet() {
		theirs = append(theirs, uint32(i))
	}
	return measure.Same(slices.Collect(bitmapOf(words(1, size)).All()), theirs)
}

// lastOnly has written every page, or all would be the system's one page of zeros.
func lastOnly(size int) []uint64 {
	all := words(1, size)
	clear(all)
	all[len(all)-1] = 1
	return all
}

func next(size int) measure.Round {
	b := bitmapOf(lastOnly(size))
	return measure.Timed(1, func() int {
		i, _ := b.Next(0, true)
		return int(i)
	})
}

func kelindarNext(size int) measure.Round {
	b := kelindar.Bitmap(lastOnly(size))
	return measure.Timed(1, func() int {
		i, _ := b.Min()
		return int(i)
	})
}

func sameNext(size int) error {
	ours, _ := bitmapOf(lastOnly(size)).Next(0, true)
	theirs, _ := kelindar.Bitmap(lastOnly(size)).Min()
	return measure.Same([]uint32{ours}, []uint32{theirs})
}

// logic returns one operation's rows, inside the cache and beyond it.
func logic(name string, ours func(a, b *bitmap.Bitmap), theirs func(a *kelindar.Bitmap, b kelindar.Bitmap, more ...kelindar.Bitmap)) []measure.Row {
	inCache := measure.Row{
		Package: "bitmap", Work: name + "; 64 KiB", Peer: "kelindar/bitmap", Size: small, Vector: true,
		Ours: func(size int) measure.Round {
			a, b := bitmapOf(words(1, size)), bitmapOf(words(2, size))
			return measure.Timed(1, func() int {
				ours(a, b)
				return a.Size()
			})
		},
		Theirs: func(size int) measure.Round {
			a, b := kelindar.Bitmap(words(1, size)), kelindar.Bitmap(words(2, size))
			return measure.Timed(1, func() int {
				theirs(&a, b)
				return len(a)
			})
		},
		Agree: func(size int) error {
			a, b := bitmapOf(words(1, size)), kelindar.Bitmap(words(1, size))
			ours(a, bitmapOf(words(2, size)))
			theirs(&b, words(2, size))
			if !a.Equal(bitmapOf(b)) {
				return errors.New("the bits differ")
			}
			return nil
		},
	}
	beyond := inCache
	beyond.Work, beyond.Size = name+"; 128 MiB", large
	return []measure.Row{inCache, beyond}
}

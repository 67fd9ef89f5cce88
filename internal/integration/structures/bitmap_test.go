package structures

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/bitmap"
	"github.com/marrow/marrow/internal/testkit"
)

// offset reaches far enough for the vector kernels.
var offset = rapid.OneOf(rapid.Uint32Range(0, 140), rapid.Uint32Range(0, 6000))

func TestBitmap(t *testing.T) {
	drive(t, func(t *rapid.T, s server) twin {
		b, other := new(bitmap.Bitmap), new(bitmap.Bitmap)
		fill := func(name string, b *bitmap.Bitmap) {
			data, r := make([]byte, 1+offset.Draw(t, "bits")/8), testkit.Rand(rapid.Uint64().Draw(t, "seed"))
			for i := range data {
				data[i] = byte(r.Uint32())
			}
			must(t, b.UnmarshalBinary(data))
			s.expect(t, "OK", "SET", name, data)
		}
		fill(key, b)
		fill("other", other)
		bits := func(t *rapid.T) (from, to uint64) {
			from = uint64(offset.Draw(t, "from"))
			return from, from + 1 + uint64(offset.Draw(t, "length"))
		}

		same := func(t *rapid.T) { s.expect(t, testkit.Must(b.MarshalBinary()), "GET", key) }
		return s.asString(b, same, actions{
			"SETBIT": func(t *rapid.T) {
				i, on := offset.Draw(t, "i"), rapid.Bool().Draw(t, "on")
				s.expect(t, b.Set(i, on), "SETBIT", key, i, on)
				s.expect(t, b.Size(), "STRLEN", key)
			},
			"GETBIT": func(t *rapid.T) {
				i := offset.Draw(t, "i")
				s.expect(t, b.Get(i), "GETBIT", key, i)
			},
			"BITCOUNT": func(t *rapid.T) {
				from, to := bits(t)
				s.expect(t, b.CountRange(from, to), "BITCOUNT", key, from, to-1, "BIT")
				s.expect(t, b.Count(), "BITCOUNT", key)
			},
			"BITPOS": func(t *rapid.T) {
				from, to := bits(t)
				on := rapid.Bool().Draw(t, "on")
				s.expect(t, found(b.NextInRange(from, min(to, 8*uint64(b.Size())), on)), "BITPOS", key, on, from, to-1, "BIT")
				start := from / 8 % uint64(b.Size())
				s.expect(t, found(b.Next(8*start, on)), "BITPOS", key, on, start)
			},
			"BITOP":    func(t *rapid.T) { s.bitop(t, b, other) },
			"BITFIELD": func(t *rapid.T) { s.bitfield(t, b) },
		})
	})
}

func found(i uint32, ok bool) int64 {
	if !ok {
		return -1
	}
	return int64(i)
}

func (s server) bitop(t *rapid.T, b, other *bitmap.Bitmap) {
	s.ask(t, "BITOP", "AND", "both", key, "other")
	s.expect(t, b.AndCount(other), "BITCOUNT", "both")
	op := rapid.SampledFrom([]string{"XOR", "OR", "AND", "NOT", "DIFF"}).Draw(t, "op")
	sources := []string{key, "other"}
	switch op {
	case "XOR":
		b.Xor(other)
	case "OR":
		b.Or(other)
	case "AND":
		b.And(other)
	case "NOT":
		b.Not()
		sources = sources[:1]
	case "DIFF": // spelled so that every server knows it
		b.AndNot(other)
		op, sources[1] = "XOR", "both"
	}
	s.expect(t, b.Size(), "BITOP", op, key, sources)
}

func (s server) bitfield(t *rapid.T, b *bitmap.Bitmap) {
	f := bitmap.Field{
		Offset: offset.Draw(t, "offset"), Bits: rapid.IntRange(1, 64).Draw(t, "bits"),
		Overflow: bitmap.Overflow(rapid.IntRange(0, 2).Draw(t, "overflow")),
	}
	kind := fmt.Sprint("u", f.Bits)
	f.Signed = f.Bits == 64 || rapid.Bool().Draw(t, "signed")
	if f.Signed {
		kind = fmt.Sprint("i", f.Bits)
	}
	now, err := b.GetField(f)
	must(t, err)
	s.expect(t, now, "BITFIELD", key, "GET", kind, f.Offset)

	v, verb, write := rapid.Int64().Draw(t, "v"), "INCRBY", b.IncrField
	// Told to SET these too-low values, a server saturates to the maximum.
	quirk := f.Overflow == bitmap.Saturate && v < 0 && (!f.Signed || f.Bits < 64 && v < math.MinInt64+1<<(f.Bits-1))
	if !quirk && rapid.Bool().Draw(t, "set") {
		verb, write = "SET", b.SetField
	}
	answer, err := write(f, v)
	if errors.Is(err, bitmap.ErrOverflow) {
		last := f.Offset + uint32(f.Bits) - 1
		b.Set(last, b.Get(last)) // a server grows even for a write that fails
	} else {
		must(t, err)
	}
	rule := map[bitmap.Overflow]string{bitmap.Wrap: "WRAP", bitmap.Saturate: "SAT", bitmap.Fail: "FAIL"}[f.Overflow]
	s.expect(t, maybe(answer, err == nil), "BITFIELD", key, "OVERFLOW", rule, verb, kind, f.Offset, v)
}

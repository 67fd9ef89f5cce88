package hll

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/envelope"
	"github.com/marrow/marrow/internal/testkit"
)

func TestStoredGolden(t *testing.T) {
	for _, c := range []struct {
		precision, keys int
		estimate        uint64
	}{{14, 100, 100}, {14, 50_000, 49_431}, {10, 0, 0}, {10, 30, 30}, {10, 50_000, 49_318}, {18, 100, 100}} {
		name, s := fmt.Sprintf("p%d-%d.bin", c.precision, c.keys), sketchOf(c.precision, testkit.Keys(1, c.keys))
		var loaded Sketch
		err := loaded.UnmarshalBinary(testkit.Golden(t, name, stored(s)))
		if err != nil || loaded.Precision() != c.precision || loaded.Estimate() != c.estimate {
			t.Errorf("%s: precision %d, estimate %d, error %v", name, loaded.Precision(), loaded.Estimate(), err)
		}
		if appended := testkit.Must(loaded.AppendBinary([]byte{0x80})); !bytes.Equal(appended[1:], stored(s)) || appended[0] != 0x80 {
			t.Errorf("%s: appended as %.48x", name, appended)
		}
	}
}

// sealed returns our own envelope with a correct checksum.
func sealed(version, precision, form byte, body ...byte) []byte {
	data := append([]byte{'M', 'H', 'L', 'L', version, precision, form}, body...)
	return envelope.Seal(data, 0)
}

func TestStoredDamageIsRefused(t *testing.T) {
	damaged := [][]byte{
		envelope.Seal([]byte("MHLL\x01\x0a"), 0), sealed(1, 3, formRuns, 7), sealed(1, 19, formRuns), sealed(1, 14, formRuns, 0x7f, 0xff), sealed(1, 4, 2, 15),
		sealed(1, 4, formRuns, 16), sealed(1, 4, formPacked, bytes.Repeat([]byte{0xff}, 12)...), // rank 63 of at most 61
	}
	for _, s := range []*Sketch{sketchOf(14, testkit.Keys(1, 20)), sketchOf(14, testkit.Keys(1, 3000)), sketchOf(6, testkit.Keys(1, 500))} {
		valid := stored(s)
		damaged = append(damaged, append(slices.Clone(valid), 0))
		for n := range valid {
			damaged = append(damaged, valid[:n])
			if s.Precision() != redisPrecision { // Redis's string has no checksum
				damaged = append(damaged, slices.Concat(valid[:n], []byte{valid[n] ^ 4}, valid[n+1:]))
			}
		}
	}
	s := sketchOf(5, []string{"kept"})
	before := stored(s)
	for _, data := range damaged {
		if err := s.UnmarshalBinary(data); !errors.Is(err, ErrCorrupt) || !bytes.Equal(stored(s), before) {
			t.Fatalf("%.48x: error %v", data, err)
		}
	}
	if err := s.UnmarshalBinary(sealed(2, 4, formRuns, 15)); !errors.Is(err, ErrUnsupported) {
		t.Errorf("a later version: error %v", err)
	}
}

func TestStoredSaturatedRegisters(t *testing.T) {
	s := new(Sketch)
	s.dense = bytes.Repeat([]byte{51}, 1<<14)
	if got := s.Estimate(); got != math.MaxUint64 {
		t.Errorf("estimate %d", got)
	}
}

func TestStoredInJSON(t *testing.T) {
	for _, s := range []*Sketch{{}, sketchOf(10, testkit.Keys(1, 30)), sketchOf(14, testkit.Keys(1, 5000))} {
		if loaded := testkit.ViaJSON(t, s, ErrCorrupt); !bytes.Equal(stored(loaded), stored(s)) {
			t.Errorf("%v came back as %v", s, loaded)
		}
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	for _, precision := range []int{4, 8, 14} {
		f.Add(stored(sketchOf(precision, testkit.Keys(1, 20))))
	}
	f.Add(stored(sketchOf(14, testkit.Keys(1, 3000))))
	f.Fuzz(func(t *testing.T, data []byte) {
		inputs := [][]byte{data}
		if n := len(data) - 4; n >= 7 { // or no change would get past the checksum
			inputs = append(inputs, sealed(data[4], data[5], data[6], data[7:n]...))
		}
		for _, input := range inputs {
			var s, again Sketch
			if s.UnmarshalBinary(input) != nil {
				continue
			}
			coarse := testkit.Must(New(minPrecision))
			if err := errors.Join(check(&s), again.UnmarshalBinary(stored(&s)), coarse.Merge(&s), coarse.UnmarshalBinary(stored(coarse))); err != nil {
				t.Fatal(err)
			}
			if !bytes.Equal(stored(&again), stored(&s)) || again.Estimate() != s.Estimate() {
				t.Fatalf("stored again as %x", stored(&again))
			}
		}
	})
}

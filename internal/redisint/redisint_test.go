package redisint

import (
	"math"
	"strconv"
	"testing"
)

func TestParseAcceptsWhatFormatIntWrites(t *testing.T) {
	texts := []string{"", "-", "0", "-0", "00", "+1", " 1", "1 ", "1_0", "1e3", "1.0", "--1", "-a", "/", ":", "1:", "18446744073709551617"}
	for _, base := range []string{"922337203685477580", "-922337203685477580", "999999999999999999", "", "-"} {
		for d := range 10 {
			texts = append(texts, base+strconv.Itoa(d), base+strconv.Itoa(d)+"0")
		}
	}
	for _, s := range texts {
		want, err := strconv.ParseInt(s, 10, 64)
		canonical := err == nil && strconv.FormatInt(want, 10) == s
		if got, ok := Parse(s); ok != canonical || ok && got != want || !ok && got != 0 {
			t.Errorf("Parse(%q) = %d, %t", s, got, ok)
		}
	}
}

func TestStoredIntegersTakeTheFewestBytes(t *testing.T) {
	for width, highest := range map[int]int64{1: 1<<7 - 1, 2: 1<<15 - 1, 3: 1<<23 - 1, 4: 1<<31 - 1, 8: math.MaxInt64} {
		for _, v := range []int64{highest, -highest - 1} {
			if got := Decode(Append(nil, v, width)); got != v || Width(v) != width {
				t.Errorf("%d has width %d, and reads back from %d bytes as %d", v, Width(v), width, got)
			}
		}
		if width < 8 && (Width(highest+1) <= width || Width(-highest-2) <= width) {
			t.Errorf("%d bytes are said to hold too much", width)
		}
	}
}

package listpack

import "testing"

// Package ziplist tests the rest, against the recordings.

func TestBackLengthInBothWidths(t *testing.T) {
	for _, c := range []struct {
		size  int
		bytes string
		valid bool
	}{
		{1<<21 - 1, "\x7f\xff\xff", true},
		{1<<21 - 1, "\x00\xff\xff\xff", true},
		{1<<28 - 1, "\x7f\xff\xff\xff", true},
		{1<<28 - 1, "\x00\xff\xff\xff\xff", true},
		{1 << 28, "\x01\x80\x80\x80\x80", true},
		{127, "\x00\xff", false},
		{1<<14 - 2, "\x00\xff\xfe", false},
		{128, "\x01\x00", false},
	} {
		if width := checkBackLength([]byte(c.bytes), c.size); (width == len(c.bytes)) != c.valid {
			t.Errorf("%x for %d: width %d", c.bytes, c.size, width)
		}
	}
}

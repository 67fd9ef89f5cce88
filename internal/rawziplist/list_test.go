package rawziplist

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

// Package ziplist tests the rest, against the recordings.

func of(values []string) List {
	var l List
	for _, v := range values {
		l.Push(Of(v))
	}
	return l
}

var value = rapid.OneOf(
	rapid.SampledFrom([]string{"", "a", "0", "13", "-1", "007", strconv.Itoa(math.MinInt32)}),
	rapid.Map(rapid.IntRange(245, 256), func(n int) string { return strings.Repeat("x", n) }),
)

func TestEditsGiveTheBytesOfPushing(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(value, 0, 12).Draw(t, "values")
		same := func(what string, l List, want []string) {
			if fresh := of(want); !bytes.Equal(l.AppendZiplist(nil), fresh.AppendZiplist(nil)) {
				t.Fatalf("%s: other bytes than those of %q", what, want)
			}
		}
		i := rapid.IntRange(0, len(values)).Draw(t, "i")
		l := of(values)
		n := rapid.IntRange(0, len(values)-i).Draw(t, "remove")
		added := rapid.SliceOfN(value, 0, 3).Draw(t, "added")
		var entries []Entry
		for _, v := range added {
			entries = append(entries, Of(v))
		}
		l.Splice(l.Offset(i), n, entries...)
		same("spliced", l, slices.Replace(values, i, i+n, added...))
	})
}

func TestFindKeyPassesOverValues(t *testing.T) {
	l := of([]string{"a", "b", "1", "2", "b", "1", "2", "c"})
	for key, want := range map[string]int{"a": 0, "1": 2, "b": 4, "2": 6, "c": -1} {
		if at, i, ok := l.FindKey(key); ok != (want >= 0) || ok && (i != want || at != l.Offset(i)) {
			t.Errorf("FindKey(%q) = %d, %d, %t", key, at, i, ok)
		}
	}
}

func TestCompareGoesByText(t *testing.T) {
	texts := []string{"", "-1", "-10", "-9223372036854775808", "0", "007", "10", "9", "a"}
	for _, a := range texts {
		for _, b := range texts {
			var got int
			allocs := testing.AllocsPerRun(1, func() { got = Of(a).Compare(b) })
			if got != strings.Compare(a, b) || allocs != 0 {
				t.Errorf("%q against %q: %d, with %v allocations", a, b, got, allocs)
			}
		}
	}
}

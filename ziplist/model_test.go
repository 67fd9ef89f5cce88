package ziplist

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

func of(values ...string) *List {
	l := new(List)
	for _, v := range values {
		if err := l.Push(v); err != nil {
			panic(err)
		}
	}
	return l
}

func texts(l *List) []string {
	var all []string
	for _, e := range l.All() {
		all = append(all, e.String())
	}
	return all
}

func stored(l *List) []byte { return testkit.Must(l.MarshalBinary()) }

// check names the first way in which l is broken or differs from want. Loading
// the stored form verifies every size field.
func check(l *List, want []string) error {
	if err := new(List).UnmarshalBinary(stored(l)); err != nil {
		return err
	}
	if got := texts(l); !slices.Equal(got, want) {
		return fmt.Errorf("forward (-want +got):\n%s", cmp.Diff(want, got))
	}
	next := len(want)
	for i, e := range l.Backward() {
		next--
		if i != next || e.String() != want[i] {
			return fmt.Errorf("backward: %q at %d, want %q at %d", e, i, want[next], next)
		}
	}
	if next != 0 || l.Len() != len(want) || l.Size() != len(stored(l)) {
		return fmt.Errorf("backward stops at %d; Len %d, Size %d", next, l.Len(), l.Size())
	}
	return nil
}

// value favours the edges of each encoding, and sizes at which fields widen.
var value = rapid.OneOf(
	rapid.SampledFrom([]string{"", "a", "b", "7", "007", "-0", "+1", "\xfe", "\xff", "9223372036854775808"}),
	rapid.Custom(func(t *rapid.T) string {
		edge := rapid.SampledFrom([]int64{0, 12, 1 << 7, 1 << 12, 1 << 15, 1 << 23, 1 << 31, -1 << 63}).Draw(t, "edge")
		return strconv.FormatInt(edge*rapid.Int64Range(-1, 1).Draw(t, "sign")+rapid.Int64Range(-1, 1).Draw(t, "offset"), 10)
	}),
	rapid.Map(rapid.SampledFrom([]int{250, 249, 248, 247, 251, 246, 63, 64, 300}), func(n int) string { return strings.Repeat("x", n) }),
)

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		m := rapid.SliceOfN(value, 0, 20).Draw(t, "start")
		l := of(m...)
		index := func(t *rapid.T) int { return rapid.IntRange(-1, len(m)+1).Draw(t, "i") }
		edit := func(do func(*List, int, string) error, remove int) func(*rapid.T) {
			return func(t *rapid.T) {
				i, v := index(t), value.Draw(t, "v")
				want := ErrInvalid
				if i >= 0 && i+remove <= len(m) {
					m, want = slices.Replace(m, i, i+remove, v), nil
				}
				if err := do(l, i, v); !errors.Is(err, want) {
					t.Fatalf("error %v, want %v", err, want)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"insert": edit((*List).Insert, 0),
			"set":    edit((*List).Set, 1),
			"delete": func(t *rapid.T) {
				i := index(t)
				want := i >= 0 && i < len(m)
				if l.Delete(i) != want {
					t.Fatalf("Delete = %t", !want)
				}
				if want {
					m = slices.Delete(m, i, i+1)
				}
			},
			"delete slice": func(t *rapid.T) {
				from := index(t)
				to, before := from+rapid.IntRange(-1, 3).Draw(t, "n"), len(m)
				if from, to := max(from, 0), min(to, len(m)); from < to {
					m = slices.Delete(m, from, to)
				}
				if got := l.DeleteSlice(from, to); got != before-len(m) {
					t.Fatalf("DeleteSlice = %d", got)
				}
			},
			"read": func(t *rapid.T) {
				i, v := index(t), value.Draw(t, "v")
				if e, ok := l.At(i); ok != (i >= 0 && i < len(m)) || ok && string(e.AppendTo(nil)) != m[i] {
					t.Fatalf("At = %q, %t", e, ok)
				}
				want := slices.Index(m, v)
				if got, ok := l.Index(v); ok != (want >= 0) || ok && got != want {
					t.Fatalf("Index = %d, %t; want %d", got, ok, want)
				}
			},
			"clone": func(*rapid.T) {
				old := l
				l = l.Clone()
				old.Delete(0)
				old.Clear()
			},
			"listpack": func(*rapid.T) { l = testkit.Must(FromListpack(l.AppendListpack([]byte("xy"))[2:])) },
			"": func(t *rapid.T) {
				if err := check(l, m); err != nil {
					t.Fatal(err)
				}
				if !bytes.Equal(stored(l), stored(of(m...))) {
					t.Fatal("the bytes are not those of pushing the same entries")
				}
			},
		})
	})
}

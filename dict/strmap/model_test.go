package strmap

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/testkit"
)

// of returns the map of field, value, field, value and so on, and its model.
func of(items ...string) (*Map, map[string]string) {
	m, model := new(Map), map[string]string{}
	for pair := range slices.Chunk(items, 2) {
		m.Set(pair[0], pair[1])
		model[pair[0]] = pair[1]
	}
	return m, model
}

// numbered returns n pairs for of.
func numbered(n int) (items []string) {
	for i := range n {
		items = append(items, "f"+strconv.Itoa(i), strconv.Itoa(i))
	}
	return items
}

func fitsPacked(model map[string]string) bool {
	for field, value := range model {
		if max(len(field), len(value)) > 64 {
			return false
		}
	}
	return len(model) <= 512
}

// check names the first broken invariant of m, or how it differs from want.
func check(m *Map, want map[string]string) error {
	if _, err := rawziplist.View(m.small.AppendZiplist(nil)); err != nil {
		return err
	}
	if m.large != nil && (m.large.Len() == 0 || m.small.End() > 0) || m.Packed() && !fitsPacked(want) {
		return fmt.Errorf("the wrong form for %d fields; packed: %t", m.Len(), m.Packed())
	}
	got, yielded := make(map[string]string, len(want)), 0
	for field, value := range m.All() {
		got[field] = value
		yielded++
	}
	if !maps.Equal(got, want) || yielded != len(want) || m.Len() != len(want) {
		return fmt.Errorf("Len %d, %d yielded (-want +got):\n%s", m.Len(), yielded, cmp.Diff(want, got))
	}
	return nil
}

// Fields and values come from one pool, so that a search meets its field among
// the values.
var text = rapid.SampledFrom([]string{
	"a", "7", "", "f0", "f1", "007", "-0", "+1", "0", "-70000", "1.5", "\xff",
	"9223372036854775807", "-9223372036854775808", "9223372036854775808",
	strings.Repeat("s", 64), strings.Repeat("l", 65), "b", "c",
})

// A machine drives a Map and a built-in map alike.
type machine struct {
	m        *Map
	model    map[string]string
	outgrown bool // a limit has been passed since the map was last empty
}

func (m *machine) expect(t *rapid.T, what, field, got string, present bool) {
	if want, had := m.model[field]; got != want || present != had {
		t.Fatalf("%s(%q) = %q, %t; want %q, %t", what, field, got, present, want, had)
	}
}

func (m *machine) Set(t *rapid.T) {
	field, value := text.Draw(t, "field"), text.Draw(t, "value")
	prev, present := m.m.Set(field, value)
	m.expect(t, "Set", field, prev, present)
	m.model[field] = value
}

func (m *machine) Delete(t *rapid.T) {
	field := text.Draw(t, "field")
	prev, present := m.m.Delete(field)
	m.expect(t, "Delete", field, prev, present)
	delete(m.model, field)
}

func (m *machine) Incr(t *rapid.T) {
	field, by := text.Draw(t, "field"), rapid.SampledFrom([]int64{1, -1, 0, 1000, math.MaxInt64, math.MinInt64}).Draw(t, "by")
	old, present := m.model[field]
	if !present {
		old = "0"
	}
	var want error
	sum, ok := new(big.Int).SetString(old, 10)
	switch {
	case !ok || !sum.IsInt64() || sum.String() != old:
		want = ErrInvalid
	case !sum.Add(sum, big.NewInt(by)).IsInt64():
		want = ErrOverflow
	default:
		m.model[field] = sum.String()
	}
	if got, err := m.m.Incr(field, by); !errors.Is(err, want) || err == nil && got != sum.Int64() {
		t.Fatalf("%q + %d = %d, %v; want %v, %v", old, by, got, err, sum, want)
	}
}

func (m *machine) Read(t *rapid.T) {
	field := text.Draw(t, "field")
	value, present := m.m.Get(field)
	m.expect(t, "Get", field, value, present)
	field, value, present = m.m.Random()
	m.expect(t, "Random", field, value, present)
	if present != (len(m.model) > 0) {
		t.Fatalf("Random gave %t among %d fields", present, len(m.model))
	}
}

func (m *machine) Copy(t *rapid.T) {
	old := m.m
	if rapid.IntRange(0, 3).Draw(t, "how") == 2 {
		m.m, m.outgrown = new(Map), false
		if err := m.m.UnmarshalBinary(stored(old)); err != nil {
			t.Fatal(err)
		}
	} else {
		m.m = old.Clone()
	}
	old.Delete("f2")
	old.Set("a", "changed")
}

func (m *machine) Check(t *rapid.T) {
	if err := check(m.m, m.model); err != nil {
		t.Fatal(err)
	}
	m.outgrown = m.outgrown && len(m.model) > 0 || !fitsPacked(m.model)
	if m.m.Packed() == m.outgrown {
		t.Fatalf("Packed = %t", m.outgrown)
	}
}

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		var m machine
		m.m, m.model = of(numbered(rapid.SampledFrom([]int{0, 1, 2, 3, 20, 510, 512}).Draw(t, "n"))...)
		t.Repeat(rapid.StateMachineActions(&m))
	})
}

package strmap

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// bothForms runs a test on a packed map and on a dict of the same pairs.
func bothForms(t *testing.T, items []string, test func(*testing.T, *Map, map[string]string)) {
	t.Helper()
	t.Run("packed", func(t *testing.T) {
		m, model := of(items...)
		test(t, m, model)
	})
	t.Run("dict", func(t *testing.T) {
		m, model := of(items...)
		m.unpack()
		test(t, m, model)
	})
}

func TestLimitsAreInclusive(t *testing.T) {
	edge, over := strings.Repeat("x", 64), strings.Repeat("x", 65)
	for name, write := range map[string]func(*Map){
		"a 513th field":            func(m *Map) { m.Set("new", "") },
		"a 513th counter":          func(m *Map) { _, _ = m.Incr("new", 1) },
		"a value of 65 bytes":      func(m *Map) { m.Set("f0", over) },
		"a field of 65 bytes":      func(m *Map) { m.Delete("f0"); m.Set(over, "") },
		"a counter named 65 bytes": func(m *Map) { m.Delete("f0"); _, _ = m.Incr(over, 1) },
	} {
		m, _ := of(append(numbered(511), edge, edge)...)
		m.Set("f1", edge)
		if _, err := m.Incr("f2", 1); err != nil || !m.Packed() {
			t.Errorf("%s: not packed at the limit, error %v", name, err)
		}
		write(m)
		if m.Packed() || m.Len() < 512 {
			t.Errorf("%s: %d fields, packed: %t", name, m.Len(), m.Packed())
		}
	}
}

func TestWritesInsideALoop(t *testing.T) {
	long := strings.Repeat("x", 100)
	for name, c := range map[string]struct {
		write func(m *Map, model map[string]string, field string)
		turns int
	}{
		"delete this": {func(m *Map, _ map[string]string, field string) { m.Delete(field) }, 20},
		"clear":       {func(m *Map, _ map[string]string, _ string) { m.Clear() }, 1},
		"load none":   {func(m *Map, _ map[string]string, _ string) { _ = m.UnmarshalBinary(stored(new(Map))) }, 1},
		"add more": {func(m *Map, _ map[string]string, field string) {
			for i := range 30 {
				m.Set(fmt.Sprint(field, "+", i), "")
			}
		}, 20},
		"delete the others": {func(m *Map, model map[string]string, field string) {
			for other := range model {
				if other != field {
					m.Delete(other)
				}
			}
		}, 1},
		"lengthen all": {func(m *Map, model map[string]string, _ string) {
			for other := range model {
				model[other] += long[:10] // the seventh turn changes the form
				m.Set(other, model[other])
			}
		}, 20},
	} {
		bothForms(t, numbered(20), func(t *testing.T, m *Map, model map[string]string) {
			seen := map[string]bool{}
			for field, value := range m.All() {
				if seen[field] || value != model[field] {
					t.Errorf("%s: %q is %q, seen before: %t", name, field, value, seen[field])
				}
				seen[field] = true
				c.write(m, model, field)
			}
			if len(seen) != c.turns {
				t.Errorf("%s: %d turns, want %d", name, len(seen), c.turns)
			}
		})
	}
}

func TestKeysAndValues(t *testing.T) {
	bothForms(t, []string{"a", "1", "b", "x"}, func(t *testing.T, m *Map, _ map[string]string) {
		keys, values := m.Keys(), m.Values()
		for range keys {
			for range values {
				break
			}
			break
		}
		if got := slices.Concat(slices.Sorted(keys), slices.Sorted(values)); !slices.Equal(got, []string{"a", "b", "1", "x"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestStringsOutliveWrites(t *testing.T) {
	bothForms(t, []string{"key", "one"}, func(t *testing.T, m *Map, _ map[string]string) {
		kept := slices.AppendSeq(slices.Collect(m.Keys()), m.Values())
		got, _ := m.Get("key")
		field, value, _ := m.Random()
		replaced, _ := m.Set("key", "two")
		m.Set("new", "six")
		deleted, _ := m.Delete("key")
		if all := strings.Join(append(kept, got, field, value, replaced, deleted), " "); all != "key one one key one one two" {
			t.Errorf("the strings became %q", all)
		}
	})
}

func TestRandomIsFair(t *testing.T) {
	bothForms(t, numbered(5), func(t *testing.T, m *Map, model map[string]string) {
		picks := map[string]int{}
		for range 5000 {
			field, _, _ := m.Random()
			picks[field]++
		}
		for field := range model {
			if n := picks[field]; n < 800 || n > 1200 { // seven standard deviations
				t.Errorf("%q came %d times in 5,000", field, n)
			}
		}
	})
}

func TestPackedCountersDoNotAllocate(t *testing.T) {
	m, _ := of("name", "tea", "sold", "100000")
	allocs := testing.AllocsPerRun(100, func() {
		_, _ = m.Incr("sold", 1)
		m.Get("missing")
	})
	if got, _ := m.Get("sold"); allocs != 0 || got != "100101" {
		t.Errorf("%v allocations to reach %s", allocs, got)
	}
}

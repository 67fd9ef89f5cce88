package quicklist

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/testkit"
)

func of(values ...string) *List {
	l := new(List)
	for _, v := range values {
		l.PushBack(v)
	}
	return l
}

func numbers(n int) []string {
	values := make([]string, n)
	for i := range values {
		values[i] = strconv.Itoa(i)
	}
	return values
}

func elements(l *List) []string {
	all := make([]string, 0, l.Len())
	for _, v := range l.All() {
		all = append(all, v)
	}
	return all
}

// check names the first broken invariant of l, or its first difference from want.
func check(l *List, want []string) error {
	if l.ring != nil {
		if err := checkRing(l.ring); err != nil {
			return err
		}
	}
	if l.small.Len() > maxPackedLen || l.ring != nil && l.small.End() > 0 {
		return fmt.Errorf("%d packed elements; packed: %t", l.small.Len(), l.Packed())
	}
	if got := elements(l); !slices.Equal(got, want) || l.Len() != len(want) {
		return fmt.Errorf("holds %d: %.8q\nwant %d: %.8q", l.Len(), got, len(want), want)
	}
	return nil
}

func checkRing(r *ring) error {
	count, fingerIsRight := 0, r.finger == nil
	for n := r.head; n != nil; n = r.after(n) {
		if n == r.finger {
			fingerIsRight = r.fingerStart == count
		}
		_, err := rawziplist.View(n.entries.AppendZiplist(nil))
		switch size, next := n.entries.End(), r.after(n); {
		case err != nil:
			return err
		case n.next.prev != n:
			return errors.New("a back link is wrong")
		case (n.bare == "") == (size == 0):
			return fmt.Errorf("a node has %d bare and %d packed bytes", len(n.bare), size)
		case size > nodeSize+nodeSize/50:
			return fmt.Errorf("a node has %d bytes", size)
		case next != nil && n.bare == "" && next.bare == "" && size+next.entries.End() <= nodeSize/2:
			return fmt.Errorf("neighbours have %d and %d bytes", size, next.entries.End())
		}
		count += n.len()
	}
	if !fingerIsRight {
		return fmt.Errorf("the finger is not at a node that starts at %d", r.fingerStart)
	}
	if count != r.count || count == 0 {
		return fmt.Errorf("the ring counts %d of %d elements", r.count, count)
	}
	return nil
}

var (
	short = rapid.SampledFrom([]string{"a", "", "7", "007", "-70000", strings.Repeat("s", maxPackedValue)})
	// Sizes that leave the packed form, widen fields, fill nodes fast or stay bare.
	long = rapid.Map(rapid.SampledFrom([]int{900, 250, maxPackedValue + 1, 300, maxEntry, maxEntry + 1}),
		func(n int) string { return strings.Repeat("x", n) })
)

// A machine drives a List and a slice alike.
type machine struct {
	list   *List
	model  []string
	value  *rapid.Generator[string]
	ringed bool // a limit has been passed since the list was last empty
}

func (m *machine) index(t *rapid.T) int {
	return rapid.IntRange(-1, len(m.model)+1).Draw(t, "i")
}

func (m *machine) span(t *rapid.T) (from, to int, part []string) {
	from, to = m.index(t), m.index(t)
	low := min(max(from, 0), len(m.model))
	return from, to, m.model[low:max(low, min(to, len(m.model)))]
}

func (m *machine) has(i int) bool { return i >= 0 && i < len(m.model) }

func expect[T comparable](t *rapid.T, what string, got, want T) {
	if got != want {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func (m *machine) Push(t *rapid.T) {
	v, front := m.value.Draw(t, "v"), rapid.Bool().Draw(t, "front")
	for range rapid.IntRange(1, 9).Draw(t, "n") {
		if front {
			m.list.PushFront(v)
			m.model = slices.Insert(m.model, 0, v)
		} else {
			m.list.PushBack(v)
			m.model = append(m.model, v)
		}
	}
}

func (m *machine) Pop(t *rapid.T) {
	pop, i := m.list.PopFront, 0
	if rapid.Bool().Draw(t, "back") {
		pop, i = m.list.PopBack, len(m.model)-1
	}
	v, ok := pop()
	expect(t, "popped", ok, m.has(i))
	if ok {
		expect(t, "element", v, m.model[i])
		m.model = slices.Delete(m.model, i, i+1)
	}
}

func (m *machine) Insert(t *rapid.T) {
	i, v := m.index(t), m.value.Draw(t, "v")
	ok := m.list.Insert(i, v)
	expect(t, "Insert", ok, m.has(i) || i == len(m.model))
	if ok {
		m.model = slices.Insert(m.model, i, v)
	}
}

func (m *machine) Set(t *rapid.T) {
	i, v := m.index(t), m.value.Draw(t, "v")
	expect(t, "Set", m.list.Set(i, v), m.has(i))
	if m.has(i) {
		m.model[i] = v
	}
}

func (m *machine) Remove(t *rapid.T) {
	v, count := m.value.Draw(t, "v"), rapid.SampledFrom([]int{1, -1, 5, -5, 0, math.MinInt}).Draw(t, "count")
	if count < 0 {
		slices.Reverse(m.model)
	}
	removed := 0
	m.model = slices.DeleteFunc(m.model, func(e string) bool {
		gone := e == v && (count == 0 || removed < count || -removed > count)
		if gone {
			removed++
		}
		return gone
	})
	if count < 0 {
		slices.Reverse(m.model)
	}
	expect(t, "Remove", m.list.Remove(v, count), removed)
}

func (m *machine) DeleteFunc(t *rapid.T) {
	r, percent := testkit.Rand(rapid.Uint64().Draw(t, "seed")), rapid.SampledFrom([]int{10, 0, 50, 90, 100}).Draw(t, "percent")
	var asked, kept []string
	deleted := m.list.DeleteFunc(func(element string) bool {
		asked = append(asked, element)
		if r.IntN(100) < percent {
			return true
		}
		kept = append(kept, element)
		return false
	})
	expect(t, "asked about each element in order", slices.Equal(asked, m.model), true)
	expect(t, "DeleteFunc", deleted, len(m.model)-len(kept))
	m.model = kept
}

func (m *machine) Cut(t *rapid.T) {
	from, to, part := m.span(t)
	if rapid.IntRange(0, 9).Draw(t, "trim") == 5 {
		expect(t, "Trim", m.list.Trim(from, to), len(m.model)-len(part))
		m.model = part
		return
	}
	expect(t, "DeleteSlice", m.list.DeleteSlice(from, to), len(part))
	if len(part) > 0 {
		m.model = slices.Delete(m.model, max(from, 0), max(from, 0)+len(part))
	}
}

func (m *machine) Read(t *rapid.T) {
	i, v := m.index(t), m.value.Draw(t, "v")
	got, ok := m.list.At(i)
	expect(t, "At", ok, m.has(i))
	if ok {
		expect(t, "element", got, m.model[i])
	}
	i, ok = m.list.Index(v)
	expect(t, "found", ok, slices.Contains(m.model, v))
	if ok {
		expect(t, "Index", i, slices.Index(m.model, v))
	}
	from, to, part := m.span(t)
	n := 0
	for i, v := range m.list.Slice(from, to) {
		expect(t, "position", i, max(from, 0)+n)
		expect(t, "element", v, part[n])
		n++
	}
	expect(t, "length of Slice", n, len(part))
	n = len(m.model)
	for i, v := range m.list.Backward() {
		n--
		expect(t, "position", i, n)
		expect(t, "element", v, m.model[n])
	}
	expect(t, "end of Backward", n, 0)
}

func (m *machine) Copy(t *rapid.T) {
	old := m.list
	m.list = old.Clone()
	expect(t, "same bytes as a fresh list", string(stored(old)) == string(stored(of(m.model...))), true)
	old.Set(0, "changed")
	old.PopBack()
}

func (m *machine) Check(t *rapid.T) {
	if err := check(m.list, m.model); err != nil {
		t.Fatal(err)
	}
	m.ringed = m.ringed && len(m.model) > 0 || len(m.model) > maxPackedLen ||
		slices.ContainsFunc(m.model, func(v string) bool { return len(v) > maxPackedValue })
	expect(t, "Packed", m.list.Packed(), !m.ringed)
}

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		m := &machine{value: rapid.OneOf(long, short)}
		if rapid.IntRange(0, 3).Draw(t, "kind") == 2 {
			m.value, m.model = short, numbers(rapid.SampledFrom([]int{510, 0, 1500}).Draw(t, "n"))
		} else {
			m.model = rapid.SliceOfN(m.value, 40, 80).Draw(t, "start")
		}
		m.list = of(m.model...)
		t.Repeat(rapid.StateMachineActions(m))
	})
}

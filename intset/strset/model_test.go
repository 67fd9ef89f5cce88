package strset

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

type model map[string]bool

func of(members ...string) (*Set, model) {
	s, m := new(Set), model{}
	for _, member := range members {
		s.Add(member)
		m[member] = true
	}
	return s, m
}

// numbers returns the integers [from, from+n) as text.
func numbers(from, n int) (members []string) {
	for i := range n {
		members = append(members, strconv.Itoa(from+i))
	}
	return members
}

func (m model) fitsPacked() bool {
	for member := range m {
		if v, err := strconv.ParseInt(member, 10, 64); err != nil || strconv.FormatInt(v, 10) != member {
			return false
		}
	}
	return len(m) <= 512
}

// check names the first broken invariant of s, or how it differs from want.
func check(s *Set, want model) error {
	if s.large != nil && (s.large.Len() == 0 || s.small != nil) || s.ints().Len() > maxPackedLen {
		return fmt.Errorf("the wrong form for %d members; packed: %t", s.Len(), s.Packed())
	}
	got, yielded := make(model, len(want)), 0
	for member := range s.All() {
		got[member] = true
		yielded++
	}
	if !maps.Equal(got, want) || yielded != len(want) || s.Len() != len(want) {
		return fmt.Errorf("Len %d, %d yielded (-want +got):\n%s", s.Len(), yielded, cmp.Diff(want, got))
	}
	return nil
}

var (
	integer = rapid.SampledFrom([]string{"0", "7", "1", "-1", "65537", "-40000", "511", "512", "9223372036854775807", "-9223372036854775808"})
	member  = rapid.OneOf(integer, integer, integer, rapid.SampledFrom([]string{"007", "a", "", "-0", "+1", "9223372036854775808"}))
)

func draw(t *rapid.T) (*Set, model) {
	run := numbers(rapid.SampledFrom([]int{0, 300}).Draw(t, "from"), rapid.SampledFrom([]int{0, 1, 2, 3, 20, 300, 511}).Draw(t, "n"))
	return of(append(run, rapid.SliceOfN(member, 0, 3).Draw(t, "more")...)...)
}

// A machine drives a Set and a built-in map alike.
type machine struct {
	set      *Set
	model    model
	outgrown bool // a limit has been passed since the set was last empty
}

func expect[T comparable](t *rapid.T, what string, got, want T) {
	if got != want {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func (m *machine) Add(t *rapid.T) {
	v := member.Draw(t, "v")
	expect(t, "Add", m.set.Add(v), !m.model[v])
	m.model[v] = true
}

func (m *machine) Delete(t *rapid.T) {
	v := member.Draw(t, "v")
	expect(t, "Delete", m.set.Delete(v), m.model[v])
	delete(m.model, v)
}

func (m *machine) Pop(t *rapid.T) {
	// What Pop picks must not steer the run, so it works on a copy.
	s, left := m.set.Clone(), maps.Clone(m.model)
	v, ok := s.Pop()
	expect(t, "popped", ok, len(left) > 0)
	expect(t, "was a member", left[v], ok)
	delete(left, v)
	expect(t, "the rest", check(s, left), nil)
}

func (m *machine) Read(t *rapid.T) {
	v := member.Draw(t, "v")
	expect(t, "Contains", m.set.Contains(v), m.model[v])
	v, ok := m.set.Random()
	expect(t, "picked", ok, len(m.model) > 0)
	expect(t, "is a member", m.model[v], ok)
}

func (m *machine) Check(t *rapid.T) {
	expect(t, "check", check(m.set, m.model), nil)
	m.outgrown = m.outgrown && len(m.model) > 0 || !m.model.fitsPacked()
	expect(t, "Packed", m.set.Packed(), !m.outgrown)
}

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		var m machine
		m.set, m.model = draw(t)
		t.Repeat(rapid.StateMachineActions(&m))

		fresh, _ := of(slices.Collect(maps.Keys(m.model))...)
		expect(t, "same bytes as a fresh set", bytes.Equal(stored(m.set), stored(fresh)), true)
		expect(t, "Equal", m.set.Equal(fresh) && fresh.Equal(m.set), true)
	})
}

func TestAlgebra(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		a, inA := draw(t)
		b, inB := a, inA
		if rapid.IntRange(0, 9).Draw(t, "itself") != 5 {
			b, inB = draw(t)
		}
		either, both, only := maps.Clone(inB), model{}, model{}
		for v := range inA {
			either[v] = true
			if inB[v] {
				both[v] = true
			} else {
				only[v] = true
			}
		}
		for name, c := range map[string]struct {
			got  *Set
			want model
		}{"Union": {a.Union(b), either}, "Intersection": {a.Intersection(b), both}, "Difference": {a.Difference(b), only}} {
			expect(t, name, check(c.got, c.want), nil)
			expect(t, name+" is packed", c.got.Packed(), c.want.fitsPacked())
			c.got.Pop() // which must not reach a or b
		}
		expect(t, "IntersectionLen", a.IntersectionLen(b), len(both))
		expect(t, "Equal", a.Equal(b), maps.Equal(inA, inB))
		expect(t, "the receiver", check(a, inA), nil)
		expect(t, "the argument", check(b, inB), nil)
	})
}

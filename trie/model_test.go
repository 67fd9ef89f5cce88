package trie

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

// check names the first broken invariant of t.
func check[V any](t *Tree[V]) error {
	keys, latest := 0, t.latest == nil
	owned := map[*byte]bool{}
	var borrowed []string
	for todo := []*node[V]{&t.root}; len(todo) > 0; {
		n := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		latest = latest || n == t.latest && n != &t.root
		switch {
		case n.has:
			keys++
			owned[unsafe.StringData(n.key)] = true
		case n == &t.root:
		case n.count < 2:
			return fmt.Errorf("%q has no value and %d children", n.key, n.count)
		default:
			borrowed = append(borrowed, n.key)
		}
		if (n.index != nil) != (n.count > maxInline) || (n.first != nil) != (n.count > 0) {
			return fmt.Errorf("%q holds the wrong arrays for %d children", n.key, n.count)
		}
		children := n.children()
		for i := range children {
			c := &children[i]
			if !strings.HasPrefix(c.key, n.key+string([]byte{c.label})) || n.child(c.label) != c || n.rank(c.label) != i {
				return fmt.Errorf("%q is out of place as child %d of %q", c.key, i, n.key)
			}
			todo = append(todo, c)
		}
	}
	for _, key := range borrowed {
		if !owned[unsafe.StringData(key)] {
			return fmt.Errorf("%q keeps a deleted key alive", key)
		}
	}
	if keys != t.Len() || !latest {
		return fmt.Errorf("%d keys with Len %d; latest is in the tree: %t", keys, t.Len(), latest)
	}
	return nil
}

type entry struct {
	Key   string
	Value int
}

type model map[string]int

// where returns the entries whose keys pass keep, in order.
func (m model) where(keep func(key string) bool) (entries []entry) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if keep(key) {
			entries = append(entries, entry{key, m[key]})
		}
	}
	return entries
}

var (
	nestedKey = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte("ab\x00\xff")), 0, 5), func(b []byte) string { return string(b) })
	anyKey    = rapid.OneOf(nestedKey, rapid.StringMatching(`(a|ab)?(a{70})?[a-c]{0,2}`))
)

// A pair is a tree and its model, written to in step.
type pair struct {
	tree  *Tree[int]
	model model
}

func (p *pair) put(t *rapid.T, key string, value int) {
	want, had := p.model[key]
	if prev, present := p.tree.Set(strings.Clone(key), value); prev != want || present != had {
		t.Fatalf("Set(%q) = %d, %t; want %d, %t", key, prev, present, want, had)
	}
	p.model[key] = value
}

func (p *pair) set(t *rapid.T) { p.put(t, anyKey.Draw(t, "key"), rapid.Int().Draw(t, "value")) }

// fan gives one node a number of children near each limit.
func (p *pair) fan(t *rapid.T) {
	prefix, r := nestedKey.Draw(t, "prefix"), testkit.Rand(rapid.Uint64().Draw(t, "seed"))
	for _, b := range r.Perm(256)[:rapid.SampledFrom([]int{7, 8, 9, maxInline - 1, maxInline, maxInline + 1}).Draw(t, "children")] {
		p.put(t, prefix+string([]byte{byte(b)}), b)
	}
}

// near draws a key that is often in the tree, or a little different from one.
func (p *pair) near(t *rapid.T) string {
	if len(p.model) == 0 || rapid.IntRange(0, 3).Draw(t, "fresh") == 0 {
		return anyKey.Draw(t, "key")
	}
	key := rapid.SampledFrom(slices.Sorted(maps.Keys(p.model))).Draw(t, "key")
	half := len(key) / 2
	changed := key[:half] + "b" + key[min(half+1, len(key)):]
	return rapid.SampledFrom([]string{key, key, key[:half], key + "ab", changed}).Draw(t, "form")
}

func (p *pair) delete(t *rapid.T) {
	key := p.near(t)
	want, had := p.model[key]
	if prev, present := p.tree.Delete(key); prev != want || present != had {
		t.Fatalf("Delete(%q) = %d, %t; want %d, %t", key, prev, present, want, had)
	}
	delete(p.model, key)
}

func (p *pair) deletePrefix(t *rapid.T) {
	prefix, before := p.near(t), len(p.model)
	maps.DeleteFunc(p.model, func(key string, _ int) bool { return strings.HasPrefix(key, prefix) })
	if got, want := p.tree.DeletePrefix(prefix), before-len(p.model); got != want {
		t.Fatalf("DeletePrefix(%q) = %d, want %d", prefix, got, want)
	}
}

func (p *pair) find(t *rapid.T) {
	s := p.near(t)
	want, had := p.model[s]
	if got, ok := p.tree.Get(s); got != want || ok != had {
		t.Fatalf("Get(%q) = %d, %t; want %d, %t", s, got, ok, want, had)
	}
	var longest entry
	prefixes := p.model.where(func(key string) bool { return strings.HasPrefix(s, key) })
	if len(prefixes) > 0 {
		longest = prefixes[len(prefixes)-1]
	}
	if key, value, ok := p.tree.LongestPrefix(s); (entry{key, value}) != longest || ok != (len(prefixes) > 0) {
		t.Fatalf("LongestPrefix(%q) = %q, %d, %t; want %v", s, key, value, ok, longest)
	}
}

// walk runs one of the iterators, and writes to the tree at some of its steps.
func (p *pair) walk(t *rapid.T) {
	s := p.near(t)
	kind, edits := rapid.IntRange(0, 3).Draw(t, "kind"), rapid.IntRange(0, 3).Draw(t, "edits")
	seq := []iter.Seq2[string, int]{p.tree.From(s), p.tree.WithPrefix(s), p.tree.Prefixes(s), p.tree.Fuzzy(s, edits)}[kind]
	keep := []func(string) bool{
		func(key string) bool { return key >= s },
		func(key string) bool { return strings.HasPrefix(key, s) },
		func(key string) bool { return strings.HasPrefix(s, key) },
		func(key string) bool { return editDistance(key, s) <= edits },
	}[kind]
	writeAt := rapid.SliceOfN(rapid.IntRange(0, 4), 0, 3).Draw(t, "writeAt")
	want, step := p.model.where(keep), 0
	for key, value := range seq {
		if len(want) == 0 || want[0] != (entry{key, value}) {
			t.Fatalf("step %d yields %q, %d; left to yield: %v", step, key, value, want)
		}
		want = want[1:]
		if slices.Contains(writeAt, step) {
			[]func(*rapid.T){p.set, p.delete, p.deletePrefix}[rapid.IntRange(0, 2).Draw(t, "write")](t)
			want = p.model.where(func(k string) bool {
				return slices.ContainsFunc(want, func(e entry) bool { return e.Key == k })
			})
		}
		step++
	}
	if len(want) > 0 {
		t.Fatalf("the walk missed %v", want)
	}
}

func TestModel(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		p := &pair{new(Tree[int]), model{}}
		t.Repeat(map[string]func(*rapid.T){
			"set": p.set, "set again": p.set, "fan": p.fan, "delete": p.delete, "delete again": p.delete,
			"deletePrefix": p.deletePrefix, "find": p.find, "walk": p.walk,
			"clone": func(*rapid.T) {
				old := p.tree
				p.tree = old.Clone()
				for key := range old.All() {
					old.Set(key, -1)
					old.Delete(key)
				}
			},
			"": func(t *rapid.T) {
				if err := check(p.tree); err != nil {
					t.Fatal(err)
				}
				var got []entry
				for key, value := range p.tree.All() {
					got = append(got, entry{key, value})
				}
				if want := p.model.where(func(string) bool { return true }); !slices.Equal(want, got) {
					t.Fatalf("All (-want +got):\n%s", cmp.Diff(want, got))
				}
			},
		})
	})
}

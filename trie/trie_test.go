package trie

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/marrow/marrow/internal/testkit"
)

func treeOf(keys ...string) *Tree[int] {
	t := new(Tree[int])
	for i, key := range keys {
		t.Set(key, i)
	}
	return t
}

func keysOf(seq iter.Seq2[string, int]) (keys []string) {
	for key := range seq {
		keys = append(keys, key)
	}
	return keys
}

func TestNestedKeys(t *testing.T) {
	keys := []string{"", "a", "aa", "aaa", "bbb"}
	tree := treeOf(keys...)
	for from, want := range map[string][]string{"aa": keys[2:], "aaab": keys[4:], "bab": keys[4:], "bc": nil, "": keys, "c": nil} {
		if got := keysOf(tree.From(from)); !slices.Equal(got, want) {
			t.Errorf("From(%q) = %q, want %q", from, got, want)
		}
	}
	if n, left := tree.DeletePrefix("a"), keysOf(tree.All()); n != 3 || tree.Len() != 2 || !slices.Equal(left, []string{"", "bbb"}) {
		t.Errorf("DeletePrefix = %d and leaves %q with Len %d", n, left, tree.Len())
	}

	tree = treeOf(keys...)
	var seen []string
	for key := range tree.All() {
		seen = append(seen, key)
		tree.Delete(key)
	}
	if !slices.Equal(seen, keys) || tree.Len() != 0 {
		t.Errorf("deleting in a walk visited %q and left %d", seen, tree.Len())
	}
}

func TestKeysAndValues(t *testing.T) {
	tree := treeOf("b", "", "a")
	keys, values := slices.Collect(tree.Keys()), slices.Collect(tree.Values())
	if !slices.Equal(keys, []string{"", "a", "b"}) || !slices.Equal(values, []int{1, 2, 0}) {
		t.Errorf("keys %q, values %v", keys, values)
	}
}

func TestIteratorsStopAndRestart(t *testing.T) {
	tree := treeOf("a", "ab", "abc")
	for i, seq := range []iter.Seq2[string, int]{tree.All(), tree.From("a"), tree.WithPrefix("a"), tree.Prefixes("abcd"), tree.Fuzzy("ab", 1)} {
		for range seq {
			break
		}
		if got := keysOf(seq); len(got) != 3 {
			t.Errorf("iterator %d yields %q the second time", i, got)
		}
	}
	for key := range tree.All() {
		tree.Clear()
		if key != "a" {
			t.Errorf("%q outlived Clear", key)
		}
	}
}

func TestEveryByteAsChild(t *testing.T) {
	tree, order := treeOf("k"), testkit.Rand(1).Perm(256)
	key := func(b int) string { return string([]byte{'k', byte(b)}) }
	verify := func(present []int) {
		if err := check(tree); err != nil {
			t.Fatal(err)
		}
		for b := range 256 {
			if v, ok := tree.Get(key(b)); ok != slices.Contains(present, b) || ok && v != b {
				t.Fatalf("with %d children, Get(%q) = %d, %t", len(present), key(b), v, ok)
			}
		}
	}
	for i, b := range order {
		tree.Set(key(b), b)
		verify(order[:i+1])
	}
	for i, b := range order {
		tree.Delete(key(b))
		verify(order[i+1:])
	}
}

func TestMegabyteKeys(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	keys := []string{long[:1000], long, long + "a", long + "b", long[1:] + "y"}
	tree := treeOf(testkit.Shuffled(slices.Clone(keys))...)
	if !slices.Equal(keysOf(tree.All()), keys) {
		t.Error("All differs from the keys")
	}
	if key, _, _ := tree.LongestPrefix(long + "c"); key != long {
		t.Errorf("the longest prefix has %d bytes", len(key))
	}
	if key, _, _ := tree.LongestPrefix(long[:5000] + "?" + long[5001:] + "a"); key != keys[0] {
		t.Errorf("the longest prefix before a changed byte has %d bytes", len(key))
	}
}

// A stack of a megabyte would not hold a frame for each level.
func TestDeepNesting(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	n := testkit.Size(100_000, 20_000)
	long := strings.Repeat("a", n)
	rising, falling := new(Tree[int]), new(Tree[int])
	for i := range n {
		rising.Set(long[:i+1], i+1)
		falling.Set(long[:n-i], n-i)
	}
	for _, tree := range []*Tree[int]{rising, falling.Clone()} {
		for i, seq := range []iter.Seq2[string, int]{tree.All(), tree.From("a"), tree.WithPrefix("a"), tree.Prefixes(long), tree.Fuzzy("a", n)} {
			count := 0
			for key, value := range seq {
				count++
				if len(key) != count || value != count {
					t.Fatalf("iterator %d: key %d has %d bytes and the value %d", i, count, len(key), value)
				}
			}
			if count != n {
				t.Errorf("iterator %d yields %d keys", i, count)
			}
		}
		if _, value, _ := tree.LongestPrefix(long + "b"); value != n {
			t.Errorf("the longest prefix has the value %d", value)
		}
		if got := tree.DeletePrefix(long[:n/2+1]); got != n/2 {
			t.Errorf("DeletePrefix = %d", got)
		}
		for key := range tree.All() {
			tree.Delete(key)
		}
		if tree.Len() != 0 {
			t.Errorf("%d keys are left", tree.Len())
		}
	}
}

func TestMemoryComesBack(t *testing.T) {
	keys := testkit.Keys(1, 20_000)
	kept := testkit.Retained(func() *Tree[int] {
		tree := treeOf("/a/"+strings.Repeat("x", 1<<20), "/a/1", "/a/2")
		for i, key := range keys {
			tree.Set(key, i)
		}
		for _, key := range keys[10:] {
			tree.Delete(key)
		}
		tree.DeletePrefix("/a/x")
		return tree
	})
	if kept > 32<<10 {
		t.Errorf("12 short keys keep %.0f bytes", kept)
	}
}

func TestReadsAllocateNothing(t *testing.T) {
	keys := testkit.Keys(1, 1000)
	tree, longer := treeOf(keys...), keys[7]+"/more"
	allocs := testing.AllocsPerRun(10, func() {
		tree.Get(keys[7])
		tree.Set(keys[7], 1)
		tree.LongestPrefix(longer)
		for range tree.Prefixes(longer) {
			continue
		}
		for range tree.WithPrefix("a") {
			continue
		}
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestMovedTreeKeepsWrites(t *testing.T) {
	trees := make([]Tree[int], 1)
	trees[0].Set("", 1)
	trees = append(trees, Tree[int]{})
	trees[0].Set("a", 2)
	if got := keysOf(trees[0].All()); !slices.Equal(got, []string{"", "a"}) {
		t.Errorf("the moved tree holds %q", got)
	}
}

func TestLoopSkipsAddedKeys(t *testing.T) {
	keys := []string{"a", "aaa", "aaaaa"}
	// The later versions make the stamps run out at each step of the loop.
	for _, version := range []uint64{0, math.MaxUint32 - 5, math.MaxUint32 - 4, math.MaxUint32 - 3, math.MaxUint32 - 1, 1 << 40} {
		for i := range 5 {
			tree := treeOf(keys[0])
			tree.version += version
			tree.Set(keys[1], 1)
			tree.Set(keys[2], 2)
			var seen []string
			for key := range []iter.Seq2[string, int]{tree.All(), tree.From("a"), tree.WithPrefix("a"), tree.Prefixes("aaaaaaa"), tree.Fuzzy("a", 9)}[i] {
				seen = append(seen, key)
				tree.Set(key+"a", 0)
				if len(seen) > len(keys) {
					break
				}
			}
			if after := keysOf(tree.Clone().All()); !slices.Equal(seen, keys) || len(after) != 6 {
				t.Errorf("from version %d, iterator %d yields %q and leaves %q", version, i, seen, after)
			}
		}
	}
}

func TestNodeFitsCacheLine(t *testing.T) {
	if size := unsafe.Sizeof(node[int]{}); size > 64 {
		t.Errorf("a node takes %d bytes", size)
	}
}

func TestJSONAndPrinting(t *testing.T) {
	byValue := map[string]Tree[int]{"t": {treeState: treeOf("secret", "b").treeState}}
	if _, err := json.Marshal(byValue); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Marshal: %v", err)
	}
	tree := treeOf("secret", "b")
	for _, text := range []string{`""`, `{}`} {
		if err := json.Unmarshal([]byte(text), tree); err == nil || tree.Len() != 2 {
			t.Errorf("Unmarshal(%s): %v, with %d keys left", text, err, tree.Len())
		}
	}
	var log strings.Builder
	slog.New(slog.NewJSONHandler(&log, nil)).Info("", "tree", tree)
	for _, got := range []string{fmt.Sprint(tree), fmt.Sprintf("%+v", byValue), log.String()} {
		if !strings.Contains(got, "trie.Tree{2 keys}") {
			t.Errorf("printed as %s", got)
		}
	}
}

func TestLoopOutlastsEpoch(t *testing.T) {
	tree := treeOf("a", "b", "c")
	var seen []string
	for key := range tree.All() {
		seen = append(seen, key)
		tree.version += 1 << 33
		tree.Set("0"+key, 0)
	}
	if !slices.Equal(seen, []string{"a", "b", "c"}) {
		t.Errorf("the loop saw %q", seen)
	}
}

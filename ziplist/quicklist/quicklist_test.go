package quicklist

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/marrow/marrow/internal/testkit"
)

// bothForms runs a test on a packed list and on a ring of the same values.
func bothForms(t *testing.T, values []string, test func(*testing.T, *List)) {
	t.Helper()
	t.Run("packed", func(t *testing.T) { test(t, of(values...)) })
	t.Run("ring", func(t *testing.T) {
		l := of(values...)
		l.unpack()
		test(t, l)
	})
}

func TestLimitsAreInclusive(t *testing.T) {
	full := slices.Repeat([]string{strings.Repeat("x", 64)}, 512)
	for name, write := range map[string]func(*List){
		"513 elements": func(l *List) { l.PushFront("") },
		"65 bytes":     func(l *List) { l.Set(7, strings.Repeat("x", 65)) },
	} {
		l := of(full...)
		l.Set(0, "a")
		if l.Insert(600, "b") || l.Set(600, strings.Repeat("x", 65)) || !l.Packed() {
			t.Errorf("%s: not packed at the limit", name)
		}
		write(l)
		if l.Packed() {
			t.Errorf("%s: still packed", name)
		}
	}
}

func TestWritesInsideALoop(t *testing.T) {
	all, backward := (*List).All, (*List).Backward
	for _, c := range []struct {
		name  string
		loop  func(*List) iter.Seq2[int, string]
		write func(l *List, i int)
		want  string
	}{
		{"set the next", all, func(l *List, i int) { l.Set(i+1, strings.Repeat("x", 2000)) }, "0a 1x 2x "},
		{"pop", all, func(l *List, _ int) { l.PopFront() }, "0a 1c "},
		{"push", all, func(l *List, _ int) { l.PushBack("d") }, "0a 1b 2c "},
		{"filter", all, func(l *List, _ int) { l.DeleteFunc(func(v string) bool { return v == "a" }) }, "0a 1c "},
		{"clear", all, func(l *List, _ int) { l.Clear() }, "0a "},
		{"load", all, func(l *List, _ int) { _ = l.UnmarshalBinary(stored(of("long", "y"))) }, "0a 1y "},
		{"delete", backward, func(l *List, i int) { l.DeleteSlice(i, i+1) }, "2c 1b 0a "},
		{"trim", backward, func(l *List, _ int) { l.Trim(0, 1) }, "2c 0a "},
	} {
		bothForms(t, []string{"a", "b", "c"}, func(t *testing.T, l *List) {
			got := ""
			for i, v := range c.loop(l) {
				got += fmt.Sprintf("%d%.1s ", i, v)
				c.write(l, i)
				if i > 9 {
					break
				}
			}
			if got != c.want {
				t.Errorf("%s: saw %q, want %q", c.name, got, c.want)
			}
		})
	}
}

func TestLoopsStopAndStartAgain(t *testing.T) {
	bothForms(t, []string{"a", "b", "c"}, func(t *testing.T, l *List) {
		got := ""
		for _, loop := range slices.Repeat([]iter.Seq2[int, string]{l.All(), l.Backward(), l.Slice(1, 9)}, 2) {
			for _, v := range loop {
				got += v
				break
			}
		}
		if got != "acbacb" {
			t.Errorf("saw %q", got)
		}
	})
}

func TestStringsOutliveWrites(t *testing.T) {
	bothForms(t, []string{"one", "two", "six"}, func(t *testing.T, l *List) {
		kept := elements(l)
		first, _ := l.At(0)
		popped, _ := l.PopFront()
		l.Set(0, "ten")
		if got := strings.Join(append(kept, first, popped), " "); got != "one two six one one" {
			t.Errorf("the strings became %q", got)
		}
	})
}

// Not copying is what lets an element be larger than any ziplist.
func TestLongElementIsKeptAsItCame(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	l := of("a", "b", "c")
	l.Insert(1, long)
	l.Set(3, long)
	l.PushFront(long)
	for _, i := range []int{0, 2, 4} {
		if got, _ := l.At(i); len(got) != len(long) || unsafe.StringData(got) != unsafe.StringData(long) {
			t.Errorf("element %d is a copy, of %d bytes", i, len(got))
		}
	}
}

func TestThinningReleasesMemory(t *testing.T) {
	retained := testkit.Retained(func() *List {
		l := new(List)
		for i := range 40_000 {
			l.PushBack([]string{"kept", strings.Repeat("x", 40)}[min(i%400, 1)])
		}
		l.Remove(strings.Repeat("x", 40), 0)
		return l
	})
	if retained > 1<<15 {
		t.Errorf("100 short elements keep %v bytes", retained)
	}
}

func TestDeleteFuncLeavesAWholeListAfterAPanic(t *testing.T) {
	for name, del := range map[string]func(l *List, element string) bool{
		"del panics": func(_ *List, element string) bool {
			if element == "400" {
				panic("stop")
			}
			return true
		},
		"del writes": func(l *List, element string) bool {
			if element == "400" {
				l.Set(l.Len()-1, "499")
			}
			return true
		},
	} {
		bothForms(t, numbers(500), func(t *testing.T, l *List) {
			defer func() {
				if recover() == nil {
					t.Errorf("%s: no panic", name)
				}
				if err := check(l, numbers(500)); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}()
			l.DeleteFunc(func(element string) bool { return del(l, element) })
		})
	}
}

// That is what makes a loop that edits as it goes take linear time.
func TestAnEditLeavesTheFingerNextToIt(t *testing.T) {
	l := of(numbers(20_000)...)
	for name, edit := range map[string]func(){
		"Set":         func() { l.Set(9000, "x") },
		"Insert":      func() { l.Insert(9000, "x") },
		"DeleteSlice": func() { l.DeleteSlice(9000, 9001) },
	} {
		l.PopFront()
		edit()
		head := l.ring.head
		l.ring.head = nil // so that a walk from an end would panic
		n, _ := l.ring.locate(9000)
		l.ring.head = head
		if n != l.ring.finger.next && n != l.ring.finger.next.next {
			t.Errorf("%s: the finger is at %d", name, l.ring.fingerStart)
		}
	}
}

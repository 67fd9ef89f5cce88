// Package sketchtest holds what the tests of RedisBloom's sketches share: sessions
// recorded from a real server, and the checks of a stored form. Only test code may
// import it.
package sketchtest

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// A Recording is a session that started with no keys. Dump, Queries and Chunks are
// about the key "a" after the last step.
type Recording struct {
	Name    string
	Fault   string // the server's fault that the session shows, if any
	Steps   []Step
	Dump    testkit.Hex
	LZF     bool // the server was allowed to compress Dump
	Queries []Step
	Chunks  []struct {
		Iter int64
		Data testkit.Blob
	}
}

// A Step is a command. If it has Items, it was sent once for each, before the Args.
type Step struct {
	Cmd, Key string
	Sources  []string // of a merge
	Args     []Value
	Items    Items
	Reply    Value
	Replies  [][2]Value // runs: a reply, and how many times it came; none for long streams
}

// A Value is an argument or a reply, as JSON without its spaces and quotes, such as
// 7, OK, [1,2] or {error:Notfound}.
type Value string

// UnmarshalJSON keeps the digits of a number, which a float64 could not.
func (v *Value) UnmarshalJSON(text []byte) error {
	*v = Value(strings.NewReplacer(" ", "", `"`, "").Replace(string(text)))
	return nil
}

// Refused stands for every error reply.
const Refused Value = "error"

// Int returns the Value for an integer.
func Int[N int | uint32 | uint64](n N) Value { return Value(testkit.Must(json.Marshal(n))) }

// List returns the Value for a list of integers.
func List(numbers ...uint64) Value { return Value(testkit.Must(json.Marshal(numbers))) }

// Int returns the integer that v must be.
func (v Value) Int() int { return testkit.Must(strconv.Atoi(string(v))) }

// Float returns the number that v must be.
func (v Value) Float() float64 { return testkit.Must(strconv.ParseFloat(string(v), 64)) }

// Matches reports whether got is the recorded reply v.
func (v Value) Matches(got Value) bool {
	return got == v || got == Refused && strings.HasPrefix(string(v), "{error:")
}

// Run calls send once for each item, or once if the step has none, and compares the
// results with the recorded replies.
func (s Step) Run(t *testing.T, send func(item string) Value) {
	t.Helper()
	if s.Items == nil {
		if got := send(""); !s.Reply.Matches(got) {
			t.Fatalf("%s %s %v: got %s, want %s", s.Cmd, s.Key, s.Args, got, s.Reply)
		}
		return
	}
	var want []Value
	for _, run := range s.Replies {
		want = append(want, slices.Repeat(run[:1], run[1].Int())...)
	}
	items := s.Items.Strings()
	if s.Replies != nil && len(want) != len(items) {
		t.Fatalf("%s: %d replies for %d items", s.Cmd, len(want), len(items))
	}
	for i, item := range items {
		got := send(item)
		if s.Replies != nil && !want[i].Matches(got) {
			t.Fatalf("%s %s %q %v (item %d): got %s, want %s", s.Cmd, s.Key, item, s.Args, i, got, want[i])
		}
	}
}

// Items is a recorded list of strings in short form. A group with a Seed is a stream of
// N numbers after the Prefix, in which small ones come often.
type Items []struct {
	testkit.Group
	Seed  int64
	Times int // repeats the group, unless it is 0
}

// Strings expands the groups in order.
func (items Items) Strings() []string {
	var all []string
	for _, g := range items {
		group := testkit.Items{g.Group}.Strings()
		if g.Seed != 0 {
			x := g.Seed
			for i := range group {
				x = x * 48271 % 2147483647
				group[i] = g.Prefix + strconv.FormatInt(x/16%(1<<(x%16)), 10)
			}
		}
		all = append(all, slices.Repeat(group, max(g.Times, 1))...)
	}
	return all
}

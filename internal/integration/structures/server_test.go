package structures

import (
	"context"
	"encoding"
	"errors"
	"flag"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

// TestMain halves rapid's runs, since each is made on every server. The
// -rapid.checks flag still overrides that.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.checks", "50"); err != nil {
		panic(err)
	}
	m.Run()
}

// key holds the server's twin of the value under test.
const key = "value"

// A server is a connection to a server that checks all it is asked to restore.
type server struct {
	*redis.Client
	program redistest.Program
}

func start(tb testing.TB, program redistest.Program, settings ...string) server {
	tb.Helper()
	addr := program.Start(tb, append(settings, "--sanitize-dump-payload", "yes")...).Addr
	// The second protocol's replies are only strings, integers, arrays and nil.
	// A retry could run a command twice.
	client := redis.NewClient(&redis.Options{Addr: addr, Protocol: 2, MaxRetries: -1, ReadTimeout: time.Minute})
	tb.Cleanup(func() { closeClient(tb, client) })
	return server{client, program}
}

func closeClient(tb testing.TB, client redis.UniversalClient) {
	if err := client.Close(); err != nil {
		tb.Error(err)
	}
}

func onEachServer(t *testing.T, test func(*testing.T, server), settings ...string) {
	t.Helper()
	for _, program := range redistest.Programs(t) {
		t.Run(program.String(), func(t *testing.T) { test(t, start(t, program, settings...)) })
	}
}

// actions are the steps of a random run, by name.
type actions = map[string]func(*rapid.T)

// A twin is a local value and the commands that keep key equal to it.
type twin struct {
	commands actions
	same     func(*rapid.T) // compares all of both
	send     func(*rapid.T) // replaces the server's value with ours
	fetch    func(*rapid.T) // replaces ours with the server's
}

// drive runs random commands and moves on every server. The two sides are
// compared before a move too, or it would hide a difference.
func drive(t *testing.T, begin func(*rapid.T, server) twin) {
	t.Helper()
	onEachServer(t, func(t *testing.T, s server) {
		testkit.Check(t, func(t *rapid.T) {
			s.expect(t, "OK", "FLUSHALL")
			w := begin(t, s)
			w.commands["move"] = func(t *rapid.T) {
				w.same(t)
				if rapid.Bool().Draw(t, "to the server") {
					w.send(t)
				} else {
					w.fetch(t)
				}
			}
			t.Repeat(w.commands)
			w.same(t)
		})
	})
}

type stored interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// asString is the twin of a value that moves with SET and GET.
func (s server) asString(v stored, same func(*rapid.T), commands actions) twin {
	return twin{
		commands: commands, same: same,
		send:  func(t *rapid.T) { s.expect(t, "OK", "SET", key, testkit.Must(v.MarshalBinary())) },
		fetch: func(t *rapid.T) { must(t, v.UnmarshalBinary([]byte(s.one(t, "GET", key)))) },
	}
}

type collection interface {
	stored
	Len() int
}

// asPayload is the twin of a value that moves with RESTORE and DUMP.
func (s server) asPayload(v collection, same func(*rapid.T), commands actions) twin {
	return twin{
		commands: commands, same: same,
		send:  func(t *rapid.T) { s.restore(t, v) },
		fetch: func(t *rapid.T) { s.load(t, v) },
	}
}

func (s server) restore(t rapid.TB, v collection) {
	t.Helper()
	var want any = "OK"
	if v.Len() == 0 {
		want = refusal("Bad data format")
	}
	s.expect(t, want, "RESTORE", key, 0, testkit.Must(v.MarshalBinary()), "REPLACE")
}

func (s server) load(t rapid.TB, v collection) {
	t.Helper()
	if v.Len() == 0 {
		s.expect(t, nil, "DUMP", key)
	} else {
		must(t, v.UnmarshalBinary([]byte(s.one(t, "DUMP", key))))
	}
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A refusal stands for an error reply that contains this text.
type refusal string

// flatten spells a reply, or our answer, as a list of strings.
func flatten(v any) []string {
	switch v := v.(type) {
	case nil:
		return []string{"(nil)"}
	case bool:
		if v {
			return []string{"1"}
		}
		return []string{"0"}
	case float64:
		return []string{strconv.FormatFloat(v, 'g', -1, 64)}
	case []byte:
		return []string{string(v)}
	case []string:
		return v
	case []any:
		var all []string
		for _, item := range v {
			all = append(all, flatten(item)...)
		}
		return all
	}
	return []string{fmt.Sprint(v)}
}

func (s server) send(command []any) (any, error) {
	var args []any
	for _, arg := range flatten(command) {
		args = append(args, arg)
	}
	reply, err := s.Do(context.Background(), args...).Result()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	return reply, err
}

// ask sends a command, in which a slice stands for its items, and returns the
// flattened reply.
func (s server) ask(t rapid.TB, command ...any) []string {
	t.Helper()
	reply, err := s.send(command)
	if err != nil {
		t.Fatalf("%.40q: %v", flatten(command), err)
	}
	return flatten(reply)
}

// one is ask for a reply that is not an array.
func (s server) one(t rapid.TB, command ...any) string {
	t.Helper()
	return s.ask(t, command...)[0]
}

// expect fails unless the server's reply is our answer.
func (s server) expect(t rapid.TB, ours any, command ...any) {
	t.Helper()
	if text, ok := ours.(refusal); !ok {
		agree(t, flatten(ours), s.ask(t, command...), command)
	} else if reply, err := s.send(command); err == nil || !strings.Contains(err.Error(), string(text)) {
		t.Fatalf("%.40q gave %v, %v; want the error %q", flatten(command), reply, err, text)
	}
}

// expectUnordered is expect for an array in any order.
func (s server) expectUnordered(t rapid.TB, ours iter.Seq[string], command ...any) {
	t.Helper()
	agree(t, slices.Sorted(ours), slices.Sorted(slices.Values(s.ask(t, command...))), command)
}

func agree(t rapid.TB, ours, theirs []string, command []any) {
	t.Helper()
	if !slices.Equal(ours, theirs) {
		t.Fatalf("%.40q (-server +ours):\n%s", flatten(command), cmp.Diff(theirs, ours))
	}
}

// maybe is the reply of a command that gives nil for what is missing.
func maybe[T any](v T, ok bool) any {
	if !ok {
		return nil
	}
	return v
}

// text lies on both sides of each limit of the packed forms, and of what counts
// as an integer. Its repeats make the servers compress.
var text = rapid.SampledFrom([]string{
	"a", "7", "", "b", "007", "-0", "0", "-129", "4096", "70000", "1.5", "\x00\xff\r\n", "é",
	"9223372036854775807", "-9223372036854775808", "9223372036854775808",
	strings.Repeat("s", 63), strings.Repeat("s", 64), strings.Repeat("l", 65),
})

// numbered returns the prefix followed by each of [from, from+n).
func numbered(prefix string, from, n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = prefix + strconv.Itoa(from+i)
	}
	return all
}

package redisfilter

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

// Much of this package is Lua, so its tests take turns at a real server. Where
// none is installed, those that need one are skipped. internal/integration has
// the tests of clusters, failovers and client libraries.
var (
	program redistest.Program
	shared  *redistest.Server
)

func TestMain(m *testing.M) {
	flag.Parse()
	programs, err := redistest.Installed()
	if err != nil {
		log.Fatal(err)
	}
	if len(programs) == 0 {
		if err := flag.Set("test.skip", "^Example"); err != nil {
			log.Fatal(err)
		}
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "redisfilter")
	if err != nil {
		log.Fatal(err)
	}
	program = programs[0]
	shared, err = program.Launch(dir)
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
	shared.Stop()
	if err := os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
}

// Connect gives the examples an empty server.
func Connect() Do {
	testkit.Must(shared.Send(context.Background(), "", []string{"FLUSHALL"}))
	return shared.Send
}

var errDown = errors.New("connection refused")

// A server is a real one, behind a hook.
type server struct {
	*redistest.Server
	commands atomic.Int64

	// before, if set, runs ahead of each command, which it may refuse.
	before func(key string, args []string) error
	// after, if set, runs between each command and its reply.
	after func(args []string)
}

func needServer(tb testing.TB) {
	if shared == nil {
		tb.Skip(redistest.NoServer)
	}
}

// newServer empties the shared server.
func newServer(tb testing.TB) *server {
	needServer(tb)
	Connect()
	return &server{Server: shared}
}

// ownServer starts one that the test may restart or configure.
func ownServer(t *testing.T, settings ...string) *server {
	needServer(t)
	return &server{Server: program.Start(t, settings...)}
}

func (s *server) do(ctx context.Context, key string, args []string) (any, error) {
	if s.before != nil {
		if err := s.before(key, args); err != nil {
			return nil, err
		}
	}
	s.commands.Add(1)
	reply, err := s.Send(ctx, key, args)
	if s.after != nil {
		s.after(args)
	}
	return reply, err
}

// call sends a command past the hook.
func (s *server) call(args ...string) any {
	return testkit.Must(s.Send(context.Background(), "", args))
}

func (s *server) get(key string) string {
	value, _ := s.call("GET", key).(string) // empty if it is missing
	return value
}

func (s *server) size() int64 { return s.call("DBSIZE").(int64) }

// snapshot returns a function that takes the values back to what they are now,
// on a server whose identity does not change.
func (s *server) snapshot() (restore func()) {
	values := map[string]string{}
	for _, key := range s.call("KEYS", "*").([]any) {
		values[key.(string)] = s.get(key.(string))
	}
	return func() {
		s.call("FLUSHALL")
		for key, value := range values {
			s.call("SET", key, value)
		}
	}
}

// failAfter lets n commands through, and then calls fail for each.
func (s *server) failAfter(n int, fail func() error) {
	var sent atomic.Int64
	s.before = func(string, []string) error {
		if sent.Add(1) > int64(n) {
			return fail()
		}
		return nil
	}
}

func down() error { return errDown }

// jitter delays some commands, which shuffles their order.
func (s *server) jitter(seed uint64) {
	var sent atomic.Uint64
	s.before = func(string, []string) error {
		if testkit.Rand(seed<<32|sent.Add(1)).IntN(8) == 0 {
			time.Sleep(time.Millisecond)
		}
		return nil
	}
}

// small is a filter in which the tests meet no false positive.
var small = Config{Capacity: 1000, ErrorRate: 1e-6, Shards: 4}

func (s *server) handle(c Config) *Filter { return testkit.Must(New(s.do, "f", c)) }

// built returns a handle on a new filter of the keys.
func (s *server) built(tb testing.TB, c Config, keys []string) *Filter {
	tb.Helper()
	f := s.handle(c)
	if err := f.Rebuild(tb.Context(), from(keys, nil)); err != nil {
		tb.Fatal(err)
	}
	return f
}

// from yields the keys, and then calls last, whose error it yields too.
func from(keys []string, last func() error) func(func(string, error) bool) {
	return func(yield func(string, error) bool) {
		for _, key := range keys {
			if !yield(key, nil) {
				return
			}
		}
		if last != nil {
			if err := last(); err != nil {
				yield("", err)
			}
		}
	}
}

func wantError(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: error %v, want %v", what, err, want)
	}
}

func count(results []bool) int {
	return len(slices.DeleteFunc(slices.Clone(results), func(result bool) bool { return !result }))
}

// wantFound checks how many keys count as present, and the error.
func wantFound(t *testing.T, f *Filter, keys []string, n int, want error) {
	t.Helper()
	found := make([]bool, len(keys))
	err := f.ContainsStringBatch(t.Context(), found, keys)
	if count(found) != n || !errors.Is(err, want) {
		t.Errorf("found %d keys with error %v, want %d and %v", count(found), err, n, want)
	}
}

func wantAll(t *testing.T, f *Filter, keys []string, want error) {
	t.Helper()
	wantFound(t, f, keys, len(keys), want)
}

// wantAdded adds the keys, and checks how many were new, and the error.
func wantAdded(t *testing.T, f *Filter, keys []string, n int, want error) {
	t.Helper()
	added := make([]bool, len(keys))
	err := f.AddStringBatch(t.Context(), added, keys)
	if count(added) != n || !errors.Is(err, want) {
		t.Errorf("added %d keys with error %v, want %d and %v", count(added), err, n, want)
	}
}

func (s *server) wantSize(t *testing.T, want int64) {
	t.Helper()
	if n := s.size(); n != want {
		t.Errorf("%d shards exist, want %d", n, want)
	}
}

package redisfilter

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestRacingCreatesMakeOneFilter(t *testing.T) {
	for seed := range uint64(testkit.Size(25, 5)) {
		s := newServer(t)
		s.jitter(seed)
		var wg sync.WaitGroup
		var told atomic.Int64
		for range 5 {
			wg.Go(func() {
				f := s.handle(small)
				wantError(t, "Create", f.Create(t.Context()), nil)
				added, err := f.AddString(t.Context(), "x")
				wantError(t, "Add", err, nil)
				if added {
					told.Add(1)
				}
			})
		}
		wg.Wait()
		if told.Load() != 1 {
			t.Fatalf("seed %d: %d were told that the key is new", seed, told.Load())
		}
	}
}

// createCommands is how many commands an undisturbed Create sends.
func createCommands(t *testing.T) int {
	s := newServer(t)
	wantError(t, "Create", s.handle(small).Create(t.Context()), nil)
	return int(s.commands.Load())
}

func TestCreateCarriesOnAfterAnyCommand(t *testing.T) {
	keys := testkit.Keys(1, 20)
	for n := range createCommands(t) {
		for _, cancelled := range []bool{false, true} {
			s := newServer(t)
			ctx, cancel := context.WithCancel(t.Context())
			s.failAfter(n, func() error {
				if cancelled {
					cancel()
				}
				return errDown
			})
			if s.handle(small).Create(ctx) == nil {
				t.Errorf("Create succeeded with %d commands", n)
			}
			cancel()
			s.before = nil
			f := s.handle(small)
			wantError(t, fmt.Sprint("Create after ", n, " commands"), f.Create(t.Context()), nil)
			wantAdded(t, f, keys, len(keys), nil)
		}
	}
}

func TestCreateThatFailsLeavesAllOrNothing(t *testing.T) {
	for n := range createCommands(t) {
		s := newServer(t)
		var sent atomic.Int64
		s.before = func(string, []string) error { return map[int64]error{int64(n): errDown}[sent.Add(1)-1] }
		wantError(t, "Create", s.handle(small).Create(t.Context()), errDown)
		s.before = nil
		if err := s.handle(small).Check(t.Context()); err != nil && s.size() > 0 {
			t.Errorf("a failure of command %d left %d shards: %v", n, s.size(), err)
		}
	}
}

// One Create fails and cleans up, at each point of another's work.
func TestCreateOutlivesOneThatGivesUp(t *testing.T) {
	for n := range createCommands(t) {
		s := newServer(t)
		failing := &server{Server: s.Server, before: func(_ string, args []string) error {
			return map[bool]error{true: errDown}[args[1] == amendScript]
		}}
		var once sync.Once
		s.failAfter(n, func() error {
			once.Do(func() { _ = failing.handle(small).Create(t.Context()) }) // it succeeds if it comes late
			return nil
		})
		wantError(t, fmt.Sprint("disturbed after ", n, " commands"), s.handle(small).Create(t.Context()), nil)
	}
}

func TestCreateTooLargeForTheServer(t *testing.T) {
	s := ownServer(t, "--maxmemory", "8mb")
	tooLarge := Config{Bits: 8 * 32 << 20, Hashes: 3}
	if err := s.handle(tooLarge).Create(t.Context()); !strings.Contains(fmt.Sprint(err), "OOM") {
		t.Errorf("Create gave %v", err)
	}
	s.wantSize(t, 0)

	s.Do("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
	wantError(t, "Create on a server that evicts", s.handle(tooLarge).Create(t.Context()), ErrLost)
	s.wantSize(t, 0)
	wantError(t, "a smaller one", s.handle(small).Create(t.Context()), nil)
}

func TestCreateFinishesNoRebuild(t *testing.T) {
	s := newServer(t)
	wantError(t, "Rebuild", s.handle(small).Rebuild(t.Context(), from(nil, down)), errDown)
	wantError(t, "Create", s.handle(small).Create(t.Context()), ErrIncomplete)
	s.wantSize(t, 4)
}

// A slow Create makes a shard that it found missing, though by then the
// filter has been finished and filled, and that shard evicted.
func TestSlowCreateBringsNoShardBack(t *testing.T) {
	s, keys := newServer(t), testkit.Keys(1, 100)
	slow := &server{Server: s.Server}
	f := s.handle(small)
	var once sync.Once
	slow.failAfter(5, func() error { // the inspections and shard 0
		once.Do(func() {
			wantError(t, "Create", f.Create(t.Context()), nil)
			wantAdded(t, f, keys, len(keys), nil)
			s.call("DEL", f.key(2))
		})
		return nil
	})
	wantError(t, "the slow Create", slow.handle(small).Create(t.Context()), ErrIncomplete)
	wantAll(t, s.handle(small), keys, ErrIncomplete)
}

func TestCreateAfterAFlushFoolsNoOldHandle(t *testing.T) {
	s, keys := newServer(t), testkit.Keys(1, 100)
	old := s.handle(small)
	wantError(t, "Create", old.Create(t.Context()), nil)
	wantAdded(t, old, keys, len(keys), nil)
	reader := testkit.Must(Open(t.Context(), s.do, "f", small))
	s.call("FLUSHALL")
	newcomer := s.handle(small)
	wantError(t, "a newcomer's Create", newcomer.Create(t.Context()), nil)
	wantAll(t, old, keys, ErrLost)
	wantAll(t, reader, keys, ErrLost)
	wantFound(t, newcomer, keys, 0, nil)

	wantError(t, "starting over", old.Create(t.Context()), nil)
	s.built(t, small, keys)
	wantAll(t, reader, keys, nil)
}

// The first Create stops before its last step, when the other shards answer.
func TestCreateEmptiesNoShardThatIsInUse(t *testing.T) {
	s, keys := newServer(t), testkit.Keys(1, 100)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.before = func(key string, args []string) error {
		if key == "f:bloom:0" && args[1] == amendScript {
			cancel()
		}
		return nil
	}
	f := s.handle(small)
	wantError(t, "the first Create", f.Create(ctx), context.Canceled)
	s.before = nil
	wantError(t, "Add", f.AddStringBatch(t.Context(), nil, keys), ErrIncomplete)
	wantError(t, "the second", f.Create(t.Context()), nil)
	wantAll(t, f, keys, nil)
}

// One Create fails only after another has finished the filter.
func TestCreateThatFailsLateDeletesNothing(t *testing.T) {
	s, keys := newServer(t), testkit.Keys(1, 100)
	f := s.handle(small)
	var once sync.Once
	failing := &server{Server: s.Server, before: func(_ string, args []string) error {
		if args[1] != amendScript {
			return nil
		}
		once.Do(func() {
			wantError(t, "Create", f.Create(t.Context()), nil)
			wantAdded(t, f, keys, len(keys), nil)
		})
		return errDown
	}}
	wantError(t, "the failing Create", failing.handle(small).Create(t.Context()), errDown)
	wantAll(t, f, keys, nil)
}

package redisfilter

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

var early, late, later = testkit.Keys(1, 50), testkit.Keys(2, 50), testkit.Keys(3, 50)

func (s *server) open(t *testing.T) *Filter {
	t.Helper()
	f, err := Open(t.Context(), s.do, "f", small)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (s *server) wantOpen(t *testing.T, want error) {
	t.Helper()
	_, err := Open(t.Context(), s.do, "f", small)
	wantError(t, "Open", err, want)
}

// stripTrailers leaves the shards as the first release writes them.
func (s *server) stripTrailers(f *Filter) {
	for shard := range f.shards {
		s.call("SET", f.key(shard), s.get(f.key(shard))[:f.trailerStart()])
	}
}

// Each kind of call sees the newer state, and each kind notices its loss.
func TestHandleThatSawMoreNoticesARollback(t *testing.T) {
	calls := map[string]func(*Filter) error{
		"Add":      func(f *Filter) error { return f.AddStringBatch(t.Context(), nil, late) },
		"Contains": func(f *Filter) error { return f.ContainsStringBatch(t.Context(), make([]bool, len(late)), late) },
		"Check":    func(f *Filter) error { return f.Check(t.Context()) },
	}
	for first, see := range calls {
		for second, notice := range calls {
			for _, catchUp := range []bool{false, true} {
				s := newServer(t)
				writer := s.built(t, small, early)
				f, idle, restore := s.open(t), s.open(t), s.snapshot()
				if first != "Add" {
					wantAdded(t, writer, late, len(late), nil)
				}
				wantError(t, first, see(f), nil)
				restore()
				for i := 0; catchUp && i < len(later); i++ { // takes the counts past what f saw
					wantAdded(t, idle, later[i:i+1], 1, nil)
				}
				wantError(t, first+" and then "+second, notice(f), ErrLost)
				wantAll(t, f, late, ErrLost)
				wantAll(t, idle, late, ErrLost)
				s.wantOpen(t, ErrLost)
			}
		}
	}
}

// The witness is set again when another handle adds the same key.
func TestCountAloneShowsARollback(t *testing.T) {
	for _, notice := range []func(*Filter){
		func(f *Filter) { wantAll(t, f, late[:1], ErrLost) },
		func(f *Filter) { wantAdded(t, f, late[:1], 0, ErrLost) },
	} {
		s := newServer(t)
		f, restore := s.built(t, oneShard, nil), s.snapshot()
		wantAdded(t, f, late[:1], 1, nil)
		wantAdded(t, f, late[1:2], 1, nil)
		restore()
		wantAdded(t, s.handle(oneShard), late[1:2], 1, nil)
		notice(f)
	}
}

func TestCreateAcceptsARollback(t *testing.T) {
	s := newServer(t)
	f := s.built(t, small, early)
	reader, restore := s.open(t), s.snapshot()
	wantAdded(t, f, late, len(late), nil)
	wantAll(t, reader, late, nil)
	restore()
	wantAdded(t, f, later, 0, ErrLost)

	wantError(t, "Create", f.Create(t.Context()), nil)
	wantFound(t, f, slices.Concat(early, late, later), len(early), nil)
	wantAll(t, reader, late, ErrLost)
	wantAdded(t, f, late, len(late), nil) // which sets the reader's witnesses again
	wantAll(t, reader, late, ErrLost)
	wantAdded(t, reader, later, 0, ErrLost)
	wantAdded(t, s.open(t), later, len(later), nil)

	wantError(t, "the reader's Create", reader.Create(t.Context()), nil)
	wantAll(t, reader, later, nil)
}

func TestRollbackToAnEarlierBuild(t *testing.T) {
	for _, trailers := range []bool{true, false} {
		s := newServer(t)
		first := s.built(t, small, early)
		if !trailers {
			s.stripTrailers(first)
		}
		restore := s.snapshot()
		f := s.built(t, small, late)
		if trailers {
			f = s.open(t) // one that never saw the earlier build
		}
		restore()
		wantAll(t, f, late, ErrLost)
		s.call("FLUSHALL")
		s.built(t, small, later)
		wantAdded(t, f, late, len(late), nil)
		wantAll(t, f, later, nil)
	}
}

func TestRebuildOnAMachineWhoseClockIsBehind(t *testing.T) {
	s := newServer(t)
	f := s.built(t, small, early)
	for shard := range f.shards {
		s.call("SETRANGE", f.key(shard), decimal(f.trailerStart()), trailer{count: 1 << 52}.encode())
	}
	wantAll(t, f, early, nil)
	s.built(t, small, late)
	wantAll(t, f, late, nil)

	s.call("FLUSHALL")
	wantError(t, "Rebuild", f.Rebuild(t.Context(), from(later, nil)), nil)
	wantAll(t, f, later, nil)
}

func TestRollbackDuringARebuild(t *testing.T) {
	s := newServer(t)
	f := s.handle(small)
	wantError(t, "Rebuild", f.Rebuild(t.Context(), from(nil, func() error {
		restore := s.snapshot()
		wantAdded(t, f, late, 0, ErrIncomplete)
		restore()
		return nil
	})), ErrLost)
	s.wantOpen(t, ErrIncomplete)
}

func TestFilterWithoutTrailersGetsThem(t *testing.T) {
	s := newServer(t)
	running := s.built(t, small, nil)
	s.stripTrailers(s.built(t, small, early))
	wantAll(t, running, early, nil)
	wantAdded(t, running, later, len(later), nil)
	restore := s.snapshot()
	wantAdded(t, running, late, len(late), nil)
	reader := s.open(t)
	restore()
	wantAll(t, reader, late, ErrLost)
}

func TestRestartFromASnapshot(t *testing.T) {
	s := ownServer(t)
	f, idle := s.built(t, small, early), s.open(t)
	s.Do("SAVE")
	wantAdded(t, s.open(t), late, len(late), nil)
	wantAll(t, f, late[:1], nil) // so it saw one shard move on
	s.Restart()

	newcomer := s.handle(small)
	wantAll(t, newcomer, late, ErrLost)
	wantAdded(t, newcomer, later, 0, ErrLost)
	s.wantOpen(t, ErrLost)
	wantAll(t, f, late[:1], ErrLost)
	wantAll(t, f, late, ErrLost)
	wantAll(t, idle, late[:1], ErrLost)
	wantAll(t, idle, late, ErrLost)

	wantError(t, "Create", s.handle(small).Create(t.Context()), nil)
	wantFound(t, newcomer, slices.Concat(early, late, later), len(early)+len(later), nil)
	wantAll(t, f, late[:1], ErrLost)
	wantAll(t, idle, early, nil)
	s.wantOpen(t, nil)
}

func TestBreaksWith(t *testing.T) {
	for _, c := range []struct {
		server, stamp string
		want          bool
	}{
		{"aaaaaaaa00000000", "aaaaaaaa00000000", false},
		{"bbbbbbbb00000000", "aaaaaaaa00000000", true},
		{"aaaaaaaacccccccc", "aaaaaaaa00000000", true},
		{"aaaaaaaacccccccc", "aaaaaaaacccccccc", false},
		{"aaaaaaaa00000000", "aaaaaaaacccccccc", false},
		{"", "aaaaaaaa00000000", false},
		{"aaaaaaaa00000000", "", false},
	} {
		if got := parseIdentity(c.server).breaksWith(parseIdentity(c.stamp)); got != c.want {
			t.Errorf("server %q, stamp %q: %v", c.server, c.stamp, got)
		}
	}
}

func TestConcurrentCallsRaiseNoFalseAlarm(t *testing.T) {
	s := newServer(t)
	f := s.built(t, small, nil)
	s.jitter(1)
	var wg sync.WaitGroup
	for caller := range uint64(8) {
		wg.Go(func() {
			for i, key := range testkit.Keys(caller, 50) {
				var err error
				if caller == 0 && i%10 == 0 {
					err = s.handle(small).Rebuild(t.Context(), nil)
				}
				_, addErr := f.AddString(t.Context(), key)
				_, lookErr := f.ContainsString(t.Context(), key)
				for _, err := range []error{err, addErr, lookErr} {
					if err != nil && !errors.Is(err, ErrIncomplete) {
						t.Error(err)
					}
				}
			}
		})
	}
	wg.Wait()
	wantError(t, "Check", f.Check(t.Context()), nil)
}

var oneShard = Config{Bits: 10_000, Hashes: 5, Shards: 1}

// A key that was stored with nobody told could never be claimed again.
func TestAddToARolledBackShardStoresNothing(t *testing.T) {
	for name, catchUp := range map[string][]string{"count": late[1:2], "witness": later[:3]} {
		s := newServer(t)
		f, restore := s.built(t, oneShard, nil), s.snapshot()
		wantAdded(t, f, late[:1], 1, nil)
		wantAdded(t, f, late[1:2], 1, nil)
		restore()
		other := s.handle(oneShard)
		for _, key := range catchUp {
			wantAdded(t, other, []string{key}, 1, nil)
		}
		wantAdded(t, f, early, 0, ErrLost)
		wantError(t, name, other.Create(t.Context()), nil)

		// Nor does it once the count and the witness have both been made good.
		wantAdded(t, other, late[:1], 1, nil)
		wantError(t, name, other.AddStringBatch(t.Context(), nil, late[1:]), nil)
		f.memories[0].verified = true
		wantAdded(t, f, early, 0, ErrLost)
		wantFound(t, other, early, 0, nil)
	}
}

// interrupt runs event once, after the server has carried out the next lookup and
// before its reply arrives.
func (s *server) interrupt(event func()) {
	s.after = func(args []string) {
		if args[0] == "BITFIELD_RO" {
			s.after = nil
			event()
		}
	}
}

func TestLateReplyTakesNothingBack(t *testing.T) {
	s := newServer(t)
	f, restore := s.built(t, oneShard, early), s.snapshot()
	s.interrupt(func() { wantAdded(t, f, late, len(late), nil) })
	wantAll(t, f, early, nil)
	restore()
	wantAll(t, f, late, ErrLost)
}

func TestLateNewsOfARollbackUndoesNoCreate(t *testing.T) {
	for _, own := range []bool{true, false} {
		s := newServer(t)
		f, restore := s.built(t, oneShard, early), s.snapshot()
		wantAdded(t, f, late, len(late), nil)
		creator := f
		if !own {
			creator = testkit.Must(Open(t.Context(), s.do, "f", oneShard))
		}
		restore()
		s.interrupt(func() { wantError(t, "Create", creator.Create(t.Context()), nil) })
		wantAll(t, f, late, ErrLost)
		wantAll(t, creator, early, nil)
	}
}

func TestCreateAcceptsNoHalfBuiltShard(t *testing.T) {
	s := newServer(t)
	f := s.handle(oneShard)
	wantError(t, "Rebuild", f.Rebuild(t.Context(), from(nil, down)), errDown)
	restore := s.snapshot()
	wantAdded(t, f, late, 0, ErrIncomplete)
	restore()
	wantAll(t, f, late, ErrLost)
	wantError(t, "Create", f.Create(t.Context()), ErrIncomplete)
}

func TestFilterMadeWithoutInfoGetsAStamp(t *testing.T) {
	s := ownServer(t)
	s.Do("ACL", "SETUSER", "default", "-info")
	s.built(t, small, early)
	s.Do("ACL", "SETUSER", "default", "+info")
	s.wantOpen(t, nil)
	s.Do("SAVE")
	s.Restart()
	s.wantOpen(t, ErrLost)
}

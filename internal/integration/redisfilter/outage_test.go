package redisfilter

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marrow/marrow/bloom/redisfilter"
	"github.com/marrow/marrow/internal/integration/clients"
	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

const (
	deadline = 300 * time.Millisecond
	overdue  = deadline + 3*time.Second // on a busy machine too
)

func (r rig) eventually(what string, done func() bool) {
	r.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			r.Fatal("still waiting for " + what)
		}
	}
}

// A reader looks up known keys throughout, while one server comes back first
// with its data and then without.
func stopAndRestart(r rig) {
	keys, victim := testkit.Keys(1, 100), r.servers[0]
	f := r.built(exact, keys)

	var outcome atomic.Pointer[error] // of the reader's latest call
	await := func(what string, matches func(error) bool) {
		r.Helper()
		outcome.Store(nil)
		r.eventually(what, func() bool { return outcome.Load() != nil && matches(*outcome.Load()) })
	}
	works := func(err error) bool { return err == nil }
	running, stop := context.WithCancel(r.Context())
	var reader sync.WaitGroup
	defer reader.Wait()
	defer stop()
	reader.Go(func() {
		for found := make([]bool, len(keys)); running.Err() == nil; time.Sleep(10 * time.Millisecond) {
			start := time.Now()
			ctx, cancel := context.WithTimeout(running, deadline)
			err := f.ContainsStringBatch(ctx, found, keys)
			cancel()
			if took := time.Since(start); took > overdue || count(found) != len(keys) {
				r.Errorf("found %d keys in %v, with error %v", count(found), took, err)
			}
			outcome.Store(&err)
		}
	})

	victim.Do("SAVE")
	victim.Stop()
	await("the client's error", func(err error) bool { return err != nil && !errors.Is(err, redisfilter.ErrLost) })
	victim.Restart()
	await("recovery", works)

	victim.Do("FLUSHALL")
	victim.Do("SAVE")
	victim.Restart()
	r.eventually("ErrLost", func() bool { return errors.Is(f.Check(r.Context()), redisfilter.ErrLost) })
	r.eventually("a rebuild", func() bool { return f.Rebuild(r.Context(), from(keys)) == nil })
	await("recovery after the rebuild", works)
}

func single(t *testing.T, program redistest.Program) rig {
	servers := []*redistest.Server{program.Start(t)}
	return rig{t, servers, clients.All[0].Open(t, servers...)}
}

func TestServerThatStopsAnswering(t *testing.T) {
	for _, client := range clients.All {
		r, keys := single(t, redistest.Programs(t)[0]), testkit.Keys(1, 100)
		r.do = client.Open(t, r.servers...)
		f := r.built(exact, keys)
		r.servers[0].Do("CLIENT", "PAUSE", "60000")
		ctx, cancel := context.WithTimeout(t.Context(), deadline)
		start := time.Now()
		err := f.AddStringBatch(ctx, nil, keys)
		cancel()
		if took := time.Since(start); err == nil || took > overdue {
			t.Errorf("%s: error %v after %v", client.Name, err, took)
		}
		r.servers[0].Stop()
	}
}

func TestMemoryLimit(t *testing.T) {
	for _, program := range redistest.Programs(t) {
		t.Run(program.String(), func(t *testing.T) {
			r, keys := single(t, program), testkit.Keys(1, 200)
			config := redisfilter.Config{Bits: 8 * 32 << 20, Hashes: 3}
			f := r.built(config, keys)

			r.servers[0].Do("CONFIG", "SET", "maxmemory", "20mb")
			r.wantFound(f, keys, len(keys), nil)
			err := testkit.Must(redisfilter.New(r.do, "another", config)).Create(t.Context())
			if err == nil || !strings.Contains(err.Error(), "OOM") {
				t.Errorf("Create on a full server gave %v", err)
			}
			r.want("Create of the filter that is there", r.handle(config).Create(t.Context()), nil)

			r.servers[0].Do("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
			r.eventually("eviction", func() bool { return errors.Is(f.Check(t.Context()), redisfilter.ErrLost) })
			r.want("Add", f.AddStringBatch(t.Context(), nil, keys), redisfilter.ErrLost)
			r.wantFound(f, keys, len(keys), redisfilter.ErrLost)
		})
	}
}

// One node has no space for its shards, and the others have.
func TestCreateTooLargeLeavesNothing(t *testing.T) {
	eachLayout(t, func(t *testing.T, servers []*redistest.Server) {
		servers[len(servers)-1].Do("CONFIG", "SET", "maxmemory", "8mb")
		for _, client := range clients.All {
			r := rig{t, servers, client.Open(t, servers...)}
			err := r.handle(redisfilter.Config{Bits: 8 * 48 << 20, Hashes: 3}).Create(t.Context())
			if each, total := r.storedKeys(); err == nil || !strings.Contains(err.Error(), "OOM") || total != 0 {
				t.Errorf("%s: Create left %v shards, and gave %v", client.Name, each, err)
			}
		}
	})
}

func TestLostReplyIsAnError(t *testing.T) {
	for _, client := range clients.All {
		r, keys := single(t, redistest.Programs(t)[0]), testkit.Keys(1, 1000)
		proxy := r.servers[0].StartProxy()
		r.do = client.Open(t, &redistest.Server{Addr: proxy.Addr})
		f, added := r.built(exact, nil), make([]bool, len(keys))
		proxy.LoseReply("f:bloom:7")
		if err := f.AddStringBatch(t.Context(), added, keys); err == nil || errors.Is(err, redisfilter.ErrLost) {
			t.Errorf("%s: %d keys were claimed, with error %v", client.Name, count(added), err)
		}
		r.eventually("a new connection", func() bool { return f.Check(t.Context()) == nil })
	}
}

func TestBeyondTheLongestString(t *testing.T) {
	if testing.Short() {
		t.Skip("the server takes 1 GiB")
	}
	r, keys := single(t, redistest.Programs(t)[0]), testkit.Keys(1, 20)
	r.do = r.servers[0].Send // on a busy machine, zeroing a shard outlasts go-redis's read timeout
	const longest = 512 << 20
	f := r.built(redisfilter.Config{Bits: 2 * 8 * (longest - 32), Hashes: 4, Shards: 2}, keys)
	r.wantFound(f, append(testkit.Keys(2, 20), keys...), len(keys), nil)
	for _, key := range []string{"f:bloom:0", "f:bloom:1"} {
		if size := r.send(key, "STRLEN", key); size != int64(longest) {
			t.Errorf("%s has %v bytes", key, size)
		}
	}
	// With no space for a trailer, a handle still notices the loss of its own keys.
	r.wantAdded(f, []string{"x"}, 1, nil)
	for _, key := range []string{"f:bloom:0", "f:bloom:1"} {
		r.send(key, "EVAL", `local zeros = string.rep('\0', 2^20)
			for at = 32, 2^29 - 1, 2^20 do redis.call('SETRANGE', KEYS[1], string.format('%d', math.min(at, 2^29 - 2^20)), zeros) end
			return 1`, "1", key)
	}
	r.wantFound(f, []string{"x"}, 1, redisfilter.ErrLost)
}

// One shard takes the longest commands that the package sends.
func TestMeasuredRate(t *testing.T) {
	r, keys := single(t, redistest.Programs(t)[0]), testkit.Keys(1, 40_000)
	f := r.built(redisfilter.Config{Capacity: len(keys), ErrorRate: 0.01, Shards: 1}, nil)
	r.want("Add", f.AddStringBatch(t.Context(), nil, keys), nil)
	r.wantFound(f, keys, len(keys), nil)
	found := make([]bool, len(keys))
	r.want("Contains", f.ContainsStringBatch(t.Context(), found, testkit.Keys(2, len(keys))), nil)
	if n := count(found); n < 250 || n > 400 {
		t.Errorf("%d false positives in %d", n, len(keys))
	}
}

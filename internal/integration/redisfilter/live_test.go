package redisfilter

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/marrow/marrow/bloom/redisfilter"
	"github.com/marrow/marrow/internal/integration/clients"
	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

// exact is a filter in which the tests meet no false positive.
var exact = redisfilter.Config{Capacity: 2000, ErrorRate: 1e-9, Shards: 16}

// A rig is one client of one set of servers.
type rig struct {
	*testing.T
	servers []*redistest.Server
	do      clients.Do
}

func (r rig) handle(c redisfilter.Config) *redisfilter.Filter {
	return testkit.Must(redisfilter.New(r.do, "f", c))
}

func (r rig) built(c redisfilter.Config, keys []string) *redisfilter.Filter {
	r.Helper()
	f := r.handle(c)
	if err := f.Rebuild(r.Context(), from(keys)); err != nil {
		r.Fatal(err)
	}
	return f
}

func (r rig) want(what string, err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Errorf("%s: error %v, want %v", what, err, want)
	}
}

// wantFound checks how many keys count as present, and the error.
func (r rig) wantFound(f *redisfilter.Filter, keys []string, n int, want error) {
	r.Helper()
	found := make([]bool, len(keys))
	if err := f.ContainsStringBatch(r.Context(), found, keys); count(found) != n || !errors.Is(err, want) {
		r.Errorf("found %d keys with error %v, want %d and %v", count(found), err, n, want)
	}
}

// wantAdded adds the keys, and checks how many were new, and the error.
func (r rig) wantAdded(f *redisfilter.Filter, keys []string, n int, want error) {
	r.Helper()
	added := make([]bool, len(keys))
	if err := f.AddStringBatch(r.Context(), added, keys); count(added) != n || !errors.Is(err, want) {
		r.Errorf("added %d keys with error %v, want %d and %v", count(added), err, n, want)
	}
}

func (r rig) wantOpen(want error) *redisfilter.Filter {
	r.Helper()
	f, err := redisfilter.Open(r.Context(), r.do, "f", exact)
	if !errors.Is(err, want) {
		r.Fatalf("Open: error %v, want %v", err, want)
	}
	return f
}

func (r rig) onAll(args ...string) (replies []string) {
	for _, s := range r.servers {
		replies = append(replies, s.Do(args...))
	}
	return replies
}

// storedKeys returns the number of keys on each server.
func (r rig) storedKeys() (each []int, total int) {
	for _, reply := range r.onAll("DBSIZE") {
		each = append(each, testkit.Must(strconv.Atoi(reply)))
		total += each[len(each)-1]
	}
	return each, total
}

func (r rig) send(key string, args ...string) any {
	r.Helper()
	reply, err := r.do(r.Context(), key, args)
	if err != nil {
		r.Fatal(err)
	}
	return reply
}

func count(results []bool) (n int) {
	for _, result := range results {
		if result {
			n++
		}
	}
	return n
}

func from(keys []string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, key := range keys {
			if !yield(key, nil) {
				return
			}
		}
	}
}

func TestLive(t *testing.T) {
	cases := []struct {
		name string
		run  func(rig)
	}{
		{"answers", answers}, {"racing callers", racingCallers}, {"one command a shard", oneCommandAShard},
		{"other shape", otherShape}, {"lost shard", lostShard}, {"half-finished rebuild", halfFinishedRebuild},
		{"stop and restart", stopAndRestart}, {"snapshot restored", snapshotRestored}, {"cancelled Create", cancelledCreate},
		{"raised capacity", raisedCapacity},
	}
	eachLayout(t, func(t *testing.T, servers []*redistest.Server) {
		for _, client := range clients.All {
			for _, c := range cases {
				t.Run(client.Name+"/"+c.name, func(t *testing.T) {
					r := rig{t, servers, client.Open(t, servers...)}
					r.onAll("FLUSHALL")
					c.run(r)
				})
			}
		}
	})
}

// eachProgram runs test for each installed server. Most of the time goes on
// waiting for clusters to form, so all run at once.
func eachProgram(t *testing.T, test func(*testing.T, redistest.Program)) {
	t.Parallel()
	for _, program := range redistest.Programs(t) {
		t.Run(program.String(), func(t *testing.T) {
			t.Parallel()
			test(t, program)
		})
	}
}

// eachLayout runs test for each installed server, alone and as a cluster.
func eachLayout(t *testing.T, test func(*testing.T, []*redistest.Server)) {
	eachProgram(t, func(t *testing.T, program redistest.Program) {
		t.Run("alone", func(t *testing.T) { test(t, []*redistest.Server{program.Start(t)}) })
		t.Run("cluster", func(t *testing.T) { test(t, program.StartCluster(t, 3)) })
	})
}

func answers(r rig) {
	f := r.handle(exact)
	r.want("Create", f.Create(r.Context()), nil)
	if each, total := r.storedKeys(); total != 16 || slices.Contains(each, 0) {
		r.Errorf("shards on each server: %v", each)
	}
	keys := append(testkit.Keys(1, 1000), "", "\x00\xff", "{tag}", "a b\r\nDEL f:bloom:0")
	added := make([]bool, 2*len(keys))
	r.want("Add", f.AddStringBatch(r.Context(), added, slices.Concat(keys, keys)), nil)
	if first, second := count(added[:len(keys)]), count(added[len(keys):]); first != len(keys) || second != 0 {
		r.Errorf("%d of %d keys were new, and %d when repeated", first, len(keys), second)
	}
	r.onAll("SCRIPT", "FLUSH")
	if added, err := f.Add(r.Context(), []byte("one more")); !added || err != nil {
		r.Errorf("after SCRIPT FLUSH: added %v, error %v", added, err)
	}
	other := testkit.Must(redisfilter.Open(r.Context(), r.do, "f", exact))
	r.wantFound(other, keys, len(keys), nil)
	r.wantFound(other, testkit.Keys(2, 1000), 0, nil)

	r.want("Drop", f.Drop(r.Context()), nil)
	r.want("Add after Drop", other.AddStringBatch(r.Context(), nil, keys), redisfilter.ErrLost)
	if _, total := r.storedKeys(); total != 0 {
		r.Errorf("%d keys remain", total)
	}
}

// Fifty callers create the filter and add the same keys, all at once.
func racingCallers(r rig) {
	keys := testkit.Keys(1, 40)
	told := make([]atomic.Int64, len(keys))
	var wg sync.WaitGroup
	for caller := range 50 {
		wg.Go(func() {
			f, added := r.handle(exact), make([]bool, len(keys))
			err := f.Create(r.Context())
			if caller%2 == 0 && err == nil {
				err = f.AddStringBatch(r.Context(), added, keys)
			}
			for i := 0; caller%2 == 1 && err == nil && i < len(keys); i++ {
				added[i], err = f.AddString(r.Context(), keys[i])
			}
			r.want("Create and Add", err, nil)
			for i := range added {
				if added[i] {
					told[i].Add(1)
				}
			}
		})
	}
	wg.Wait()
	for i := range told {
		if n := told[i].Load(); n != 1 {
			r.Errorf("%d callers were told that key %d is new", n, i)
		}
	}
}

func oneCommandAShard(r rig) {
	var commands atomic.Int64
	do, keys := r.do, testkit.Keys(1, 2000)
	r.do = func(ctx context.Context, key string, args []string) (any, error) {
		commands.Add(1)
		return do(ctx, key, args)
	}
	f := r.built(exact, nil)
	r.want("Check", f.Check(r.Context()), nil)
	commands.Store(0)
	r.want("Add", f.AddStringBatch(r.Context(), nil, keys), nil)
	r.wantFound(f, keys, len(keys), nil)
	if commands.Load() != 2*16 {
		r.Errorf("two batches took %d commands", commands.Load())
	}
}

func otherShape(r rig) {
	keys, other := testkit.Keys(1, 100), redisfilter.Config{Bits: 100_000, Hashes: 7, Shards: 3}
	f := r.built(exact, keys)
	_, err := redisfilter.Open(r.Context(), r.do, "f", other)
	r.want("Open", err, redisfilter.ErrMismatch)
	before := r.send("f:bloom:0", "GET", "f:bloom:0")
	r.want("Add", r.handle(other).AddStringBatch(r.Context(), nil, keys), redisfilter.ErrMismatch)
	if r.send("f:bloom:0", "GET", "f:bloom:0") != before {
		r.Error("an Add in another shape changed a shard")
	}
	r.wantFound(r.built(other, keys), keys, len(keys), nil)
	r.wantFound(f, keys, len(keys), redisfilter.ErrMismatch)
	if _, total := r.storedKeys(); total != 3 {
		r.Errorf("%d shards after a rebuild in 3", total)
	}
}

func raisedCapacity(r rig) {
	keys := testkit.Keys(1, 50)
	r.built(redisfilter.Config{Capacity: 10_000, ErrorRate: 0.01}, keys)
	f := r.handle(redisfilter.Config{Capacity: 100_000, ErrorRate: 0.01})
	for _, key := range keys {
		r.wantFound(f, []string{key}, 1, redisfilter.ErrMismatch)
	}
}

// The context ends at points all through Create, with other commands in flight.
func cancelledCreate(r rig) {
	for commands := int64(5); commands < 70; commands += 6 {
		r.onAll("FLUSHALL")
		ctx, cancel := context.WithCancel(r.Context())
		var sent atomic.Int64
		first := testkit.Must(redisfilter.New(func(ctx context.Context, key string, args []string) (any, error) {
			if sent.Add(1) == commands {
				cancel()
			}
			return r.do(ctx, key, args)
		}, "f", exact))
		r.want("the first Create", first.Create(ctx), context.Canceled)
		cancel()
		f := r.handle(exact)
		r.want("the next Create", f.Create(r.Context()), nil)
		r.wantFound(f, testkit.Keys(1, 50), 0, nil)
	}
}

func lostShard(r rig) {
	keys := testkit.Keys(1, 300)
	for _, lose := range []func(){
		func() { r.send("f:bloom:5", "DEL", "f:bloom:5") },
		func() { r.servers[0].Do("FLUSHALL") },
	} {
		f := r.built(exact, keys)
		lose()
		_, before := r.storedKeys()
		r.want("Add", f.AddStringBatch(r.Context(), nil, keys), redisfilter.ErrLost)
		_, err := redisfilter.Open(r.Context(), r.do, "f", exact)
		r.want("Open", err, redisfilter.ErrLost)
		if _, after := r.storedKeys(); after != before {
			r.Errorf("%d shards came back", after-before)
		}
		_ = r.handle(exact).Create(r.Context()) // it succeeds if no shard is left
		r.wantFound(f, keys, len(keys), redisfilter.ErrLost)
	}
}

func halfFinishedRebuild(r rig) {
	keys, broken := testkit.Keys(1, 300), errors.New("the database went away")
	f := r.built(exact, keys)
	r.want("Rebuild", r.handle(exact).Rebuild(r.Context(), func(yield func(string, error) bool) { yield("", broken) }), broken)
	r.wantFound(f, keys, len(keys), redisfilter.ErrIncomplete)

	r.want("the next Rebuild", r.handle(exact).Rebuild(r.Context(), func(yield func(string, error) bool) {
		r.want("Add meanwhile", f.AddStringBatch(r.Context(), nil, keys[:100]), redisfilter.ErrIncomplete)
		from(keys[100:200])(yield)
	}), nil)
	r.wantFound(f, keys, 200, nil)
}

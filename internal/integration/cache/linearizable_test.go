package cache

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/marrow/marrow/dict/cache"
	"github.com/marrow/marrow/internal/testkit"
)

type opKind int

const (
	get opKind = iota
	set
	setIfAbsent
	remove
	hasTTL
	clearKey // a Clear, as one key sees it
	evict    // the cache dropped this value, some time before it told OnEvict
	// A GetOrLoad that runs its own load is two steps. If it returns another's value,
	// it may be one that was never stored, so all that is checked is the value's key.
	startLoad
	endLoad
)

// A call's value is unique in its history, and never 0. Its answer is a value too,
// where 0 is absent; remove and hasTTL answer 1 for present.
type call struct {
	kind       opKind
	key, value int
}

// A keyState is all that a sequential cache knows of one key.
type keyState struct {
	value   int
	loading int // the value of the load that no write has overtaken, or 0
}

func step(s keyState, c call, answer int) (bool, keyState) {
	switch c.kind {
	case get:
		return answer == s.value, s
	case hasTTL:
		return answer == min(s.value, 1), s
	case set:
		return true, keyState{value: c.value}
	case setIfAbsent:
		if s.value != 0 {
			return answer == s.value, s
		}
		return answer == 0, keyState{value: c.value}
	case remove:
		return answer == min(s.value, 1), keyState{}
	case clearKey:
		return true, keyState{}
	case evict:
		return s.value == c.value, keyState{loading: s.loading}
	case startLoad:
		return s == keyState{}, keyState{loading: c.value}
	default: // endLoad
		if s.loading == c.value {
			return true, keyState{value: c.value}
		}
		return true, s
	}
}

var model = porcupine.Model{
	Init: func() any { return keyState{} },
	Step: func(state, input, output any) (bool, any) { return step(state.(keyState), input.(call), output.(int)) },
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byKey := make([][]porcupine.Operation, keys)
		for _, op := range history {
			key := op.Input.(call).key
			byKey[key] = append(byKey[key], op)
		}
		return byKey
	},
}

const (
	keys    = 4
	clients = 4
)

// A subject is the part of a cache that histories use, so that faulty ones can stand in.
type subject[V any] interface {
	Get(int) (V, bool)
	Set(int, V)
	SetIfAbsent(int, V) (V, bool)
	Delete(int) bool
	TTL(int) (time.Duration, bool)
	Clear()
	GetOrLoad(context.Context, int, func(context.Context, int) (V, error)) (V, error)
}

// A recorder makes one history. Its clock is a counter, which orders events exactly.
type recorder[V any] struct {
	encode func(int) V
	decode func(V) int // 0 for the zero V

	clock   atomic.Int64
	mu      sync.Mutex
	history []porcupine.Operation
	began   map[int]int64 // for each value, when the call that brought it began
}

func (r *recorder[V]) record(c call, answer int, start, end int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history = append(r.history, porcupine.Operation{Input: c, Output: answer, Call: start, Return: end})
}

func (r *recorder[V]) onEvict(key int, value V) {
	r.mu.Lock()
	began := r.began[r.decode(value)]
	r.mu.Unlock()
	r.record(call{evict, key, r.decode(value)}, 0, began, r.clock.Add(1))
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (r *recorder[V]) perform(t *testing.T, s subject[V], c call) {
	start := r.clock.Add(1)
	r.mu.Lock()
	r.began[c.value] = start
	r.mu.Unlock()

	var answer int
	switch c.kind {
	case get:
		value, _ := s.Get(c.key)
		answer = r.decode(value)
	case set:
		s.Set(c.key, r.encode(c.value))
	case setIfAbsent:
		prev, _ := s.SetIfAbsent(c.key, r.encode(c.value))
		answer = r.decode(prev)
	case remove:
		answer = oneIf(s.Delete(c.key))
	case hasTTL:
		_, ok := s.TTL(c.key)
		answer = oneIf(ok)
	case clearKey:
		s.Clear()
		end := r.clock.Add(1)
		for key := range keys {
			r.record(call{kind: clearKey, key: key}, 0, start, end)
		}
		return
	default:
		r.getOrLoad(t, s, c, start)
		return
	}
	r.record(c, answer, start, r.clock.Add(1))
}

func (r *recorder[V]) getOrLoad(t *testing.T, s subject[V], c call, start int64) {
	var loadBegan, loadEnded int64
	value, err := s.GetOrLoad(t.Context(), c.key, func(context.Context, int) (V, error) {
		loadBegan = r.clock.Add(1)
		runtime.Gosched() // so that writes come in between
		loadEnded = r.clock.Add(1)
		return r.encode(c.value), nil
	})
	end := r.clock.Add(1)
	if got := r.decode(value); err != nil || got == 0 || got%keys != c.key {
		t.Errorf("loading key %d gave %d, %v", c.key, got, err)
	}
	if loadBegan != 0 {
		r.record(call{startLoad, c.key, c.value}, 0, start, loadBegan)
		r.record(call{endLoad, c.key, c.value}, 0, loadEnded, end)
	}
}

// isLinearizable runs one history on the cache that build makes, and checks it.
func (r *recorder[V]) isLinearizable(t *testing.T, seed int, build func(onEvict func(int, V)) subject[V]) bool {
	r.history, r.began = nil, map[int]int64{}
	s := build(r.onEvict)
	kinds := []opKind{get, get, get, get, set, set, setIfAbsent, setIfAbsent, remove, remove, hasTTL, startLoad, startLoad}
	var wg sync.WaitGroup
	for client := range clients {
		wg.Go(func() {
			random := testkit.Rand(uint64(seed*clients + client))
			for i := range 60 {
				key := random.IntN(keys)
				c := call{kinds[random.IntN(len(kinds))], key, (1+i*clients+client)*keys + key}
				if random.IntN(50) == 0 {
					c.kind = clearKey
				}
				r.perform(t, s, c)
				if random.IntN(4) == 0 {
					runtime.Gosched() // so that the clients mingle even on one core
				}
			}
		})
	}
	wg.Wait()
	return porcupine.CheckOperations(model, r.history)
}

func identity(n int) int { return n }

// An int is overwritten in place, and a string together with its entry.
func intRecorder() *recorder[int] { return &recorder[int]{encode: identity, decode: identity} }

func stringRecorder() *recorder[string] {
	return &recorder[string]{encode: strconv.Itoa, decode: func(s string) int {
		n, _ := strconv.Atoi(s) // "" gives 0
		return n
	}}
}

func TestHistoriesAreLinearizable(t *testing.T) {
	for name, policy := range map[string]cache.Policy{"default": 0, "LRU": cache.LRU, "LFU": cache.LFU} {
		t.Run(name+"/int", func(t *testing.T) { testPolicy(t, intRecorder(), policy) })
		t.Run(name+"/string", func(t *testing.T) { testPolicy(t, stringRecorder(), policy) })
	}
}

func testPolicy[V any](t *testing.T, r *recorder[V], policy cache.Policy) {
	for _, shape := range []struct {
		name     string
		capacity int
		ttl      time.Duration
		cost     func(int, V) int
	}{
		{name: "roomy", capacity: keys},
		{name: "evicting", capacity: 2, ttl: time.Hour},
		{name: "weighted", capacity: 5, cost: func(_ int, v V) int { return 1 + r.decode(v)%3 }},
		{name: "sharded", capacity: 5000, ttl: time.Hour},
	} {
		for seed := range testkit.Size(40, 10) {
			ok := r.isLinearizable(t, seed, func(onEvict func(int, V)) subject[V] {
				config := cache.Config{Capacity: shape.capacity, TTL: shape.ttl, Policy: policy}
				return testkit.Must(cache.NewWith(config, cache.Hooks[int, V]{Cost: shape.cost, OnEvict: onEvict}))
			})
			if !ok {
				t.Fatalf("%s: history %d is not linearizable: %v", shape.name, seed, r.history)
			}
		}
	}
}

// Each of these is right for one goroutine, and wrong for several.
type (
	checkThenSet struct{ subject[int] }
	loadThenSet  struct{ subject[int] }
	deleteToSet  struct{ subject[int] }
)

func (c checkThenSet) SetIfAbsent(key, value int) (int, bool) {
	prev, present := c.Get(key)
	if !present {
		runtime.Gosched()
		c.Set(key, value)
	}
	return prev, present
}

func (c loadThenSet) GetOrLoad(ctx context.Context, key int, load func(context.Context, int) (int, error)) (int, error) {
	return c.subject.GetOrLoad(ctx, key, func(ctx context.Context, key int) (int, error) {
		value, err := load(ctx, key)
		c.Set(key, value) // even if a write has overtaken the load
		return value, err
	})
}

func (c deleteToSet) Set(key, value int) {
	c.Delete(key)
	runtime.Gosched()
	c.subject.Set(key, value)
}

func TestFaultyCachesAreCaught(t *testing.T) {
	for _, spoil := range []func(subject[int]) subject[int]{
		func(s subject[int]) subject[int] { return checkThenSet{s} },
		func(s subject[int]) subject[int] { return loadThenSet{s} },
		func(s subject[int]) subject[int] { return deleteToSet{s} },
	} {
		build := func(func(int, int)) subject[int] {
			return spoil(testkit.Must(cache.New[int, int](cache.Config{Capacity: keys})))
		}
		t.Run(fmt.Sprintf("%T", spoil(nil)), func(t *testing.T) {
			for seed := range 1000 {
				if !intRecorder().isLinearizable(t, seed, build) {
					return
				}
			}
			t.Error("every history passed")
		})
	}
}

package ratelimit

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit"
)

type operation int

const (
	allow operation = iota
	take
	adjust
	reset
	peek
	setLimit
)

const (
	keys       = 3
	firstLimit = 4
	period     = time.Hour
)

type input struct {
	op     operation
	key, n int
}

type output struct {
	ok        bool
	remaining int
}

// A state is a limiter while time stands still, when every policy is a counter.
type state struct {
	limit int
	spent [keys]int
}

func (s state) step(in input) (state, output) {
	spent, out := &s.spent[in.key], output{ok: true}
	switch in.op {
	case allow, take:
		if in.n > s.limit {
			return s, output{}
		}
		out.ok = *spent+in.n <= s.limit
		if out.ok {
			*spent += in.n
		}
	case adjust:
		*spent = max(*spent+in.n, 0)
	case reset:
		*spent = 0
	case peek:
		out.ok = *spent < s.limit
	case setLimit:
		s.limit = in.n
	}
	if in.op == take || in.op == peek {
		out.remaining = max(s.limit-*spent, 0)
	}
	return s, out
}

var uncappedModel = porcupine.Model{
	Init: func() any { return state{limit: firstLimit} },
	Step: func(s, in, out any) (bool, any) {
		next, want := s.(state).step(in.(input))
		return out == want, next
	},
}

// cappedModel has a place for all keys but one. A call that needs a place makes room
// at some moment during the call, so the model lets a key that has spent little be
// dropped at any step. No other key is ever dropped, and a new key is turned away
// only while no other has spent little. Its histories change no limit and cost 1, so
// that a key that was denied has spent much.
var cappedModel = porcupine.NondeterministicModel{
	Init: func() []any { return []any{state{limit: firstLimit}} },
	Step: func(current, given, out any) (next []any) {
		in, states := given.(input), []state{current.(state)}
		for key := range keys {
			for _, s := range states {
				if 0 < s.spent[key] && s.spent[key] <= s.limit/2 {
					s.spent[key] = 0
					states = append(states, s)
				}
			}
		}
		for _, s := range states {
			after, want := s.step(in)
			if !slices.Contains(after.spent[:], 0) { // it would need one place too many
				heavy := 0
				for _, spent := range s.spent {
					if spent > s.limit/2 {
						heavy++
					}
				}
				if heavy == keys-1 && out == (output{}) {
					next = append(next, s)
				}
			} else if out == want {
				next = append(next, after)
			}
		}
		return next
	},
}

type policyFunc = func(limit int) ratelimit.Policy

var policies = map[string]policyFunc{
	"fixed":   func(n int) ratelimit.Policy { return ratelimit.FixedWindow(n, period) },
	"sliding": func(n int) ratelimit.Policy { return ratelimit.SlidingWindow(n, period) },
	"bucket":  func(n int) ratelimit.Policy { return ratelimit.TokenBucket(n, period, n) },
}

func apply(l *ratelimit.Keyed[int], policy policyFunc, in input) output {
	switch in.op {
	case allow:
		return output{ok: l.Allow(in.key)}
	case take:
		d, _ := l.Take(in.key, in.n) // a cost above the limit gives the zero Decision
		return output{d.Allowed, d.Remaining}
	case adjust:
		return output{ok: l.Adjust(in.key, in.n) == nil}
	case reset:
		l.Reset(in.key)
		return output{ok: true}
	case peek:
		d := l.Peek(in.key)[0]
		return output{d.Allowed, d.Remaining}
	}
	return output{ok: l.SetPolicies(policy(in.n)) == nil}
}

// record has several goroutines make random calls of the given sorts.
func record(seed uint64, ops []operation, maxCost int, call func(input) output) []porcupine.Operation {
	const clients, calls = 4, 30
	history := make([]porcupine.Operation, clients*calls)
	var ticks, ready atomic.Int64
	var wg sync.WaitGroup
	for client := range clients {
		wg.Go(func() {
			r := testkit.Rand(seed*clients + uint64(client))
			ready.Add(1)
			for ready.Load() < clients {
				runtime.Gosched()
			}
			for i := range calls {
				in := input{ops[r.IntN(len(ops))], r.IntN(keys), 1}
				switch in.op {
				case take:
					in.n = 1 + r.IntN(maxCost)
				case adjust:
					in.n = r.IntN(7) - 4
				case setLimit:
					in.n = 2 + r.IntN(6)
				}
				start := ticks.Add(1)
				out := call(in)
				history[client*calls+i] = porcupine.Operation{ClientId: client, Input: in, Call: start, Output: out, Return: ticks.Add(1)}
			}
		})
	}
	wg.Wait()
	return history
}

var (
	allOps    = []operation{allow, allow, take, take, take, adjust, adjust, reset, peek, peek, setLimit}
	cappedOps = []operation{allow, allow, allow, take, take, take, take, take, peek, reset}
)

// rejected counts the histories that are not linearizable. The clock of synctest
// stands still while they run.
func rejected(t *testing.T, histories int, model porcupine.Model, history func(seed uint64) []porcupine.Operation) (n int) {
	for seed := range uint64(histories) {
		var ops []porcupine.Operation
		synctest.Test(t, func(*testing.T) { ops = history(seed) })
		if !porcupine.CheckOperations(model, ops) {
			n++
		}
	}
	return n
}

func TestKeyedIsLinearizable(t *testing.T) {
	histories := testkit.Size(200, 30)
	for name, policy := range policies {
		run := func(maxKeys int, ops []operation, maxCost int) func(uint64) []porcupine.Operation {
			return func(seed uint64) []porcupine.Operation {
				l := testkit.Must(ratelimit.NewKeyed[int](maxKeys, policy(firstLimit)))
				return record(seed, ops, maxCost, func(in input) output { return apply(l, policy, in) })
			}
		}
		if n := rejected(t, histories, uncappedModel, run(0, allOps, 3)); n > 0 {
			t.Errorf("%s: %d histories are not linearizable", name, n)
		}
		if n := rejected(t, histories, cappedModel.ToModel(), run(keys-1, cappedOps, 1)); n > 0 {
			t.Errorf("%s, at the cap: %d histories are not linearizable", name, n)
		}
	}
}

// Two plausible faults show that the checks can fail.
func TestFaultsAreCaught(t *testing.T) {
	policy := policies["fixed"]
	lookThenSpend := func(seed uint64) []porcupine.Operation {
		l := testkit.Must(ratelimit.NewKeyed[int](0, policy(firstLimit)))
		return record(seed, allOps, 3, func(in input) output {
			if in.op != allow {
				return apply(l, policy, in)
			}
			fits := l.Peek(in.key)[0].Allowed
			runtime.Gosched()
			return output{ok: fits && l.Adjust(in.key, 1) == nil}
		})
	}
	if rejected(t, 100, uncappedModel, lookThenSpend) == 0 {
		t.Error("an Allow in two steps passed the check")
	}

	evictAnyone := func(seed uint64) []porcupine.Operation {
		l := testkit.Must(ratelimit.NewKeyed[int](keys-1, policy(firstLimit)))
		return record(seed, cappedOps, 1, func(in input) output {
			if in.op == allow && l.Len() == keys-1 {
				l.Reset((in.key + 1) % keys)
			}
			return apply(l, policy, in)
		})
	}
	if rejected(t, 20, cappedModel.ToModel(), evictAnyone) == 0 {
		t.Error("the eviction of exhausted keys passed the check")
	}
}

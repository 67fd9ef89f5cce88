package dict

import (
	"math"
	"slices"
	"testing"
)

func TestALoopThatAddsKeysYieldsTheOldOnesAlone(t *testing.T) {
	for _, n := range []int{1, 8, 500} {
		m, next := numbers(n), n
		var seen []int
		for key := range m.Keys() {
			seen = append(seen, key)
			if len(seen) > n {
				break
			}
			for range 20 {
				m.Set(next, 0)
				next++
			}
		}
		slices.Sort(seen)
		if !slices.Equal(seen, slices.Sorted(numbers(n).Keys())) {
			t.Errorf("%d keys: yielded %v", n, seen)
		}
	}
}

func TestALoopYieldsNothingThatWasAddedAfterAClear(t *testing.T) {
	m, turns := numbers(100), 0
	for range m.All() {
		turns++
		m.Clear()
		for key := range 100 {
			m.Set(100+key, 0)
		}
	}
	if turns != 1 {
		t.Errorf("%d turns", turns)
	}
}

func TestAnInnerLoopSeesWhatTheOuterOneAdded(t *testing.T) {
	m, turns := numbers(50), 0
	for key := range m.Keys() {
		turns++
		m.Set(key+50, 0)
		inner := 0
		for key := range m.Keys() {
			inner++
			m.Set(key, 1)
			m.Set(-1, 0)
		}
		m.Delete(-1)
		if inner != m.Len() {
			t.Fatalf("the inner loop yields %d of %d", inner, m.Len())
		}
	}
	if turns != 50 {
		t.Errorf("the outer loop yields %d of 50", turns)
	}
}

func TestALoopLeavesNoLogBehind(t *testing.T) {
	m := numbers(50)
	for key := range m.Keys() {
		m.Set(key+50, 0)
		m.Set(key+100, 0)
		m.Delete(key + 100)
		if logged := len(*m.loops.added.Load()); logged != 1 || m.Clone().loops.active() {
			t.Errorf("%d keys are logged, or a clone shares the log", logged)
		}
		break
	}
	m.Set(-1, 0)
	if m.loops.active() || m.loops.added.Load() != nil {
		t.Error("writes are still logged")
	}
}

func TestAScanThatAddsKeysReturns(t *testing.T) {
	m, visits := numbers(100), 0
	m.Scan(0, math.MaxInt, func(int, int) {
		visits++
		if visits > 200 {
			t.Fatal("one call goes on feeding on its own keys")
		}
		for range 20 {
			m.Set(m.Len(), 0)
		}
	})
}

// Package measure compares marrow with a peer library on the same work.
//
// Clock speed drifts on shared machines, so the two sides take turns, round by
// round, and their medians are compared.
package measure

import (
	"fmt"
	"runtime"
	"slices"
	"time"
)

// A Row is one comparison.
type Row struct {
	Package string // ours, such as "skiplist"
	Work    string // what is measured, at what size: "get; 1M random int64"
	Peer    string // the other side's short name; empty when there is none
	Unit    string // of one figure, where lower is better; empty means "ns"
	Size    int    // what Ours and Theirs are called with
	Other   int    // ten times Size, or a tenth, to show growth; 0 for none
	Vector  bool   // our side runs assembly, so the row is taken again with none on either side
	Rounds  int    // a side; 0 means at least 9, and more while they are quick

	// Ours and Theirs build their inputs and state for size n, untimed.
	// Theirs is nil when there is no peer.
	Ours, Theirs func(n int) Round

	// Agree gives both sides the row's work at size n, untimed, and returns an
	// error unless their answers are the same. Where the answers are estimates,
	// each must be within its promised error. Every row with a peer has one.
	Agree func(n int) error
}

// Check runs the row's Agree at its size.
func (r Row) Check() error {
	switch {
	case r.Theirs == nil:
		return nil
	case r.Agree == nil:
		return fmt.Errorf("%s: %s: nothing compares the answers with %s's", r.Package, r.Work, r.Peer)
	}
	if err := r.Agree(r.Size); err != nil {
		return fmt.Errorf("%s: %s: we and %s disagree: %w", r.Package, r.Work, r.Peer, err)
	}
	return nil
}

// Same is an error unless the two sides' answers are equal.
func Same[T comparable](ours, theirs []T) error {
	if len(ours) != len(theirs) {
		return fmt.Errorf("%d answers against %d", len(ours), len(theirs))
	}
	for i := range ours {
		if ours[i] != theirs[i] {
			return fmt.Errorf("answer %d is %v against %v", i, ours[i], theirs[i])
		}
	}
	return nil
}

// A Round takes one measurement.
type Round func() float64

// Sink keeps results alive, so that the compiler cannot drop the work.
var Sink int

// Timed returns a Round that gives the nanoseconds for each of the ops
// operations that one call of work performs. The Round repeats work for at
// least 20 ms. work returns any number that depends on its results.
func Timed(ops int, work func() int) Round {
	return func() float64 {
		for calls, batch, start := 0, 1, time.Now(); ; batch *= 2 {
			for range batch {
				Sink += work()
			}
			calls += batch
			if spent := time.Since(start); spent >= 20*time.Millisecond {
				return float64(spent) / float64(calls) / float64(ops)
			}
		}
	}
}

// TimedFresh is Timed for work that uses up its state, such as filling or
// emptying a container: prepare runs untimed before each call.
func TimedFresh(ops int, prepare func() (work func() int)) Round {
	return func() float64 {
		var spent time.Duration
		calls := 0
		for ; spent < 20*time.Millisecond; calls++ {
			work := prepare()
			if calls == 0 {
				runtime.GC() // or this side would pay for the other's garbage
			}
			start := time.Now()
			Sink += work()
			spent += time.Since(start)
		}
		return float64(spent) / float64(calls) / float64(ops)
	}
}

// Medians builds each side at size n, runs them in turns and returns the median
// of each. A nil side gives 0.
func Medians(n, rounds int, sides ...func(n int) Round) []float64 {
	var patience time.Duration
	if rounds == 0 {
		rounds, patience = 9, 2500*time.Millisecond
	}
	ready := make([]Round, len(sides))
	for i, side := range sides {
		ready[i] = func() float64 { return 0 }
		if side != nil {
			ready[i] = side(n)
		}
	}
	runtime.GC()
	figures := make([][]float64, len(sides))
	for start := time.Now(); len(figures[0]) < rounds || time.Since(start) < patience; {
		for i, round := range ready {
			figures[i] = append(figures[i], round())
		}
	}
	medians := make([]float64, len(sides))
	for i, f := range figures {
		slices.Sort(f)
		medians[i] = f[len(f)/2]
	}
	return medians
}

package cuckoo

import (
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/marrow/marrow/internal/peers/measure"
)

func largeRow(work string, run func(c contender, n int) measure.Round) measure.Row {
	return measure.Row{
		Package: "cuckoo", Work: work + "; 15M keys in 32 MiB", Peer: wide.name, Size: large, Vector: true, Rounds: 3,
		Ours:   func(n int) measure.Round { return run(filterBatches(n), n) },
		Theirs: func(n int) measure.Round { return run(panmariFilter(n), n) },
		Agree:  largeAgree,
	}
}

// stream hands the 16-byte keys numbered [from, to) to work in batches, since a list of them
// all would dwarf the filter. It returns the sum of the results, and the time spent in work.
func stream(from, to int, work func(keys [][]byte) int) (sum int, spent time.Duration) {
	keys := make([][]byte, 4096)
	for i := range keys {
		keys[i] = make([]byte, 16)
	}
	for ; from < to; from += len(keys) {
		keys = keys[:min(len(keys), to-from)]
		for i, key := range keys {
			binary.LittleEndian.PutUint64(key, uint64(from+i))
		}
		start := time.Now()
		sum += work(keys)
		spent += time.Since(start)
	}
	return sum, spent
}

func largeAdd(c contender, n int) measure.Round {
	return func() float64 {
		c.clear()
		_, spent := stream(0, n, c.add)
		return float64(spent) / float64(n)
	}
}

// largeLookup looks up as many members as strangers.
func largeLookup(c contender, n int) measure.Round {
	stream(0, n, c.add)
	probes := n / 8
	return func() float64 {
		_, spent := stream(n-probes, n+probes, c.lookup)
		return float64(spent) / float64(2*probes)
	}
}

// largeAgree checks filters of an eighth of the size, which takes less than the measurement.
func largeAgree(n int) error {
	n /= 8
	expected := wide.rate * float64(n)
	for side, c := range map[string]contender{"marrow": filterBatches(n), wide.name: panmariFilter(n)} {
		added, _ := stream(0, n, c.add)
		found, _ := stream(0, n, c.lookup)
		mistaken, _ := stream(n, 2*n, c.lookup)
		if added != n || found != n || float64(mistaken) > expected+4*math.Sqrt(expected) {
			return fmt.Errorf("of %d keys, %s adds %d, and finds %d and %d strangers", n, side, added, found, mistaken)
		}
	}
	return nil
}

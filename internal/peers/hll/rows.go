// Package hll compares marrow's hll with axiomhq/hyperloglog and Apache
// DataSketches, all at precision 14.
package hll

import (
	"encoding/binary"
	"math"
	"slices"

	datasketches "github.com/apache/datasketches-go/hll"
	"github.com/axiomhq/hyperloglog"

	"github.com/marrow/marrow/hll"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/internal/view"
)

// Rows lists the comparisons.
var Rows = []measure.Row{
	{
		Package: "hll", Work: "add; first 100k keys", Peer: "axiomhq/hyperloglog",
		Size: 100_000, Other: 1_000_000, Ours: add, Theirs: axiomAdd,
	},
	{
		Package: "hll", Work: "estimate after a change; dense", Peer: "axiomhq/hyperloglog",
		Size: 100_000, Other: 1_000_000, Vector: true, Ours: estimate, Theirs: axiomEstimate,
	},
	{
		Package: "hll", Work: "merge; dense", Peer: "datasketches-go",
		Size: 100_000, Other: 1_000_000, Vector: true, Ours: merge, Theirs: datasketchesMerge,
	},
	{
		Package: "hll", Work: "memory; 1M sketches of ten keys", Peer: "axiomhq/hyperloglog", Unit: "MB",
		Size: 1_000_000, Rounds: 1, Ours: memory, Theirs: axiomMemory,
	},
	{
		Package: "hll", Work: "standard error, in theory 0.81%; worst power of ten from 1 to 10M keys, 100 streams", Unit: "%",
		Size: 10_000_000, Rounds: 1, Ours: standardError,
	},
}

func byteKeys(seed uint64, n int) [][]byte {
	keys := make([][]byte, n)
	for i, key := range testkit.Keys(seed, n) {
		keys[i] = view.Bytes(key)
	}
	return keys
}

func sketch(keys [][]byte) *hll.Sketch {
	s := new(hll.Sketch)
	for _, key := range keys {
		s.Add(key)
	}
	return s
}

func axiomSketch(keys [][]byte) *hyperloglog.Sketch {
	s := hyperloglog.New14()
	for _, key := range keys {
		s.Insert(key)
	}
	return s
}

func add(n int) measure.Round {
	keys := byteKeys(1, n)
	return measure.Timed(n, func() int { return sketch(keys).Size() })
}

func axiomAdd(n int) measure.Round {
	keys := byteKeys(1, n)
	return measure.Timed(n, func() int {
		axiomSketch(keys)
		return 0
	})
}

// afterAdd times an estimate that follows the adding of a new key.
func afterAdd(add func(key []byte), estimate func() uint64) measure.Round {
	key := make([]byte, 16)
	return measure.Timed(1, func() int {
		binary.LittleEndian.PutUint64(key, binary.LittleEndian.Uint64(key)+1)
		add(key)
		return int(estimate())
	})
}

func estimate(n int) measure.Round {
	s := sketch(byteKeys(1, n))
	return afterAdd(func(key []byte) { s.Add(key) }, s.Estimate)
}

func axiomEstimate(n int) measure.Round {
	s := axiomSketch(byteKeys(1, n))
	return afterAdd(s.Insert, s.Estimate)
}

func merge(n int) measure.Round {
	s, other := sketch(byteKeys(1, n)), sketch(byteKeys(2, n))
	return measure.Timed(1, func() int { return testkit.Must(0, s.Merge(other)) })
}

// datasketchesMerge uses a byte a register, the form that merges fastest.
func datasketchesMerge(n int) measure.Round {
	union := testkit.Must(datasketches.NewUnion(14))
	other := testkit.Must(datasketches.NewHllSketch(14, datasketches.TgtHllTypeHll8))
	for i, key := range byteKeys(1, 2*n) {
		update := union.UpdateSlice
		if i >= n {
			update = other.UpdateSlice
		}
		testkit.Must(0, update(key))
	}
	return measure.Timed(1, func() int { return testkit.Must(0, union.UpdateSketch(other)) })
}

// megabytes counts n sketches of ten keys, and the pointers to them.
func megabytes[S any](n int, build func([][]byte) *S) measure.Round {
	keys := byteKeys(1, n+10)
	return func() float64 {
		return testkit.Retained(func() []*S {
			sketches := make([]*S, n)
			for i := range sketches {
				sketches[i] = build(keys[i : i+10])
			}
			return sketches
		}) / 1e6
	}
}

func memory(n int) measure.Round      { return megabytes(n, sketch) }
func axiomMemory(n int) measure.Round { return megabytes(n, axiomSketch) }

// standardError takes the root mean square of the relative error at each power
// of ten up to n, and gives the highest. So many streams fix each to about 7%.
func standardError(n int) measure.Round {
	const streams = 100
	return func() float64 {
		var squares [10]float64
		for stream := range uint64(streams) {
			var s hll.Sketch
			var key [8]byte
			r, added := testkit.Rand(stream), 0
			for power, mark := 0, 1; mark <= n; power, mark = power+1, mark*10 {
				for ; added < mark; added++ {
					s.Add(binary.LittleEndian.AppendUint64(key[:0], r.Uint64()))
				}
				relative := float64(s.Estimate())/float64(added) - 1
				squares[power] += relative * relative
			}
		}
		return 100 * math.Sqrt(slices.Max(squares[:])/streams)
	}
}

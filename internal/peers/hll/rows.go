// Package hll compares marrow's hll with axiomhq/hyperloglog and Apache
// DataSketches, all at precision 14.
package hll

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	datasketches "github.com/apache/datasketches-go/hll"
	"github.com/axiomhq/hyperloglog"

	"github.com/marrow/marrow/hll"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/internal/view"
)

const (
	axiomName = "axiomhq/hyperloglog"
	batchKeys = 1024
)

// Rows lists the comparisons.
var Rows = []measure.Row{
	addRow("add; first 100k keys", testkit.Keys, sketch, false),
	addRow("add; first 100k mixed keys", testkit.MixedKeys, sketch, false),
	addRow("batch add; first 100k mixed keys", testkit.MixedKeys, sketchInBatches, true),
	{
		Package: "hll", Work: "estimate after a change; dense", Peer: axiomName,
		Size: 100_000, Other: 1_000_000, Vector: true, Ours: estimate, Theirs: axiomEstimate, Agree: estimatesAgree,
	},
	{
		Package: "hll", Work: "merge; dense", Peer: "datasketches-go",
		Size: 100_000, Other: 1_000_000, Vector: true, Ours: merge, Theirs: datasketchesMerge, Agree: mergesAgree,
	},
	{
		Package: "hll", Work: "memory; 1M sketches of ten keys", Peer: axiomName, Unit: "MB",
		Size: 1_000_000, Rounds: 1, Ours: memory, Theirs: axiomMemory, Agree: smallSketchesAgree,
	},
	{
		Package: "hll", Work: "standard error, in theory 0.81%; worst power of ten from 1 to 10M keys, 100 streams", Unit: "%",
		Size: 10_000_000, Rounds: 1, Ours: standardError,
	},
}

func asBytes(keys []string) [][]byte {
	all := make([][]byte, len(keys))
	for i, key := range keys {
		all[i] = view.Bytes(key)
	}
	return all
}

func byteKeys(seed uint64, n int) [][]byte { return asBytes(testkit.Keys(seed, n)) }

func sketch(keys [][]byte) *hll.Sketch {
	s := new(hll.Sketch)
	for _, key := range keys {
		s.Add(key)
	}
	return s
}

func sketchInBatches(keys [][]byte) *hll.Sketch {
	s := new(hll.Sketch)
	for batch := range slices.Chunk(keys, batchKeys) {
		s.AddBatch(batch)
	}
	return s
}

func insertAll(s *hyperloglog.Sketch, keys [][]byte) *hyperloglog.Sketch {
	for _, key := range keys {
		s.Insert(key)
	}
	return s
}

// axiomDense skips the peer's sparse form, which saves memory but is slow to fill.
func axiomDense(keys [][]byte) *hyperloglog.Sketch { return insertAll(hyperloglog.NewNoSparse(), keys) }

func axiomSparse(keys [][]byte) *hyperloglog.Sketch { return insertAll(hyperloglog.New14(), keys) }

// bothNear is an error unless each estimate is within four standard errors of n.
func bothNear(n int, ours, theirs uint64) error {
	for _, estimate := range []uint64{ours, theirs} {
		if math.Abs(float64(estimate)/float64(n)-1) > 4*0.0081 {
			return fmt.Errorf("%d keys: estimates %d and %d", n, ours, theirs)
		}
	}
	return nil
}

// addRow times the filling of a new sketch. Ours starts sparse, as it always does.
func addRow(work string, generate func(seed uint64, n int) []string, fill func([][]byte) *hll.Sketch, vector bool) measure.Row {
	return measure.Row{
		Package: "hll", Work: work, Peer: axiomName, Size: 100_000, Other: 1_000_000, Vector: vector,
		Ours: func(n int) measure.Round {
			keys := asBytes(generate(1, n))
			return measure.Timed(n, func() int { return fill(keys).Size() })
		},
		Theirs: func(n int) measure.Round {
			keys := asBytes(generate(1, n))
			return measure.Timed(n, func() int {
				axiomDense(keys)
				return 0
			})
		},
		Agree: func(n int) error {
			keys := asBytes(generate(1, n))
			return bothNear(n, fill(keys).Estimate(), axiomDense(keys).Estimate())
		},
	}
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
	s := axiomDense(byteKeys(1, n))
	return afterAdd(s.Insert, s.Estimate)
}

func estimatesAgree(n int) error {
	keys := byteKeys(1, n)
	return bothNear(n, sketch(keys).Estimate(), axiomDense(keys).Estimate())
}

func merge(n int) measure.Round {
	s, other := sketch(byteKeys(1, n)), sketch(byteKeys(2, n))
	return measure.Timed(1, func() int { return testkit.Must(0, s.Merge(other)) })
}

// datasketchesPair uses a byte a register, the form that merges fastest.
func datasketchesPair(n int) (datasketches.Union, datasketches.HllSketch) {
	union := testkit.Must(datasketches.NewUnion(14))
	other := testkit.Must(datasketches.NewHllSketch(14, datasketches.TgtHllTypeHll8))
	for i, key := range byteKeys(1, 2*n) {
		update := union.UpdateSlice
		if i >= n {
			update = other.UpdateSlice
		}
		testkit.Must(0, update(key))
	}
	return union, other
}

func datasketchesMerge(n int) measure.Round {
	union, other := datasketchesPair(n)
	return measure.Timed(1, func() int { return testkit.Must(0, union.UpdateSketch(other)) })
}

func mergesAgree(n int) error {
	ours := sketch(byteKeys(1, n))
	union, other := datasketchesPair(n)
	if err := errors.Join(ours.Merge(sketch(byteKeys(2, n))), union.UpdateSketch(other)); err != nil {
		return err
	}
	theirs := testkit.Must(union.GetResult(datasketches.TgtHllTypeHll8))
	return bothNear(2*n, ours.Estimate(), uint64(testkit.Must(theirs.GetEstimate())))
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
func axiomMemory(n int) measure.Round { return megabytes(n, axiomSparse) }

func smallSketchesAgree(int) error {
	keys := byteKeys(1, 10)
	return bothNear(len(keys), sketch(keys).Estimate(), axiomSparse(keys).Estimate())
}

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

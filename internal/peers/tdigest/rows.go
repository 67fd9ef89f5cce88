// Package tdigest compares marrow's tdigest with influxdata/tdigest, at equal
// compression. The peer uses another scale function, which keeps more centroids near
// the median and fewer in the tails.
package tdigest

import (
	"fmt"
	"math"
	"slices"

	influx "github.com/influxdata/tdigest"

	"github.com/marrow/marrow/bloom/tdigest"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
)

const (
	peerName    = "influxdata/tdigest"
	compression = 500
)

var quantiles = []float64{0.5, 0.75, 0.9, 0.95, 0.99, 0.999}

// Rows lists the comparisons.
var Rows = []measure.Row{
	row("add; 1M lognormal values, compression 500", add),
	row("quantile; 1M lognormal values, compression 500", quantile),
	row("add one value, then a quantile; compression 500", addThenQuantile),
}

// A contender is a digest. Each function has a loop of its own, so that no side pays for
// an indirect call for each value.
type contender struct {
	add       func(values []float64)
	quantiles func(qs []float64) (sum float64)
}

func ours() contender {
	s := testkit.Must(tdigest.New(compression))
	return contender{
		add: func(values []float64) {
			for _, x := range values {
				if err := s.Add(x); err != nil {
					panic(err)
				}
			}
		},
		quantiles: func(qs []float64) (sum float64) {
			for _, q := range qs {
				value, _ := s.Quantile(q)
				sum += value
			}
			return sum
		},
	}
}

func theirs() contender {
	s := influx.NewWithCompression(compression)
	return contender{
		add: func(values []float64) {
			for _, x := range values {
				s.Add(x, 1)
			}
		},
		quantiles: func(qs []float64) (sum float64) {
			for _, q := range qs {
				sum += s.Quantile(q)
			}
			return sum
		},
	}
}

func lognormal(n int) []float64 {
	random := testkit.Rand(1)
	values := make([]float64, n)
	for i := range values {
		values[i] = math.Exp(random.NormFloat64())
	}
	return values
}

func row(work string, run func(create func() contender, values []float64) measure.Round) measure.Row {
	return measure.Row{
		Package: "tdigest", Work: work, Peer: peerName, Size: 1_000_000, Other: 100_000,
		Ours:   func(n int) measure.Round { return run(ours, lognormal(n)) },
		Theirs: func(n int) measure.Round { return run(theirs, lognormal(n)) },
		Agree:  agree,
	}
}

func add(create func() contender, values []float64) measure.Round {
	return measure.Timed(len(values), func() int {
		c := create()
		c.add(values)
		return int(c.quantiles(quantiles[:1]))
	})
}

func quantile(create func() contender, values []float64) measure.Round {
	c := create()
	c.add(values)
	return measure.Timed(len(quantiles), func() int { return int(c.quantiles(quantiles)) })
}

// addThenQuantile is our worst case. The peer's read folds the pending value into the
// digest. Ours must leave the digest alone, and so goes over all that is pending again.
func addThenQuantile(create func() contender, values []float64) measure.Round {
	c := create()
	c.add(values)
	more := values[:6*compression] // enough to fill our buffer once
	return measure.Timed(len(more), func() int {
		sum := 0.0
		for i := range more {
			c.add(more[i : i+1])
			sum += c.quantiles(quantiles[:1])
		}
		return int(sum)
	})
}

// agree is an error unless each side's answer is, in rank, within 0.2% of the values
// from the quantile asked for.
func agree(n int) error {
	values := lognormal(n)
	sorted := slices.Sorted(slices.Values(values))
	for side, c := range map[string]contender{"marrow": ours(), peerName: theirs()} {
		c.add(values)
		for i, q := range quantiles {
			rank, _ := slices.BinarySearch(sorted, c.quantiles(quantiles[i:i+1]))
			if got := float64(rank) / float64(n); math.Abs(got-q) > 0.002 {
				return fmt.Errorf("%s gives quantile %v for %v", side, got, q)
			}
		}
	}
	return nil
}

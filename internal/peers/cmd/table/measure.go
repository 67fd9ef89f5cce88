package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"slices"

	"github.com/marrow/marrow/internal/peers/measure"
)

// A result is a measured row. A figure that does not apply is 0.
type result struct {
	Package, Work, Peer, Unit string
	Ours, Theirs              float64
	Vector                    bool
	PureOurs, PureTheirs      float64 // with no assembly on either side
	Growth                    float64 // our figure at one size, over that at a tenth of it
}

func (r result) ratio() float64 { return r.Theirs / r.Ours }

func (r result) pureRatio() float64 { return r.PureTheirs / r.PureOurs }

func (r result) job() job { return job{r.Package, r.Work} }

// isRace reports whether the row times us beside a peer.
func (r result) isRace() bool { return r.Theirs > 0 && thousandOf[r.Unit] != "" }

func measureAll(pattern *regexp.Regexp, vectorOnly bool) ([]result, error) {
	var results []result
	for _, row := range rows {
		if !pattern.MatchString(row.Package+": "+row.Work) || vectorOnly && !row.Vector {
			continue
		}
		if vectorOnly {
			row.Other = 0
		}
		if err := row.Check(); err != nil {
			return nil, err
		}
		r := measureRow(row)
		fmt.Fprint(os.Stderr, markdownRow(r)) // the whole table takes minutes
		results = append(results, r)
		debug.FreeOSMemory() // so that each row starts from a small heap
	}
	switch {
	case vectorOnly:
		return results, nil
	case len(results) == 0:
		return nil, fmt.Errorf("no row matches %q", pattern)
	}
	return results, addPureGo(results, pattern)
}

func measureRow(row measure.Row) result {
	m := measure.Medians(row.Size, row.Rounds, row.Ours, row.Theirs)
	r := result{
		Package: row.Package, Work: row.Work, Peer: row.Peer, Unit: cmp.Or(row.Unit, "ns"),
		Vector: row.Vector, Ours: m[0], Theirs: m[1],
	}
	if row.Other > 0 {
		other := measure.Medians(row.Other, row.Rounds, row.Ours)[0]
		r.Growth = other / r.Ours
		if row.Other < row.Size {
			r.Growth = r.Ours / other
		}
	}
	return r
}

// addPureGo builds and runs this program again without assembly. The peers
// leave theirs out under one of the two tags.
func addPureGo(results []result, pattern *regexp.Regexp) error {
	if !slices.ContainsFunc(results, func(r result) bool { return r.Vector }) {
		return nil
	}
	cmd := exec.Command("go", "run", "-tags", "purego,noasm", "./cmd/table", "-json", "-vector", "-run", pattern.String())
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("the pure-Go run: %w", err)
	}
	pure, err := decode(string(out))
	if err != nil {
		return err
	}
	for i := range results {
		if results[i].Vector {
			results[i].PureOurs, results[i].PureTheirs = pure[0].Ours, pure[0].Theirs
			pure = pure[1:]
		}
	}
	return nil
}

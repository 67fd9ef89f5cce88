package main

import (
	"fmt"
	"slices"
	"strings"
)

// A job is a package's work, which may have a row for each of several peers.
type job struct{ pkg, work string }

// level is how far from 1 a ratio may be and still count as a tie.
const level = 1.05

// againstFastest keeps, for each timed job, the row of the fastest peer.
func againstFastest(results []result) []result {
	var fastest []result
	for _, r := range results {
		if !r.isRace() || r.Package == "factors" { // which races only our own code
			continue
		}
		i := slices.IndexFunc(fastest, func(other result) bool { return other.job() == r.job() })
		switch {
		case i < 0:
			fastest = append(fastest, r)
		case r.ratio() < fastest[i].ratio():
			fastest[i] = r
		}
	}
	return fastest
}

// headlines returns the README's figures: the tally of all timed jobs, the chosen
// ones, and the worst, each against its fastest peer.
func headlines(results []result, chosen []job) (string, error) {
	fastest := againstFastest(results)
	var shown []result
	for _, j := range chosen {
		i := slices.IndexFunc(fastest, func(r result) bool { return r.job() == j })
		if i < 0 {
			return "", fmt.Errorf("the headline %s: %s has no timed row with a peer", j.pkg, j.work)
		}
		shown = append(shown, fastest[i])
	}
	ahead, behind, worst := 0, 0, fastest[0]
	for _, r := range fastest {
		switch {
		case r.ratio() > level:
			ahead++
		case r.ratio() < 1/level:
			behind++
		}
		if r.ratio() < worst.ratio() {
			worst = r
		}
	}

	var b strings.Builder
	fmt.Fprintf(&b, "Against the fastest peer measured for each of %d timed jobs, marrow is ahead in %d, within 5%% in %d and behind in %d.\n",
		len(fastest), ahead, len(fastest)-ahead-behind, behind)
	b.WriteString("The last row is the worst.\n\n| Package | Work | marrow | Fastest peer | Times faster |\n|---|---|--:|---|--:|\n")
	for _, r := range append(shown, worst) {
		fmt.Fprintf(&b, "| %s | %s | %s | %s | %s |\n", r.Package, r.Work, figure(r.Ours, r.Unit), r.Peer, times(r.ratio()))
	}
	return b.String(), nil
}

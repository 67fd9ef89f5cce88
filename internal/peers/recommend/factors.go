package recommend

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/factors"
)

const (
	fewRounds = 5 // so that the twin is soon done
	allRounds = 15
	askers    = 200 // the first users, who ask for picks
	picks     = 10
)

type recommender interface {
	Recommend(user int32, n int, skip func(int32) bool) []recommend.Pick[int32]
}

func train(m *recommend.Model[int32, int32], cores int, set isa.Set, rounds int) *factors.Recommender[int32, int32] {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	best := isa.Best
	defer func() { isa.Best = best }()
	isa.Best = set
	return testkit.Must(factors.Train(context.Background(), m, factors.Config{Rounds: rounds}))
}

func training(cores int, set isa.Set, rounds int) func(n int) measure.Round {
	return func(n int) measure.Round {
		all, _ := ratings(n)
		m := load(all)
		return measure.Timed(n*rounds, func() int { return len(train(m, cores, set, rounds).String()) })
	}
}

// twinAgrees allows for rounding, which differs between the kernels and their twins.
func twinAgrees(n int) error {
	all, users := ratings(n)
	m := load(all)
	ours, twin := train(m, 2, isa.Best, fewRounds), train(m, 2, isa.Portable, fewRounds)
	same := func(a, b recommend.Pick[int32]) bool { return math.Abs(a.Value-b.Value) < 1e-3 }
	for u := range int32(min(users, askers)) {
		if a, b := ours.Recommend(u, picks, nil), twin.Recommend(u, picks, nil); !slices.EqualFunc(a, b, same) {
			return fmt.Errorf("user %d: %v, but the twin gives %v", u, a, b)
		}
	}
	return nil
}

func coresAgree(n int) error {
	all, _ := ratings(n)
	m := load(all)
	var two, one bytes.Buffer
	testkit.Must(train(m, 2, isa.Best, fewRounds).WriteTo(&two))
	testkit.Must(train(m, 1, isa.Best, fewRounds).WriteTo(&one))
	if !bytes.Equal(two.Bytes(), one.Bytes()) {
		return errors.New("two cores give other vectors than one")
	}
	return nil
}

func picksByFactors(n int) measure.Round {
	all, users := ratings(n)
	return asking(testkit.Must(factors.Train(context.Background(), load(all), factors.Config{})), users)
}

// picksByModel gives the model full caches.
func picksByModel(n int) measure.Round {
	all, users := ratings(n)
	m := load(all)
	if err := m.Refresh(context.Background()); err != nil {
		panic(err)
	}
	return asking(m, users)
}

func asking(r recommender, users int) measure.Round {
	users = min(users, askers)
	return measure.Timed(users, func() (total int) {
		for u := range int32(users) {
			total += len(r.Recommend(u, picks, nil))
		}
		return total
	})
}

// picksOverlap is what two different methods can agree on: lists that are about as
// long, and have a third of their songs in common.
func picksOverlap(n int) error {
	all, users := ratings(n)
	m := load(all)
	r := train(m, 2, isa.Best, fewRounds)
	var ours, theirs, common int
	for u := range int32(min(users, askers)) {
		a, b := r.Recommend(u, picks, nil), m.Recommend(u, picks, nil)
		ours += len(a)
		theirs += len(b)
		for _, pick := range a {
			if slices.ContainsFunc(b, func(other recommend.Pick[int32]) bool { return other.Song == pick.Song }) {
				common++
			}
		}
	}
	if 100*ours < 99*theirs || 3*common < theirs {
		return fmt.Errorf("%d picks against the model's %d, with %d in common", ours, theirs, common)
	}
	return nil
}

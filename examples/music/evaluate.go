package main

import (
	"fmt"
	"math"
	"runtime"
	"sync"
)

const listLength = 10

// quality is how well lists of recommendations match held-out songs.
type quality struct{ precision, recall, ndcg float64 }

type heldOut struct {
	user  string
	songs map[string]bool
}

// readHeldOut returns the users of the test file, if there is one, with their songs.
func readHeldOut(m *model, o options) ([]heldOut, error) {
	if o.test == "" {
		return nil, nil
	}
	rows, err := readRows(o.test, o)
	if err != nil {
		return nil, err
	}
	var users []heldOut
	songs, known := map[string]map[string]bool{}, false
	for _, r := range rows {
		if songs[r.user] == nil {
			songs[r.user] = map[string]bool{}
			users = append(users, heldOut{r.user, songs[r.user]})
			if !known {
				_, known = m.UserDistance(r.user, r.user)
			}
		}
		songs[r.user][r.song] = true
	}
	if !known {
		return nil, fmt.Errorf("%s: none of its users has any ratings", o.test)
	}
	return users, nil
}

// evaluate returns the mean quality over the users.
func evaluate(m recommender, users []heldOut) quality {
	each := make([]quality, len(users))
	var workers sync.WaitGroup
	stride := runtime.GOMAXPROCS(0)
	for first := range stride {
		workers.Go(func() {
			for i := first; i < len(users); i += stride {
				each[i] = judge(m, users[i])
			}
		})
	}
	workers.Wait()

	var sum quality
	for _, q := range each {
		sum = quality{sum.precision + q.precision, sum.recall + q.recall, sum.ndcg + q.ndcg}
	}
	n := float64(len(users))
	return quality{sum.precision / n, sum.recall / n, sum.ndcg / n}
}

func judge(m recommender, h heldOut) quality {
	discount := func(i int) float64 { return 1 / math.Log2(float64(i+2)) }
	var hits, gain, ideal float64
	for i, pick := range m.Recommend(h.user, listLength, nil) {
		if h.songs[pick.Song] {
			hits++
			gain += discount(i)
		}
	}
	for i := range min(listLength, len(h.songs)) {
		ideal += discount(i)
	}
	return quality{hits / listLength, hits / float64(len(h.songs)), gain / ideal}
}

//go:build unix

package main

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"testing"

	"github.com/marrow/marrow/examples/apps/users/internal/cache"
)

func wantFound(in *instance, asker client, names ...string) {
	in.tb.Helper()
	for _, name := range names {
		r := asker.at(in).want(200, "GET /users?username="+name)
		asker.at(in).want(200, "GET /users?email="+name+"@example.com")
		asker.at(in).want(200, f("GET /users/%d", parse[struct{ ID int64 }](in.tb, r).ID))
	}
}

// strangers looks for users who do not exist, and counts the queries.
func strangers(in *instance, asker client) int64 {
	in.tb.Helper()
	asker.at(in).want(200, "GET /users/1") // caches the session and the blocks
	return in.reads(func() {
		for _, route := range []string{"GET /users/404", "GET /users?username=x", "GET /users?email=x@example.com", "GET /users?phone=2025550199"} {
			asker.at(in).want(404, route)
		}
	})
}

func TestFilterSparesTheDatabase(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		ada := a.join("ada")
		wantFound(b, ada, "ada")
		same(t, "queries", strangers(b, ada), 0)

		a.stop()
		a = s.start()
		wantFound(a, ada, "ada")
		same(t, "queries after a restart", strangers(a, ada), 0)
	})
}

// A brokenScan runs during between its first page and the rest.
type brokenScan struct {
	*cache.DB
	during func() error
}

func (b brokenScan) UserKeys(ctx context.Context) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		var pages [][]string // as the database was before during
		for keys, err := range b.DB.UserKeys(ctx) {
			pages = append(pages, keys)
			if err != nil {
				yield(nil, err)
				return
			}
		}
		if !yield(pages[0][:3], nil) || !yield(nil, b.during()) {
			return
		}
		yield(pages[0][3:], nil)
	}
}

func TestHalfBuiltFilterHidesNobody(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		ada := a.join("ada")
		a.join("bob")
		a.join("cat")
		check(t, a.DB.Backend.Reset(t.Context()))

		died := errors.New("the builder died")
		err := a.DB.Backend.BuildFilter(t.Context(), brokenScan{a.DB, func() error {
			wantFound(b, ada, "bob")
			return died
		}})
		if !errors.Is(err, died) {
			t.Fatalf("the build gave %v", err)
		}
		wantFound(b, ada, "cat")
		same(t, "queries with half a filter", strangers(b, ada), 4)

		check(t, a.DB.Backend.BuildFilter(t.Context(), brokenScan{a.DB, func() error {
			b.guest().register("dan") // too late for the scan
			return nil
		}}))
		wantFound(b, ada, "dan")
		same(t, "queries with the whole filter", strangers(b, ada), 0)
	})
}

func TestFilterSurvivesLossesInRedis(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres")
	a, b := s.pair()
	ada := a.join("ada")
	created, err := a.DB.Created(t.Context())
	check(t, err)
	keys := []string{"users2:" + strconv.FormatInt(int64(created), 36) + ":filter"} // the capacity, and then the shards
	for shard := range 16 {
		keys = append(keys, f("%s:bloom:%d", keys[0], shard))
	}
	same(t, "the filter's keys", s.redis.Do(append([]string{"EXISTS"}, keys...)...), "17")
	for i, loss := range [][]string{
		{"FLUSHALL"},
		append([]string{"DEL"}, keys[1:9]...), // half the shards
		{"DEL", keys[0]},                      // the capacity alone
		{"SET", keys[0], "5000"},              // as two racing builds may leave it
	} {
		before, during, later := f("before%d", i), f("during%d", i), f("later%d", i)
		a.guest().register(before)
		s.redis.Do(loss...)
		a.guest().register(during)
		a.guest().register(later)
		wantFound(b, ada, before, during)
		a.runJobs()
		b.runJobs()
		wantFound(b, ada, later)
		same(t, f("queries after %s", loss[0]), strangers(b, ada), 0)
	}
}

//go:build unix

package main

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/auth"
	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/internal/redistest"
)

func TestReadsComeFromTheCache(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		ada, bob := a.join("ada"), a.join("bob")
		befriendBoth(ada, bob)
		read := func(c client) {
			c.sees("GET /users?username=bob", `"id":2`)
			c.sees("GET /users/1/friends", `"ids":[2]`)
			c.sees("GET /users/1/mutual/2", `"total":0`)
		}
		read(ada)
		same(t, "queries", b.reads(func() { read(ada.at(b)) }), 0)
		ada.sees("GET /health", `"cache_in_use":true`)
	})
}

func TestEntriesExpire(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.config.ttl = 50 * time.Millisecond
		a := s.start()
		ada := a.join("ada")
		ada.sees("GET /users/1", `"bio":""`)
		a.exec(`UPDATE users SET bio = 'by hand'`)
		eventually(t, "the new row", func() bool { return strings.Contains(ada.want(200, "GET /users/1").body, "by hand") })
	})
}

// A stall holds the next load of a kind of key between its query and its store.
type stall struct {
	cache.Backend
	kind           string
	used           atomic.Bool
	loaded, resume chan struct{}
}

func (s *stall) Fill(ctx context.Context, key string, load cache.Loader) ([]byte, error) {
	return s.Backend.Fill(ctx, key, func(ctx context.Context) ([]byte, error) {
		value, err := load(ctx)
		if strings.HasPrefix(key, s.kind) && !s.used.Swap(true) {
			close(s.loaded)
			<-s.resume
		}
		return value, err
	})
}

// The read is on one instance and, where there can be two, the write on another.
func TestSlowReadNeverRestoresAnOldRow(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		friend, plain := b.join("friend"), a.DB.Backend
		for i, c := range []struct {
			kind, read, write, body string
			status                  int
			text                    string
		}{
			{"s:", "GET /me", "DELETE /sessions/2", "", 401, "log in"},
			{"s:", "GET /me", "DELETE /sessions", "", 401, "log in"},
			{"u:", "GET /users/ID", "DELETE /me", confirmed, 404, "no user"},
			{"u:", "GET /users/ID", "PATCH /me", `{"bio":"new"}`, 200, `"bio":"new"`},
			{"n:", "GET /users?username=uID", "PATCH /me", `{"username":"renamed","password":"correct horse"}`, 404, "no user"},
			{"f:", "GET /users/ID/friends", "POST /friend-requests/1/accept", "", 200, `"ids":[1]`},
			{"h:", "GET /users/1", "PUT /blocks/1", "", 404, "no user"},
			{"u:", "GET /users/ID", "reset", "", 200, "by hand"},
		} {
			user := b.join(f("u%d", i+2))
			writer := b.guest().logIn(f("u%d", i+2)) // on another device, or it would wait for the same load
			friend.want(200, f("POST /friend-requests/%d", user.id))
			read := strings.ReplaceAll(c.read, "ID", f("%d", user.id))
			slow := &stall{Backend: plain, kind: c.kind, loaded: make(chan struct{}), resume: make(chan struct{})}
			a.DB.Backend = slow
			old := make(chan response)
			go func() { old <- user.at(a).send(read) }()
			<-slow.loaded

			if c.write == "reset" { // as an import does
				check(t, b.DB.Write(t.Context(), func(t *store.Tx) error {
					t.Exec(`UPDATE users SET bio = 'by hand'`)
					t.Invalidate(cache.EveryKey)
					return nil
				}))
			} else if r := writer.send(c.write, c.body); r.status/100 != 2 {
				t.Errorf("%s: %d %s", c.write, r.status, r.body)
			}
			fresh := func(when string, in *instance) {
				if r := user.at(in).send(read); r.status != c.status || !strings.Contains(r.body, c.text) {
					t.Errorf("%s after %s, %s: %d %s", read, c.write, when, r.status, r.body)
				}
			}
			if i%2 == 1 {
				fresh("during the slow read", a)
			}
			close(slow.resume)
			if r := <-old; r.status != 200 || strings.Contains(r.body, c.text) {
				t.Errorf("the slow %s did not load the old row: %d %s", read, r.status, r.body)
			}
			fresh("on the reader", a)
			fresh("on the writer", b)
		}
	})
}

func TestReadersNeverGoBack(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.live().pair()
		ada := a.join("ada")
		ada.want(200, "PATCH /me", `{"bio":"000"}`)
		const edits = 60
		var acknowledged atomic.Int64
		together(4, func(i int) (r response) {
			for floor := int64(0); floor < edits; floor = acknowledged.Load() {
				if i == 0 {
					r = ada.send("PATCH /me", f(`{"bio":"%03d"}`, floor+1))
					acknowledged.Add(1)
				} else {
					r = ada.at(b).send("GET /users/1")
				}
				if _, bio, _ := strings.Cut(r.body, `"bio":"`); bio < f("%03d", floor) {
					t.Errorf("after edit %d: %d %s", floor, r.status, r.body)
				}
			}
			return r
		})
	})
}

func TestSweepFinishesForADeadWriter(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		ada := a.join("ada")
		ada.want(200, "GET /me")
		_, err := a.DB.Transact(t.Context(), func(t *store.Tx) error {
			for range 1200 { // more than one batch
				t.Exec(`INSERT INTO stale_keys (keys) VALUES ('f:9')`)
			}
			auth.EndSessions(t, ada.id)
			return nil
		})
		check(t, err)
		ada.want(200, "GET /me")
		b.runJobs()
		ada.want(401, "GET /me")
		same(t, "records left", a.count("stale_keys"), 0)
	})
}

// warm returns users whose session and profile are cached, once the filter works.
func warm(a, b *instance) (ada, bob client) {
	a.tb.Helper()
	ada, bob = a.join("ada"), a.join("bob")
	warmUp(ada, bob, a, b)
	return ada, bob
}

func warmUp(ada, bob client, instances ...*instance) {
	ada.tb.Helper()
	for _, in := range instances {
		eventually(in.tb, "a warm cache", func() bool {
			return in.reads(func() {
				ada.at(in).want(200, "GET /users/1/friends")
				bob.at(in).want(200, "GET /users/1")
				bob.at(in).want(404, "GET /users?username=eve")
			}) == 0 && in.count("stale_keys") == 0
		})
	}
}

// outdate makes three of the answers that warm has cached wrong.
func outdate(ada, bob client) {
	ada.tb.Helper()
	same(ada.tb, "statuses", together(3, func(i int) response {
		return []client{ada, bob, ada}[i].send(
			[]string{"PATCH /me", "DELETE /sessions/current", "POST /users"}[i],
			[]string{`{"bio":"new"}`, "", f(`{"username":"eve","password":%q}`, password)}[i])
	}), []int{200, 201, 204})
}

func wantFresh(in *instance, bob client) {
	in.tb.Helper()
	bob.at(in).sees("GET /users/1", `"bio":"new"`)
	bob.at(in).want(401, "GET /me")
	bob.at(in).want(200, "GET /users?username=eve")
}

// wantRecovery wants right answers until, and once, cache and filter are back.
func wantRecovery(bob client, instances ...*instance) {
	bob.tb.Helper()
	for _, in := range instances {
		eventually(bob.tb, "recovery", func() bool {
			wantFresh(in, bob)
			return in.reads(func() {
				in.guest().want(200, "GET /users/1")
				in.guest().want(404, "GET /users/99")
			}) == 0
		})
		wantFresh(in, bob)
	}
}

func TestWriterAloneCannotReachRedis(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres").live()
	a := s.start()
	ada, bob := warm(a, a)
	gone := redistest.Programs(t)[0].Start(t)
	gone.Stop()
	s.config.redis = gone.Addr
	cutOff := s.start()
	outdate(ada.at(cutOff), bob.at(cutOff))
	wantFresh(a, bob)
	wantFresh(cutOff, bob)
	ada.at(cutOff).sees("GET /health", `"cache_in_use":false`)
}

func TestInstanceThatCannotSweepStopsUsingTheCache(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.config.lease = 50 * time.Millisecond
		a := s.start()
		a.join("ada")
		time.Sleep(s.config.lease)
		same(t, "queries", a.reads(func() {
			a.guest().want(200, "GET /users/1")
			a.guest().want(200, "GET /users/1")
			a.guest().want(404, "GET /users/2")
		}), 3)
	})
}

func TestNewDatabaseOnAnOldRedis(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres")
	ada := s.start().join("ada")
	ada.want(200, "GET /users/1/friends")
	_, s.config.db = newSchema(t)
	ada = ada.at(s.start())
	ada.want(404, "GET /users/1")
	ada.want(401, "GET /users/1/friends")
}

func TestSQLiteWithRedisOnAndOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sqlite")
	shared := redistest.Programs(t)[0].Start(t).Addr
	s.config.redis = shared
	a := s.start()
	ada := a.join("ada")
	a.runJobs()
	ada.want(200, "GET /me")
	a.stop()

	s.config.redis = ""
	a = s.start()
	ada.at(a).want(204, "DELETE /sessions")
	a.runJobs()
	a.stop()

	s.config.redis = shared
	ada.at(s.start()).want(401, "GET /me")
}

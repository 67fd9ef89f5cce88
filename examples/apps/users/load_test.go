//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/accounts"
	"github.com/marrow/marrow/examples/apps/users/internal/auth"
	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/edges"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/internal/testkit"
)

const (
	connections   = 64
	readsPerWrite = 1000
	zipfExponent  = 1.2
	editors       = 1000
)

// popular returns ids from 1 to users, the nth most popular in proportion to
// 1/n^1.2, with the popular ones scattered over the table.
func popular(seed uint64, users int) func() int64 {
	ranks := rand.NewZipf(testkit.Rand(seed), zipfExponent, 1, uint64(users-1))
	return func() int64 { return int64(ranks.Uint64()*999_983%uint64(users)) + 1 }
}

// BenchmarkLoad reads profiles over loopback and edits one for every thousand
// read: from a bare handler, through the cache, and past it. They take turns,
// and each figure is the median of the rounds. -benchtime 7x makes seven.
func BenchmarkLoad(b *testing.B) {
	users := testkit.Size(1_000_000, 1000)
	length := time.Duration(testkit.Size(1000, 20)) * time.Millisecond
	for _, setUp := range setUps[:2] {
		b.Run("db="+setUp, func(b *testing.B) {
			s := newSite(b, setUp)
			s.config.lease, s.config.now = defaults().lease, time.Now
			a, tokens := populate(s, users)
			service := httptest.NewUnstartedServer(nil)
			service.Config = a.Server()
			service.Start()
			defer service.Close()
			body := []byte(a.guest().want(200, f("GET /users/%d", users/2)).body + "\n")
			bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write(body) // the client reports a failure
			}))
			defer bare.Close()

			figures, seed := map[string][]float64{}, uint64(0)
			note := func(unit string, v float64) { figures[unit] = append(figures[unit], v) }
			for b.Loop() {
				rates := map[string]float64{}
				for _, name := range []string{"bare", "cached", "uncached"} {
					server := service
					if name == "bare" {
						server = bare
					}
					a.DB.Bypass.Store(name == "uncached")
					hits, misses, cpu := a.DB.Stats().Hits, a.DB.Stats().Misses, s.redisInfo("used_cpu_(?:sys|user)")
					seed += connections
					rate, p99 := drive(b, server.Listener.Addr().String(), seed, users, tokens, length)
					hits, misses = a.DB.Stats().Hits-hits, a.DB.Stats().Misses-misses
					rates[name] = rate
					note(name+"-reads/s", rate)
					note(name+"-p99-ms", p99.Seconds()*1000)
					if name != "bare" {
						note(name+"-hit-%", 100*float64(hits)/float64(hits+misses))
						note(name+"/bare", rate/rates["bare"])
					}
					if name == "cached" && s.redis != nil {
						note("redis-µs/read", 1e6*(s.redisInfo("used_cpu_(?:sys|user)")-cpu)/float64(hits+misses))
						note("redis-B/entry", s.redisInfo("used_memory")/s.redisInfo("db0:keys"))
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			for unit, all := range figures {
				slices.Sort(all)
				b.ReportMetric(all[len(all)/2], unit)
			}
		})
	}
}

// redisInfo adds up the fields of INFO that match a pattern.
func (s *site) redisInfo(pattern string) (sum float64) {
	if s.redis == nil {
		return 0
	}
	for _, m := range regexp.MustCompile(`(?m)^`+pattern+`[:=]([\d.]+)`).FindAllStringSubmatch(s.redis.Do("INFO"), -1) {
		sum += testkit.Must(strconv.ParseFloat(m[1], 64))
	}
	return sum
}

// populate returns a running instance, and the tokens of users who will edit.
func populate(s *site, users int) (a *instance, tokens []string) {
	tb, ctx := s.tb, s.tb.Context()
	a = s.start()
	ids := make([]int64, users)
	for i := range ids {
		ids[i] = int64(i + 1)
	}
	random, now := testkit.Rand(0), time.Now()
	check(tb, a.DB.Write(ctx, func(t *store.Tx) error {
		edges.InsertUsers(t, ids, store.MicrosOf(now))
		t.FinishImport()
		for i := range min(editors, users/10) {
			tokens = append(tokens, f("token%d", i))
			t.Exec(`INSERT INTO sessions (token_hash, user_id, device, created, expires) VALUES ($1, $2, '', $3, $4)`,
				auth.Digest(tokens[i]), ids[random.IntN(users)], store.MicrosOf(now), store.MicrosOf(now.Add(auth.SessionLife)))
		}
		t.Invalidate(cache.EveryKey)
		return nil
	}))
	a.runJobs()
	a.start()
	eventually(tb, "the cache is in use", a.DB.InUse)
	a.guest().want(200, "GET /users/1")

	// The cache starts as a minute at 300,000 reads a second leaves it.
	next, asked := popular(0, users), make([]bool, users+1)
	for range 18 * users {
		asked[next()] = true
	}
	ids = slices.DeleteFunc(ids, func(id int64) bool { return !asked[id] })
	together(connections, func(worker int) response {
		for i := worker; i < len(ids); i += connections {
			profile := accounts.Profile{ID: ids[i], Username: f("user~%d", ids[i]), Created: store.MicrosOf(now)}
			load := func(context.Context) ([]byte, error) { return append(testkit.Must(json.Marshal(profile)), '\n'), nil }
			testkit.Must(a.DB.Backend.Fill(ctx, cache.ProfileKey(ids[i]), load))
		}
		return response{}
	})
	return a, tokens
}

// drive keeps one request in flight on each connection. It speaks HTTP by hand:
// net/http's client costs more than the servers do, and would make them look alike.
func drive(tb testing.TB, addr string, seed uint64, users int, tokens []string, length time.Duration) (perSecond float64, p99 time.Duration) {
	latencies, errs := make([][]time.Duration, connections), make([]error, connections)
	start := time.Now()
	together(connections, func(i int) response {
		latencies[i], errs[i] = converse(addr, seed+uint64(i), users, tokens, start.Add(length))
		return response{}
	})
	elapsed := time.Since(start)
	check(tb, errors.Join(errs...))
	all := slices.Concat(latencies...)
	slices.Sort(all)
	return float64(len(all)) / elapsed.Seconds(), all[len(all)*99/100]
}

func converse(addr string, seed uint64, users int, tokens []string, until time.Time) (reads []time.Duration, err error) {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	if err := conn.SetDeadline(until.Add(patience)); err != nil {
		return nil, err
	}
	next, random, replies := popular(seed, users), testkit.Rand(^seed), bufio.NewReader(conn)
	var text []byte
	for sent := time.Now(); len(reads) == 0 || sent.Before(until); {
		write := random.IntN(readsPerWrite) == 0
		if write {
			text = fmt.Appendf(text[:0], "PATCH /me HTTP/1.1\r\nHost: x\r\nCookie: session=%s\r\nContent-Length: 14\r\n\r\n{\"bio\":\"%04d\"}",
				tokens[random.IntN(len(tokens))], random.IntN(10000))
		} else {
			text = append(strconv.AppendInt(append(text[:0], "GET /users/"...), next(), 10), " HTTP/1.1\r\nHost: x\r\n\r\n"...)
		}
		if _, err := conn.Write(text); err != nil {
			return nil, err
		}
		if err := skipReply(replies); err != nil {
			return nil, err
		}
		answered := time.Now()
		if !write {
			reads = append(reads, answered.Sub(sent))
		}
		sent = answered
	}
	return reads, nil
}

// skipReply reads a 200 whose body is one line.
func skipReply(r *bufio.Reader) error {
	line, err := r.ReadSlice('\n')
	if err == nil && !bytes.HasPrefix(line, []byte("HTTP/1.1 200")) {
		return fmt.Errorf("the server answered %s", line)
	}
	for err == nil && line[0] != '{' {
		line, err = r.ReadSlice('\n')
	}
	return err
}

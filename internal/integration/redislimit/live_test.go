package redislimit

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/integration/clients"
	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit"
	"github.com/marrow/marrow/ratelimit/httplimit"
	"github.com/marrow/marrow/ratelimit/redislimit"
)

// A site is one server or one cluster, with a client connected to it.
type site struct {
	servers []*redistest.Server
	do      clients.Do
}

func (s site) each(args ...string) (replies []string) {
	for _, server := range s.servers {
		replies = append(replies, server.Do(args...))
	}
	return replies
}

// limiter returns one with the test's name as its prefix, and a function that
// gives the name of the key that it used last.
func (s site) limiter(t *testing.T, policies ...ratelimit.Policy) (*redislimit.Limiter, func() string) {
	var name atomic.Value
	do := func(ctx context.Context, key string, args []string) (any, error) {
		if strings.Contains(key, ":v2:") {
			name.Store(key)
		}
		return s.do(ctx, key, args)
	}
	return testkit.Must(redislimit.New(do, t.Name(), policies...)), func() string { return name.Load().(string) }
}

func (s site) command(t *testing.T, args ...string) any {
	t.Helper()
	reply, err := s.do(t.Context(), args[1], args)
	if err != nil {
		t.Fatal(args, err)
	}
	return reply
}

func take(t *testing.T, l *redislimit.Limiter, key string, n int) ratelimit.Decision {
	t.Helper()
	d, err := l.Take(t.Context(), key, n)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// TestLive runs every scenario with each client, on each installed server alone
// and on a cluster of three of the first.
func TestLive(t *testing.T) {
	run := func(name string, start func(t *testing.T) []*redistest.Server) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			servers := start(t)
			var sites []site
			for _, client := range clients.All {
				s := site{servers, client.Open(t, servers...)}
				sites = append(sites, s)
				for _, scenario := range scenarios {
					t.Run(client.Name+"/"+scenario.name, func(t *testing.T) { scenario.run(t, s) })
				}
			}
			t.Run("stalled", func(t *testing.T) { stalled(t, sites) })
			t.Run("restarted", func(t *testing.T) { restarted(t, sites) })
		})
	}
	programs := redistest.Programs(t)
	run("cluster", func(t *testing.T) []*redistest.Server { return programs[0].StartCluster(t, 3) })
	for _, program := range programs {
		run(program.String(), func(t *testing.T) []*redistest.Server { return []*redistest.Server{program.Start(t)} })
	}
}

var scenarios = []struct {
	name string
	run  func(*testing.T, site)
}{
	{"fifty callers", fiftyCallers},
	{"any key", anyKey},
	{"flushed scripts", flushedScripts},
	{"changed policies", changedPolicies},
	{"counted failures", countedFailures},
	{"expiry", expiry},
	{"retry after", retryAfter},
	{"foreign data", foreignData},
}

func fiftyCallers(t *testing.T, s site) {
	const year = 365 * 24 * time.Hour
	fixed, sliding, bucket := ratelimit.FixedWindow(37, year), ratelimit.SlidingWindow(37, year), ratelimit.TokenBucket(1, year, 37)
	for i, policies := range [][]ratelimit.Policy{{fixed}, {sliding}, {bucket}, {ratelimit.FixedWindow(50, year), sliding, bucket}} {
		var passed [37]atomic.Int32 // by what they left
		var callers sync.WaitGroup
		for range 50 {
			l, _ := s.limiter(t, policies...) // as if in a process of its own
			callers.Go(func() {
				for range 2 {
					if d, err := l.Take(t.Context(), strconv.Itoa(i), 1); err != nil {
						t.Error(err)
					} else if d.Allowed {
						passed[d.Remaining].Add(1)
					}
				}
			})
		}
		callers.Wait()
		for left := range passed {
			if n := passed[left].Load(); n != 1 {
				t.Errorf("%v: %d requests passed leaving %d, want 1", policies, n, left)
			}
		}
	}
}

func anyKey(t *testing.T, s site) {
	s.each("FLUSHALL")
	l, _ := s.limiter(t, ratelimit.SlidingWindow(1, time.Hour), ratelimit.TokenBucket(1, time.Hour, 2))
	for _, key := range append(testkit.Keys(1, 30), "", "{", "}", "{}", "{a}1", "{a}2", "a b\r\nFLUSHALL", "\x00\xff", "']]", "NOSCRIPT") {
		if !take(t, l, key, 1).Allowed || take(t, l, key, 1).Allowed {
			t.Errorf("key %q did not get exactly one request", key)
		}
	}
	for _, size := range s.each("DBSIZE") {
		if size == "0" {
			t.Error("a node holds none of the keys")
		}
	}
}

func flushedScripts(t *testing.T, s site) {
	var sent []string
	l := testkit.Must(redislimit.New(func(ctx context.Context, key string, args []string) (any, error) {
		sent = append(sent, args[0])
		return s.do(ctx, key, args)
	}, t.Name(), ratelimit.FixedWindow(5, time.Hour)))
	take(t, l, "k", 1)
	s.each("SCRIPT", "FLUSH")
	sent = nil
	for want := 3; want > 0; want-- {
		if d := take(t, l, "k", 1); d.Remaining != want {
			t.Errorf("got %+v, want %d left", d, want)
		}
	}
	if got, want := strings.Join(sent, " "), "EVALSHA EVAL EVALSHA EVALSHA"; got != want {
		t.Errorf("sent %s, want %s", got, want)
	}
}

func changedPolicies(t *testing.T, s site) {
	const year = 365 * 24 * time.Hour
	fixed, sliding, bucket := ratelimit.FixedWindow, ratelimit.SlidingWindow, ratelimit.TokenBucket
	for i, deploy := range []struct {
		policies []ratelimit.Policy
		left     []int // after one more request
	}{
		{[]ratelimit.Policy{fixed(5, year)}, []int{4}},
		{[]ratelimit.Policy{sliding(5, year), fixed(5, year)}, []int{4, 3}},
		{[]ratelimit.Policy{fixed(50, year), bucket(1, year, 5), sliding(9, year)}, []int{47, 4, 7}},
		{[]ratelimit.Policy{bucket(7, year, 20), fixed(5, 2*year)}, []int{18, 4}},
		{[]ratelimit.Policy{fixed(5, year), bucket(1, year, 5)}, []int{1, 2}}, // rolled back
		{[]ratelimit.Policy{fixed(2, year), sliding(5, year)}, []int{0, 3}},   // in debt, and so denied
	} {
		l, _ := s.limiter(t, deploy.policies...)
		take(t, l, "k", 1)
		if got := remaining(t, l, "k"); !slices.Equal(got, deploy.left) {
			t.Errorf("deploy %d, %v: %v left, want %v", i, deploy.policies, got, deploy.left)
		}
	}
}

func remaining(t *testing.T, l *redislimit.Limiter, key string) (left []int) {
	t.Helper()
	decisions, err := l.Peek(t.Context(), key)
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range decisions {
		left = append(left, d.Remaining)
	}
	return left
}

// Fifty logins at once, of which the good ones give their attempt back.
func countedFailures(t *testing.T, s site) {
	l, name := s.limiter(t, ratelimit.SlidingWindow(5, time.Hour), ratelimit.TokenBucket(1, time.Hour, 9), ratelimit.FixedWindow(20, time.Hour))
	var failures atomic.Int32
	var attempts sync.WaitGroup
	for i := range 50 {
		attempts.Go(func() {
			d, err := l.Take(t.Context(), "k", 1)
			if d.Allowed && i%3 == 0 {
				err = l.Adjust(t.Context(), "k", -1)
			} else if d.Allowed {
				failures.Add(1)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	attempts.Wait()
	n := int(failures.Load())
	if got := remaining(t, l, "k"); n > 5 || !slices.Equal(got, []int{5 - n, 9 - n, 20 - n}) {
		t.Errorf("after %d failures, %v left", n, got)
	}
	if err := l.Reset(t.Context(), "k"); err != nil || s.command(t, "EXISTS", name()) != int64(0) {
		t.Errorf("Reset gave %v, or left the key", err)
	}
}

func expiry(t *testing.T, s site) {
	for _, policy := range []ratelimit.Policy{
		ratelimit.FixedWindow(2, time.Hour), ratelimit.SlidingWindow(2, time.Hour), ratelimit.TokenBucket(2, time.Hour, 2),
	} {
		l, name := s.limiter(t, policy, ratelimit.FixedWindow(9, time.Minute))
		take(t, l, "k", 0)
		if s.command(t, "EXISTS", name()) != int64(0) {
			t.Errorf("%v: looking made a key", policy)
		}
		start := time.Now()
		for _, allowed := range []bool{true, false} {
			d := take(t, l, "k", 2)
			ttl := time.Duration(s.command(t, "PTTL", name()).(int64)) * time.Millisecond
			if d.Allowed != allowed || ttl > time.Hour || ttl < time.Hour-time.Since(start)-2*time.Millisecond {
				t.Errorf("%v: after %+v the key lives for %v", policy, d, ttl)
			}
			s.command(t, "PERSIST", name()) // even a denial must put that right
		}
		s.command(t, "DEL", name())
	}
}

// retryAfter really sleeps: the server's clock is what it tests.
func retryAfter(t *testing.T, s site) {
	const period = 30 * time.Millisecond
	for _, policy := range []ratelimit.Policy{
		ratelimit.FixedWindow(1, period), ratelimit.SlidingWindow(1, period), ratelimit.TokenBucket(7, 7*period+1, 1),
	} {
		l, name := s.limiter(t, policy)
		d := take(t, l, "k", 1)
		for d.Allowed {
			d = take(t, l, "k", 1)
		}
		time.Sleep(d.RetryAfter)
		d = take(t, l, "k", 1)
		if !d.Allowed {
			t.Errorf("%v: the retry got %+v", policy, d)
		}
		time.Sleep(d.ResetAfter + 3*time.Millisecond)
		if s.command(t, "EXISTS", name()) != int64(0) {
			t.Errorf("%v: the key outlived its refill", policy)
		}
	}
}

func foreignData(t *testing.T, s site) {
	l, name := s.limiter(t, ratelimit.SlidingWindow(5, time.Hour))
	for i, damage := range [][]string{{"SET", "7"}, {"HSET", "s", "1 2 3"}, {"HDEL", "s3600000000000:0"}} {
		key := strconv.Itoa(i)
		take(t, l, key, 1)
		s.command(t, append([]string{damage[0], name()}, damage[1:]...)...)
		if d, err := l.Take(t.Context(), key, 1); !errors.Is(err, redislimit.ErrCorrupt) || d.Allowed {
			t.Errorf("after %v: %+v, %v", damage, d, err)
		}
	}
}

// A call must end about its deadline. The slack is for a busy machine, and is
// well short of the clients' own timeouts of three seconds and more.
const (
	deadline = 100 * time.Millisecond
	slack    = 2 * time.Second
)

func takeByDeadline(t *testing.T, l *redislimit.Limiter, key string) (ratelimit.Decision, error) {
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	defer cancel()
	start := time.Now()
	d, err := l.Take(ctx, key, 1)
	if took := time.Since(start); took > deadline+slack {
		t.Errorf("a call with a deadline of %v took %v", deadline, took)
	}
	return d, err
}

// restarted stops the servers under running callers, and brings them back.
func restarted(t *testing.T, sites []site) {
	const limit = 1_000_000
	type tally struct{ allowed, failed atomic.Int64 }
	tallies := make([]tally, len(sites))
	var callers sync.WaitGroup
	var done atomic.Bool
	defer callers.Wait()
	defer done.Store(true)
	for i, s := range sites {
		l, _ := s.limiter(t, ratelimit.FixedWindow(limit, time.Hour))
		for _, key := range testkit.Keys(2, 4) {
			callers.Go(func() {
				for ; !done.Load(); time.Sleep(10 * time.Millisecond) {
					if d, err := takeByDeadline(t, l, key); err == nil && d.Allowed {
						tallies[i].allowed.Add(1)
					} else if err != nil && !d.Allowed {
						tallies[i].failed.Add(1)
					} else {
						t.Errorf("got %+v, %v", d, err)
					}
				}
			})
		}
	}
	await := func(what string, count func(*tally) *atomic.Int64) {
		t.Helper()
		for i := range tallies {
			n := count(&tallies[i])
			for want, start := n.Load()+8, time.Now(); n.Load() < want; time.Sleep(5 * time.Millisecond) {
				if time.Since(start) > 30*time.Second {
					t.Fatalf("%s saw no %s", clients.All[i].Name, what)
				}
			}
		}
	}
	allowed := func(c *tally) *atomic.Int64 { return &c.allowed }

	await("success", allowed)
	saved, _ := sites[0].limiter(t, ratelimit.SlidingWindow(1, time.Hour))
	take(t, saved, "k", 1)
	sites[0].each("SAVE")
	for _, server := range sites[0].servers {
		server.Stop()
	}
	await("errors", func(c *tally) *atomic.Int64 { return &c.failed })
	for _, server := range sites[0].servers {
		server.Restart()
	}
	await("recovery", allowed)

	d, err := takeByDeadline(t, saved, "k")
	for start := time.Now(); err != nil && time.Since(start) < 30*time.Second; time.Sleep(10 * time.Millisecond) {
		d, err = takeByDeadline(t, saved, "k") // its node may be the last one back
	}
	if err != nil || d.Allowed {
		t.Errorf("a key that was saved exhausted gave %+v, %v", d, err)
	}
}

// stalled has the servers keep their connections open and answer nothing.
func stalled(t *testing.T, sites []site) {
	sites[0].each("CLIENT", "PAUSE", "60000", "WRITE")
	defer sites[0].each("CLIENT", "UNPAUSE")
	for i, s := range sites {
		l, _ := s.limiter(t, ratelimit.FixedWindow(5, time.Hour))
		if d, err := takeByDeadline(t, l, "k"); !errors.Is(err, context.DeadlineExceeded) || d.Allowed {
			t.Errorf("%s: %+v, %v", clients.All[i].Name, d, err)
		}

		limited := testkit.Must(httplimit.New(l.Take, httplimit.Config{
			Timeout: deadline, OnFailure: httplimit.FallBack,
			Fallback: testkit.Must(ratelimit.NewKeyed[string](0, ratelimit.FixedWindow(1, time.Hour))),
		}))(http.NotFoundHandler())
		for _, want := range []int{http.StatusNotFound, http.StatusTooManyRequests} {
			w := httptest.NewRecorder()
			limited.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
			if w.Code != want {
				t.Errorf("%s: the middleware answered %d, want %d", clients.All[i].Name, w.Code, want)
			}
		}
	}
}

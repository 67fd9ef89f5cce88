//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/redis/go-redis/v9/logging"

	"github.com/marrow/marrow/examples/apps/users/internal/auth"
	"github.com/marrow/marrow/examples/apps/users/internal/friends"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/internal/redistest"
)

// All people, addresses and numbers in these tests are made up.

const (
	patience  = time.Minute
	password  = "correct horse"
	confirmed = `{"password":"` + password + `"}`
	asMain    = "USERS_TEST_AS_MAIN" // makes the test binary the program itself
)

func TestMain(m *testing.M) {
	if os.Getenv(asMain) != "" {
		main()
		return
	}
	logging.Disable()
	slog.SetLogLoggerLevel(slog.LevelError)
	code := m.Run()
	for _, cleanup := range slices.Backward(atExit.cleanups) {
		cleanup()
	}
	os.Exit(code)
}

// atExit has the cleanups of the servers that all tests share.
var atExit struct {
	sync.Mutex
	cleanups []func()
}

// A lasting starts servers that outlive its test.
type lasting struct{ testing.TB }

func (lasting) Cleanup(cleanup func()) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.cleanups = append(atExit.cleanups, cleanup)
}

func (l lasting) TempDir() string {
	dir, err := os.MkdirTemp("", "users")
	check(l, err)
	l.Cleanup(func() { _ = os.RemoveAll(dir) }) // no test is left to tell
	return dir
}

// sharedCluster serves the tests that leave their Redis alone, since a cluster
// takes seconds to form. Each database has keys of its own.
var sharedCluster struct {
	once  sync.Once
	addrs string
}

func addrsOf(nodes []*redistest.Server) string {
	var addrs []string
	for _, node := range nodes {
		addrs = append(addrs, node.Addr)
	}
	return strings.Join(addrs, ",")
}

// A site is a database, perhaps a Redis, and a clock that stands still.
//
// Unless it is made live, its instances run no jobs: no sweep covers for a write
// that forgot a key, and no query is made but the test's own.
type site struct {
	tb     testing.TB
	config config
	setUp  string
	redis  *redistest.Server // for the set-up "postgres"
	role   string            // in PostgreSQL
	clock  atomic.Int64
	isLive bool
}

var (
	setUps = []string{"sqlite", "postgres", "cluster"} // the last two on PostgreSQL, with one Redis and with three
	noon   = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
)

func newSite(tb testing.TB, setUp string) *site {
	s := &site{tb: tb, setUp: setUp, config: defaults()}
	s.clock.Store(noon.UnixNano())
	s.config.now = func() time.Time { return time.Unix(0, s.clock.Load()) }
	s.config.lease, s.config.cost = 5*time.Minute, auth.HashCost{Kibibytes: 8, Passes: 1, Lanes: 1}
	s.config.loginRate, s.config.lookupRate = 1e6, 1e6
	s.config.redisTimeout = patience
	s.config.db = filepath.Join(tb.TempDir(), "users #1?%20.db")
	if setUp != "sqlite" {
		s.role, s.config.db = newSchema(tb)
	}
	switch setUp {
	case "postgres":
		s.redis = redistest.Programs(tb)[0].Start(tb)
		s.config.redis = s.redis.Addr
	case "cluster":
		program := redistest.Programs(tb)[0]
		sharedCluster.once.Do(func() { sharedCluster.addrs = addrsOf(program.StartCluster(lasting{tb}, 3)) })
		s.config.redis = sharedCluster.addrs
	}
	return s
}

// everywhere runs a test against each set-up.
func everywhere(t *testing.T, test func(*testing.T, *site)) {
	t.Parallel()
	for _, setUp := range setUps {
		t.Run(setUp, func(t *testing.T) { test(t, newSite(t, setUp)) })
	}
}

func (s *site) live() *site {
	s.isLive, s.config.lease, s.config.redisTimeout = true, 300*time.Millisecond, defaults().redisTimeout
	return s
}

func (s *site) pass(d time.Duration) { s.clock.Add(int64(d)) }

type instance struct {
	*app
	tb     testing.TB
	server *httptest.Server
}

func (s *site) start() *instance {
	s.tb.Helper()
	a, err := openApp(s.tb.Context(), s.config)
	check(s.tb, err)
	in := &instance{a, s.tb, httptest.NewServer(a.Server().Handler)}
	s.tb.Cleanup(in.stop)
	if s.isLive {
		a.start()
	} else {
		in.runJobs()
	}
	return in
}

// pair starts two instances, or one as both where a set-up allows no more.
func (s *site) pair() (a, b *instance) {
	a = s.start()
	if s.setUp == "sqlite" {
		return a, a
	}
	return a, s.start()
}

// runJobs does what the jobs would.
func (in *instance) runJobs() {
	in.tb.Helper()
	check(in.tb, in.DB.Sweep(in.tb.Context()))
	check(in.tb, in.DB.Backend.BuildFilter(in.tb.Context(), in.DB))
	check(in.tb, in.DB.Sweep(in.tb.Context()))
}

func (in *instance) stop() {
	in.server.Close()
	check(in.tb, in.close())
}

// reads counts the database queries that f causes.
func (in *instance) reads(f func()) int64 {
	before := in.DB.Reads()
	f()
	return in.DB.Reads() - before
}

func (in *instance) count(table string) int {
	in.tb.Helper()
	n, err := store.One(in.DB.Read(in.tb.Context()), nil, store.Column[int], "SELECT count(*) FROM "+table)
	check(in.tb, err)
	return n
}

// exec changes the database behind the cache's back.
func (in *instance) exec(statements ...string) {
	in.tb.Helper()
	check(in.tb, in.DB.Write(in.tb.Context(), func(t *store.Tx) error {
		for _, statement := range statements {
			t.Exec(statement)
		}
		return nil
	}))
}

// importText imports edges as another process would, but does not wait a long lease.
// It returns the report without its first line.
func (s *site) importText(text string) (string, error) {
	path := filepath.Join(s.tb.TempDir(), "edges.txt")
	check(s.tb, os.WriteFile(path, []byte(text), 0o600))
	c := s.config
	if !s.isLive {
		c.lease = 0
	}
	var out strings.Builder
	err := importFile(s.tb.Context(), c, path, &out)
	_, result, _ := strings.Cut(out.String(), "\n")
	return result, err
}

func (s *site) mustImport(text string) string {
	s.tb.Helper()
	out, err := s.importText(text)
	check(s.tb, err)
	return out
}

// A client keeps its token even when told to drop it, to show that it is dead.
type client struct {
	tb     testing.TB
	url    string
	id     int64
	token  string
	device string // that cookie
	header http.Header
}

func (in *instance) guest() client { return client{tb: in.tb, url: in.server.URL} }

func (c client) at(in *instance) client {
	c.url = in.server.URL
	return c
}

func (c client) with(name, value string) client {
	c.header = http.Header{name: {value}}
	return c
}

// from makes the client one behind a proxy on this machine.
func (c client) from(address string) client { return c.with("X-Forwarded-For", address) }

func (c client) register(name string) {
	c.tb.Helper()
	c.want(201, "POST /users", fmt.Sprintf(`{"username":%q,"email":"%[1]s@example.com","findable_by_email":true,"password":%q}`, name, password))
}

func (c client) logIn(login string) client {
	c.tb.Helper()
	r := c.want(201, "POST /sessions", loginBody(login, password))
	c.id = parse[struct{ User int64 }](c.tb, r).User
	c.token, c.device = r.cookies[0].Value, r.cookies[1].Value
	return c
}

func loginBody(login, password string) string {
	return fmt.Sprintf(`{"login":%q,"password":%q}`, login, password)
}

func (in *instance) join(name string) client {
	in.tb.Helper()
	in.guest().register(name)
	return in.guest().logIn(name)
}

// logInAs gives any user, even an imported one, a session.
func (in *instance) logInAs(user int64) client {
	in.tb.Helper()
	token := rand.Text()
	in.exec(f(`INSERT INTO sessions (token_hash, user_id, device, created, expires) VALUES ('%s', %d, '', 0, 4e15)`, auth.Digest(token), user))
	return client{tb: in.tb, url: in.server.URL, id: user, token: token}
}

type response struct {
	status  int
	body    string
	header  http.Header
	cookies []*http.Cookie
}

// send takes a route such as "GET /me". A failure to connect is status 0.
func (c client) send(route string, body ...string) response {
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequestWithContext(context.Background(), method, c.url+path, strings.NewReader(strings.Join(body, "")))
	if err != nil {
		return response{body: err.Error()}
	}
	maps.Copy(req.Header, c.header)
	if c.token != "" {
		req.AddCookie(&http.Cookie{Name: "session", Value: c.token})
	}
	if c.device != "" {
		req.AddCookie(&http.Cookie{Name: "device", Value: c.device})
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return response{body: err.Error()}
	}
	text, err := io.ReadAll(resp.Body)
	if err := errors.Join(err, resp.Body.Close()); err != nil {
		return response{body: err.Error()}
	}
	return response{resp.StatusCode, strings.TrimSpace(string(text)), resp.Header, resp.Cookies()}
}

var httpClient = &http.Client{Transport: &http.Transport{}, Timeout: patience} // no proxy

func (c client) want(status int, route string, body ...string) response {
	c.tb.Helper()
	r := c.send(route, body...)
	if r.status != status {
		c.tb.Fatalf("%.200s: got %d %s, want %d", route, r.status, r.body, status)
	}
	return r
}

// sees fails unless a route answers 200 with the text in its body.
func (c client) sees(route, text string) {
	c.tb.Helper()
	if body := c.want(200, route).body; !strings.Contains(body, text) {
		c.tb.Fatalf("%s: got %s, want it to hold %s", route, body, text)
	}
}

// ids follows a list's cursor to the end.
func (c client) ids(route string, limit int) []int64 {
	c.tb.Helper()
	all := []int64{}
	for cursor := ""; ; {
		page := parse[friends.Page](c.tb, c.want(200, f("%s?limit=%d&cursor=%s", route, limit, cursor)))
		if len(page.IDs) > limit || page.Next != "" && len(page.IDs) < limit {
			c.tb.Fatalf("%s: a page of %d for limit %d", route, len(page.IDs), limit)
		}
		all = append(all, page.IDs...)
		cursor = page.Next
		if cursor == "" {
			return all
		}
	}
}

// statuses sends n requests one after another, and counts each status.
func statuses(n int, call func(i int) response) map[int]int {
	counts := map[int]int{}
	for i := range n {
		counts[call(i).status]++
	}
	return counts
}

func befriendBoth(a, b client) {
	a.tb.Helper()
	a.want(200, f("POST /friend-requests/%d", b.id))
	b.want(204, f("POST /friend-requests/%d/accept", a.id))
}

func f(format string, args ...any) string { return fmt.Sprintf(format, args...) }

func parse[T any](tb testing.TB, r response) (v T) {
	tb.Helper()
	check(tb, json.Unmarshal([]byte(r.body), &v))
	return v
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func same[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("never happened: %s", what)
		}
	}
}

// together runs n calls at once and returns their statuses in ascending order.
func together(n int, call func(i int) response) []int {
	all := make([]int, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { all[i] = call(i).status })
	}
	calls.Wait()
	slices.Sort(all)
	return all
}

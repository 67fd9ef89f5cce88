package redislimit

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/marrow/marrow/internal/integration/clients"
	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit"
	"github.com/marrow/marrow/ratelimit/redislimit"
)

const packageDir = "../../../ratelimit/redislimit/"

// The policies under which the labels of takes-v1.txt were recorded. "month" and
// "quota" spend 999,000, and "stack" spends 2.
var (
	month     = ratelimit.FixedWindow(1_000_000, 30*24*time.Hour)
	perSecond = ratelimit.TokenBucket(1_000_000, time.Second, 1_000_000)
	stack     = []ratelimit.Policy{
		ratelimit.SlidingWindow(5, time.Hour+1), ratelimit.TokenBucket(42, time.Hour, 10), ratelimit.TokenBucket(66, time.Hour, 9),
		ratelimit.FixedWindow(100, 24*time.Hour), ratelimit.SlidingWindow(7, 2*time.Hour),
	}
)

// takeInVersion1 sends what version 1 sent for a request: its script, with recorded arguments.
func takeInVersion1(t *testing.T, do clients.Do, label, key string) {
	t.Helper()
	source := testkit.Must(os.ReadFile(packageDir + "testdata/golden/take-v1.lua"))
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(packageDir + "testdata/golden/takes-v1.txt")))) {
		if fields := strings.Fields(line); fields[0] == label {
			name := fields[1] + key
			testkit.Must(do(t.Context(), name, slices.Concat([]string{"EVAL", string(source), "1", name}, fields[2:])))
		}
	}
}

// TestStoredVersion1 upgrades on each installed server, alone and as a cluster.
// Servers differ in what they let a script see of other slots.
func TestStoredVersion1(t *testing.T) {
	for _, program := range redistest.Programs(t) {
		for _, nodes := range []int{1, 3} {
			t.Run(program.String()+"/nodes="+strconv.Itoa(nodes), func(t *testing.T) {
				t.Parallel()
				var servers []*redistest.Server
				if nodes == 1 {
					servers = append(servers, program.Start(t))
				} else {
					servers = program.StartCluster(t, nodes)
				}
				for _, client := range clients.All {
					s := site{servers, client.Open(t, servers...)}
					for _, scenario := range []func(*testing.T, site){carriedOver, importedOnce, roundTrips, roundTripsOfKeysThatExpire} {
						s.each("FLUSHALL")
						scenario(t, s)
					}
				}
			})
		}
	}
}

func carriedOver(t *testing.T, s site) {
	slower := ratelimit.TokenBucket(20, time.Second, 20)
	for i, c := range []struct {
		label       string
		first, then []ratelimit.Policy // for New and for SetPolicies
		left        int
	}{
		{"quota", []ratelimit.Policy{month, perSecond}, nil, 1000},
		{"month", []ratelimit.Policy{month, slower}, nil, 1000},
		{"quota", []ratelimit.Policy{month, perSecond}, []ratelimit.Policy{month, slower}, 1000},
		{"quota", []ratelimit.Policy{month, perSecond}, []ratelimit.Policy{ratelimit.FixedWindow(2_000_000, 30*24*time.Hour)}, 1_001_000},
		{"stack", stack, nil, 3},
	} {
		// With this many keys, the old and the new name meet on one node and on two.
		for _, key := range testkit.Keys(uint64(i), 12) {
			takeInVersion1(t, s.do, c.label, key)
			l := testkit.Must(redislimit.New(s.do, "api", c.first...))
			if c.then != nil && l.SetPolicies(c.then...) != nil {
				t.Fatal("SetPolicies failed")
			}
			if got := remaining(t, l, key)[0]; got != c.left {
				t.Fatalf("case %d: %d left, want %d", i, got, c.left)
			}
			// Once imported, it no longer depends on the old policies.
			later := testkit.Must(redislimit.New(s.do, "api", month, ratelimit.TokenBucket(7, time.Second, 7)))
			if got := remaining(t, later, key)[0]; c.label != "stack" && got != 1000 {
				t.Fatalf("case %d: %d left after a later deploy", i, got)
			}
		}
	}
}

func importedOnce(t *testing.T, s site) {
	l := testkit.Must(redislimit.New(s.do, "api", month))
	for _, key := range testkit.Keys(9, 4) {
		takeInVersion1(t, s.do, "month", key)
		var passed atomic.Int32
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				d, err := l.Take(t.Context(), key, 100)
				if err != nil {
					t.Error(err)
				} else if d.Allowed {
					passed.Add(1)
				}
			})
		}
		callers.Wait()
		err := l.Reset(t.Context(), key)
		if left := remaining(t, l, key)[0]; passed.Load() != 10 || err != nil || left != 1_000_000 {
			t.Errorf("%d passed, want 10; Reset gave %v and left %d", passed.Load(), err, left)
		}
	}
}

func roundTrips(t *testing.T, s site) {
	trips := 0
	l := testkit.Must(redislimit.New(func(ctx context.Context, key string, args []string) (any, error) {
		trips++
		return s.do(ctx, key, args)
	}, "api", month, perSecond))
	keys := testkit.Keys(10, 20)
	for _, key := range keys[:10] {
		takeInVersion1(t, s.do, "quota", key)
	}
	for _, key := range keys {
		take(t, l, key, 1)
	}
	if len(s.servers) == 1 {
		keys = append(keys, testkit.Keys(11, 10)...) // even a new key takes one
	}
	trips = 0
	for _, key := range keys {
		take(t, l, key, 1001) // too much for the old keys, and not for the others
	}
	if trips != len(keys) {
		t.Errorf("%d requests took %d round trips", len(keys), trips)
	}
}

// Under a large bucket, a modest client's state is gone again before each request.
func roundTripsOfKeysThatExpire(t *testing.T, s site) {
	trips := 0
	l := testkit.Must(redislimit.New(func(ctx context.Context, key string, args []string) (any, error) {
		trips++
		return s.do(ctx, key, args)
	}, "api", ratelimit.TokenBucket(1_000_000, 30*24*time.Hour, 1_000_000)))
	for _, key := range testkit.Keys(12, 10) {
		take(t, l, key, 1)
		name := "api:v2:" + key
		testkit.Must(s.do(t.Context(), name, []string{"DEL", name}))
		trips = 0
		take(t, l, key, 1)
		if trips != 1 {
			t.Fatalf("a key's second request took %d round trips", trips)
		}
	}
}

// The commands that the package's doc lists are enough, and none is spare.
func TestPermissions(t *testing.T) {
	listed := strings.Fields(regexp.MustCompile(`\+evalsha.*`).FindString(string(testkit.Must(os.ReadFile(packageDir + "doc.go")))))
	for _, program := range redistest.Programs(t) {
		server := program.Start(t)
		useEverything := func(granted []string) error {
			server.Do("FLUSHALL")
			server.Do("SCRIPT", "FLUSH")
			takeInVersion1(t, server.Send, "stack", "old")
			server.Do(slices.Concat([]string{"ACL", "SETUSER", "limiter", "reset", "on", ">password", "~api:*"}, granted)...)
			client := redis.NewClient(&redis.Options{Addr: server.Addr, Username: "limiter", Password: "password"})
			l, ctx := testkit.Must(redislimit.New(clients.GoRedis(client), "api", stack...)), t.Context()
			d, takeErr := l.Take(ctx, "old", 1)
			if takeErr == nil && d.Remaining != 2 {
				t.Errorf("%v with %v: %+v", program, granted, d)
			}
			_, newErr := l.Take(ctx, "new", 1)
			_, peekErr := l.Peek(ctx, "new")
			return errors.Join(takeErr, newErr, peekErr, l.Adjust(ctx, "new", 9), l.Adjust(ctx, "new", -9), l.Reset(ctx, "new"), client.Close())
		}
		if err := useEverything(listed); err != nil {
			t.Errorf("%v with %v: %v", program, listed, err)
		}
		for i, command := range listed {
			if useEverything(slices.Concat(listed[:i], listed[i+1:])) == nil {
				t.Errorf("%v does not need %s", program, command)
			}
		}
	}
}

package redislimit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/integration/clients"
	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit"
	"github.com/marrow/marrow/ratelimit/redislimit"
)

// A stage runs the limiter's script on a real server, but at times of the test's
// choosing. Keys do not expire; the lifetime that was asked for is recorded.
type stage struct {
	send clients.Do
	now  time.Time
	ttl  int64 // milliseconds, or -1 if the last call set none
}

const wrapper = `
local micros, seconds = table.remove(ARGV), table.remove(ARGV)
local real, ttl = redis, '-1'
local redis = {call = function(command, ...)
  if command == 'TIME' then return {seconds, micros} end
  if command == 'PTTL' then return 1 end
  if command == 'PEXPIRE' then ttl = select(2, ...) return 1 end
  return real.call(command, ...)
end}
local reply = (function() %s end)()
return {ttl, reply}`

func (s *stage) do(ctx context.Context, key string, args []string) (any, error) {
	if args[0] == "EVALSHA" {
		return nil, errors.New("NOSCRIPT the stage needs the text")
	}
	reply, err := s.send(ctx, key, slices.Concat([]string{"EVAL", fmt.Sprintf(wrapper, args[1])}, args[2:],
		[]string{strconv.FormatInt(s.now.Unix(), 10), strconv.Itoa(s.now.Nanosecond() / 1000)}))
	if err != nil {
		return nil, err
	}
	both := reply.([]any)
	s.ttl, err = strconv.ParseInt(both[0].(string), 10, 64)
	return both[1], err
}

func newStage(t *testing.T, server *redistest.Server) *stage {
	return &stage{send: clients.All[0].Open(t, server), now: time.Unix(1_800_000_000, 0)}
}

var (
	counts = rapid.OneOf(rapid.IntRange(1, 6), rapid.IntRange(1, 40),
		rapid.SampledFrom([]int{999_983, 1e15 - 1, 1e15, 1<<53 + 1, math.MaxInt - 1, math.MaxInt}))
	periods = rapid.OneOf(
		rapid.Map(rapid.Int64Range(1, 30_000), func(n int64) time.Duration { return time.Duration(n) }),
		rapid.SampledFrom([]time.Duration{time.Millisecond, time.Second, time.Hour + 1, 30 * 24 * time.Hour, math.MaxInt64}))
)

func drawPolicies(t *rapid.T) (policies []ratelimit.Policy, maxCost int) {
	maxCost = math.MaxInt
	for range rapid.IntRange(1, 3).Draw(t, "policies") {
		most, period := counts.Draw(t, "most"), periods.Draw(t, "period")
		policies = append(policies, []ratelimit.Policy{
			ratelimit.TokenBucket(counts.Draw(t, "rate"), period, most), ratelimit.SlidingWindow(most, period), ratelimit.FixedWindow(most, period),
		}[rapid.IntRange(0, 2).Draw(t, "kind")])
		maxCost = min(maxCost, most)
	}
	return policies, maxCost
}

func TestAgreesWithLocal(t *testing.T) {
	for _, program := range redistest.Programs(t) {
		t.Run(program.String(), func(t *testing.T) {
			s, runs := newStage(t, program.Start(t)), 0
			testkit.Check(t, func(t *rapid.T) {
				runs++
				agree(t, s, strconv.Itoa(runs))
			})
		})
	}
}

func agree(t *rapid.T, s *stage, key string) {
	policies, maxCost := drawPolicies(t)
	shared, err := redislimit.New(s.do, "agree", policies...)
	if errors.Is(err, ratelimit.ErrTooLarge) {
		t.Skip(err)
	}
	// Each policy alone, kept in step, tells when the stack has refilled.
	local, alone := testkit.Must(ratelimit.New(policies...)), []*ratelimit.Limiter{}
	for _, p := range policies {
		alone = append(alone, testkit.Must(ratelimit.New(p)))
	}
	s.now = time.Unix(1_800_000_000, 0)
	var last ratelimit.Decision
	for range testkit.Size(30, 10) {
		step := rapid.SampledFrom([]time.Duration{
			0, 0, time.Microsecond, 3 * time.Microsecond, time.Millisecond, -2 * time.Microsecond, -time.Second,
			last.RetryAfter, last.RetryAfter - time.Microsecond, last.ResetAfter / 3, last.ResetAfter,
		}).Draw(t, "step")
		s.now = s.now.Add((min(step, 24*365*time.Hour) + 999).Truncate(time.Microsecond))
		n := rapid.SampledFrom([]int{1, 1, 1, 0, min(2, maxCost), maxCost / 3, maxCost/2 + 1, maxCost}).Draw(t, "n")

		last = testkit.Must(local.TakeAt(s.now, n))
		if got, err := shared.Take(context.Background(), key, n); err != nil || got != last {
			t.Fatalf("Take(%d) = %+v, %v; the local limiter gave %+v", n, got, err, last)
		}
		want := int64(-1)
		if last.Allowed && n > 0 {
			for _, l := range alone {
				want = max(want, int64((testkit.Must(l.TakeAt(s.now, n)).ResetAfter-1)/time.Millisecond+1))
			}
		}
		// Past a century the script's doubles and the local Durations run out.
		if century := (100 * 365 * 24 * time.Hour).Milliseconds(); min(s.ttl, century) != min(want, century) {
			t.Fatalf("the key was given %d ms to live, want %d", s.ttl, want)
		}
	}
}

// inStep returns a function that lets time pass, and asks a shared and a local
// limiter alike.
func inStep(t *testing.T, s *stage, policy ratelimit.Policy) func(after time.Duration, n int) {
	shared, local := testkit.Must(redislimit.New(s.do, t.Name(), policy)), testkit.Must(ratelimit.New(policy))
	return func(after time.Duration, n int) {
		t.Helper()
		s.now = s.now.Add(after)
		want := testkit.Must(local.TakeAt(s.now, n))
		if got, err := shared.Take(t.Context(), "k", n); err != nil || got != want {
			t.Fatalf("%v: Take(%d) = %+v, %v; the local limiter gave %+v", policy, n, got, err, want)
		}
	}
}

// Counts, microseconds and fractions each cross from one digit of a pair to the other.
func TestCarries(t *testing.T) {
	const most = 1_700_000_000_000_001
	s, r := newStage(t, redistest.Programs(t)[0].Start(t)), testkit.Rand(1)
	for _, policy := range []ratelimit.Policy{
		ratelimit.FixedWindow(most, 10*time.Microsecond), ratelimit.SlidingWindow(most, 10*time.Microsecond),
		ratelimit.TokenBucket(1, time.Microsecond, most), ratelimit.TokenBucket(1_300_000_000_001, 7, most),
	} {
		take := inStep(t, s, policy)
		for range 100 {
			take(time.Duration(r.IntN(3))*time.Microsecond, r.IntN(most/2))
		}
	}
}

func TestLongLogIsSearchedAndTrimmed(t *testing.T) {
	server := redistest.Programs(t)[0].Start(t)
	take := inStep(t, newStage(t, server), ratelimit.SlidingWindow(300, time.Second))
	for range 300 {
		take(time.Millisecond, 1)
	}
	for n := 1; n <= 300; n += 13 {
		take(0, n)
	}
	take(950*time.Millisecond, 300) // 250 stamps have left
	for range 4 {
		take(0, 1)
	}
	if got := server.Do("HLEN", server.Do("RANDOMKEY")); got != "55" {
		t.Errorf("the hash has %s fields, want the state and 54 stamps", got)
	}
}

// Processes of different versions share these bytes during a deploy.
func TestStoredState(t *testing.T) {
	server := redistest.Programs(t)[0].Start(t)
	s := newStage(t, server)
	l := testkit.Must(redislimit.New(s.do, "api",
		ratelimit.SlidingWindow(5, time.Minute), ratelimit.TokenBucket(3, time.Second, 10), ratelimit.FixedWindow(100, time.Hour)))
	for range 2 {
		s.now = s.now.Add(250 * time.Millisecond)
		testkit.Must(l.Take(t.Context(), "ann", 2))
	}
	name := server.Do("RANDOMKEY")
	for field, want := range map[string]string{
		"s":   "1800000000500000 0 1083333 0 1000 0 4 1800000000250000 0 0 4 0 2",
		"3:0": "1800000000250000 0 0",
		"3:1": "1800000000500000 0 2",
	} {
		if got := server.Do("HGET", name, field); got != want {
			t.Errorf("field %s of %s is %q, want %q", field, name, got, want)
		}
	}
}

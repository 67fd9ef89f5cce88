package redislimit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit"
)

// programs skips the test where no server is installed. The tests in
// internal/integration insist on one.
func programs(tb testing.TB) []redistest.Program {
	_, redisErr := exec.LookPath("redis-server")
	_, valkeyErr := exec.LookPath("valkey-server")
	if redisErr != nil && valkeyErr != nil && os.Getenv("MARROW_REDIS_SERVERS") == "" {
		tb.Skip("no redis-server or valkey-server on PATH")
	}
	return redistest.Programs(tb)
}

// A stage runs the limiter's script on a real server, but at times of the test's
// choosing. Keys do not expire; the lifetime that was asked for is recorded.
type stage struct {
	send Do
	now  time.Time
	ttl  int64 // milliseconds, or -1 if the last call set none
}

const wrapper = `
local micros, seconds = table.remove(ARGV), table.remove(ARGV)
local real, ttl = redis, '-1'
local redis = {pcall = real.pcall, call = function(command, ...)
  if command == 'TIME' then return {seconds, micros} end
  if command == 'PTTL' then return 3600000 end
  if command == 'PEXPIRE' then ttl = select(2, ...) if ttl ~= '0' then return 1 end end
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
	// Sockets do not mix with the fake time of synctest, so one goroutine outside
	// any bubble does the talking.
	calls, done := make(chan func()), make(chan struct{})
	go func() {
		for call := range calls {
			call()
			done <- struct{}{}
		}
	}()
	t.Cleanup(func() { close(calls) })
	send := func(_ context.Context, key string, args []string) (reply any, err error) {
		calls <- func() { reply, err = server.Send(t.Context(), key, args) }
		<-done
		return reply, err
	}
	return &stage{send: send, now: time.Unix(1_800_000_000, 0)}
}

var (
	counts = rapid.OneOf(rapid.IntRange(1, 6), rapid.IntRange(1, 40),
		rapid.SampledFrom([]int{999_983, min(1e15-1, math.MaxInt), min(1e15, math.MaxInt), min(1<<53+1, math.MaxInt), math.MaxInt - 1, math.MaxInt}))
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
	for _, program := range programs(t) {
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
	shared, err := New(s.do, "agree", policies...)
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
	shared, local := testkit.Must(New(s.do, t.Name(), policy)), testkit.Must(ratelimit.New(policy))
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
	const most = min(1_700_000_000_000_001, math.MaxInt)
	s, r := newStage(t, programs(t)[0].Start(t)), testkit.Rand(1)
	for _, policy := range []ratelimit.Policy{
		ratelimit.FixedWindow(most, 10*time.Microsecond), ratelimit.SlidingWindow(most, 10*time.Microsecond),
		ratelimit.TokenBucket(1, time.Microsecond, most), ratelimit.TokenBucket(min(1_300_000_000_001, math.MaxInt), 7, most),
	} {
		take := inStep(t, s, policy)
		for range 100 {
			take(time.Duration(r.IntN(3))*time.Microsecond, r.IntN(most/2))
		}
	}
}

func TestLongLogIsSearchedAndTrimmed(t *testing.T) {
	server := programs(t)[0].Start(t)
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

var relatedPolicies = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) ratelimit.Policy {
	most := counts.Draw(t, "most")
	period := rapid.SampledFrom([]time.Duration{time.Minute, time.Minute, time.Minute + 1, 7}).Draw(t, "period")
	return []ratelimit.Policy{
		ratelimit.TokenBucket(counts.Draw(t, "rate"), period, most), ratelimit.SlidingWindow(most, period), ratelimit.FixedWindow(most, period),
	}[rapid.IntRange(0, 2).Draw(t, "kind")]
}), 1, 3)

func TestOperationsAgreeWithLocal(t *testing.T) {
	for _, program := range programs(t) {
		t.Run(program.String(), func(t *testing.T) {
			s, runs := newStage(t, program.Start(t)), 0
			testkit.Check(t, func(t *rapid.T) {
				runs++
				rapid.SyncTest(t, func(t *rapid.T) { operate(t, s, strconv.Itoa(runs)) })
			})
		})
	}
}

// operate changes the policies once. A second change could bring back a policy that
// the server remembers and the local limiter does not.
func operate(t *rapid.T, s *stage, key string) {
	ctx, policies := context.Background(), relatedPolicies.Draw(t, "policies")
	shared, local := testkit.Must(New(s.do, "operate", policies...)), testkit.Must(ratelimit.New(policies...))
	steps := testkit.Size(16, 8)
	for step := range steps {
		var err error
		s.now = time.Now()
		switch operation := rapid.IntRange(0, 9).Draw(t, "operation"); {
		case step == steps/2:
			policies = relatedPolicies.Draw(t, "policies")
			err = errors.Join(shared.SetPolicies(policies...), local.SetPolicies(policies...))
		case operation < 3:
			n := min(shared.config.Load().MaxCost, rapid.IntRange(0, 3).Draw(t, "n"))
			if got, want := testkit.Must(shared.Take(ctx, key, n)), testkit.Must(local.Take(n)); got != want {
				t.Fatalf("Take(%d) = %+v; the local limiter gave %+v", n, got, want)
			}
		case operation < 7:
			n := rapid.OneOf(rapid.IntRange(-6, 6), counts, rapid.Just(math.MinInt)).Draw(t, "n")
			err = errors.Join(shared.Adjust(ctx, key, n), local.Adjust(n))
		case operation < 9:
			time.Sleep(rapid.SampledFrom([]time.Duration{25 * time.Second, time.Microsecond, time.Second, time.Minute}).Draw(t, "pause"))
			s.now = time.Now()
		default:
			local.Reset()
			err = shared.Reset(ctx, key)
		}
		got, peekErr := shared.Peek(ctx, key)
		if want := local.Peek(); err != nil || peekErr != nil || !slices.Equal(got, want) {
			t.Fatalf("%v: Peek = %+v, %v, %v; the local limiter gave %+v", policies, got, err, peekErr, want)
		}
	}
}

// Each sort of succession, with small numbers and with time passing around the change.
func TestSuccessionsAgreeWithLocal(t *testing.T) {
	bucket := func(rate, burst int) ratelimit.Policy { return ratelimit.TokenBucket(rate, time.Minute, burst) }
	sliding := func(limit int) ratelimit.Policy { return ratelimit.SlidingWindow(limit, time.Minute) }
	s := newStage(t, programs(t)[0].Start(t))
	for i, change := range [][2][]ratelimit.Policy{
		{{bucket(7, 20)}, {bucket(11, 9)}},
		{{bucket(11, 20)}, {bucket(3, 30)}},
		{{bucket(7, 20)}, {bucket(13, 20), bucket(7, 30), bucket(17, 9)}},
		{{bucket(13, 20), bucket(7, 30)}, {bucket(9, 20)}},
		{{sliding(20)}, {sliding(9), sliding(30)}},
		{{ratelimit.FixedWindow(20, time.Minute)}, {sliding(9), ratelimit.FixedWindow(9, time.Minute)}},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, r, key := t.Context(), testkit.Rand(uint64(i)), strconv.Itoa(i)
			shared, local := testkit.Must(New(s.do, "succession", change[0]...)), testkit.Must(ratelimit.New(change[0]...))
			for step := range 60 {
				time.Sleep(time.Duration(r.IntN(4000)+1) * time.Millisecond)
				s.now = time.Now()
				var err error
				if step == 20 {
					err = errors.Join(shared.SetPolicies(change[1]...), local.SetPolicies(change[1]...))
				} else {
					n := r.IntN(8) - 3
					err = errors.Join(shared.Adjust(ctx, key, n), local.Adjust(n))
				}
				if got, want := testkit.Must(shared.Peek(ctx, key)), local.Peek(); err != nil || !slices.Equal(got, want) {
					t.Fatalf("%v, step %d: %+v, %v; the local limiter gave %+v", change, step, got, err, want)
				}
			}
		})
	}
}

func TestRefundDeletesItsStamps(t *testing.T) {
	server := programs(t)[0].Start(t)
	l := testkit.Must(New(server.Send, "p", ratelimit.SlidingWindow(9, time.Hour)))
	for range 9 {
		testkit.Must(l.Take(t.Context(), "k", 1))
	}
	if err := l.Adjust(t.Context(), "k", -7); err != nil || server.Do("HLEN", "p:v2:k") != "3" {
		t.Errorf("%v, and %s fields; want the state and 2 stamps", err, server.Do("HLEN", "p:v2:k"))
	}
}

func TestLimitersOfOnePrefixShareByPolicy(t *testing.T) {
	server := programs(t)[0].Start(t)
	ctx, month := t.Context(), ratelimit.FixedWindow(1_000_000, 30*24*time.Hour)
	before := testkit.Must(New(server.Send, "api", ratelimit.TokenBucket(1_000_000, time.Second, 1_000_000), month))
	testkit.Must(before.Take(ctx, "ann", 999_000))
	after := testkit.Must(New(server.Send, "api", month, ratelimit.TokenBucket(2_000_000, time.Second, 2_000_000)))
	if d := testkit.Must(after.Take(ctx, "ann", 1)); d.Remaining != 999 {
		t.Errorf("after a change of the other policy: %+v", d)
	}

	// A limiter that knows nothing of the month must leave it alone, and its expiry too.
	other := testkit.Must(New(server.Send, "api", ratelimit.FixedWindow(5, time.Minute)))
	testkit.Must(other.Take(ctx, "ann", 1))
	if err := other.Reset(ctx, "ann"); err != nil {
		t.Fatal(err)
	}
	hours := testkit.Must(strconv.ParseInt(server.Do("TTL", "api:v2:ann"), 10, 64)) / 3600
	if d := testkit.Must(before.Peek(ctx, "ann"))[1]; d.Remaining != 999 || hours < 30*24-1 {
		t.Errorf("after another limiter's use: %+v, and %d hours to live", d, hours)
	}
	if err := after.Reset(ctx, "ann"); err != nil || server.Do("DBSIZE") != "0" {
		t.Errorf("Reset gave %v, and left %s keys", err, server.Do("DBSIZE"))
	}
}

// A denial must also store a lower rate, or the key would expire by the old one.
func TestSlowerRateExtendsTheKeysLife(t *testing.T) {
	s := newStage(t, programs(t)[0].Start(t))
	testkit.Must(testkit.Must(New(s.do, "p", ratelimit.TokenBucket(10, time.Hour, 10))).Take(t.Context(), "k", 10))
	d := testkit.Must(testkit.Must(New(s.do, "p", ratelimit.TokenBucket(1, time.Hour, 10))).Take(t.Context(), "k", 1))
	if d.Allowed || s.ttl != (10*time.Hour).Milliseconds() {
		t.Errorf("got %+v, and %d ms to live", d, s.ttl)
	}
}

// Processes of different versions share these bytes during a deploy.
func TestStoredState(t *testing.T) {
	server := programs(t)[0].Start(t)
	s := newStage(t, server)
	l := testkit.Must(New(s.do, "api", ratelimit.SlidingWindow(5, time.Minute), ratelimit.TokenBucket(3, time.Second, 10),
		ratelimit.TokenBucket(7, time.Second, 5), ratelimit.FixedWindow(100, time.Hour)))
	for range 2 {
		s.now = s.now.Add(250 * time.Millisecond)
		testkit.Must(l.Take(t.Context(), "ann", 2))
	}
	var stored []byte
	for _, field := range []string{"s", "s60000000000:0", "s60000000000:1"} {
		stored = fmt.Appendf(stored, "%s = %q\n", field, server.Do("HGET", "api:v2:ann", field))
	}
	testkit.Golden(t, "state-v2.txt", stored)
}

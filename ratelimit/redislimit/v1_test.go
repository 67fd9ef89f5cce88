package redislimit

import (
	"context"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit"
)

// v1NamesSent returns the names of version 1 keys that a Take for "ann" asks about.
func v1NamesSent(t *testing.T, policies ...ratelimit.Policy) func() []string {
	var sent []string
	l := testkit.Must(New(func(_ context.Context, _ string, args []string) (any, error) {
		sent = args
		return nil, io.EOF
	}, "api", policies...))
	return func() []string {
		if _, err := l.Take(t.Context(), "ann", 2); err == nil {
			t.Fatal("no error")
		}
		return slices.DeleteFunc(sent, func(arg string) bool { return !strings.HasPrefix(arg, "api:v1:") })
	}
}

func TestStoredVersion1Names(t *testing.T) {
	fixed, sliding, bucket := ratelimit.FixedWindow(100, time.Hour), ratelimit.SlidingWindow(5, time.Minute+1), ratelimit.TokenBucket(3, time.Second, 10)
	recorded := strings.Split(string(testkit.Must(os.ReadFile("testdata/golden/commands-v1.txt"))), "\n")
	for i, policies := range [][]ratelimit.Policy{{fixed}, {sliding}, {bucket}, {fixed, sliding, bucket}, {bucket, sliding, fixed, bucket}} {
		if got, want := v1NamesSent(t, policies...)()[0], strings.Fields(recorded[i])[0]; got != want {
			t.Errorf("%v: looked for %s, want %s", policies, got, want)
		}
	}
}

func TestSearchForVersion1Ends(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		names := v1NamesSent(t, ratelimit.FixedWindow(100, time.Hour), ratelimit.TokenBucket(1, time.Second, 60))
		for _, c := range []struct {
			pause time.Duration
			want  int
		}{{time.Minute - 1, 3}, {1, 2}, {59*time.Minute - 1, 2}, {1, 0}} {
			time.Sleep(c.pause)
			if got := names(); len(got) != c.want {
				t.Errorf("looked for %v, want %d names", got, c.want)
			}
		}
	})
}

// takeInVersion1 runs the script of version 1 with the arguments that it was
// recorded with under a label, for the key "ann".
func takeInVersion1(t *testing.T, do Do, label string) {
	source := testkit.Must(os.ReadFile("testdata/golden/take-v1.lua"))
	for line := range strings.Lines(string(testkit.Must(os.ReadFile("testdata/golden/takes-v1.txt")))) {
		if fields := strings.Fields(line); fields[0] == label {
			name := fields[1] + "ann"
			testkit.Must(do(t.Context(), name, slices.Concat([]string{"EVAL", string(source), "1", name}, fields[2:])))
		}
	}
}

// withBytes gives the strings in an array as []byte, as some clients do.
func withBytes(do Do) Do {
	return func(ctx context.Context, key string, args []string) (any, error) {
		reply, err := do(ctx, key, args)
		items, _ := reply.([]any)
		for i, item := range items {
			if text, ok := item.(string); ok {
				items[i] = []byte(text)
			}
		}
		return reply, err
	}
}

func TestStoredVersion1CarriesOverExactly(t *testing.T) {
	stack := []ratelimit.Policy{
		ratelimit.SlidingWindow(5, time.Hour+1), ratelimit.TokenBucket(42, time.Hour, 10), ratelimit.TokenBucket(66, time.Hour, 9),
		ratelimit.FixedWindow(100, 24*time.Hour), ratelimit.TokenBucket(84, 2*time.Hour, 10), ratelimit.SlidingWindow(7, 2*time.Hour),
	}
	for _, program := range programs(t) {
		s, local := newStage(t, program.Start(t)), testkit.Must(ratelimit.New(stack...))
		for range 2 {
			s.now = s.now.Add(10 * time.Second)
			takeInVersion1(t, s.do, "stack")
			testkit.Must(local.TakeAt(s.now, 2))
		}
		shared := testkit.Must(New(withBytes(s.do), "api", stack...))
		for i, left := range []int{1, 6, 5, 96, 6, 3} {
			if d := testkit.Must(shared.Peek(t.Context(), "ann"))[i]; d.Remaining != left {
				t.Errorf("%v: %v has %+v, want %d left", program, stack[i], d, left)
			}
		}
		for i := range 20 {
			want := testkit.Must(local.TakeAt(s.now, 1+i%4))
			if got := testkit.Must(shared.Take(t.Context(), "ann", 1+i%4)); got != want {
				t.Fatalf("%v, request %d: %+v, want %+v", program, i, got, want)
			}
			s.now = s.now.Add(13 * time.Minute)
		}
	}
}

// A bucket's debt is kept to the nanosecond, though version 1 had another unit.
func TestStoredVersion1Fractions(t *testing.T) {
	s := newStage(t, programs(t)[0].Start(t))
	takeInVersion1(t, s.do, "stack")
	l := testkit.Must(New(s.do, "api", ratelimit.SlidingWindow(5, time.Hour+1), ratelimit.TokenBucket(42, time.Hour, 10),
		ratelimit.TokenBucket(66, time.Hour, 9), ratelimit.FixedWindow(100, 24*time.Hour), ratelimit.SlidingWindow(7, 2*time.Hour)))
	if d := testkit.Must(l.Peek(t.Context(), "ann"))[1]; d.ResetAfter != 2*time.Hour/42+1 {
		t.Errorf("got %+v", d)
	}
}

func TestStoredVersion1LongLogIsThinned(t *testing.T) {
	server := programs(t)[0].Start(t)
	s := newStage(t, server)
	takeInVersion1(t, s.do, "log")
	// The rest of the log is written directly: a request every millisecond.
	const requests = maxImportedStamps + 1
	testkit.Must(server.Send(t.Context(), "", []string{"EVAL", `
		local time
		for i = 1, ARGV[1] - 1 do
			time = string.format('%.0f', 1800000000000000 + i * 1000)
			redis.call('HSET', KEYS[1], '1:' .. i, time .. ' 0 ' .. i)
		end
		return redis.call('HSET', KEYS[1], 's', time .. ' 0 ' .. ARGV[1] .. ' 0 ' .. ARGV[1])`,
		"1", server.Do("RANDOMKEY"), strconv.Itoa(requests)}))

	l, start := testkit.Must(New(s.do, "api", ratelimit.SlidingWindow(100_000, time.Hour))), s.now
	for _, c := range []struct {
		after time.Duration
		used  int
	}{{time.Minute, requests}, {time.Hour, requests}, {time.Hour + time.Millisecond, requests - 2}, {time.Hour + 10*time.Second, 0}} {
		s.now = start.Add(c.after)
		if d := testkit.Must(l.Take(t.Context(), "ann", 0)); d.Limit-d.Remaining != c.used {
			t.Errorf("after %v: %+v, want %d used", c.after, d, c.used)
		}
	}
}

// What was imported and then given back must not come back from the old key.
func TestStoredVersion1IsImportedOnce(t *testing.T) {
	server := programs(t)[0].Start(t)
	takeInVersion1(t, server.Send, "month")
	ctx, l := t.Context(), testkit.Must(New(server.Send, "api", ratelimit.FixedWindow(1_000_000, 30*24*time.Hour)))
	expect := func(when string, left int) {
		t.Helper()
		got := testkit.Must(l.Peek(ctx, "ann"))[0].Remaining
		days := testkit.Must(strconv.Atoi(server.Do("TTL", "api:v2:ann"))) / 86400
		if got != left || days < 29 {
			t.Errorf("%s: %d left, want %d, and %d days to live", when, got, left, days)
		}
	}
	layouts, names := l.v1Candidates(l.config.Load(), "ann", time.Now())
	importAlone := func() {
		if _, err := l.importV1(ctx, layouts[0], names[0], "api:v2:ann"); err != nil {
			t.Fatal(err)
		}
	}
	importAlone()
	if server.Do("TTL", "api:v2:ann") == "-1" {
		t.Error("a caller that ends after the import leaves a key that never expires")
	}
	expect("at first", 1000)
	if err := l.Reset(ctx, "ann"); err != nil {
		t.Fatal(err)
	}
	expect("after Reset", 1_000_000)

	testkit.Must(testkit.Must(New(server.Send, "api", ratelimit.FixedWindow(1, time.Second))).Take(ctx, "ann", 1))
	expect("after another limiter's request", 1_000_000)

	importAlone()
	expect("after a slow caller's import", 1_000_000)
}

// onOtherNodes answers as a cluster does that has every version 1 key on another
// node than the new one.
func onOtherNodes(do Do) Do {
	return func(ctx context.Context, key string, args []string) (any, error) {
		if strings.Contains(key, ":v2:") && strings.Contains(args[len(args)-1], ":v1:") {
			return []any{int64(replyNeedsImport), int64(1)}, nil
		}
		return do(ctx, key, args)
	}
}

// Neither another key's search nor a look may end the search for a key.
func TestStoredVersion1IsFoundAfterSearchesInVain(t *testing.T) {
	server := programs(t)[0].Start(t)
	l := testkit.Must(New(onOtherNodes(server.Send), "api", ratelimit.FixedWindow(1_000_000, 30*24*time.Hour)))
	testkit.Must(l.Take(t.Context(), "bob", 1))
	testkit.Must(l.Peek(t.Context(), "ann"))
	takeInVersion1(t, server.Send, "month")
	for _, when := range []string{"at first", "after the new key was evicted"} {
		if d := testkit.Must(l.Take(t.Context(), "ann", 1)); d.Remaining != 999 {
			t.Errorf("%s: %+v", when, d)
		}
		server.Do("DEL", "api:v2:ann")
	}
}

func FuzzVersion1State(f *testing.F) {
	f.Add("1800000000000000 0 5 0 1 0 2 0 1", int64(9), "1800000000000000 0 0\n")
	f.Add("1 2 3", int64(-1), "")
	l := testkit.Must(New(answering(nil, io.EOF), "p", ratelimit.TokenBucket(3, time.Second, 10), ratelimit.SlidingWindow(5, time.Minute)))
	record := regexp.MustCompile(`^\d+( \d+){6}$`)
	f.Fuzz(func(t *testing.T, state string, millis int64, stamps string) {
		args, ok := l.config.Load().v1[0].convert([]any{state, millis, stamps})
		if ok && (len(args) != 7 || !record.MatchString(args[2]) || !record.MatchString(args[5])) {
			t.Errorf("%q became %q", state, args)
		}
	})
}

package redislimit

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit"
)

func answering(reply any, err error) func(context.Context, string, []string) (any, error) {
	return func(context.Context, string, []string) (any, error) { return reply, err }
}

func list(values ...int64) (items []any) {
	for _, v := range values {
		items = append(items, v)
	}
	return items
}

func TestBadParameters(t *testing.T) {
	good, unreachable := ratelimit.FixedWindow(5, time.Second), answering(nil, io.EOF)
	_, noFunction := New(nil, "p", good)
	_, noPolicies := New(unreachable, "p")
	_, zeroPolicy := New(unreachable, "p", ratelimit.Policy{})
	l := testkit.Must(New(unreachable, "p", good))
	_, negative := l.Take(t.Context(), "k", -1)
	_, tooMuch := l.Take(t.Context(), "k", 6)
	_, down := l.Take(t.Context(), "k", 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, cancelled := l.Take(ctx, "k", 1)
	for i, c := range []struct{ got, want error }{
		{noFunction, ratelimit.ErrInvalid}, {noPolicies, ratelimit.ErrInvalid}, {zeroPolicy, ratelimit.ErrInvalid},
		{negative, ratelimit.ErrInvalid}, {tooMuch, ratelimit.ErrTooLarge}, {down, io.EOF}, {cancelled, context.Canceled},
		{l.SetPolicies(), ratelimit.ErrInvalid}, {l.Adjust(t.Context(), "k", 9), io.EOF}, {l.Reset(ctx, "k"), context.Canceled},
	} {
		if !errors.Is(c.got, c.want) || !strings.HasPrefix(c.got.Error(), "redislimit: ") {
			t.Errorf("case %d gave %v, want %v", i, c.got, c.want)
		}
	}
	_, err := New(unreachable, "p", ratelimit.TokenBucket(1, math.MaxInt64, math.MaxInt))
	if errors.Is(err, ratelimit.ErrTooLarge) != (math.MaxInt > math.MaxInt32) {
		t.Errorf("the slowest bucket gave %v", err)
	}
}

func TestReplies(t *testing.T) {
	take := func(reply any) (ratelimit.Decision, error) {
		return testkit.Must(New(answering(reply, nil), "p", ratelimit.FixedWindow(5, time.Minute))).Take(t.Context(), "k", 2)
	}
	want := ratelimit.Decision{Limit: 5, Remaining: 1, RetryAfter: 41 * time.Second, ResetAfter: 41 * time.Second}
	if d, err := take(list(0, 1e6, 0, 4, 20e6, 20e6)); d != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", d, err, want)
	}
	for _, reply := range []any{
		nil, "OK", int64(1), list(1, 0), []any{1, 0, 0, 2, 0, 0}, list(1, -1, 0, 2, 0, 0),
		list(1, 0, 1e4, 0, 0, 0),           // more is in use than can be
		list(2, 0), list(2, 9), list(2, 1), // no such old key, or no end of asking for it
		list(3, 0, 0, 2, 0, 0),
		list(1, 0, 0, 2, 60e6, 60e6), // the window is over
		list(0, 0, 0, 2, 0, 0),       // denied, though it fits
	} {
		if d, err := take(reply); !errors.Is(err, ErrCorrupt) || d.Allowed {
			t.Errorf("%v gave %+v, %v", reply, d, err)
		}
	}
}

func TestPrintingAndJSON(t *testing.T) {
	l := testkit.Must(New(answering(nil, io.EOF), "api", ratelimit.FixedWindow(5, time.Second)))
	if got, want := fmt.Sprint(l), `redislimit.Limiter{prefix "api"}`; got != want || l.LogValue().String() != want {
		t.Errorf("printed %s, want %s", got, want)
	}
	_, err := json.Marshal(l)
	if readErr := json.Unmarshal([]byte(`""`), l); !errors.Is(err, errors.ErrUnsupported) || !errors.Is(readErr, errors.ErrUnsupported) {
		t.Errorf("JSON gave %v and %v", err, readErr)
	}
}

// The figure is a whole round trip on loopback, most of it the server's and the kernel's.
func BenchmarkTake(b *testing.B) {
	server := programs(b)[0].Start(b)
	for name, policy := range map[string]ratelimit.Policy{
		"fixed": ratelimit.FixedWindow(1e6, time.Second), "sliding": ratelimit.SlidingWindow(1e6, time.Second), "bucket": ratelimit.TokenBucket(1, time.Second, 1e9),
	} {
		b.Run("policy="+name, func(b *testing.B) {
			l := testkit.Must(New(server.Send, name, policy))
			b.ReportAllocs()
			for b.Loop() {
				testkit.Must(l.Take(b.Context(), "k", 1))
			}
		})
	}
}

func FuzzReply(f *testing.F) {
	f.Add(false, []byte{0, 0, 4, 0, 0, 0, 4, 9, 9})
	f.Add(true, []byte{0, 0, 1, 0, 1, 0, 1, 0, 0})
	f.Fuzz(func(t *testing.T, allowed bool, varints []byte) {
		reply := list(0)
		if allowed {
			reply = list(1)
		}
		for v, n := binary.Uvarint(varints); n > 0; v, n = binary.Uvarint(varints) {
			reply, varints = append(reply, int64(v)), varints[n:]
		}
		l := testkit.Must(New(answering(reply, nil), "p", ratelimit.TokenBucket(3, time.Second, 10), ratelimit.SlidingWindow(5, time.Minute)))
		d, err := l.Take(t.Context(), "k", 2)
		if err == nil && (d.Allowed != allowed || d.Remaining < 0 || d.Remaining > d.Limit || d.ResetAfter < 0 || (d.RetryAfter > 0) == allowed) {
			t.Errorf("%v gave %+v", reply, d)
		}
	})
}

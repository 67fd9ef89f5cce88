package redislimit

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/marrow/marrow/bloom"
	"github.com/marrow/marrow/bloom/redisfilter"
	"github.com/marrow/marrow/hll"
	"github.com/marrow/marrow/internal/integration/clients"
	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/ratelimit"
	"github.com/marrow/marrow/ratelimit/httplimit"
	"github.com/marrow/marrow/ratelimit/redislimit"
)

// docs/scaling.md quotes the functions up to the first test.

type Do = clients.Do

func limited(do Do, api http.Handler) (http.Handler, error) {
	shared, err := redislimit.New(do, "api",
		ratelimit.TokenBucket(10, time.Second, 20), ratelimit.FixedWindow(10_000, 24*time.Hour))
	if err != nil {
		return nil, err
	}
	// While Redis is away, each of five instances allows a fifth of the rate.
	local, err := ratelimit.NewKeyed[string](1_000_000, ratelimit.TokenBucket(2, time.Second, 4))
	if err != nil {
		return nil, err
	}
	limit, err := httplimit.New(shared.Take, httplimit.Config{
		Timeout:   100 * time.Millisecond,
		OnFailure: httplimit.FallBack,
		Fallback:  local,
		Report:    func(_ *http.Request, err error) { slog.Warn("limiting locally", "cause", err) },
	})
	if err != nil {
		return nil, err
	}
	return limit(api), nil
}

func joinCrawl(ctx context.Context, do Do) (*redisfilter.Filter, error) {
	seen, err := redisfilter.New(do, "crawl", redisfilter.Config{Capacity: 1_000_000, ErrorRate: 0.001})
	if err != nil {
		return nil, err
	}
	return seen, seen.Create(ctx)
}

func claim(ctx context.Context, seen *redisfilter.Filter, links []string) (mine []string, err error) {
	added := make([]bool, len(links))
	err = seen.AddStringBatch(ctx, added, links)
	for i, link := range links {
		if added[i] { // also after an error: no other worker will be told
			mine = append(mine, link)
		}
	}
	return mine, err
}

func countAll(stored [][]byte) (uint64, error) {
	var all, one hll.Sketch
	for _, data := range stored { // from each machine's MarshalBinary
		if err := one.UnmarshalBinary(data); err != nil {
			return 0, err
		}
		if err := all.Merge(&one); err != nil {
			return 0, err
		}
	}
	return all.Estimate(), nil
}

func mergeFilter(all *bloom.Filter, r io.Reader) error {
	var one bloom.Filter
	if _, err := one.ReadFrom(r); err != nil { // from a machine's WriteTo
		return err
	}
	return all.Merge(&one)
}

func TestManualShares(t *testing.T) {
	server := redistest.Programs(t)[0].Start(t)
	var claimed []string
	var instance http.Handler
	for i, client := range clients.All {
		do := client.Open(t, server)
		seen := testkit.Must(joinCrawl(t.Context(), do))
		claimed = append(claimed, testkit.Must(claim(t.Context(), seen, []string{"/a", "/b", "/c"}[i:i+2]))...)
		instance = testkit.Must(limited(do, http.NotFoundHandler()))
	}
	if want := []string{"/a", "/b", "/c"}; !slices.Equal(claimed, want) {
		t.Errorf("two workers claimed %v, want %v", claimed, want)
	}

	// On a busy machine a request may miss its 100 ms, and fall back.
	answersWith := func(limit string) bool {
		for range 50 {
			w := httptest.NewRecorder()
			instance.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
			if w.Header().Get("RateLimit-Limit") == limit {
				return true
			}
		}
		return false
	}
	if !answersWith("20") {
		t.Error("the shared limit never applied")
	}
	server.Stop()
	if !answersWith("4") {
		t.Error("the local limit never applied")
	}
}

func TestManualMerges(t *testing.T) {
	keys := testkit.Keys(1, 3000)
	var whole hll.Sketch
	var sketches [][]byte
	all := testkit.Must(bloom.New(len(keys), 0.01))
	for _, part := range [][]string{keys[:2000], keys[1000:]} {
		var s hll.Sketch
		s.AddStringBatch(part)
		whole.AddStringBatch(part)
		sketches = append(sketches, testkit.Must(s.MarshalBinary()))

		f := testkit.Must(bloom.New(len(keys), 0.01))
		f.AddStringBatch(nil, part)
		if err := mergeFilter(all, bytes.NewReader(testkit.Must(f.MarshalBinary()))); err != nil {
			t.Fatal(err)
		}
	}
	if got := testkit.Must(countAll(sketches)); got != whole.Estimate() {
		t.Errorf("merged sketches count %d, one sketch of it all %d", got, whole.Estimate())
	}
	if i := slices.IndexFunc(keys, func(key string) bool { return !all.ContainsString(key) }); i >= 0 {
		t.Errorf("the merged filter lacks key %d", i)
	}
}

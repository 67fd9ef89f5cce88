package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// Each format takes a target and a size.
var formats = map[string]string{
	"common":        `192.0.2.1 - - [01/Mar/2026:12:00:00 +0000] "GET %s HTTP/1.1" 200 %d`,
	"combined":      `192.0.2.1 - - [01/Mar/2026:12:00:00 +0000] "POST %s HTTP/2.0" 200 %d "https://example.com/from" "Mozilla"`,
	"vhost":         `example.com:443 10.0.0.2 - - [01/Mar/2026:12:00:00 +0000] "GET %s" 200 %d "-" "Mozilla" "192.0.2.1"`,
	"proxy":         `192.0.2.1 - - [01/Mar/2026:12:00:00 +0000] "GET http://example.com%s HTTP/1.1" 200 %d`,
	"Caddy":         `{"ts":1772366400.5,"request":{"remote_ip":"192.0.2.1","uri":"%s"},"bytes_read":7,"size":%d,"status":200}`,
	"Traefik":       `{"ClientHost":"192.0.2.1","StartUTC":"2026-03-01T12:00:00Z","RequestPath":"%s","RequestContentSize":7,"OriginContentSize":9,"DownstreamContentSize":%d}`,
	"nginx":         `{"remote_addr":"192.0.2.1","msec":"1772366400.5","uri":"/index.php","request":"GET %s HTTP/1.1","bytes_sent":"9","body_bytes_sent":"%d"}`,
	"nginx, by URI": `{"remote_addr":"192.0.2.1","msec":1772366400.5,"uri":"/index.php","request_uri":"%s","bytes_sent":%d}`,
}

func TestPagesAndSizesInEveryFormat(t *testing.T) {
	const want = `Top pages, by estimated requests:
        50  /
        25  /about
        25  /blog/

Response size in bytes, with estimated quantiles:
       min  0
       p50  500
       p90  900
       p99  990
     p99.9  990
       max  990

`
	for name, format := range formats {
		t.Run(name, func(t *testing.T) {
			var log strings.Builder
			for i := range 100 {
				target := []string{"/", "/blog/", "/?from=" + strconv.Itoa(i), "/about#team"}[i%4]
				fmt.Fprintf(&log, format+"\n", target, 10*i)
			}
			wantText(t, output(t, log.String(), options{}), want)
		})
	}
}

func TestOddPagesAndSizes(t *testing.T) {
	for rest, want := range map[string]entry{
		`"GET /a b HTTP/1.1" 304 -`:                {page: "/a%20b"},
		`"GET  /café HTTP/1.1" 200 5`:              {page: "/café", size: 5},
		"\"GET /\x1b[2J\xff\u202e\" 200 5":         {page: "/%1B[2J%FF%E2%80%AE", size: 5},
		`"GET /"bare" HTTP/1.0" 200 5`:             {page: `/"bare"`, size: 5},
		`"GET /go?to=http://a/b HTTP/1.1" 200 5`:   {page: "/go", size: 5},
		`"GET https://example.com HTTP/1.1" 200 5`: {page: "/", size: 5},
		`"OPTIONS * HTTP/1.0" 200 5000000000`:      {size: 5_000_000_000},
		`"CONNECT example.com:443 HTTP/1.1" 405 5`: {size: 5},
		`"\x16\x03\x01" 400 5`:                     {size: 5},
		`"-" 408 ` + strings.Repeat("9", 400):      {size: noSize},

		`"GET /` + strings.Repeat("é", 1000) + `" 414 5`: {page: "/" + strings.Repeat("é", 150) + "...", size: 5},
	} {
		e, err := parseEntry("a - - [01/Mar/2026:12:00:00 +0000] " + rest)
		if err != nil || e.page != want.page || e.size != want.size {
			t.Errorf("%.60q: page %q, size %d, error %v; want %q and %d", rest, e.page, e.size, err, want.page, want.size)
		}
	}
}

func TestMissingPagesAndSizesAreNamed(t *testing.T) {
	bare := `{"ip":"192.0.2.1","ts":1772366400,"size":-1}` + "\n"
	out := output(t, bare, options{})
	wantText(t, out, "No line names a page.")
	wantText(t, out, "No line has a response size.")
	out = output(t, bare+bare+on(1, "a"), options{})
	wantText(t, out, "1  /\nRequests that name no page: 2.")
	wantText(t, out, "min  12\n")
	wantText(t, out, "Requests that have no size: 2.")
}

// The log has more pages than are tracked, and its most popular one comes only at the end.
func TestTrafficOfALargeLog(t *testing.T) {
	const n = 40_000
	random := testkit.Rand(1)
	var log strings.Builder
	requests, sizes := map[string]int{}, make([]int, n)
	for i := range sizes {
		page := "/" + strconv.Itoa(int(math.Pow(100_000, random.Float64())))
		if i >= n*9/10 {
			page = "/late"
		}
		requests[page]++
		sizes[i] = int(5000 * math.Exp(random.NormFloat64()))
		fmt.Fprintf(&log, formats["common"]+"\n", page, sizes[i])
	}
	out := output(t, log.String(), options{})

	want := "estimated requests:\n"
	byRequests := func(a, b string) int { return cmp.Or(requests[b]-requests[a], strings.Compare(a, b)) }
	for _, page := range slices.SortedFunc(maps.Keys(requests), byRequests)[:pagesShown] {
		want += fmt.Sprintf("%10d  %s\n", requests[page], page)
	}
	wantText(t, out, want+"\n")

	slices.Sort(sizes)
	for label, rank := range map[string]int{"p50 ": n / 2, "p90 ": n * 9 / 10, "p99 ": n * 99 / 100} {
		var got float64
		_, after, _ := strings.Cut(out, label)
		testkit.Must(fmt.Sscan(after, &got))
		if math.Abs(got/float64(sizes[rank])-1) > 0.01 {
			t.Errorf("%s is %v, want about %d", label, got, sizes[rank])
		}
	}
}

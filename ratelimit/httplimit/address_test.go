package httplimit

import (
	"cmp"
	"net/http"
	"net/netip"
	"strings"
	"testing"
)

var proxies = []netip.Prefix{
	netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("fd00::/8"), netip.MustParsePrefix("::ffff:172.16.0.0/108"),
}

func keyOf(peer, header, lines string) string {
	r := &http.Request{RemoteAddr: peer, Header: http.Header{}}
	for line := range strings.SplitSeq(lines, "\n") {
		r.Header.Add(cmp.Or(header, "X-Forwarded-For"), line)
	}
	return ByAddress(header, proxies...)(r)
}

func TestByAddress(t *testing.T) {
	const proxy = "10.0.0.1:80"
	for _, c := range []struct{ peer, header, lines, want string }{
		{"192.0.2.1:1234", "", "", "192.0.2.1"},
		{"192.0.2.1", "", "", "192.0.2.1"},
		{"[::ffff:192.0.2.1]:1", "", "", "192.0.2.1"},
		{"[2001:db8::1]:1", "", "", "2001:db8::/64"},
		{"[2001:DB8::2%eth0]:2", "", "", "2001:db8::/64"},
		{"2001:db8:0:1::1", "", "", "2001:db8:0:1::/64"},
		{"[64:ff9b::198.51.100.1]:1", "", "", "198.51.100.1"},
		{"[64:ff9b::10.0.0.1]:1", "", "203.0.113.7", "10.0.0.1"}, // that is not the proxy
		{proxy, "", "64:ff9b::c633:6402", "198.51.100.2"},
		{"[64:ff9b:1::198.51.100.1]:1", "", "", "198.51.100.1"},
		{"[64:ff9b:1:0:c6:3364:100:0]:1", "", "", "64:ff9b:1:0:c6:3364:100:0"},
		{"[2001:0:4136:e378:8000:63bf:3fff:fdd2]:1", "", "", "192.0.2.45"},
		{"@", "", "203.0.113.7", "@"},
		{"192.0.2.1:1", "", "203.0.113.7", "192.0.2.1"},

		{proxy, "", "", "10.0.0.1"},
		{proxy, "", "198.51.100.9, 203.0.113.7", "203.0.113.7"},
		{proxy, "", "198.51.100.9,203.0.113.7:443 ,\t10.9.9.9,,", "203.0.113.7"},
		{proxy, "", "198.51.100.9\n203.0.113.7\n10.0.0.2", "203.0.113.7"},
		{proxy, "", "10.0.0.3, 10.0.0.2", "10.0.0.3"},
		{proxy, "", "198.51.100.9, unknown, 10.0.0.2", "10.0.0.2"},
		{proxy, "", "[2001:db8::7]:443", "2001:db8::/64"},
		{"[fd00::1%eth0]:1", "", "::ffff:203.0.113.7", "203.0.113.7"},
		{"172.16.0.1:1", "", "203.0.113.7", "203.0.113.7"},
		{proxy, "x-real-ip", "203.0.113.7", "203.0.113.7"},

		{proxy, "forwarded", `for=198.51.100.9, proto=http; For="[2001:db8::7]:443";by=10.0.0.1`, "2001:db8::/64"},
		{proxy, "Forwarded", `for=203.0.113.7;host="a\",for=198.51.100.9;for=198.51.100.9"`, "203.0.113.7"},
		{proxy, "Forwarded", `for=198.51.100.9, for=_hidden`, "10.0.0.1"},
		{proxy, "Forwarded", `for=198.51.100.9, proto=http`, "10.0.0.1"},
	} {
		if got := keyOf(c.peer, c.header, c.lines); got != c.want {
			t.Errorf("from %s with %s %q: got %s, want %s", c.peer, c.header, c.lines, got, c.want)
		}
	}
}

func TestOtherHeadersAreIgnored(t *testing.T) {
	r := &http.Request{RemoteAddr: "10.0.0.1:1", Header: http.Header{"X-Forwarded-For": {"203.0.113.7"}, "Forwarded": {"for=203.0.113.7"}}}
	if unlisted, other := ByAddress("")(r), ByAddress("X-Real-IP", proxies...)(r); unlisted != "10.0.0.1" || other != "10.0.0.1" {
		t.Errorf("got %s with no proxies listed, and %s with another header named", unlisted, other)
	}
}

// Whatever a client sends, the proxy's addition decides.
func FuzzByAddress(f *testing.F) {
	for _, sent := range []string{"", "10.0.0.2", `for="`, `for=198.51.100.9;x="\`, "198.51.100.9\n"} {
		f.Add(sent)
	}
	f.Fuzz(func(t *testing.T, sent string) {
		for header, added := range map[string]string{"": ", 203.0.113.7", "Forwarded": `, for="203.0.113.7:1";proto=https`} {
			keyOf("10.0.0.1:1", header, sent) // must not panic
			if got := keyOf("10.0.0.1:1", header, sent+added); got != "203.0.113.7" {
				t.Errorf("%q made the key %s", sent+added, got)
			}
		}
	})
}

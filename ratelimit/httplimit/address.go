package httplimit

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// ByAddress returns a function for Config.Key that names a client by its
// address, without the port: "203.0.113.7", or for IPv6, where one subscriber has
// a whole network, "2001:db8::/64". An IPv4 client that arrives through NAT64 or
// Teredo is named by its IPv4 address. Connections that have no IP address, as over
// a Unix socket, are named by Request.RemoteAddr and are never trusted.
//
// Anyone can send a forwarding header, so it counts only on a connection from one
// of proxies, and is read from the right: the client is the first address that is
// not itself one of proxies. An entry that is no address ends the search at the
// proxy that passed it on.
//
// header is the one that your proxies write; any other is ignored. It may be a
// list or a single address, such as "X-Real-IP", or the "Forwarded" of RFC 7239.
// The empty string means "X-Forwarded-For".
func ByAddress(header string, proxies ...netip.Prefix) func(*http.Request) string {
	header = http.CanonicalHeaderKey(cmp.Or(header, "X-Forwarded-For"))
	f := forwarding{header, slices.Clone(proxies)}
	for i, p := range proxies {
		if p.Addr().Is4In6() && p.Bits() >= 96 {
			f.proxies[i] = netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-96)
		}
	}
	return func(r *http.Request) string {
		peer, ok := parseAddress(r.RemoteAddr)
		if !ok {
			return r.RemoteAddr
		}
		return clientName(f.client(peer, r.Header))
	}
}

// In these networks one /64 stands for many unrelated IPv4 clients.
var (
	nat64      = netip.MustParsePrefix("64:ff9b::/96")   // RFC 6052
	localNAT64 = netip.MustParsePrefix("64:ff9b:1::/48") // RFC 8215
	teredo     = netip.MustParsePrefix("2001::/32")      // RFC 4380
)

func clientName(addr netip.Addr) string {
	bytes := addr.As16()
	last := [4]byte(bytes[12:])
	switch {
	case addr.Is4():
		return addr.String()
	case nat64.Contains(addr):
		return netip.AddrFrom4(last).String()
	case localNAT64.Contains(addr):
		if [4]byte(bytes[8:]) == [4]byte{} && last[0] != 0 { // the usual prefix, of 96 bits
			return netip.AddrFrom4(last).String()
		}
		return addr.String() // wherever the IPv4 address is in it, each has its own
	case teredo.Contains(addr):
		return netip.AddrFrom4([4]byte{^last[0], ^last[1], ^last[2], ^last[3]}).String()
	}
	return netip.PrefixFrom(addr, 64).Masked().String()
}

// A forwarding is a header and the proxies that may be believed when they write it.
type forwarding struct {
	header  string
	proxies []netip.Prefix
}

func (f forwarding) trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(f.proxies, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// client never looks left of what a trusted proxy wrote, so nothing that the
// client put there, not even an open quote, can change the result.
func (f forwarding) client(addr netip.Addr, header http.Header) netip.Addr {
	for _, line := range slices.Backward(header[f.header]) {
		for line != "" {
			if !f.trusts(addr) {
				return addr
			}
			var hop string
			line, hop = cutLast(line, ',')
			if hop == "" {
				continue
			}
			if f.header == "Forwarded" {
				hop = forParameter(hop)
			}
			next, ok := parseAddress(hop)
			if !ok {
				return addr
			}
			addr = next
		}
	}
	return addr
}

// cutLast splits s at its last sep that is not within quotes, and trims the end.
func cutLast(s string, sep byte) (before, last string) {
	quoted := false
	for i := len(s) - 1; i >= 0; i-- {
		escaped := quoted && i > 0 && s[i-1] == '\\'
		switch {
		case s[i] == sep && !quoted:
			return s[:i], strings.TrimSpace(s[i+1:])
		case s[i] == '"' && !escaped:
			quoted = !quoted
		}
	}
	return "", strings.TrimSpace(s)
}

// forParameter returns the client in an element like `for="[::1]:80";proto=http`.
func forParameter(element string) string {
	for element != "" {
		var pair string
		element, pair = cutLast(element, ';')
		if name, value, _ := strings.Cut(pair, "="); strings.EqualFold(name, "for") {
			return strings.Trim(value, `"`)
		}
	}
	return ""
}

// parseAddress reads an IP address, with or without brackets and a port.
func parseAddress(s string) (netip.Addr, bool) {
	if rest, ok := strings.CutPrefix(s, "["); ok {
		s, _, _ = strings.Cut(rest, "]")
	} else if strings.Count(s, ":") == 1 {
		s, _, _ = strings.Cut(s, ":")
	}
	addr, err := netip.ParseAddr(s)
	return addr.Unmap().WithZone(""), err == nil
}

package main

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// parseAddr returns an address without its port or zone.
func parseAddr(text string) (netip.Addr, bool) {
	addr, err := netip.ParseAddr(strings.Trim(text, "[]"))
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone(""), addr.IsValid()
}

// parseVisitor returns the one spelling of an address or of a host name.
func parseVisitor(text string) (string, error) {
	if addr, ok := parseAddr(text); ok {
		return addr.String(), nil
	}
	name := strings.ToLower(strings.TrimRight(text, "."))
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" || strings.Trim(name, ".-_") == "" {
		return "", fmt.Errorf("%.60q is neither an address nor a host name", text)
	}
	return name, nil
}

func parseVisitors(list string) (visitors []string, err error) {
	for _, text := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		visitor, err := parseVisitor(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(visitors, visitor) {
			visitors = append(visitors, visitor)
		}
	}
	return visitors, nil
}

// sharedSpace is the range of RFC 6598, which clouds and VPNs use inside.
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

// isInternal reports whether a peer may be one of the site's own proxies. Only
// then is a forwarded address believed, since any client can send one.
func isInternal(peer string) bool {
	addr, _ := parseAddr(peer)
	return addr.IsPrivate() || addr.IsLoopback() || addr.IsLinkLocalUnicast() || sharedSpace.Contains(addr) || peer == "localhost"
}

// forwardedClient returns the client of an X-Forwarded-For list, or "". Each proxy
// appends its peer, so that is the first public address or, on an intranet, the
// first of all. An internal address with a port is no client: it is how nginx
// logs the server to which it passed the request.
func forwardedClient(list string) string {
	internal := ""
	for text := range strings.SplitSeq(list, ",") {
		text = strings.TrimSpace(text)
		addr, ok := parseAddr(text)
		if ok && !isInternal(text) {
			return addr.String()
		}
		if _, err := netip.ParseAddrPort(text); ok && err != nil {
			internal = cmp.Or(internal, addr.String())
		}
	}
	return internal
}

var (
	referrerAndAgent = regexp.MustCompile(`^"(?:[^"\\]|\\.)*" "(?:[^"\\]|\\.)*"`)
	// furtherField matches value, "value", name=value or name="value".
	furtherField  = regexp.MustCompile(`(?:([\w-]+)=)?("(?:[^"\\]|\\.)*"|(?:, |[^\s"])+)`)
	forwardedName = regexp.MustCompile(`(?i)forward|fwd|xff|real.?ip|client`)
)

// findForwarded returns the client from the fields that follow a line's size, or "".
func findForwarded(further string) string {
	further = further[len(referrerAndAgent.FindString(further)):]
	for _, field := range furtherField.FindAllStringSubmatch(further, -1) {
		name, value := field[1], field[2]
		if name != "" && !forwardedName.MatchString(name) {
			continue
		}
		if _, err := netip.ParseAddrPort(value); err == nil { // unquoted, it is the server behind
			continue
		}
		if client := forwardedClient(strings.Trim(value, `"`)); client != "" {
			return client
		}
	}
	return ""
}

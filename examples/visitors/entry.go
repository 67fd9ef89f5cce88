package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const timeLayout = "2/Jan/2006:15:04:05 -0700"

type entry struct {
	visitor string
	at      time.Time
	page    string // empty if the line has none
	size    int64  // of the response in bytes, or noSize
}

func parseEntry(line string) (entry, error) {
	switch {
	case strings.Contains(line, "\r") && utf8.ValidString(line) && !strings.Contains(line, "\x00"):
		return entry{}, errors.New("the lines end in a bare CR; save the file with LF or CRLF")
	case strings.HasPrefix(line, "{"):
		return parseJSON(line)
	}
	return parseCommon(line)
}

// parseCommon reads a line of the form
//
//	[vhost] peer ident user [10/Oct/2025:13:55:36 -0700] "request" status bytes
//
// which the Combined format follows with "referrer" "agent", and a site's own
// with anything, the forwarded addresses perhaps among it.
func parseCommon(line string) (entry, error) {
	// The user is whatever a client sent and may hold spaces and brackets, but
	// servers escape its quotes. So the time ends at the first `] "`.
	lead, rest, _ := strings.Cut(line, `] "`)
	open := strings.LastIndexByte(lead, '[')
	if len(lead) == len(line) || open < 0 {
		return entry{}, fmt.Errorf("%s: %.60q", diagnose(line), line)
	}
	who, stamp := strings.Fields(lead[:open]), lead[open+1:]
	if len(who) < 3 {
		return entry{}, fmt.Errorf("want a visitor and two more fields before the time, not %.60q", lead[:open])
	}
	peer, err := findPeer(who)
	if err != nil {
		return entry{}, err
	}
	visitor, err := parseVisitor(peer)
	if err != nil {
		return entry{}, err
	}
	at, err := time.Parse(timeLayout, stamp)
	if err != nil || at.Year() < 1971 {
		return entry{}, fmt.Errorf("%.40q is not a time after 1970 in the form 10/Oct/2025:13:55:36 -0700", stamp)
	}
	request, size, further, ok := cutRequest(rest)
	if !ok {
		return entry{}, errors.New("the request is not followed by a status and a size; is the line cut short?")
	}
	if isInternal(visitor) {
		visitor = cmp.Or(findForwarded(further), visitor)
	}
	return entry{visitor, at, pageOf(targetOf(request)), parseSize(size)}, nil
}

// findPeer returns who sent the request, from the three or more fields before the time.
func findPeer(who []string) (string, error) {
	if strings.HasSuffix(who[0], ",") { // X-Forwarded-For, logged in the peer's place
		last := slices.IndexFunc(who, func(field string) bool { return !strings.HasSuffix(field, ",") })
		return cmp.Or(forwardedClient(strings.Join(who[:last+1], "")), who[0]), nil
	}
	if len(who) == 3 || who[1] == "-" {
		return who[0], nil
	}
	_, secondIsAddr := parseAddr(strings.TrimSuffix(who[1], ","))
	if !secondIsAddr && who[2] != "-" { // an ident, and a user's name with spaces
		return who[0], nil
	}
	if _, err := netip.ParseAddr(who[0]); err == nil && !isInternal(who[0]) {
		return "", fmt.Errorf("the line must start with its one visitor, but %.60q stands before %.60q", who[0], who[1])
	}
	return findPeer(who[1:]) // after a virtual host, or a proxy
}

func diagnose(line string) string {
	switch {
	case strings.HasPrefix(line, "\x1f\x8b"):
		return "this is gzip data; unpack it, or end the file's name in .gz"
	case strings.Contains(line, "\x00"):
		return "this is not plain text; if it is UTF-16, save the file as UTF-8"
	}
	return `not Common or Combined Log Format, which has [time] "request", nor JSON`
}

// cutRequest returns the request that rest starts with, the size after its status,
// and what follows. Some servers leave quotes in the request unescaped.
func cutRequest(rest string) (request, size, further string, found bool) {
	for i := 0; i < len(rest); i++ {
		if rest[i] == '\\' {
			i++
		} else if after, ok := strings.CutPrefix(rest[i:], `" `); ok {
			status, after, _ := strings.Cut(after, " ")
			size, after, _ := strings.Cut(after, " ")
			if isCount(status) && isCount(size) {
				return rest[:i], size, after, true
			}
		}
	}
	return "", "", "", false
}

func isCount(field string) bool {
	return field == "-" || field != "" && strings.Trim(field, "0123456789") == ""
}

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"
)

// What the JSON logs call their fields, best first. Caddy has ts, and the others
// in "request"; Traefik has the names with capitals; a site that runs nginx
// chooses its own, mostly after nginx's variables.
var (
	peerFields = []string{
		"client_ip", "ClientHost", "remote_ip", "remote_addr", "ClientAddr", "remoteIP", "remoteAddr", "clientip", "client", "ip",
	}
	forwardedFields = []string{
		"X-Forwarded-For", "request_X-Forwarded-For", "http_x_forwarded_for", "x_forwarded_for", "x-forwarded-for", "forwarded_for", "xff",
		"X-Real-Ip", "request_X-Real-Ip", "http_x_real_ip",
	}
	timeFields = []string{"StartLocal", "StartUTC", "time_iso8601", "time_local", "ts", "time", "timestamp", "@timestamp", "msec"}

	targetFields  = []string{"request_uri", "RequestPath", "requestURI"}
	requestFields = []string{"request", "request_line"}
	pathFields    = []string{"uri", "path", "request_path", "url", "request_url"} // nginx's $uri is after rewrites
	sizeFields    = []string{
		"size", "DownstreamContentSize", "body_bytes_sent", "bytes_sent", "response_size", "bytes", "bytes_out", "OriginContentSize",
	}
)

// An object is a JSON object whose values are not yet decoded.
type object map[string]json.RawMessage

// parseJSON reads a line of Caddy's, Traefik's or nginx's JSON log.
func parseJSON(line string) (entry, error) {
	var fields object
	if err := json.Unmarshal([]byte(line), &fields); err != nil {
		return entry{}, fmt.Errorf("not valid JSON: %w", err)
	}
	if strings.HasPrefix(fields.text("logger"), "http.log.error") { // it repeats a request that has its own line
		return entry{}, errors.New("this line is from Caddy's error log")
	}
	request := fields.object("request")
	maps.Copy(fields, request)
	forwarded := cmp.Or(forwardedClient(request.object("headers").text(forwardedFields...)), forwardedClient(fields.text(forwardedFields...)))

	peer, stamp := fields.text(peerFields...), fields.text(timeFields...)
	if peer == "" || stamp == "" {
		return entry{}, errors.New("the JSON needs a visitor in a field such as remote_addr, and a time in one such as time_iso8601")
	}
	visitor, err := parseVisitor(cmp.Or(forwardedClient(peer), peer)) // Traefik may log the whole list
	if err != nil {
		return entry{}, err
	}
	if isInternal(visitor) {
		visitor = cmp.Or(forwarded, visitor)
	}
	at, ok := parseTime(stamp)
	if !ok || at.Year() < 1971 {
		return entry{}, fmt.Errorf("%.40q is not a time after 1970 such as 2025-10-10T13:55:36-07:00 or 1760129736.5", stamp)
	}
	page := cmp.Or(
		pageOf(fields.text(targetFields...)),
		pageOf(targetOf(fields.text(requestFields...))),
		pageOf(fields.text(pathFields...)),
	)
	return entry{visitor, at, page, parseSize(fields.text(sizeFields...))}, nil
}

// object returns a field that is an object, or else nil.
func (o object) object(name string) object {
	var inner object
	if json.Unmarshal(o[name], &inner) != nil {
		return nil
	}
	return inner
}

// text returns the first of the named fields that holds a string, a number, or a
// list of strings, which it joins with commas.
func (o object) text(names ...string) string {
	for _, name := range names {
		var (
			text   string
			list   []string
			number json.Number
		)
		switch raw := o[name]; {
		case raw == nil:
		case json.Unmarshal(raw, &text) == nil:
		case json.Unmarshal(raw, &list) == nil:
			text = strings.Join(list, ",")
		case json.Unmarshal(raw, &number) == nil:
			text = number.String()
		}
		if text != "" && text != "-" {
			return text
		}
	}
	return ""
}

// parseTime reads a date and time, or a Unix time, whose days are those of UTC.
func parseTime(stamp string) (time.Time, bool) {
	const year2286 = 1e10
	if n, err := strconv.ParseFloat(stamp, 64); err == nil {
		for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
			if seconds := n / perSecond; seconds > 0 && seconds < year2286 {
				return time.Unix(int64(seconds), 0).UTC(), true
			}
		}
	}
	for _, layout := range []string{time.RFC3339, timeLayout, "2006-01-02T15:04:05Z0700", "2006/01/02 15:04:05"} {
		if at, err := time.Parse(layout, stamp); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

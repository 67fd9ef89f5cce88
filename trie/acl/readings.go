package acl

import (
	"slices"
	"strings"
)

// This file is about whole paths: the other ways in which servers cut them into segments.

// A reading is the path that some server, or chain of servers, takes a request to mean.
type reading struct {
	path string
	odds odds // those of the least likely rewrite that led to it
}

// odds say how likely a reading is, and so how much the rules must have against it
// before the request is denied.
type odds int

const (
	// A likely reading comes from a delimiter that a client should have escaped if it
	// meant text. The rules must allow it.
	likely odds = iota
	// A possible reading comes from text that some servers take for a delimiter. No
	// rule may deny it.
	possible
	// A remote reading needs a faulty server, and comes from text as ordinary as "C#".
	// No rule may deny it, except one that the allowing rule already overrides.
	remote
)

// A rewrite is one thing that some servers do to a path, and others do not.
type rewrite struct {
	odds  odds
	apply func(path string) string
}

var (
	beforeDecoding = []rewrite{
		{likely, cutAt("#")},         // nginx, Node
		{likely, removeParameters},   // Tomcat, Jetty
		{likely, replaceBackslashes}, // Node, IIS
	}
	afterDecoding = []rewrite{
		// A proxy that decodes the path, in front of a server that parses it again.
		{remote, cutAt("#")},
		{remote, cutAt("?")},
		{possible, removeParameters},
		{possible, unescape},
		{possible, unescapeFully},
		{remote, replaceLookalikes},
		{remote, cutAt("#?")},
		// The file system behind it.
		{possible, cutAt("\x00")},
		{possible, replaceBackslashes},
		{possible, removeNameless},
	}
)

// maxReadings bounds the work for one request. It takes seven kinds of ambiguity in
// one path to pass it.
const maxReadings = 64

// readings returns what each combination of rewrites makes of an escaped path, decoded,
// or false if there are too many. The first is the path as net/http reads it.
func readings(escaped string) (all []reading, ok bool) {
	all = expand([]reading{{escaped, likely}}, beforeDecoding)
	for i := range all {
		all[i].path = unescape(all[i].path)
	}
	all = expand(all, afterDecoding)
	return all, len(all) <= maxReadings
}

// expand applies each rewrite in turn to all the readings so far, and adds what is new.
// It stops once there are too many.
func expand(all []reading, rewrites []rewrite) []reading {
	for _, rw := range rewrites {
		for _, from := range all { // which leaves out those added meanwhile
			to := reading{mergeSlashes(rw.apply(from.path)), max(from.odds, rw.odds)}
			known := slices.ContainsFunc(all, func(r reading) bool { return r.path == to.path && r.odds <= to.odds })
			if !known {
				all = append(all, to)
			}
			if len(all) > maxReadings {
				return all
			}
		}
	}
	return all
}

func cutAt(chars string) func(string) string {
	return func(path string) string {
		if i := strings.IndexAny(path, chars); i >= 0 {
			return path[:i]
		}
		return path
	}
}

func replaceBackslashes(path string) string { return strings.ReplaceAll(path, `\`, "/") }

func removeParameters(path string) string {
	if !strings.Contains(path, ";") {
		return path
	}
	return mapSegments(path, cutAt(";"))
}

// removeNameless empties the segments of which a server may leave nothing, such as " ".
func removeNameless(path string) string {
	return mapSegments(path, func(segment string) string {
		if name(segment) == "" {
			return ""
		}
		return segment
	})
}

func mapSegments(path string, change func(string) string) string {
	var out strings.Builder
	out.Grow(len(path))
	for segment := range strings.SplitSeq(path[1:], "/") {
		out.WriteByte('/')
		out.WriteString(change(segment))
	}
	return out.String()
}

// mergeSlashes turns each run of slashes into one.
func mergeSlashes(path string) string {
	for strings.Contains(path, "//") {
		path = strings.ReplaceAll(path, "//", "/")
	}
	return path
}

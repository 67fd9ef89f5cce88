package acl

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"
)

// A requestPath is the path of a request. It starts with a slash, and has no dot segment
// and no doubled slash in either form.
type requestPath struct {
	escaped string // as it was sent
	decoded string // as net/http reads it, with the same segments
	unusual bool   // something in it may be more than text to some server
}

func rooted(s string) bool { return s != "" && s[0] == '/' }

func isControl(r rune) bool { return r < ' ' || r == 0x7f }

// special marks the bytes at which parseTarget must look closer.
var special = func() (set [256]bool) {
	for b := range set {
		set[b] = b >= utf8.RuneSelf || isControl(rune(b)) || strings.ContainsRune(`/?%#;\$ `, rune(b))
	}
	return set
}()

// parseTarget returns the path of a request's target, or false if the request is to
// be denied whatever the rules are.
func parseTarget(method, target string) (p requestPath, ok bool) {
	if !rooted(target) {
		u, err := url.ParseRequestURI(target)
		if err != nil || method == http.MethodConnect { // whose target is a host
			return requestPath{}, false
		}
		// EscapedPath alone would turn %2F into a slash beside a byte such as '|'.
		target = cmp.Or(u.RawPath, u.EscapedPath())
		if !rooted(target) {
			return requestPath{}, false
		}
	}
	unusual := false
	for i := 0; i < len(target); i++ {
		switch b := target[i]; {
		case !special[b]:
		case b == '/':
			if i+1 < len(target) && (target[i+1] == '.' || target[i+1] == '/') {
				unusual = true
			}
		case b == '?':
			target = target[:i]
		case isControl(rune(b)):
			return requestPath{}, false
		default:
			unusual = true
		}
	}
	if !unusual {
		return requestPath{escaped: target, decoded: target}, true
	}
	decoded, err := url.PathUnescape(target)
	if err != nil || strings.Count(decoded, "/") != strings.Count(target, "/") || !clean(decoded) {
		return requestPath{}, false
	}
	return requestPath{escaped: target, decoded: decoded, unusual: true}, true
}

// clean reports whether a decoded path has no dot segments and no doubled slashes.
func clean(rest string) bool {
	for rest != "" {
		var segment string
		segment, rest = cutSegment(rest)
		if segment == "" && rest != "" || hasDotSegment(segment) {
			return false
		}
	}
	return true
}

// cutSegment splits a rooted path into its first segment and the rest, which is
// rooted or empty. After a final slash comes one empty segment.
func cutSegment(s string) (segment, rest string) {
	end := 1
	for end < len(s) && s[end] != '/' {
		end++
	}
	return s[1:end], s[end:]
}

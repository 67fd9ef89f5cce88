package crawl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/marrow/marrow/examples/apps/search/internal/robots"
)

// A scope is the paths to which a crawl keeps, on each of its hosts.
type scope struct {
	paths   []robots.Pattern // none for every path
	exclude []robots.Pattern
}

func newScope(paths, exclude []string) (s scope, err error) {
	s.paths, err = parsePatterns("-path", paths)
	if err != nil {
		return s, err
	}
	s.exclude, err = parsePatterns("-exclude", exclude)
	return s, err
}

func parsePatterns(flag string, list []string) (patterns []robots.Pattern, err error) {
	for _, text := range list {
		if !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "*") {
			return nil, fmt.Errorf("%s wants a path that starts with / or *, such as /docs/, not %q", flag, text)
		}
		patterns = append(patterns, robots.NewPattern(text))
	}
	return patterns, nil
}

func (s scope) contains(address string) bool {
	_, target := splitAddress(address)
	matches := func(p robots.Pattern) bool { return p.Matches(target) }
	return (len(s.paths) == 0 || slices.ContainsFunc(s.paths, matches)) && !slices.ContainsFunc(s.exclude, matches)
}

// splitAddress takes apart a URL as package link spells it. The host has a port
// unless that is the scheme's default, so http and https are one host.
func splitAddress(address string) (host, target string) {
	_, rest, _ := strings.Cut(address, "://")
	host, _, _ = strings.Cut(rest, "/")
	return host, rest[len(host):]
}

func hostOf(address string) string {
	host, _ := splitAddress(address)
	return host
}

package robots

import "strings"

// Directives are what a page asks of crawlers, in its X-Robots-Tag headers and
// its meta elements.
type Directives struct {
	NoIndex  bool // keep the page out of the results
	NoFollow bool // do not follow its links
}

// Add takes in a list such as "noindex, nofollow". A crawler's name and a colon,
// as in "otherbot: noindex", address the rest of the list to that crawler.
func (d *Directives) Add(list string) {
	forUs := true
	for item := range strings.SplitSeq(strings.ToLower(list), ",") {
		if name, rest, ok := strings.Cut(strings.TrimSpace(item), ":"); ok {
			name = strings.TrimSpace(name)
			if !isCrawlerName(name) {
				continue
			}
			forUs, item = name == Agent || name == "*", rest
		}
		if !forUs {
			continue
		}
		for word := range strings.FieldsSeq(item) {
			d.NoIndex = d.NoIndex || word == "noindex" || word == "none"
			d.NoFollow = d.NoFollow || word == "nofollow" || word == "none"
		}
	}
}

// isCrawlerName is false for the other things that come before a colon: the
// directives that take a value, such as max-snippet, and part of a date.
func isCrawlerName(name string) bool {
	return !strings.HasPrefix(name, "max-") && name != "unavailable_after" && !strings.Contains(name, " ")
}

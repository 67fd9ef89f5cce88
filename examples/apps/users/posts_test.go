//go:build unix

package main

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// posts follows a cursor to the end, and joins the texts.
func (c client) posts(route string, limit int, query ...string) (texts string) {
	c.tb.Helper()
	cursor := ""
	for {
		page := parse[struct {
			Posts []struct{ Text string }
			Next  string
		}](c.tb, c.want(200, f("%s?limit=%d&cursor=%s&%s", route, limit, cursor, strings.Join(query, "&"))))
		if len(page.Posts) > limit || page.Next != "" && len(page.Posts) < limit {
			c.tb.Fatalf("%s: a page of %d for limit %d", route, len(page.Posts), limit)
		}
		for _, p := range page.Posts {
			texts += p.Text
		}
		cursor = page.Next
		if cursor == "" {
			return texts
		}
	}
}

func TestPostsOfAUser(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		ada, bob := a.join("ada"), b.join("bob")
		for _, text := range []string{"a", "b", "c", "d", "e", "f"} { // three at noon, three an hour later
			if text == "d" {
				s.pass(time.Hour)
			}
			ada.want(201, "POST /posts", f(`{"text":%q}`, text))
			bob.want(201, "POST /posts", `{"text":"not hers"}`)
		}
		feed := func(query string) string { return bob.posts("GET /users/1/posts", 2, query) }
		for query, want := range map[string]string{
			"":                                   "fedcba",
			"since=2026-03-01T13:00:00Z":         "fed",
			"until=2026-03-01T13:00:00Z":         "cba",
			"until=2026-03-01T14:00:00%2B01:00":  "cba",
			"since=2026-03-01T12:00:00.0000001Z": "fed",
			"since=2026-03-01T12:01:00Z&until=2026-03-01T12:59:00Z": "",
		} {
			same(t, query, feed(query), want)
		}
		bob.want(404, "DELETE /posts/1")
		ada.want(204, "DELETE /posts/1")
		same(t, "after a delete", feed(""), "fedcb")
	})
}

func TestLikesCountOnce(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		fans := []client{a.join("ada"), a.join("bob"), a.join("cat")}
		fans[0].want(201, "POST /posts", `{"text":"hello"}`)
		retry := func(route string, fans []client) {
			same(t, route, together(12, func(i int) response {
				return fans[i%len(fans)].at([]*instance{a, b}[i/6]).send(route)
			}), slices.Repeat([]int{200}, 12))
		}
		retry("PUT /posts/1/like", fans)
		fans[0].sees("GET /users/1/posts", `"likes":3`)
		retry("DELETE /posts/1/like", fans[:2])
		fans[0].sees("GET /users/1/posts", `"likes":1`)
	})
}

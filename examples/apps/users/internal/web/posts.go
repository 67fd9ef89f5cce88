package web

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/accounts"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/posts"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

func (a *API) createPost(r *request) error {
	in, err := decode[struct {
		Text string `json:"text"`
	}](r)
	if err != nil {
		return err
	}
	return r.created(a.Posts.Create(r.ctx, r.session.User, in.Text))
}

func (a *API) like(r *request) error {
	id, err := r.id("id")
	if err != nil {
		return err
	}
	likes, err := a.Posts.SetLike(r.ctx, r.session.User, id, r.Method == http.MethodPut)
	return r.ok(map[string]int64{"likes": likes}, err)
}

func (a *API) userPosts(r *request, v accounts.Viewer, owner int64) error {
	return replyPosts(r, func(part posts.Range) ([]posts.Post, error) { return a.Posts.ByOwner(r.ctx, v, owner, part) })
}

func (a *API) feed(r *request) error {
	return replyPosts(r, func(part posts.Range) ([]posts.Post, error) { return a.Posts.Feed(r.ctx, r.session.User, part) })
}

// The cursor of a postPage is the time and id of its last post.
type postPage struct {
	Posts []posts.Post `json:"posts"`
	Next  string       `json:"next,omitempty"`
}

func replyPosts(r *request, list func(posts.Range) ([]posts.Post, error)) error {
	part, err := postRange(r)
	if err != nil {
		return err
	}
	limit := part.Limit
	part.Limit++ // to see whether there is a next page
	found, err := list(part)
	page := postPage{Posts: found}
	if len(found) > limit {
		last := found[limit-1]
		page = postPage{found[:limit], fmt.Sprintf("%d_%d", last.Created, last.ID)}
	}
	return r.ok(page, err)
}

func postRange(r *request) (posts.Range, error) {
	params, err := r.params("since", "until", "cursor", "limit")
	if err != nil {
		return posts.Range{}, err
	}
	limit, badLimit := parseLimit(params)
	since, badSince := parseTime(params, "since", math.MinInt64)
	until, badUntil := parseTime(params, "until", math.MaxInt64)
	if err := cmp.Or(badLimit, badSince, badUntil); err != nil {
		return posts.Range{}, err
	}
	if since > until {
		return posts.Range{}, fault.Invalid.Errorf("since is later than until")
	}
	part := posts.Range{Since: since, Until: until, Limit: limit}
	if params.Get("cursor") == "" {
		return part, nil
	}
	created, id, err := cursorPair(params.Get("cursor"))
	if store.Micros(created) < until {
		part.Until, part.UntilID = store.Micros(created), id
	}
	return part, err
}

func parseTime(params url.Values, name string, otherwise store.Micros) (store.Micros, error) {
	if params.Get(name) == "" {
		return otherwise, nil
	}
	t, err := time.Parse(time.RFC3339, params.Get(name))
	if err != nil {
		return 0, fault.Invalid.Errorf("%s must be a time such as 2026-01-31T12:00:00Z, with a + written as %%2B", name)
	}
	return store.MicrosOf(t.Add(time.Microsecond - 1)), nil // rounds up
}

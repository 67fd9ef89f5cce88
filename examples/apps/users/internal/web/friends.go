package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/marrow/marrow/examples/apps/users/internal/accounts"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/friends"
)

const maxTargets = 10 // of one request for degrees

func (a *API) requestFriendship(r *request) error {
	other, err := r.id("id")
	if err != nil {
		return err
	}
	areFriends, err := a.Friends.Request(r.ctx, r.session.User, other)
	status := "requested"
	if areFriends {
		status = "friends"
	}
	return r.ok(map[string]string{"status": status}, err)
}

func idRange(r *request) (friends.Range, error) {
	params, err := r.params("cursor", "limit")
	if err != nil {
		return friends.Range{}, err
	}
	from, badCursor := parseID("cursor", cmp.Or(params.Get("cursor"), "0"))
	limit, badLimit := parseLimit(params)
	return friends.Range{From: from, Limit: limit}, cmp.Or(badCursor, badLimit)
}

func ownList(list func(context.Context, int64, friends.Range) (friends.Page, error)) handler {
	return func(r *request) error {
		part, err := idRange(r)
		if err != nil {
			return err
		}
		return r.ok(list(r.ctx, r.session.User, part))
	}
}

func userList(list func(context.Context, accounts.Viewer, int64, friends.Range) (friends.Page, error)) userHandler {
	return func(r *request, v accounts.Viewer, user int64) error {
		part, err := idRange(r)
		if err != nil {
			return err
		}
		return r.ok(list(r.ctx, v, user, part))
	}
}

func (a *API) mutual(r *request, v accounts.Viewer, user int64) error {
	other, err := r.id("other")
	if err != nil {
		return err
	}
	part, err := idRange(r)
	if err != nil {
		return err
	}
	return r.ok(a.Friends.Mutual(r.ctx, v, user, other, part))
}

func (a *API) degrees(r *request, v accounts.Viewer, from int64) error {
	params, err := r.params("to")
	if err != nil {
		return err
	}
	to := params.Get("to")
	if to == "" || strings.Count(to, ",") >= maxTargets {
		return fault.Invalid.Errorf("to must be 1 to %d ids with commas between them", maxTargets)
	}
	var targets []int64
	for text := range strings.SplitSeq(to, ",") {
		id, err := parseID("id", strings.TrimSpace(text))
		if err != nil {
			return err
		}
		if id == from {
			return fault.Invalid.Errorf("user %d is both the start and a target", id)
		}
		targets = append(targets, id)
	}
	found, err := a.Friends.Degrees(r.ctx, v, from, targets)
	return r.ok(map[string]map[int64]friends.Degree{"degrees": found}, err)
}

// The cursor of a suggestionPage is the suggestion with which the next one starts.
type suggestionPage struct {
	Suggestions []friends.Suggestion `json:"suggestions"`
	Next        string               `json:"next,omitempty"`
}

func (a *API) suggestions(r *request) error {
	params, err := r.params("cursor", "limit")
	if err != nil {
		return err
	}
	limit, err := parseLimit(params)
	if err != nil {
		return err
	}
	v, err := a.Accounts.Viewer(r.ctx, r.session.User)
	if err != nil {
		return err
	}
	all, err := a.Friends.Suggestions(r.ctx, v)
	if err != nil {
		return err
	}
	if cursor := params.Get("cursor"); cursor != "" {
		mutual, id, err := cursorPair(cursor)
		if err != nil {
			return err
		}
		start := friends.Suggestion{ID: id, Mutual: mutual}
		all = slices.DeleteFunc(all, func(s friends.Suggestion) bool { return s.Before(start) })
	}
	page := suggestionPage{Suggestions: all}
	if len(all) > limit {
		page = suggestionPage{all[:limit], fmt.Sprintf("%d_%d", all[limit].Mutual, all[limit].ID)}
	}
	return r.reply(http.StatusOK, page)
}

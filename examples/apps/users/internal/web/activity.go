package web

import (
	"cmp"
	"net/url"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/activity"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
)

func (a *API) checkIn(r *request) error { return r.ok(a.Activity.CheckIn(r.ctx, r.session.User)) }

func (a *API) checkIns(r *request) error { return r.ok(a.Activity.CheckIns(r.ctx, r.session.User)) }

func (a *API) activeUsers(r *request) error {
	params, err := r.params("from", "to")
	if err != nil {
		return err
	}
	today := a.Activity.Today()
	from, badFrom := parseDay(params, "from", today)
	to, badTo := parseDay(params, "to", today)
	if err := cmp.Or(badFrom, badTo); err != nil {
		return err
	}
	return r.ok(a.Activity.ActiveUsers(r.ctx, from, to))
}

func parseDay(params url.Values, name string, otherwise activity.Day) (activity.Day, error) {
	if params.Get(name) == "" {
		return otherwise, nil
	}
	t, err := time.Parse(time.DateOnly, params.Get(name))
	if err != nil {
		return 0, fault.Invalid.Errorf("%s must be a date such as 2026-01-31", name)
	}
	return activity.DayOf(t), nil
}

package web

import (
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/marrow/marrow/examples/apps/users/internal/accounts"
	"github.com/marrow/marrow/examples/apps/users/internal/auth"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
)

func (a *API) register(r *request) error {
	address := a.Address(r.Request)
	if err := a.Auth.AdmitAddress(r.ctx, address); err != nil {
		return err
	}
	in, err := decode[accounts.Edit](r)
	if err != nil {
		return err
	}
	return r.created(a.Accounts.Register(r.ctx, *in, address))
}

func (a *API) me(r *request) error { return r.ok(a.Accounts.Account(r.ctx, r.session.User)) }

func (a *API) edit(r *request) error {
	in, err := decode[accounts.Edit](r)
	if err != nil {
		return err
	}
	return r.ok(a.Accounts.Edit(r.ctx, r.session, *in, a.Address(r.Request)))
}

func (a *API) deleteAccount(r *request) error {
	var password string
	if r.ContentLength != 0 { // with no body, the error says that it needs the password
		in, err := decode[struct {
			Password string `json:"password"`
		}](r)
		if err != nil {
			return err
		}
		password = in.Password
	}
	return r.loggedOut(a.Accounts.Delete(r.ctx, r.session, password))
}

// viewerOrGuest is for the routes that need no session.
func (a *API) viewerOrGuest(r *request) (accounts.Viewer, error) {
	err := a.authenticate(r)
	if errors.Is(err, auth.ErrNoSession) {
		return accounts.Viewer{}, nil
	}
	if err != nil {
		return accounts.Viewer{}, err
	}
	r.w.Header()["Cache-Control"] = noStore
	return a.Accounts.Viewer(r.ctx, r.session.User)
}

func (a *API) profile(r *request) error {
	id, err := r.id("id")
	if err != nil {
		return err
	}
	v, err := a.viewerOrGuest(r)
	if err != nil {
		return err
	}
	profile, err := a.Accounts.ProfileJSON(r.ctx, v, id)
	if err != nil {
		return err
	}
	return r.replyJSON(http.StatusOK, profile)
}

func (a *API) find(r *request) error {
	params, err := r.params("username", "email", "phone")
	if err != nil {
		return err
	}
	if len(params) != 1 {
		return fault.Invalid.Errorf("give one of username, email and phone")
	}
	field := slices.Collect(maps.Keys(params))[0]
	v, err := a.viewerOrGuest(r)
	if err != nil {
		return err
	}
	if field != "username" && v == (accounts.Viewer{}) {
		return auth.ErrNoSession
	}
	profile, err := a.Accounts.Find(r.ctx, v, field, params.Get(field), a.Address(r.Request))
	if err != nil {
		return err
	}
	return r.replyJSON(http.StatusOK, profile)
}

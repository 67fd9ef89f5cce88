package web

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/auth"
)

const (
	sessionCookie = "session"
	deviceCookie  = "device" // outlasts sessions, and proves only that the device has logged in before
)

// authenticate sets r.session from the cookie.
func (a *API) authenticate(r *request) (err error) {
	r.session, err = a.Auth.Authenticate(r.ctx, r.cookie(sessionCookie))
	if err == nil {
		a.Activity.Seen(r.session.User)
	}
	return err
}

func (a *API) logIn(r *request) error {
	from := auth.Client{Address: a.Address(r.Request), DeviceToken: r.cookie(deviceCookie), SessionToken: r.cookie(sessionCookie)}
	in, err := decode[auth.Login](r)
	if err == nil {
		err = in.Check()
	}
	if err != nil {
		return cmp.Or(a.Auth.AdmitAddress(r.ctx, from.Address), err)
	}
	in.Device = cmp.Or(in.Device, fmt.Sprintf("%.200s", strings.ToValidUTF8(r.UserAgent(), "")))
	grant, err := a.Auth.LogIn(r.ctx, *in, from)
	if err != nil {
		return err
	}
	a.Activity.Seen(grant.User)
	a.Friends.Expect(grant.User)
	r.setCookie(sessionCookie, grant.SessionToken, auth.SessionLife)
	r.setCookie(deviceCookie, grant.DeviceToken, auth.DeviceLife)
	return r.reply(http.StatusCreated, grant.Session)
}

func (a *API) listSessions(r *request) error {
	all, err := a.Auth.Sessions(r.ctx, r.session)
	return r.ok(map[string][]auth.Session{"sessions": all}, err)
}

// loggedOut is done for a write that ended the caller's session.
func (r *request) loggedOut(err error) error {
	if err == nil {
		r.setCookie(sessionCookie, "", -time.Second)
	}
	return r.done(err)
}

func (a *API) logOut(r *request) error { return r.loggedOut(a.Auth.LogOut(r.ctx, r.session)) }

func (a *API) logOutEverywhere(r *request) error {
	return r.loggedOut(a.Auth.LogOutEverywhere(r.ctx, r.session))
}

func (a *API) changePassword(r *request) error {
	in, err := decode[struct {
		Password    string `json:"password"`
		NewPassword string `json:"new_password"`
	}](r)
	if err != nil {
		return err
	}
	return r.done(a.Auth.ChangePassword(r.ctx, r.session, in.Password, in.NewPassword))
}

//go:build unix

package main

import (
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/auth"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

func TestSessions(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		laptop, bob := a.join("ada"), a.join("bob")
		phone := b.guest().with("User-Agent", "Phone/1").logIn("ADA")
		tablet, watch := b.guest().logIn("ada"), b.guest().logIn("ada")
		for _, c := range []client{laptop, phone, tablet, watch} {
			c.want(200, "GET /me")
		}
		phone.sees("GET /sessions", `{"id":3,"user":1,"device":"Phone/1","created":"2026-03-01T12:00:00Z","expires":"2026-03-31T12:00:00Z","current":true}`)

		stored, err := store.List(a.DB.Read(t.Context()), store.Column[string], `SELECT token_hash FROM sessions`)
		check(t, err)
		if slices.Contains(stored, phone.token) || !slices.Contains(stored, auth.Digest(phone.token)) {
			t.Errorf("the token %s is not stored as its hash: %q", phone.token, stored)
		}

		same(t, "the cookie's age", phone.at(a).want(204, "DELETE /sessions/current").cookies[0].MaxAge, -1)
		phone.want(401, "GET /me")
		bob.want(404, "DELETE /sessions/4")
		laptop.want(204, "DELETE /sessions/4")
		tablet.want(401, "GET /me")
		watch.want(200, "GET /me")
		laptop.want(204, "DELETE /sessions")
		watch.want(401, "GET /me")
		laptop.want(401, "GET /me")

		s.pass(auth.SessionLife - time.Second)
		check(t, a.Auth.Purge(t.Context()))
		bob.want(200, "GET /me")
		s.pass(time.Second)
		bob.want(401, "GET /me")
		check(t, a.Auth.Purge(t.Context()))
		same(t, "sessions left", a.count("sessions"), 0)
		same(t, "known devices and addresses", a.count("known_clients"), 5+2)
		s.pass(auth.DeviceLife)
		check(t, a.Auth.Purge(t.Context()))
		same(t, "those left", a.count("known_clients"), 0)
	})
}

func TestFurtherLoginEndsTheOldestSession(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a := s.start()
		first, second := a.join("ada"), a.guest().logIn("ada")
		first.want(200, "GET /me")
		for range auth.MaxSessions - 1 {
			a.guest().logIn("ada")
		}
		first.want(401, "GET /me")
		second.want(200, "GET /me")
		same(t, "sessions", a.count("sessions"), auth.MaxSessions)
		same(t, "known devices", a.count("known_clients WHERE kind = 'device'"), 100)
	})
}

func TestCookieAndOrigin(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		ada := s.start().join("ada")
		for _, cookie := range ada.with("X-Forwarded-Proto", "https").want(201, "POST /sessions", loginBody("ada", password)).cookies {
			if !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteLaxMode {
				t.Errorf("the cookie is %s", cookie)
			}
		}
		ada.with("Sec-Fetch-Site", "cross-site").want(403, "DELETE /me", confirmed)
		ada.with("Origin", "https://other.example").want(403, "POST /sessions", loginBody("ada", password))
		ada.with("Sec-Fetch-Site", "same-origin").want(200, "PATCH /me", `{}`)
		ada.token = "guessed"
		ada.want(401, "GET /me")
	})
}

func TestLoginRevealsNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.mustImport("7 8")
		a := s.start()
		a.guest().register("ada")
		logins := []string{"ada", "nobody", "nobody@example.com", "user~7"}
		for _, login := range logins {
			r := a.guest().want(401, "POST /sessions", loginBody(login, "wrong password"))
			same(t, login, r.body, `{"error":"wrong login or password"}`)
			same(t, "cookies", len(r.cookies), 0)
		}
		// With no slot to be had, each is seen to need a hash.
		a.Auth.Hasher = auth.NewHasher(s.config.cost, 0, time.Millisecond)
		for _, login := range logins {
			a.guest().want(503, "POST /sessions", loginBody(login, "wrong password"))
		}
		a.guest().want(503, "POST /users", adaJSON)
	})
}

func TestCookieAloneCannotTakeTheAccount(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		ada := s.start().join("ada")
		before := ada.want(200, "GET /me").body
		for _, change := range []string{`"username":"eve"`, `"email":"eve@example.com"`, `"email":""`, `"phone":"2025550100"`} {
			ada.want(403, "PATCH /me", `{"bio":"x",`+change+`}`)
			ada.want(403, "PATCH /me", `{"password":"wrong password",`+change+`}`)
		}
		for _, body := range []string{"", `{}`, `{"password":"wrong password"}`} {
			ada.want(403, "DELETE /me", body)
		}
		ada.want(403, "PUT /me/password", `{"new_password":"stolen horse"}`)
		ada.want(403, "PUT /me/password", `{"password":"wrong password","new_password":"stolen horse"}`)
		same(t, "the account", ada.want(200, "GET /me").body, before)
		// A form that sends back what it does not change needs no password.
		ada.want(200, "PATCH /me", `{"username":"ada","email":"ada@example.com","phone":"","name":"Ada","bio":"x"}`)
	})
}

func TestChangingThePasswordEndsOtherSessions(t *testing.T) {
	everywhere(t, func(_ *testing.T, s *site) {
		a, b := s.pair()
		ada, bob, thief := a.join("ada"), a.join("bob"), b.guest().logIn("ada")
		thief.want(200, "GET /me")
		ada.want(400, "PUT /me/password", `{"password":"correct horse","new_password":"short"}`)
		ada.want(204, "PUT /me/password", `{"password":"correct horse","new_password":"another horse"}`)
		thief.want(401, "GET /me")
		thief.want(401, "POST /sessions", loginBody("ada", password))
		ada.want(200, "GET /me")
		bob.want(200, "GET /me")
		b.guest().want(201, "POST /sessions", loginBody("ada", "another horse"))
	})
}

// The clock is read between the check of a password and the making of its session.
func TestLoginThatAPasswordChangeOvertakes(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		var during atomic.Pointer[func()]
		s.config.now = func() time.Time {
			if change := during.Swap(nil); change != nil {
				(*change)()
			}
			return noon
		}
		a := s.start()
		ada := a.join("ada")
		during.Store(new(func() { ada.send("PUT /me/password", `{"password":"correct horse","new_password":"another horse"}`) }))
		a.guest().want(401, "POST /sessions", loginBody("ada", password))
		same(t, "sessions", a.count("sessions"), 1)
	})
}

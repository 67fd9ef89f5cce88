//go:build unix

package main

import (
	"context"
	"testing"
	"time"
)

func TestActiveUsers(t *testing.T) {
	everywhere(t, func(_ *testing.T, s *site) {
		a, b := s.live().pair()
		ada, bob := a.join("ada"), b.join("bob")
		ada.at(b).want(200, "GET /me")
		a.guest().register("never-logs-in")
		s.pass(24 * time.Hour)
		bob.want(200, "GET /me")
		a.join("cat")
		a.stop()
		b.stop()

		s.pass(24 * time.Hour)
		a = s.start()
		ada = ada.at(a)
		ada.sees("GET /active-users", `{"from":"2026-03-03","to":"2026-03-03","users":1}`)
		ada.sees("GET /active-users?from=2026-03-01&to=2026-03-01", `"users":2}`)
		ada.sees("GET /active-users?from=2026-03-02&to=2026-03-02", `"users":2}`)
		ada.sees("GET /active-users?from=2026-03-01", `"users":3}`)
		ada.sees("GET /active-users?from=2025-01-01&to=2025-12-31", `"users":0}`)
	})
}

func TestFailedSaveLosesNobody(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a := s.start()
		ada := a.join("ada")
		const users = 20_000
		for id := range int64(users) {
			a.Activity.Seen(id)
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if a.Activity.Save(cancelled) == nil {
			t.Fatal("the save did not fail")
		}
		// Three standard errors of a sketch are 2.4%.
		if n := parse[struct{ Users float64 }](t, ada.want(200, "GET /active-users")).Users; n < 0.976*users || n > 1.024*users {
			t.Errorf("counted %v of %d", n, users)
		}
	})
}

func TestCheckIns(t *testing.T) {
	everywhere(t, func(_ *testing.T, s *site) {
		a := s.start()
		ada := a.join("ada")
		ada.sees("GET /checkins", `{"days":[],"total":0,"streak":0}`)
		for _, days := range []time.Duration{0, 0, -1, 10, 1, 1} { // one clock is behind
			s.pass(days * 24 * time.Hour)
			ada.want(200, "POST /checkins")
		}
		a.stop()
		ada = ada.at(s.start())
		ada.sees("GET /checkins", `{"days":["2026-02-28","2026-03-01","2026-03-10","2026-03-11","2026-03-12"],"total":5,"streak":3}`)
		s.pass(24 * time.Hour)
		ada.sees("GET /checkins", `"streak":3`)
		s.pass(24 * time.Hour)
		ada.sees("GET /checkins", `"streak":0`)
	})
}

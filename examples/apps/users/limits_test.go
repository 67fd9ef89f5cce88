//go:build unix

package main

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The limits refill by the real clock. These tests set them so low that a slow
// machine gains nothing: at a rate of 1, one wrong password comes back in a minute.

func (c client) guess(login string) response {
	return c.send("POST /sessions", loginBody(login, "wrong password"))
}

// guests returns a guest at either instance in turn.
func guests(a, b *instance) func(i int) client {
	return func(i int) client { return []*instance{a, b}[i%2].guest() }
}

func TestOneStrangerLocksOutOnlyHimself(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.config.loginRate = 1
		a, b := s.pair()
		guest := guests(a, b)
		a.guest().register("ada")
		for i, login := range []string{"ada", "nobody"} {
			stranger := f("203.0.113.%d", i)
			same(t, login, statuses(30, func(i int) response { return guest(i).from(stranger).guess(login) }), map[int]int{401: 1, 429: 29})
			r := b.guest().from(stranger).want(429, "POST /sessions", loginBody(strings.ToUpper(login), password))
			if wait, err := strconv.Atoi(r.header.Get("Retry-After")); err != nil || wait < 1 || wait > 60 {
				t.Errorf("Retry-After is %d, %v", wait, err)
			}
		}
		for i := range 5 { // each from a new address, and none of them counts as a failure
			guest(i).from(f("198.51.100.%d", i)).logIn("ada")
		}
	})
}

func TestManyStrangersLockOutNobodyWhoHasLoggedIn(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.config.loginRate = 1
		a, b := s.pair()
		guest := guests(a, b)
		const home, cafe = "198.51.100.1", "203.0.113.1"
		a.guest().register("ada")
		laptop := a.guest().from(home).logIn("ada")
		laptop.want(204, "DELETE /sessions")
		script := a.logInAs(laptop.id) // has a session, and keeps no other cookie
		mallory := a.join("mallory")

		for _, login := range []string{"ada", "nobody"} {
			got := together(20, func(i int) response { return guest(i).from(f("203.0.113.%d", i)).guess(login) })
			same(t, login, got, slices.Concat(slices.Repeat([]int{401}, 3), slices.Repeat([]int{429}, 17)))
		}
		same(t, "with the cookies of another user", mallory.from("203.0.113.99").guess("ada").status, 429)
		same(t, "her email, which must not show that it is hers", a.guest().from("203.0.113.98").guess("ada@example.com").status, 401)
		for _, address := range []string{home, cafe} { // strangers use up both addresses too
			got := statuses(12, func(i int) response { return guest(i).from(address).guess(f("%s-%d", address, i)) })
			if got[429] == 0 {
				t.Errorf("12 names from one address, which may try 10: %v", got)
			}
		}

		for range 3 {
			b.guest().from(home).logIn("ada")
			laptop.at(b).from(cafe).logIn("ada")
			script.at(b).from("203.0.113.2").logIn("ada")
		}
		same(t, "guesses on her own device", statuses(3, func(int) response { return laptop.guess("ada") }), map[int]int{401: 1, 429: 2})
	})
}

func TestSuccessClearsEarlierFailures(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.config.loginRate = 3
		a := s.start()
		a.guest().register("ada")
		for range 3 {
			same(t, "typing errors", statuses(2, func(int) response { return a.guest().guess("ada") }), map[int]int{401: 2})
			a.guest().logIn("ada")
		}
	})
}

func TestStolenCookieGuessesLittleAndLocksOutNobody(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.config.loginRate = 1
		a, b := s.pair()
		thief, ada := a.join("ada"), a.guest().logIn("ada")
		same(t, "guesses", statuses(6, func(i int) response {
			route := []string{"DELETE /me", "PATCH /me", "PUT /me/password"}[i%3]
			return thief.at([]*instance{a, b}[i%2]).send(route, `{"password":"wrong password"}`)
		}), map[int]int{403: 1, 429: 5})
		ada.want(204, "PUT /me/password", `{"password":"correct horse","new_password":"another horse"}`)
	})
}

func TestAddressBehindAProxy(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.config.loginRate = 1
		a, b := s.pair()
		guest := guests(a, b)
		a.guest().register("ada")
		// The proxy has appended the true address to whatever the client made up.
		got := statuses(40, func(i int) response {
			return guest(i).from(f("198.51.100.%d, 127.0.0.1, 203.0.113.7", i)).send("POST /sessions", `{}`)
		})
		if got[400] < 10 || got[400] >= 20 || got[400]+got[429] != 40 {
			t.Errorf("40 empty logins from one client, which may make 10: %v", got)
		}
		b.guest().from("198.51.100.1").register("bob")
		b.guest().from("198.51.100.1").logIn("ada")

		a.stop()
		check(t, s.config.addProxies("none"))
		a = s.start()
		same(t, "guesses with no proxy believed", statuses(3, func(i int) response { return a.guest().from(f("192.0.2.%d", i)).guess("bob") }), map[int]int{401: 1, 429: 2})
	})
}

func TestLimitsHoldWhileRedisIsDown(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres")
	s.config.loginRate = 1
	a := s.start()
	a.guest().register("ada")
	s.redis.Stop()
	a.guest().logIn("ada")
	same(t, "guesses", statuses(3, func(int) response { return a.guest().guess("ada") }), map[int]int{401: 1, 429: 2})
}

func TestLookupsAreLimited(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.config.lookupRate = 2
		a, b := s.pair()
		lookUp := func(c client) func(int) response {
			return func(i int) response {
				return c.at([]*instance{a, b}[i%2]).send(f("GET /users?%s", []string{"phone=2025550100", "email=x@example.com"}[i/2%2]))
			}
		}
		bob := a.join("bob")
		same(t, "one user", statuses(8, lookUp(bob)), map[int]int{404: 2, 429: 6})
		same(t, "from elsewhere", statuses(1, lookUp(bob.from("203.0.113.1"))), map[int]int{429: 1})
		bob.want(429, "PATCH /me", f(`{"phone":"2025550100","password":%q}`, password))
		bob.want(200, "PATCH /me", f(`{"username":"bobby","password":%q}`, password))
		bob.want(200, "GET /users?username=bobby")

		var answered int
		for i := range 22 {
			name := f("u%d", i)
			a.guest().from(f("192.0.2.%d", i)).register(name)
			answered += statuses(1, lookUp(a.guest().logIn(name).from("203.0.113.2")))[404]
		}
		same(t, "many users at one address", answered, 20)
	})
}

// A 409 tells that an email or phone is taken.
func TestSignUpTellsNoMoreThanLookups(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.config.lookupRate = 2
		a, b := s.pair()
		guest := guests(a, b)
		bob := a.join("bob")
		signUps := func(address, fields string) map[int]int {
			return statuses(4, func(i int) response {
				name := f("%s-%d", address, i)
				return guest(i).from(address).send("POST /users", f(`{"username":%q,"password":%q%s}`, name, password, strings.ReplaceAll(fields, "#", strconv.Itoa(i))))
			})
		}
		same(t, "taken", signUps("203.0.113.1", `,"email":"bob@example.com"`), map[int]int{409: 2, 429: 2})
		same(t, "free", signUps("203.0.113.2", `,"phone":"202555010#"`), map[int]int{201: 4})
		same(t, "two at a time", signUps("203.0.113.3", `,"phone":"202555011#","email":"bob@example.com"`), map[int]int{409: 1, 429: 3})
		same(t, "neither", signUps("203.0.113.4", ""), map[int]int{201: 4})

		bob.want(200, "PATCH /me", f(`{"phone":"2025550120","email":"b@example.com","password":%q}`, password))
		bob.want(429, "GET /users?phone=2025550100")
	})
}

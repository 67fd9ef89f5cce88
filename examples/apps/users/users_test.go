//go:build unix

package main

import (
	"net/url"
	"strings"
	"testing"
)

const adaJSON = `{"username":"Ädä","email":"Ada+x@Example.com","phone":"+1 (202) 555-0100","findable_by_email":true,"findable_by_phone":true,"name":"Ada '; --","password":"` + password + `"}`

func TestFindUser(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		a.guest().want(201, "POST /users", adaJSON)
		bob := b.join("bob")
		for _, route := range []string{
			"GET /users/1",
			"GET /users?username=" + url.QueryEscape("äDÄ"),
			"GET /users?username=" + url.QueryEscape("a\u0308da\u0308"),
			"GET /users?email=" + url.QueryEscape("ADA+X@example.COM"),
			"GET /users?phone=12025550100",
			"GET /users?phone=+1-202-555-0100",
		} {
			for range 2 { // from the database, then from the cache
				same(t, route, bob.want(200, route).body, `{"id":1,"username":"Ädä","name":"Ada '; --","bio":"","created":"2026-03-01T12:00:00Z"}`)
			}
		}
		b.guest().want(200, "GET /users?username=BOB")
		b.guest().want(401, "GET /users?email=bob@example.com")
		b.guest().want(401, "GET /users?phone=12025550100")
		bob.want(404, "GET /users?phone=")
		b.guest().logIn("ada+x@example.com").sees("GET /me", `"email":"Ada+x@Example.com","phone":"+1 (202) 555-0100"`)
	})
}

func TestIdentitiesAreUnique(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		a.guest().want(201, "POST /users", adaJSON)
		bob := b.join("bob")
		for field, value := range map[string]string{"username": "äDÄ", "email": "ada+X@example.com", "phone": "1.202.555.0100"} {
			taken := f(`{"error":"that %s is taken"}`, field)
			same(t, "sign-up", bob.want(409, "POST /users", f(`{"username":"new","password":%q,%q:%q}`, password, field, value)).body, taken)
			same(t, "edit", bob.want(409, "PATCH /me", f(`{"password":%q,%q:%q}`, password, field, value)).body, taken)
		}
		bob.sees("GET /me", `"username":"bob"`)
		same(t, "racing sign-ups", together(4, func(i int) response {
			return []*instance{a, b}[i%2].guest().send("POST /users", f(`{"username":%q,"password":%q}`, []string{"eve", "Eve", "EVE", "eVe"}[i], password))
		}), []int{201, 409, 409, 409})
		a.guest().want(201, "POST /users", f(`{"username":"no-email-either","password":%q}`, password))
	})
}

func TestEditProfile(t *testing.T) {
	everywhere(t, func(_ *testing.T, s *site) {
		a, b := s.pair()
		ada := a.join("ada")
		ada.want(200, "PATCH /me", `{"phone":"2025550100","findable_by_phone":true,"name":"Ada","password":"correct horse"}`)
		old := []string{"GET /users?username=ada", "GET /users?email=ada@example.com", "GET /users?phone=2025550100"}
		for _, route := range old {
			ada.at(b).want(200, route)
		}
		ada.want(200, "PATCH /me", `{"username":"countess","email":"c@example.com","phone":"","bio":"one\ntwo","password":"correct horse"}`)
		for _, route := range old {
			ada.at(b).want(404, route)
		}
		ada.at(b).sees("GET /users?email=c@example.com", `"username":"countess","name":"Ada","bio":"one\ntwo"`)
		other := a.join("ada")
		ada.at(b).sees("GET /users?username=ada", f(`"id":%d`, other.id))
	})
}

func TestDeleteAccount(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		bob, ada := b.join("bob"), a.join("ada")
		phone := b.guest().logIn("ada")
		befriendBoth(ada, bob)
		bob.want(201, "POST /posts", `{"text":"b"}`)
		ada.want(201, "POST /posts", `{"text":"a"}`)
		ada.want(200, "PUT /posts/1/like")
		ada.want(204, "PUT /following/1")
		ada.want(200, "POST /checkins")
		phone.sees("GET /users/1/friends", `"ids":[2]`)
		phone.want(200, "GET /users/2")

		ada.want(204, "DELETE /me", confirmed)
		phone.want(401, "GET /users/1/friends")
		bob.want(404, "GET /users/2")
		bob.want(404, "PUT /posts/2/like")
		bob.sees("GET /users/1/friends", `"ids":[]`)
		bob.sees("GET /users/1/followers", `"ids":[]`)
		bob.sees("GET /users/1/posts", `"likes":0`)
		same(t, "rows left", a.count("friendships")+a.count("checkins")+a.count("likes")+a.count("feed")+a.count("known_clients WHERE user_id = 2"), 0)
		same(t, "the next id", a.join("ada").id, 3)
	})
}

func TestBadRequests(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		ada := s.start().join("ada")
		signUp := func(field, value string) string {
			return f(`{"username":"x","password":%q,%q:%s}`, password, field, value)
		}
		for _, c := range []struct {
			status             int
			route, body, cause string
		}{
			{400, "POST /users", ``, "must be an object"},
			{400, "PATCH /me", `null`, "must be an object"},
			{400, "PATCH /me", `[]`, "must be an object"},
			{400, "POST /users", `{"username":`, "unexpected EOF"},
			{400, "POST /users", `{'username':1}`, "invalid character"},
			{400, "PATCH /me", `{}}`, "follows the object"},
			{400, "PATCH /me", `{"id":2}`, `unknown field "id"`},
			{400, "PATCH /me", "{\"bio\":\"\xff\"}", "not UTF-8"},
			{400, "PATCH /me", `{"username":""}`, "username must"},
			{400, "POST /users", signUp("username", `7`), ": username must be a string"},
			{400, "POST /users", signUp("username", `"user~1"`), "username must"},
			{400, "POST /users", signUp("username", `"a@b"`), "username must"},
			{400, "POST /users", signUp("password", `"short"`), "password must"},
			{400, "POST /users", signUp("email", `"X <x@example.com>"`), "email must"},
			{400, "POST /users", signUp("email", `"x\n*@example.com"`), "email must"},
			{400, "POST /users", signUp("phone", `"call me"`), "phone must"},
			{400, "POST /users", signUp("name", `"a\u0000"`), "control characters"},
			{400, "POST /users", signUp("bio", `"`+strings.Repeat("é", 1001)+`"`), "longer than 1000"},
			{413, "POST /posts", `{"text":"` + strings.Repeat("x", 64<<10) + `"}`, "larger than 65536"},
			{400, "POST /posts", `{"text":" "}`, "empty"},
			{400, "POST /sessions", `{}`, "give login"},
			{400, "POST /sessions", `{"login":"a\u0000","password":"x"}`, "control characters"},
			{400, "GET /users", ``, "give one of"},
			{400, "GET /users?username=%00", ``, "control characters"},
			{400, "GET /users?username=%ff", ``, "UTF-8"},
			{400, "GET /users?username=%zz", ``, "bad query"},
			{400, "GET /users/ada", ``, "not a valid id"},
			{400, "GET /users/9223372036854775808", ``, "not a valid id"},
			{404, "GET /users/9223372036854775807", ``, "no user has id"},
			{400, "GET /users/1/friends?limit=0", ``, "limit must"},
			{400, "GET /users/1/followers?cursor=x", ``, "not a valid cursor"},
			{400, "GET /users/1/posts?cursor=5", ``, "not a valid cursor"},
			{400, "GET /users/1/posts?since=yesterday", ``, "since must"},
			{400, "GET /users/1/posts?after=1", ``, `unknown parameter "after"`},
			{400, "GET /feed?cursor=x", ``, "not a valid cursor"},
			{400, "GET /suggestions?cursor=1", ``, "not a valid cursor"},
			{400, "GET /suggestions?limit=1001", ``, "limit must"},
			{400, "PATCH /me", `{"findable_by_email":"yes"}`, "must be a bool"},
			{400, "GET /users/1/degrees", ``, "1 to 10 ids"},
			{400, "GET /users/1/degrees?to=2&to=3", ``, "twice"},
			{400, "GET /users/1/degrees?to=2,3,4,5,6,7,8,9,10,11,12", ``, "1 to 10 ids"},
			{400, "GET /users/1/degrees?to=1", ``, "both the start and a target"},
			{400, "GET /active-users?from=2020-01-01", ``, "must span"},
			{400, "PUT /following/1", ``, "your own id"},
			{404, "GET /users/1/degrees?to=9", ``, "no user has id 9"},
			{404, "GET /users/1/mutual/9", ``, "no user has id 9"},
			{404, "GET /users/9/following", ``, "no user has id 9"},
			{404, "GET /users/9/posts", ``, "no user has id 9"},
			{404, "PUT /following/9", ``, "no user has id 9"},
			{404, "POST /friend-requests/0", ``, "no user has id 0"},
			{404, "PUT /posts/9999999999/like", ``, "no post has id"},
			{404, "DELETE /sessions/9", ``, "no session with id 9"},
			{404, "GET /nothing", ``, "no route"},
			{405, "PUT /me", ``, "takes GET, PATCH, DELETE"},
		} {
			r := ada.send(c.route, c.body)
			if r.status != c.status || !strings.Contains(parse[struct{ Error string }](t, r).Error, c.cause) {
				t.Errorf("%s %.80s: got %d %s, want %d and %q", c.route, c.body, r.status, r.body, c.status, c.cause)
			}
		}
		ada.want(200, "PATCH /me", "\ufeff{\r\n\"bio\": \"saved on Windows\"\r\n}\r\n")
	})
}

func TestLookAlikeNames(t *testing.T) {
	everywhere(t, func(_ *testing.T, s *site) {
		a := s.start()
		a.guest().register("ada")
		bob := a.join("bob")
		for name, status := range map[string]int{"ada\ufe0f": 400, "\u0430da": 400, "\u0430\u0501\u0430": 409, "Ａda": 409} {
			body := f(`{"username":"%s","password":%q}`, name, password)
			a.guest().want(status, "POST /users", body)
			bob.want(status, "PATCH /me", body)
		}
		bob.want(200, "PATCH /me", f(`{"username":"Борис","password":%q}`, password))
		a.guest().logIn("борис")
		a.guest().want(201, "POST /users", f(`{"username":"bob","password":%q}`, password))
	})
}

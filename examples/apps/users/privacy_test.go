//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestNobodyIsFoundByEmailOrPhoneUnlessTheyAllowIt(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		a.guest().want(201, "POST /users", f(`{"username":"ada","email":"ada@example.com","phone":"2025550100","password":%q}`, password))
		ada, bob := a.guest().logIn("ada@example.com"), b.join("bob")
		lookUp := func() []int {
			return []int{bob.send("GET /users?email=ada@example.com").status, bob.send("GET /users?phone=2025550100").status}
		}
		same(t, "at first", lookUp(), []int{404, 404})
		check(t, b.DB.Backend.Reset(t.Context()))
		b.runJobs()
		lookUp()
		// Or the time taken, and the counts in /health, would tell that she exists.
		same(t, "queries that the filter let through", b.reads(func() { lookUp() }), 0)

		ada.want(200, "PATCH /me", `{"findable_by_email":true}`)
		same(t, "by email", lookUp(), []int{200, 404})
		ada.want(200, "PATCH /me", `{"findable_by_email":false,"findable_by_phone":true}`)
		same(t, "by phone", lookUp(), []int{404, 200})
		ada.want(200, "PATCH /me", `{"findable_by_phone":false}`)
		same(t, "in the end", lookUp(), []int{404, 404})
	})
}

// Whoever of the two blocks, Bob must get from each route just what he gets once
// Ada has deleted her account.
func TestBlockLooksLikeADeletedAccount(t *testing.T) {
	reads := []string{
		"GET /users/1", "GET /users?username=ada", "GET /users?email=ada@example.com", "GET /users?phone=2025550100",
		"GET /users/1/friends", "GET /users/1/followers", "GET /users/1/following", "GET /users/1/posts",
		"GET /users/1/mutual/3", "GET /users/3/mutual/1", "GET /users/1/degrees?to=3", "GET /users/2/degrees?to=3,1",
		"GET /users/3/friends", "GET /users/3/followers", "GET /users/3/following", "GET /users/3/mutual/4",
		"GET /users/3/friends?limit=1", "GET /users/3/followers?limit=1",
		"GET /users/3/degrees?to=4", "GET /users/2/degrees?to=4", "GET /users/4/degrees?to=2",
		"GET /feed", "GET /suggestions",
	}
	joins := []string{"PUT /following/1", "POST /friend-requests/1", "POST /friend-requests/1/accept", "PUT /posts/1/like", "DELETE /posts/1/like"}
	parts := []string{"DELETE /following/1", "DELETE /friend-requests/1", "DELETE /friends/1", "DELETE /blocks/1"}

	for _, blocker := range []string{"ada", "bob"} {
		t.Run(blocker, func(t *testing.T) {
			everywhere(t, func(t *testing.T, s *site) {
				a, b := s.pair()
				ada, bob, cat, dan := a.join("ada"), b.join("bob"), a.join("cat"), a.join("dan")
				ada.want(200, "PATCH /me", f(`{"phone":"2025550100","findable_by_phone":true,"password":%q}`, password))
				ada.want(201, "POST /posts", `{"text":"hello"}`)
				befriendBoth(bob, cat)
				befriendBoth(cat, ada)
				befriendBoth(ada, dan)
				ada.want(204, "PUT /following/3")
				bob.want(204, "PUT /following/3")
				cat.want(204, "PUT /following/1")
				bob.want(204, "PUT /following/1")
				answers := func(routes []string) map[string]string {
					all := map[string]string{}
					for _, route := range routes {
						r := bob.send(route)
						all[route] = f("%d %s", r.status, r.body)
					}
					return all
				}
				before := answers(reads)

				routes := slices.Concat(reads, joins)
				if blocker == "ada" {
					ada.want(204, "PUT /blocks/2")
					routes = append(routes, parts...)
				} else {
					bob.want(204, "PUT /blocks/1")
				}
				blocked := answers(routes)
				for _, route := range reads {
					if blocked[route] == before[route] {
						t.Errorf("%s gives %s with or without the block", route, before[route])
					}
				}
				cat.sees("GET /users/3/friends", `"ids":[1,2]`)
				ada.want(204, "DELETE /me", confirmed)
				same(t, "answers", blocked, answers(routes))
			})
		})
	}
}

func TestBlockInReturnOutlastsTheFirst(t *testing.T) {
	everywhere(t, func(_ *testing.T, s *site) {
		a, b := s.pair()
		ada, bob := a.join("ada"), b.join("bob")
		ada.want(201, "POST /posts", `{"text":"hello"}`)
		bob.want(200, "PUT /posts/1/like")
		ada.want(204, "PUT /blocks/2")
		bob.want(404, "DELETE /posts/1/like")
		ada.sees("GET /users/1/posts", `"likes":0`)
		bob.want(204, "PUT /blocks/1")
		ada.want(204, "DELETE /blocks/2")
		ada.want(404, "GET /users/2")
		bob.want(204, "DELETE /blocks/1")
		ada.want(200, "GET /users/2")
		bob.want(200, "GET /users/1")
	})
}

// wantErased fails if any of the SQLite database's files holds one of the texts.
// Another process reads them: closing a file here would release SQLite's locks.
func (s *site) wantErased(texts ...string) {
	s.tb.Helper()
	dir := filepath.Dir(s.config.db)
	for _, file := range testkit.Must(os.ReadDir(dir)) {
		content := testkit.Must(exec.Command("cat", filepath.Join(dir, file.Name())).Output())
		for _, text := range texts {
			if bytes.Contains(content, []byte(text)) {
				s.tb.Errorf("%s holds %q", file.Name(), text)
			}
		}
	}
}

func TestDeletedAccountLeavesNoBytes(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sqlite")
	a := s.start()
	ada, bob := a.join("ada"), a.join("bob")
	ada.want(200, "PATCH /me", f(`{"email":"Gone@example.com","phone":"+1 202 555 0199","findable_by_phone":true,"bio":"gone","password":%q}`, password))
	bob.want(200, "GET /users?phone=12025550199")
	random := testkit.Rand(4)
	for i := range 150 { // rows of all sizes, and deletions, so that rows move between pages
		ada.want(201, "POST /posts", f(`{"text":%q}`, strings.Repeat("gone ", 1+random.IntN(1+random.IntN(900)))))
		bob.want(201, "POST /posts", f(`{"text":%q}`, strings.Repeat("kept ", 1+random.IntN(100))))
		bob.send(f("DELETE /posts/%d", 2*random.IntN(i+1)))
	}
	ada.want(204, "DELETE /me", confirmed)
	s.wantErased("gone", "Gone", "ada@example.com", "2025550199", "555 0199")
	bob.sees("GET /users/2/posts", "kept")
}

func TestLargeFileIsErasedAtOnceAndRewrittenLater(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sqlite")
	a := s.start()
	ada := a.join("ada")
	ada.want(201, "POST /posts", f(`{"text":%q}`, strings.Repeat("gone ", 1000)))
	a.exec(`INSERT INTO active_users VALUES (0, zeroblob(33 << 20))`, `DELETE FROM active_users`)
	ada.want(204, "DELETE /me", confirmed)
	s.wantErased("gone", "ada@example.com")
	size := func() int64 { return testkit.Must(os.Stat(s.config.db)).Size() }
	before := size()
	a.stop() // with no jobs, as if it had died
	s.start()
	if before < 32<<20 || size() > 1<<20 {
		t.Errorf("the file had %d bytes, and has %d after a start", before, size())
	}
}

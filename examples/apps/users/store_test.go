//go:build unix

package main

import (
	"context"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/auth"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/friends"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/internal/testkit"
)

func TestMigrations(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a := s.start()
		a.join("ada")
		files := fstest.MapFS{}
		released, err := fs.Glob(store.Migrations, "migrations/*")
		check(t, err)
		for _, name := range released {
			files[name] = &fstest.MapFile{Data: []byte("applied already, so never run")}
		}
		files["migrations/901.sql"] = &fstest.MapFile{Data: []byte("ALTER TABLE users ADD COLUMN town TEXT; UPDATE users SET town = 'x'")}
		files["migrations/902.sql"] = &fstest.MapFile{Data: []byte("no SQL")}
		if a.DB.Migrate(t.Context(), files) == nil {
			t.Fatal("a bad migration passed")
		}
		same(t, "the version after a failure", a.count("schema_versions"), len(released))

		delete(files, "migrations/902.sql")
		check(t, a.DB.Migrate(t.Context(), files))
		check(t, a.DB.Migrate(t.Context(), files))
		same(t, "migrated users", a.count("users WHERE town = 'x'"), 1)

		if _, err := store.Open(t.Context(), testkit.Must(store.ParseLocation(s.config.db))); err == nil || !strings.Contains(err.Error(), "use a newer one") {
			t.Errorf("opening a newer schema gave %v", err)
		}
	})
}

func TestInstancesStartTogether(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		together(4, func(int) response {
			db, err := store.Open(t.Context(), testkit.Must(store.ParseLocation(s.config.db)))
			if err == nil {
				err = db.Close()
			}
			if err != nil {
				t.Error(err)
			}
			return response{}
		})
	})
}

func TestDeadlockIsRetried(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres")
	s.config.db += "&deadlock_timeout=10ms"
	a := s.start()
	a.join("ada")
	a.join("bob")
	var locked sync.WaitGroup
	locked.Add(2)
	together(2, func(i int) response {
		arrive := sync.OnceFunc(locked.Done)
		if err := a.DB.Write(t.Context(), func(t *store.Tx) error {
			t.Exec(`UPDATE users SET bio = bio || 'x' WHERE id = $1`, 1+i)
			arrive()
			locked.Wait()
			t.Exec(`UPDATE users SET bio = bio || 'x' WHERE id = $1`, 2-i)
			return nil
		}); err != nil {
			t.Error(err)
		}
		return response{}
	})
	same(t, "users changed twice", a.count("users WHERE bio = 'xx'"), 2)
}

func TestSQLiteFileIsPrivate(t *testing.T) {
	s := newSite(t, "sqlite")
	s.start()
	info, err := os.Stat(s.config.db)
	check(t, err)
	same(t, "the mode", info.Mode().Perm(), 0o600)
	if _, err := openApp(t.Context(), s.config); err == nil || !strings.Contains(err.Error(), "another server") {
		t.Errorf("a second server gave %v", err)
	}
}

// The file was written by the program at schema version 1, with made-up users.
func TestStoredVersion1(t *testing.T) {
	s := newSite(t, "sqlite")
	stored, err := os.ReadFile("testdata/golden/version1.sqlite")
	check(t, err)
	check(t, os.WriteFile(s.config.db, stored, 0o600))
	s.clock.Store(time.Date(2026, time.December, 27, 0, 0, 0, 0, time.UTC).UnixNano())
	a := s.start()

	ada := a.guest()
	ada.token = "327ZK4YQ7F3N45GFVNELF2NGWO"
	ada.sees("GET /me", `"email":"Ada@example.com","phone":"+1 202 555 0100"`)
	ada.sees("GET /sessions", `"device":"laptop"`)
	ada.want(404, "GET /users?phone=12025550100")
	ada.want(200, "PATCH /me", `{"findable_by_phone":true}`)
	ada.sees("GET /users?phone=12025550100", `"id":1,"username":"Ada"`)
	ada.sees("GET /users/1/friends", `"ids":[2]`)
	ada.sees("GET /users/1/followers", `"ids":[2]`)
	bob := a.guest().logIn("bob")
	bob.sees("GET /users/1/degrees?to=10,11", `{"10":2,"11":3}`)
	same(t, "the feed", bob.posts("GET /feed", 5), "Hello, 世界")
	ada.sees("GET /friend-requests", `"ids":[3]`)
	ada.sees("GET /blocks", `"ids":[11]`)
	ada.sees("GET /users/1/posts", `"text":"Hello, 世界","likes":1`)
	ada.sees("GET /active-users?from=2026-12-26&to=2026-12-26", `"users":3`)
	a.guest().logIn("ada@EXAMPLE.com").want(200, "POST /checkins")
	ada.sees("GET /checkins", `{"days":["2026-12-26","2026-12-27"],"total":2,"streak":2}`)
	same(t, "the next id", a.join("new").id, 12)
}

// The two files were written by the program at schema version 1, with made-up users:
// 1 is Ada, 2 and 3 are look-alikes of her name, 5 is eve with an invisible
// character, and 4 and 7 have been deleted.
func (s *site) restoreVersion1() {
	s.tb.Helper()
	if s.setUp == "sqlite" {
		check(s.tb, os.WriteFile(s.config.db, testkit.Must(os.ReadFile("testdata/golden/version1-names.sqlite")), 0o600))
		return
	}
	dump := string(testkit.Must(os.ReadFile("testdata/golden/version1-names.pgdump")))
	check(s.tb, postgresExec(strings.ReplaceAll(dump, "public.", s.role+".")))
	// Keeps its keys apart from those of other copies, in a Redis that tests share.
	check(s.tb, postgresExec(f("UPDATE %s.schema_versions SET applied = %d", s.role, time.Now().UnixMicro())))
}

func TestStoredNamesAndPosts(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.restoreVersion1()
		a := s.start()
		for name, id := range map[string]int64{"ADA": 1, "ada\ufe0f": 2, "\u0430da": 3, "eve\ufe0f": 5} {
			r := a.guest().want(201, "POST /sessions", f(`{"login":"%s","password":%q}`, name, password))
			same(t, name, parse[struct{ User int64 }](t, r).User, id)
			old := client{tb: t, url: a.server.URL, token: r.cookies[0].Value}
			old.want(200, "PATCH /me", `{"bio":"still here"}`)
			old.sees("GET /users?username="+url.QueryEscape(name), f(`"id":%d`, id))
			old.sees("GET /me", f(`"phone":"+1 202 555 010%d","findable_by_email":false,"findable_by_phone":false`, id))
		}

		bob := a.guest().logIn("u6@example.com")
		same(t, "the feed", bob.posts("GET /feed", 2), "dba")
		same(t, "a friend's feed", a.logInAs(2).posts("GET /feed", 2), "c")
		same(t, "suggestions", bob.suggestions(5), []friends.Suggestion{{ID: 3, Mutual: 1}})
		bob.sees("GET /users/1/posts", `"text":"a","likes":1`)
		bob.sees("GET /checkins", `"total":1`)
		a.logInAs(1).sees("GET /friend-requests", `"ids":[3]`)
		a.logInAs(5).want(404, "GET /users/1")
		same(t, "the next id", a.join("new").id, 8)
		a.guest().want(409, "POST /users", f(`{"username":"eve","password":%q}`, password))
		if s.setUp == "sqlite" {
			s.wantErased("departed", "12025550104")
		}
	})
}

// Databases in use have run this very text.
func TestStoredMigration1(t *testing.T) {
	script, err := store.Migrations.ReadFile("migrations/001_initial.sql")
	check(t, err)
	same(t, "its SHA-256", auth.Digest(strings.ReplaceAll(string(script), "\r\n", "\n")), "03ab50502e9bf2d9420238ef422eab089d68df2d404d51bd1a0cca03830cd55b")
}

func TestWriteThatWaitsTooLong(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a := s.start()
		check(t, a.DB.Write(t.Context(), func(importing *store.Tx) error {
			importing.LockOutWriters()
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			err := a.DB.Write(ctx, func(t *store.Tx) error { return t.LockUsers(1, 1) })
			if !fault.Is(err, fault.Unavailable) {
				t.Errorf("the write gave %v", err)
			}
			return nil
		}))
	})
}

//go:build unix

package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/edges"
	"github.com/marrow/marrow/examples/apps/users/internal/friends"
	"github.com/marrow/marrow/internal/testkit"
)

func TestEdgeFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"clean":            "0 1\n1 2\n2 30\n",
		"Windows":          "\ufeff0 1\r\n\r\n1 2\r\n2 30",
		"SNAP":             "# Undirected graph\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n2\t30\n",
		"weights":          "% sym\n0 1 1\n1  2 5\n 2 30 1\n",
		"CSV":              "user_id,friend_id\n0, 1\n\"1\",\"2\"\n2,30\n",
		"spreadsheet":      "Friends;;\nsince;source;target\n2020;0.0;1.0\n2021;1;2\n2022;2;30\n;;\n",
		"commented header": "# id source target\n7 0 1\n8 1 2\n9 2 30\n",
		"some weights":     "0 1\n1 2 5\n2 30 5\n",
		"both directions":  "1 0\n0 1\n2 1\n1 2\n30 2\n7 7\n",
	} {
		path := filepath.Join(t.TempDir(), "edges")
		check(t, os.WriteFile(path, []byte(text), 0o600))
		file, err := edges.Read(t.Context(), path, "")
		check(t, err)
		same(t, name, f("%v", file.Edges), "[{0 1} {1 2} {2 30}]")
	}
}

func TestEdgeColumnsAreFoundByName(t *testing.T) {
	file, err := edges.Read(t.Context(), "testdata/users-import-id-column.csv", "")
	check(t, err)
	same(t, "beside an id column", f("%v", file.Edges), "[{10 20} {10 30} {20 30}]")

	path := filepath.Join(t.TempDir(), "edges")
	check(t, os.WriteFile(path, []byte("n,left,right\n1,10,20\n"), 0o600))
	file, err = edges.Read(t.Context(), path, "left,right")
	check(t, err)
	same(t, "with -columns", f("%v", file.Edges), "[{10 20}]")
}

func TestBadEdgeFileChangesNothing(t *testing.T) {
	s := newSite(t, "sqlite")
	for text, cause := range map[string]string{
		"0 1\n1 2\n2 x\n":               `:3: the friend "x" is not a number`,
		"0 1\n1 2\n3\n":                 ":3: the friend is missing",
		"0 1\n1 2.5\n":                  ":2: the friend \"2.5\" is not a whole number",
		"0 1\n-1 2\n":                   ":2: the id -1 is not from 0 to",
		"0 1\n1 1000000000000001\n":     ":2: the id 1000000000000001 is not from 0 to",
		"n,left,right\n1,10,20\n":       "-columns",
		"id,user_id\n1,10\n":            "cannot tell which column is the friend",
		"# nothing\n":                   "no rows",
		"\xff\xfe0\x00 \x001\x00\n\x00": "not UTF-8",
	} {
		if _, err := s.importText(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, want %s", text, err, cause)
		}
	}
	if _, err := os.Stat(s.config.db); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the database was created: %v", err)
	}
}

func TestImportThatFailsHalfwayChangesNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a := s.start()
		a.exec(`DROP TABLE friend_requests`) // which an import comes to last
		if out, err := s.importText("1 2\n"); err == nil || out != "" {
			t.Fatalf("the import gave %q, %v", out, err)
		}
		same(t, "rows", a.count("users")+a.count("friendships"), 0)
	})
}

func TestImportBesideALiveServer(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a := s.live().start()
		ada, bob := warm(a, a)
		cat := a.join("cat")
		bob.want(201, "POST /posts", `{"text":"old"}`)
		cat.want(201, "POST /posts", `{"text":"hidden"}`)
		bob.sees("GET /suggestions", `{"suggestions":[]}`)
		ada.want(200, "POST /friend-requests/2")
		cat.want(204, "PUT /blocks/1")
		ada.want(404, "GET /users/500")

		const text = "1 2\n2 1\n1 3\n1 500\n0 500\n9 9\n"
		same(t, "the report", s.mustImport(text), "added 2 users and 3 friendships; passed over 1 repeated, 1 self, 0 existing and 1 blocked\n")
		ada.sees("GET /users/500", `"username":"user~500"`)
		ada.sees("GET /users?username=user~0", `"id":0`)
		ada.sees("GET /users/1/friends", `"ids":[2,500]`)
		cat.sees("GET /users/3/friends", `"ids":[]`)
		same(t, "the feed", ada.posts("GET /feed", 5), "old")
		same(t, "suggestions", bob.suggestions(5), []friends.Suggestion{{ID: 500, Mutual: 1}})
		bob.sees("GET /friend-requests", `"ids":[]`)
		if id := a.join("dan").id; id <= 500 {
			t.Errorf("the next sign-up got id %d", id)
		}
		same(t, "a second run", s.mustImport(text), "added 0 users and 0 friendships; passed over 1 repeated, 1 self, 3 existing and 1 blocked\n")
		eventually(t, "a new filter", func() bool { return strangers(a, ada) == 0 })
		ada.want(200, "GET /users/0")
	})
}

func TestImportSaysWhatItRead(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var out strings.Builder
	check(t, run(t.Context(), []string{"import", "-dry-run", "-db", dir + "/db", "testdata/users-import-id-column.csv"}, &out, &out))
	same(t, "the report", out.String(), "read 3 rows, with the ids in column 2 (from_user_id) and column 3 (to_user_id); the first is 10 and 20\n"+
		"would add 3 users and 3 friendships; passed over 0 repeated, 0 self, 0 existing and 0 blocked\n")
	same(t, "files made", len(testkit.Must(os.ReadDir(dir))), 0)
}

func TestDryRunChangesNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.restoreVersion1()
		const text = "1 6\n2 6\n1 5\n6 900\n"
		const counts = " 1 users and 2 friendships; passed over 0 repeated, 0 self, 1 existing and 1 blocked\n"
		s.config.dryRun = true
		same(t, "the report", s.mustImport(text), "would add"+counts)
		s.config.dryRun = false

		began := time.Now().UnixMicro()
		a := s.start()
		same(t, "migrations that were left to the server", a.count(f("schema_versions WHERE applied >= %d", began)), a.count("schema_versions")-1)
		same(t, "friendships", a.count("friendships"), 4)
		same(t, "the next id", a.join("new").id, 8)
		same(t, "the real report", s.mustImport(text), "added"+counts)
	})
}

func TestImportNeverBringsBackADeletedID(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		s.restoreVersion1() // from which 4 and 7 were deleted without a record
		a := s.start()
		a.join("new").want(204, "DELETE /me", confirmed)
		a.logInAs(6).want(204, "DELETE /me", confirmed)
		const text = "1 4\n7 1\n1 6\n8 50\n0 1\n"
		same(t, "the report", s.mustImport(text), "added 1 users and 1 friendships; passed over 0 repeated, 0 self, 0 existing and 0 blocked\n"+
			"passed over 2 with a deleted user\n"+
			"passed over 2 with an id that may have been deleted before this database kept a record; -fill-gaps adds them\n")
		same(t, "users who came back", a.count("users WHERE id IN (4, 6, 7, 8, 50)"), 0)
		s.config.fillGaps = true
		s.mustImport(text)
		same(t, "gaps filled", a.count("users WHERE id IN (4, 7)"), 2)
		same(t, "recorded users who came back", a.count("users WHERE id IN (6, 8)"), 0)
	})
}

//go:build unix

package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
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
		edges, _, _, err := readEdges(context.Background(), path, "")
		check(t, err)
		same(t, name, f("%v", edges), "[{0 1} {1 2} {2 30}]")
	}
}

func TestEdgeColumnsAreFoundByName(t *testing.T) {
	edges, _, _, err := readEdges(t.Context(), "testdata/users-import-id-column.csv", "")
	check(t, err)
	same(t, "beside an id column", f("%v", edges), "[{10 20} {10 30} {20 30}]")

	path := filepath.Join(t.TempDir(), "edges")
	check(t, os.WriteFile(path, []byte("n,left,right\n1,10,20\n"), 0o600))
	edges, _, _, err = readEdges(t.Context(), path, "left,right")
	check(t, err)
	same(t, "with -columns", f("%v", edges), "[{10 20}]")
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
	both(t, func(t *testing.T, s *site) {
		a := s.start()
		check(t, a.db.write(t.Context(), func(t *tx) error {
			t.exec(`DROP TABLE friend_requests`) // which an import comes to last
			return nil
		}))
		if out, err := s.importText("1 2\n"); err == nil || out != "" {
			t.Fatalf("the import gave %q, %v", out, err)
		}
		same(t, "rows", a.count("users")+a.count("friendships"), 0)
	})
}

func TestImportBesideALiveServer(t *testing.T) {
	both(t, func(t *testing.T, s *site) {
		a := s.live().start()
		ada, bob := warm(a, a)
		cat := a.join("cat")
		ada.want(200, "POST /friend-requests/2")
		cat.want(204, "PUT /blocks/1")
		ada.want(404, "GET /users/500")

		const edges = "1 2\n2 1\n1 3\n1 500\n0 500\n9 9\n"
		same(t, "the report", s.mustImport(edges), "added 2 users and 3 friendships; passed over 1 repeated, 1 self, 0 existing and 1 blocked\n")
		ada.sees("GET /users/500", `"username":"user~500"`)
		ada.sees("GET /users?username=user~0", `"id":0`)
		ada.sees("GET /users/1/friends", `"ids":[2,500]`)
		ada.sees("GET /users/3/friends", `"ids":[]`)
		bob.sees("GET /friend-requests", `"ids":[]`)
		if id := a.join("dan").id; id <= 500 {
			t.Errorf("the next sign-up got id %d", id)
		}
		same(t, "a second run", s.mustImport(edges), "added 0 users and 0 friendships; passed over 1 repeated, 1 self, 3 existing and 1 blocked\n")
		eventually(t, "a new filter", func() bool { return strangers(a, ada) == 0 })
		ada.want(200, "GET /users/0")
	})
}

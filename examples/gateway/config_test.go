package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

// checkFile runs the program with -check on a file of the given content.
func checkFile(t *testing.T, content string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "apps.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := run(t.Context(), options{config: path, check: true}, &out)
	return out.String(), err
}

const small = `{"apps": [
  {"name": "web", "key": "secret",
   "limit": {"requests": 5, "per": "1m"},
   "allow": ["GET /a/*"],
   "deny": ["/a/b"]}
]}
`

func TestFileAsPeopleSaveIt(t *testing.T) {
	const want = "web: 5 requests per 1m, 5 at once\n  allow GET /a/*\n  deny  /a/b\n"
	for _, file := range []string{small, "\uFEFF" + small, strings.ReplaceAll(small, "\n", "\r\n\r\n"), strings.TrimSpace(small)} {
		if got, err := checkFile(t, file); got != want || err != nil {
			t.Errorf("%q gives %q, %v", file, got, err)
		}
	}
}

// Each limit is 2 a minute, and is spent at 0 s and at 20 s.
func TestKindsOfLimit(t *testing.T) {
	for kind, want := range map[string][2]int{"token-bucket": {1, 1}, "sliding-window": {0, 1}, "fixed-window": {0, 2}} {
		synctest.Test(t, func(t *testing.T) {
			file := strings.Replace(small, `"requests": 5`, `"kind": "`+kind+`", "requests": 2`, 1)
			limiter := testkit.Must(parse([]byte(file)))[0].limiter
			limiter.Allow()
			time.Sleep(20 * time.Second)
			limiter.Allow()
			var passed [2]int // at 41 s and at 62 s
			for i := range passed {
				time.Sleep(21 * time.Second)
				for limiter.Allow() {
					passed[i]++
				}
			}
			if passed != want {
				t.Errorf("%s: %v passed, want %v", kind, passed, want)
			}
		})
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const second = `, {"name": "%s", "key": "secret"}]}`
	for _, c := range []struct{ old, edit, want string }{
		{`"deny"`, `"denny"`, `line 5: unknown field "denny"; an application has name, key, limit, allow, deny`},
		{`"deny"`, `"Allow"`, `line 5: duplicate field "Allow"`},
		{`"key"`, `"key": "a", "\u212aey"`, `line 2: duplicate field`},
		{`"per"`, `"kind": "leaky", "per"`, `"kind" is "leaky", but must be "token-bucket", "sliding-window" or "fixed-window"`},
		{`"per"`, `"kind": "fixed-window", "burst": 2, "per"`, `only a "token-bucket" has a "burst"`},
		{`"deny"`, `"rules"`, `line 5: unknown field "rules"`},
		{`"per"`, `"every"`, `line 3: unknown field "every"`},
		{`"allow"`, `"deny"`, `line 5: duplicate field "deny"`},
		{`{"apps": [`, `{"apps": [1e999, `, `line 1: apps: expected an object`},
		{"\n]}", strings.Replace(second, "%s", "job", 1), `duplicate key: applications "web" and "job"`},
		{"\n]}", strings.Replace(second, "%s", "web", 1), `two applications are named "web"`},
		{"\n]}", ", null]}", `application 2 has no "name"`},
		{`/a/b`, `/a/*/b`, `application "web": acl: invalid pattern "/a/*/b"`},
		{`["/a/b"]`, `"/a/b"`, `line 5: apps.deny: expected a list in [ ], found string`},
		{`5`, `"5"`, `line 3: apps.limit.requests: expected a whole number`},
		{`5`, `0`, `"requests" and "burst" must be 1 or more`},
		{`5`, `5, "burst": 0`, `"requests" and "burst" must be 1 or more`},
		{`1m`, `minute`, `"per" is "minute"`},
		{`{"requests": 5, "per": "1m"}`, `null`, `it needs a "limit"`},
		{`"secret"`, `""`, `it needs a "key"`},
		{`"secret"`, `"secret "`, `it needs a "key"`},
		{`"web"`, `"web\r\nX-Admin: 1"`, `control character`},
		{`"web"`, `"web "`, `ends with a space`},
		{`"/a/b"]`, `"/a/b",]`, `line 5: not valid JSON`},
		{"\n]}", "\n]}\n{}", `line 7: not valid JSON`},
		{"\n]}", "", `not valid JSON: unexpected end`},
		{"web", "w\xe9b", `not UTF-8`},
		{small, "{\x00}\x00", `not UTF-8`},
		{small, "[]", `line 1: the file: expected an object`},
		{small, "{}", `"apps" lists no application`},
		{small, "\n", `the file is empty`},
		{small, strings.Repeat(" ", maxConfig+1), `larger than 16 MiB`},
	} {
		_, err := checkFile(t, strings.Replace(small, c.old, c.edit, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "apps.json") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q: got %v, want %s", c.edit, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(demoConfig)
	f.Add([]byte(small))
	f.Fuzz(func(t *testing.T, data []byte) {
		apps, _ := parse(data)
		for _, a := range apps {
			if a.Key == "" || a.rules == nil || !a.limiter.Allow() {
				t.Fatalf("%+v is accepted but cannot be served", a)
			}
		}
	})
}

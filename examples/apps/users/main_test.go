//go:build unix

package main

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// launch runs the program in a process of its own, with its real defaults.
func (s *site) launch() (*exec.Cmd, client) {
	s.tb.Helper()
	self, err := os.Executable()
	check(s.tb, err)
	cmd := exec.CommandContext(s.tb.Context(), self, "-addr", "127.0.0.1:0", "-db", s.config.db, "-redis", s.config.redis)
	cmd.Env, cmd.Stderr = append(os.Environ(), asMain+"=1"), os.Stderr
	out, err := cmd.StdoutPipe()
	check(s.tb, err)
	check(s.tb, cmd.Start())
	s.tb.Cleanup(func() { _ = cmd.Wait() }) // killed by the context
	line, err := bufio.NewReader(out).ReadString('\n')
	check(s.tb, err)
	return cmd, client{tb: s.tb, url: strings.TrimSpace(strings.TrimPrefix(line, "listening on "))}
}

func TestAcknowledgedWritesSurviveKill(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		process, guest := s.launch()
		guest.register("ada")
		ada := guest.logIn("ada")
		var acknowledged [3]atomic.Int64 // by each writer
		together(len(acknowledged), func(i int) response {
			for ada.send("POST /posts", f(`{"text":"%d-%d"}`, i, acknowledged[i].Load())).status == 201 {
				if acknowledged[i].Add(1) == 20 {
					_ = process.Process.Kill() // another writer may have been first
				}
			}
			return response{}
		})
		same(t, "the end", f("%v", process.Wait()), "signal: killed")

		_, guest = s.launch()
		ada.url = guest.url
		feed := ada.want(200, "GET /users/1/posts?limit=1000").body
		for i := range acknowledged {
			for n := range acknowledged[i].Load() {
				if !strings.Contains(feed, f(`"text":"%d-%d"`, i, n)) {
					t.Errorf("post %d of writer %d is lost", n, i)
				}
			}
		}
	})
}

func TestShutdownFinishesRequests(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		process, guest := s.launch()
		guest.register("ada")
		addr, body := strings.TrimPrefix(guest.url, "http://"), loginBody("ada", password)
		conn, err := net.Dial("tcp", addr)
		check(t, err)
		replies := bufio.NewReader(conn)
		exchange := func(text string) int {
			_, err := io.WriteString(conn, text)
			check(t, err)
			resp, err := http.ReadResponse(replies, nil)
			check(t, err)
			check(t, resp.Body.Close())
			return resp.StatusCode
		}
		same(t, "the status", exchange(f("POST /sessions HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", len(body))), 100)

		check(t, process.Process.Signal(syscall.SIGTERM))
		eventually(t, "the listener closes", func() bool { return guest.send("GET /health").status == 0 })
		same(t, "the status", exchange(body), 201)
		check(t, errors.Join(conn.Close(), process.Wait()))
		same(t, "days with saved activity", s.start().count("active_users"), 1)
	})
}

// TestWalkThrough runs the README's console block, and compares all but times.
func TestWalkThrough(t *testing.T) {
	program(t, "curl", "/usr/bin")
	readme, err := os.ReadFile("README.md")
	check(t, err)
	_, block, _ := strings.Cut(string(readme), "```console\n")
	block, _, _ = strings.Cut(block, "```")
	var script, want string
	for line := range strings.Lines(block) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			script += command
		} else {
			want += line
		}
	}
	if !strings.Contains(script, "http://127.0.0.1:8080") || want == "" {
		t.Fatal("the README has no walk-through")
	}
	times := regexp.MustCompile(`\d{4}-\d\d-\d\d(T[\d:.]+Z)?`)
	everywhere(t, func(t *testing.T, s *site) {
		shell := exec.Command("sh", "-ec", strings.ReplaceAll(script, "http://127.0.0.1:8080", s.start().server.URL))
		shell.Dir, shell.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")} // no proxy
		got, err := shell.CombinedOutput()
		same(t, "the output", times.ReplaceAllString(string(got), "TIME"), times.ReplaceAllString(want, "TIME"))
		check(t, err)
	})
}

func TestCommandLine(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/edges", []byte("1 2\n"+strings.Repeat("2 3\n", 200)), 0o600))
	for args, want := range map[string]string{
		"":                                   "usage: users",
		"-h":                                 "-login-rate",
		"import -db @/db":                    "usage: users",
		"-db @/db export":                    "usage: users",
		"import -db @/db @/missing":          "no such file",
		"import @/edges -db @/db":            "added 3 users and 2 friendships; passed over 199 repeated",
		"-db @/missing/db":                   "no such file",
		"-db @/edges":                        "not a database",
		"-db @/db -ttl -1s":                  "-ttl must",
		"-db @/db -login-rate 0":             "-login-rate must",
		"-db @/db -lookup-rate 0":            "-lookup-rate must",
		"-db @/db -dry-run":                  "for import",
		"-db :memory:":                       "cannot be in memory",
		"import -db :memory: @/edges":        "cannot be in memory",
		"-db host=127.0.0.1":                 "needs -redis",
		"-db @/db -redis 127.0.0.1:1,":       "-redis must",
		"-db @/db -proxies here":             "invalid value",
		"-db @/db -addr 127.0.0.1":           "missing port",
		"-db @/db -redis ftp://x":            "-redis must",
		"-db postgres://127.0.0.1/unreached": "needs -redis",
	} {
		words := strings.Fields(args)
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], "@", dir)
		}
		var out strings.Builder
		err := run(t.Context(), words, &out, &out)
		if got := f("%s%v", &out, err); !strings.Contains(got, want) {
			t.Errorf("users %s: got %s, want %s", args, got, want)
		}
	}
}

//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

// postgres is the one server of this test binary, started on first use.
var postgres struct {
	once sync.Once
	port string
}

func postgresURL(role, port string) string {
	return "postgres://" + role + "@127.0.0.1:" + port + "/postgres?sslmode=disable"
}

// program finds an installed program. Without it the test is skipped, or fails if CI is set.
func program(tb testing.TB, name, debian string) string {
	tb.Helper()
	if paths, _ := filepath.Glob(debian + "/" + name); len(paths) > 0 {
		return paths[len(paths)-1]
	}
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "" {
		tb.Skip(err)
	}
	check(tb, err)
	return path
}

// newSchema returns a new role, and the URL at which it finds an empty schema of its name.
func newSchema(tb testing.TB) (role, url string) {
	tb.Helper()
	bin := filepath.Dir(program(tb, "initdb", "/usr/lib/postgresql/*/bin"))
	postgres.once.Do(func() {
		postgres.port = redistest.FreePort(tb)
		startDaemon(lasting{tb}, postgresScript, postgresURL("users", postgres.port), bin, postgres.port)
	})
	role = "s" + strings.ToLower(rand.Text())
	check(tb, postgresExec(f("CREATE ROLE %s LOGIN SUPERUSER; CREATE SCHEMA %[1]s", role)))
	return role, postgresURL(role, postgres.port)
}

func postgresExec(statement string) error {
	return execAt(postgresURL("users", postgres.port), statement)
}

func execAt(url, statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}

// Each script starts a server in the background, and names the signal that stops it.
// PgBouncer has its default settings but for the mode, which may be empty.
const (
	postgresScript = `
"$1/initdb" -D data -U users -A trust -E UTF8 --no-locale --no-sync || exit
"$1/postgres" -D data -h 127.0.0.1 -p "$2" -k '' -c fsync=off -c max_connections=400 -c max_wal_size=4GB &
stop=QUIT`
	bouncerScript = `
echo "\"$4\" \"\"" >roles
printf '%s\n' '[databases]' "postgres = host=127.0.0.1 port=$3" '[pgbouncer]' 'listen_addr = 127.0.0.1' "listen_port = $2" \
	'unix_socket_dir =' 'auth_type = trust' 'auth_file = roles' "${5:+pool_mode = $5}" >settings.ini
"$1" settings.ini &
stop=KILL`
	// The shell cleans up when its input closes, even if the tests crash.
	cleanUpScript = `
read -r _
kill -$stop $!
wait
rm -rf "$PWD"`
)

// startDaemon runs a script until the test ends, and returns once url answers.
func startDaemon(tb testing.TB, script, url string, args ...string) {
	tb.Helper()
	dir, err := os.MkdirTemp("", "users-postgres") //nolint:usetesting // the user nobody cannot enter a TempDir
	check(tb, err)
	cmd := exec.Command("sh", append([]string{"-c", script + cleanUpScript, "sh"}, args...)...)
	cmd.Dir = dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that it outlives a Ctrl-C
	if os.Geteuid() == 0 {                                // as whom both servers refuse to run
		nobody := testkit.Must(user.Lookup("nobody"))
		uid, gid := testkit.Must(strconv.Atoi(nobody.Uid)), testkit.Must(strconv.Atoi(nobody.Gid))
		check(tb, os.Chown(dir, uid, gid))
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	check(tb, err)
	cmd.Stdout, cmd.Stderr = log, log
	input, err := cmd.StdinPipe()
	check(tb, err)
	check(tb, errors.Join(cmd.Start(), log.Close()))
	tb.Cleanup(func() {
		if err := errors.Join(input.Close(), cmd.Wait(), os.RemoveAll(dir)); err != nil {
			fmt.Println("stopping a server:", err) // its test may be over
		}
	})
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		err = execAt(url, "SELECT 1")
		if err == nil {
			return
		}
	}
	text, _ := os.ReadFile(log.Name())
	tb.Fatalf("the server did not start: %v\n%s", err, text)
}

// behindBouncer puts a PgBouncer before the site's database.
func (s *site) behindBouncer(mode string) {
	s.tb.Helper()
	port := redistest.FreePort(s.tb)
	s.config.db = postgresURL(s.role, port)
	startDaemon(s.tb, bouncerScript, s.config.db, program(s.tb, "pgbouncer", "/usr/sbin"), port, postgres.port, s.role, mode)
}

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]string{"default": "", "transaction": "transaction"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "postgres")
			s.restoreVersion1()
			s.behindBouncer(mode)
			s.config.ttl = 0 // so that every read is a query
			s.mustImport("1 6\n")
			a, b := s.pair()
			a.guest().register("new")
			// The two instances want 40 connections, and PgBouncer has 20.
			const clients = 40
			got := together(clients, func(i int) (r response) {
				me := client{tb: t, url: []*instance{a, b}[i%2].server.URL}
				r = me.send("POST /sessions", loginBody("new", password))
				if r.status != 201 {
					return r
				}
				me.token = r.cookies[0].Value
				for _, route := range []string{"PUT /following/1", "GET /feed", "GET /suggestions", "GET /users/1/degrees?to=3", "POST /checkins", "GET /health"} {
					r = me.send(route)
					if r.status/100 != 2 {
						return r
					}
				}
				return r
			})
			same(t, "statuses", got, slices.Repeat([]int{200}, clients))
			b.runJobs()
			same(t, "the feed", b.guest().logIn("new").posts("GET /feed", 1), "da")
		})
	}
}

func TestPgBouncerWithoutTransactionsIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres")
	s.behindBouncer("statement")
	s.wantRefusal("transaction blocks not allowed")
}

func (s *site) wantRefusal(cause string) {
	s.tb.Helper()
	a, err := openApp(s.tb.Context(), s.config)
	if err == nil {
		check(s.tb, a.close())
	}
	if got := f("%v", err); !strings.Contains(got, cause) || strings.Contains(got, "secret") {
		s.tb.Errorf("the start gave %v, want %s and no password", err, cause)
	}
}

func TestPostgresSettingsInPlaceOfAURL(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres")
	s.start().join("ada")
	s.config.db = f("host=127.0.0.1 port=%s dbname=postgres user=%s password = 'a secret' sslmode=disable", postgres.port, s.role)
	s.start().guest().logIn("ada")
	s.config.db += " port=none"
	s.wantRefusal("invalid port")
}

func TestHealthNeedsTheDatabase(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a := s.start()
		a.guest().sees("GET /health", `"cache_in_use":true`)
		if s.setUp == "sqlite" {
			a.exec(`DROP TABLE counters`)
			a.guest().want(503, "GET /health")
			return
		}
		check(t, postgresExec(f("ALTER ROLE %s NOLOGIN", s.role)))
		check(t, postgresExec(f("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename = '%s'", s.role)))
		same(t, "the answer", a.guest().want(503, "GET /health").body, `{"error":"the database does not answer"}`)
		check(t, postgresExec(f("ALTER ROLE %s LOGIN", s.role)))
		eventually(t, "health", func() bool { return a.guest().send("GET /health").status == 200 })
	})
}

// Package redistest starts Redis and Valkey servers on loopback for tests, and
// stops them when the test ends.
//
// MARROW_REDIS_SERVERS lists the programs to test against, separated as PATH
// is. Without it, redis-server and valkey-server are looked for on PATH.
package redistest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

const patience = 60 * time.Second

// A Program is an installed server.
type Program struct {
	Path    string
	Name    string // "redis" or "valkey"
	Version string // such as "7.0.15"
}

func (p Program) String() string { return p.Name + "-" + p.Version }

// Installed returns the installed servers, if any.
func Installed() ([]Program, error) {
	paths := filepath.SplitList(os.Getenv("MARROW_REDIS_SERVERS"))
	if len(paths) == 0 {
		for _, name := range []string{"redis-server", "valkey-server"} {
			if path, err := exec.LookPath(name); err == nil {
				paths = append(paths, path)
			}
		}
	}
	programs := make([]Program, len(paths))
	for i, path := range paths {
		out, err := exec.Command(path, "--version").Output()
		if err != nil {
			return nil, fmt.Errorf("%s --version: %w", path, err)
		}
		m := regexp.MustCompile(`^(\w+).* v=(\S+)`).FindSubmatch(out)
		if m == nil {
			return nil, fmt.Errorf("%s --version printed %q", path, out)
		}
		programs[i] = Program{path, strings.ToLower(string(m[1])), string(m[2])}
	}
	return programs, nil
}

// NoServer is the reason for skipping a test where no server is installed.
const NoServer = "no redis-server or valkey-server on PATH, and MARROW_REDIS_SERVERS is not set"

// Programs returns the installed servers, at least one. Without any it fails
// the test when CI is set, and skips it otherwise.
func Programs(tb testing.TB) []Program {
	tb.Helper()
	programs, err := Installed()
	switch {
	case err != nil:
		tb.Fatal(err)
	case len(programs) == 0 && os.Getenv("CI") != "":
		tb.Fatal(NoServer)
	case len(programs) == 0:
		tb.Skip(NoServer)
	}
	return programs
}

// A Server is a server process that belongs to one test. It saves nothing
// unless told to, so after Stop and Restart it is empty; send SAVE first to
// have it come back with its data.
type Server struct {
	Addr string // 127.0.0.1:port

	tb      testing.TB
	command []string
	dir     string
	process *os.Process // nil while stopped
	exited  chan struct{}
	bus     string // the port for a cluster's gossip
	pool    pool
}

// Start runs the program on a free port, with further settings such as
// "--maxmemory", "10mb", and returns once it answers.
func (p Program) Start(tb testing.TB, args ...string) *Server {
	tb.Helper()
	return p.start(tb, false, args)
}

func (p Program) start(tb testing.TB, clustered bool, args []string) *Server {
	tb.Helper()
	s := &Server{tb: tb, dir: tb.TempDir()}
	tb.Cleanup(s.Stop)
	if err := s.launchOnFreePort(p, clustered, args); err != nil {
		tb.Fatal(err)
	}
	return s
}

// Launch is Start for a TestMain, with dir for the server's files. Of the
// server's methods, only Send and Stop work without a test.
func (p Program) Launch(dir string) (*Server, error) {
	s := &Server{dir: dir}
	if err := s.launchOnFreePort(p, false, nil); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// launchOnFreePort makes several attempts, since another process may take a free
// port before the server does.
func (s *Server) launchOnFreePort(p Program, clustered bool, args []string) error {
	for attempts := 5; ; attempts-- {
		port, portErr := freePort()
		bus, busErr := freePort()
		if err := errors.Join(portErr, busErr); err != nil {
			return err
		}
		s.Addr, s.bus = "127.0.0.1:"+port, bus
		s.command = []string{p.Path, "--bind", "127.0.0.1", "--port", port, "--dir", s.dir, "--save", ""}
		if clustered {
			s.command = append(s.command, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-announce-ip", "127.0.0.1")
		}
		s.command = append(s.command, args...)
		err := s.launch()
		if err == nil || attempts == 1 || !strings.Contains(err.Error(), "Address already in use") {
			return err
		}
	}
}

// FreePort returns a loopback port on which nothing listens.
func FreePort(tb testing.TB) string {
	tb.Helper()
	port, err := freePort()
	if err != nil {
		tb.Fatal(err)
	}
	return port
}

func freePort() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port), l.Close()
}

// Stop kills the server, if it runs, and waits until it is gone.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Kill() // fails only if it has ended already
		<-s.exited
		s.process = nil
	}
	s.pool.drain()
}

// Restart stops the server if it runs, and starts it again at the same address.
func (s *Server) Restart() {
	s.tb.Helper()
	if err := s.launch(); err != nil {
		s.tb.Fatal(err)
	}
}

// launch learns from the server's log that it listens, so that nothing is ever
// sent to a stranger on the same port.
func (s *Server) launch() error {
	s.Stop()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, endWithParent()
	started, exited := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread() // to Linux, the parent is this thread
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait() // Stop's kill is an error to Wait
	}()
	err = <-started
	s.process, s.exited = cmd.Process, exited
	if err := errors.Join(err, log.Close()); err != nil {
		return err
	}
	if !s.await(func() bool { return strings.Contains(s.log(), "Ready to accept connections") }) {
		return fmt.Errorf("%q did not start; its log:\n%s", s.command, s.log())
	}
	return nil
}

func (s *Server) log() string {
	text, err := os.ReadFile(filepath.Join(s.dir, "log"))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Signal sends the server a signal. With SIGSTOP it stops answering while its
// connections stay open, until SIGCONT.
func (s *Server) Signal(sig os.Signal) {
	s.tb.Helper()
	if err := s.process.Signal(sig); err != nil {
		s.tb.Fatal(err)
	}
}

// await polls until done is true, and gives up if the server ends or takes too
// long.
func (s *Server) await(done func() bool) bool {
	for deadline := time.After(patience); !done(); {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-s.exited:
			return false
		case <-deadline:
			return false
		}
	}
	return true
}

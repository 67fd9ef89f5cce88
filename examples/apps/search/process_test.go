package main

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/marrow/marrow/examples/apps/search/internal/generate"
	"github.com/marrow/marrow/examples/apps/search/internal/index"
	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/examples/apps/search/internal/snapshot"
	"github.com/marrow/marrow/internal/testkit"
)

// These tests need the program as a process of its own.
func TestProcess(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "search.exe")
	if output, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, module := range testkit.Must(buildinfo.ReadFile(program)).Deps {
		if strings.Contains(module.Path, "blevesearch/bleve") {
			t.Errorf("the program depends on %s", module.Path)
		}
	}
	t.Run("KilledCrawler", func(t *testing.T) { testKilledCrawler(t, program) })
	t.Run("KilledRefresh", func(t *testing.T) { testKilledRefresh(t, program) })
	t.Run("KilledIndexer", func(t *testing.T) { testKilledIndexer(t, program) })
	t.Run("SecondProcess", func(t *testing.T) { testSecondProcess(t, program) })
	t.Run("Memory", func(t *testing.T) { testMemory(t, program) })
}

// A process is a running program, which is killed when its test ends.
type process struct {
	*exec.Cmd
	ended  chan struct{}
	stderr strings.Builder
}

func start(t *testing.T, program string, args ...string) *process {
	p := &process{Cmd: exec.Command(program, args...), ended: make(chan struct{})}
	p.Stderr = &p.stderr
	sitetest.Check(t, p.Start())
	go func() {
		_ = p.Wait() // ProcessState tells the rest
		close(p.ended)
	}()
	t.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.ended
}

// killWhen kills p once due says so, and reports false if p finished first.
func (p *process) killWhen(t *testing.T, due func() bool) (killed bool) {
	t.Helper()
	for running := true; running && !due(); {
		select {
		case <-p.ended:
			running = false
		case <-time.After(100 * time.Microsecond):
		}
	}
	p.kill()
	if p.ProcessState.ExitCode() > 0 {
		t.Fatalf("%v: %s", p.ProcessState, p.stderr.String())
	}
	return !p.ProcessState.Success()
}

// tangle serves numbered pages of uneven size, among redirects and dead links.
func tangle(size int, requests *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		n, err := strconv.Atoi(r.URL.Path[1:])
		switch {
		case err != nil || n%23 == 22:
			http.NotFound(w, r)
		case n%11 == 10:
			http.Redirect(w, r, fmt.Sprint("/", (n*7)%size), http.StatusMovedPermanently)
		default:
			fmt.Fprintf(w, `<html><a href=%d></a><a href=%d></a><a href=%d#part></a>`, (2*n+1)%size, (2*n+2)%size, (n*n+5)%size)
			fmt.Fprint(w, strings.Repeat(fmt.Sprint(" page ", n), n%7*n%5*3000))
		}
	}
}

func testKilledCrawler(t *testing.T, program string) {
	var requests atomic.Int64
	server := httptest.NewServer(tangle(500, &requests))
	defer server.Close()
	whole, broken := t.TempDir(), t.TempDir()
	args := []string{"crawl", "-rate", "0", "-file-size", "1MB", server.URL + "/0", "-data"}
	start(t, program, append(args, whole)...).killWhen(t, func() bool { return false })

	crawlWithKills(t, program, append(args, broken), &requests)
	wantSamePages(t, whole, broken)
}

// testKilledRefresh starts from a crawl of a smaller site.
func testKilledRefresh(t *testing.T, program string) {
	var requests, size atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tangle(int(size.Load()), &requests)(w, r)
	}))
	defer server.Close()
	whole, broken := t.TempDir(), t.TempDir()
	args := []string{"crawl", "-rate", "0", "-file-size", "1MB", server.URL + "/0", "-data"}
	size.Store(100)
	start(t, program, append(args, broken)...).killWhen(t, func() bool { return false })
	size.Store(400)
	start(t, program, append(args, whole)...).killWhen(t, func() bool { return false })
	crawlWithKills(t, program, append(args, broken), &requests)
	wantSamePages(t, whole, snapshot.Dir(broken, 1))
}

func crawlWithKills(t *testing.T, program string, args []string, requests *atomic.Int64) {
	seed := rand.Uint64()
	random, kills := rand.New(rand.NewPCG(seed, 0)), 0
	for ; ; kills++ {
		// Most kills come amid the fetching, and some as the program starts and recovers.
		enough, deadline := requests.Load()+random.Int64N(60), time.Now().Add(time.Minute)
		if random.IntN(4) == 0 || kills == 0 {
			deadline = time.Now().Add(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
		}
		due := func() bool { return requests.Load() > enough || time.Now().After(deadline) }
		if !start(t, program, args...).killWhen(t, due) {
			break
		}
		if kills == 1000 {
			t.Fatalf("seed %d: the crawl makes no headway", seed)
		}
	}
	t.Logf("seed %d: %d kills", seed, kills)
	if kills < 5 {
		t.Error("too few kills to prove anything")
	}
}

func wantSamePages(t *testing.T, whole, broken string) {
	want, got := sitetest.Pages(t, whole), sitetest.Pages(t, broken)
	if len(want) < 200 {
		t.Errorf("%d pages are too few to prove anything", len(want))
	}
	if !cmp.Equal(want, got, cmp.Comparer(bytes.Equal)) {
		t.Errorf("ended with %d pages, which are not those of an unbroken run", len(got))
	}
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(broken, "pages-??????"))) {
		if twin := filepath.Join(whole, filepath.Base(path)); sitetest.Size(path) != sitetest.Size(twin) {
			t.Errorf("%s has %d bytes, want %d", path, sitetest.Size(path), sitetest.Size(twin))
		}
	}
}

func testKilledIndexer(t *testing.T, program string) {
	dir := t.TempDir()
	testkit.Must(generate.Folder(dir, 500))
	mustSearch(t, "index", "-data", dir)
	want := testkit.Must(os.ReadFile(index.Path(dir)))
	for _, file := range []string{"index.new", "index.tmp/positions", "never"} {
		start(t, program, "index", "-data", dir).killWhen(t, func() bool {
			_, err := os.Stat(filepath.Join(dir, file))
			return err == nil
		})
		if got := testkit.Must(os.ReadFile(index.Path(dir))); !bytes.Equal(got, want) {
			t.Errorf("killed at %s, the index has %d bytes, want the same %d", file, len(got), len(want))
		}
	}
	if left := testkit.Must(filepath.Glob(filepath.Join(dir, "index.*"))); len(left) > 0 {
		t.Errorf("a finished run leaves %v", left)
	}
}

func testSecondProcess(t *testing.T, program string) {
	asked := make(chan struct{}, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-r.Context().Done()
	}))
	defer server.Close()
	dir := t.TempDir()
	first := start(t, program, "crawl", "-data", dir, server.URL)
	defer first.kill()
	select {
	case <-asked:
	case <-first.ended:
		t.Fatal(first.stderr.String())
	}
	for _, args := range [][]string{{"crawl", "-data", dir, server.URL}, {"index", "-data", dir}} {
		if status, _, stderr := search(t, args...); status != 1 || !strings.Contains(stderr, "in use by another") {
			t.Errorf("%s: status %d, %q", args[0], status, stderr)
		}
	}
}

// Held in memory at once, these 600,000 distinct words would take twice the limit.
func testMemory(t *testing.T, program string) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells the peak")
	}
	var bodies []string
	for page := range 6 {
		var body strings.Builder
		for i := range 100_000 {
			body.WriteString(generate.Word(6*i+page) + " ")
		}
		bodies = append(bodies, body.String())
	}
	dir := sitetest.Folder(t, bodies...)
	output, err := exec.Command(program, "index", "-data", dir, "-memory", "32MB").CombinedOutput()
	_, report, _ := strings.Cut(string(output), "Peak memory:")
	var peak float64
	if _, scanErr := fmt.Sscan(report, &peak); errors.Join(err, scanErr) != nil || peak > 32 || !strings.Contains(string(output), "600,000 words") {
		t.Errorf("%v\n%s", err, output)
	}

	output, err = exec.Command(program, "index", "-data", sitetest.Folder(t, "a"), "-memory", "1MB").CombinedOutput()
	if err != nil || !strings.Contains(string(output), "-memory was too small") {
		t.Errorf("under a limit that nothing could keep: %v\n%s", err, output)
	}
}

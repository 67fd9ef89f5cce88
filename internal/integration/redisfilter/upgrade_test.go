package redisfilter

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/bloom/redisfilter"
	"github.com/marrow/marrow/internal/integration/clients"
	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

// firstRelease is the commit whose shards have no trailers.
const firstRelease = "77b8166a5f8ce8bc90c3006f50e8cc00e3bda60d"

// buildFirstRelease compiles testdata/firstrelease against that commit.
func buildFirstRelease(t *testing.T) (program string) {
	const root = "../../.."
	if exec.Command("git", "-C", root, "cat-file", "-e", firstRelease).Run() != nil {
		t.Skip("this is not a clone that has the first release")
	}
	tree := t.TempDir()
	archive, module := filepath.Join(tree, "tree.tar"), filepath.Join(tree, "internal", "peers")
	run := func(name string, args ...string) {
		out, err := exec.Command(name, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s %q: %v\n%s", name, args, err, out)
		}
	}
	run("git", "-C", root, "archive", "-o", archive, firstRelease)
	run("tar", "-xf", archive, "-C", tree)
	if err := os.CopyFS(filepath.Join(module, "firstrelease"), os.DirFS("testdata/firstrelease")); err != nil {
		t.Fatal(err)
	}
	program = filepath.Join(tree, "firstrelease")
	run("go", "-C", module, "build", "-buildvcs=false", "-o", program, "./firstrelease")
	return program
}

// An oldProcess runs the first release.
type oldProcess struct {
	t       *testing.T
	calls   io.Writer
	answers *bufio.Reader
}

func (r rig) startOld(program string) oldProcess {
	cmd := exec.Command(program)
	for _, s := range r.servers {
		cmd.Args = append(cmd.Args, s.Addr)
	}
	calls, answers := testkit.Must(cmd.StdinPipe()), testkit.Must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { r.want("the old process", errors.Join(calls.Close(), cmd.Wait()), nil) })
	return oldProcess{r.T, calls, bufio.NewReader(answers)}
}

func (p oldProcess) want(call, want string) {
	p.t.Helper()
	fmt.Fprintln(p.calls, call)
	answer, err := p.answers.ReadString('\n')
	if err != nil || strings.TrimSpace(answer) != want {
		p.t.Errorf("the old process answered %q with %q, %v; want %q", call, answer, err, want)
	}
}

// named returns the 100 keys that an old process knows by prefix.
func named(prefix string) (keys []string) {
	for i := range 100 {
		keys = append(keys, fmt.Sprint(prefix, i))
	}
	return keys
}

func TestUpgradeFromTheFirstRelease(t *testing.T) {
	program := buildFirstRelease(t)
	eachLayout(t, func(t *testing.T, servers []*redistest.Server) {
		r := rig{t, servers, clients.All[0].Open(t, servers...)}
		old := r.startOld(program)

		// Each sees the other's keys, in a filter that the old one made.
		old.want("create - 0", "0 <nil>")
		old.want("add a 100", "100 <nil>")
		f := r.wantOpen(nil)
		r.wantAdded(f, slices.Concat(named("a"), named("b")), 100, nil)
		old.want("add b 100", "0 <nil>")
		old.want("add c 100", "100 <nil>")
		r.wantFound(f, slices.Concat(named("a"), named("c"), named("d")), 200, nil)

		// Either may rebuild it, also after a loss.
		r.built(exact, named("d"))
		old.want("contains d 100", "100 <nil>")
		old.want("contains a 100", "0 <nil>")
		r.wantFound(f, named("d"), 100, nil)
		old.want("rebuild e 100", "0 <nil>")
		r.wantAdded(f, slices.Concat(named("d"), named("e")), 100, nil)
		old.want("drop - 0", "0 <nil>")
		old.want("rebuild f 100", "0 <nil>")
		r.wantFound(f, slices.Concat(named("e"), named("f")), 100, nil)
		r.want("Check", f.Check(t.Context()), nil)

		// Its filter is guarded, and it too hears of a loss.
		servers[0].Do("SAVE")
		r.wantAdded(f, late, len(late), nil)
		r.wantAdded(f, named("g"), 100, nil)
		servers[0].Restart()
		r.reconnected()
		r.wantOpen(redisfilter.ErrLost)
		r.wantFound(f, late, len(late), redisfilter.ErrLost)
		old = r.startOld(program)
		old.want("contains g 100", "100 lost")
		old.want("rebuild g 100", "0 <nil>")
		r.wantFound(f, named("g"), 100, nil)
		r.wantOpen(nil)
	})
}

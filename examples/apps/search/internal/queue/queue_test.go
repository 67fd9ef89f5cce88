package queue

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
	"github.com/marrow/marrow/internal/testkit"
)

const fileSize = 120

// walk takes up to steps steps through a site of numbered pages, in which n
// links to 2n+1, 2n+2 and back to 0, and every fifth URL is no page.
func walk(t *testing.T, dir string, size, steps int, save bool) {
	t.Helper()
	q, err := Open(dir, fileSize)
	sitetest.Check(t, err)
	sitetest.Check(t, q.Add([]Entry{{URL: "0"}}))
	for range steps {
		e, ok, err := q.Next()
		sitetest.Check(t, err)
		if !ok {
			break
		}
		n := testkit.Must(strconv.Atoi(e.URL))
		var step Step
		if n%5 != 4 {
			step.Page = &store.Page{URL: e.URL, Body: []byte(fmt.Sprint("at depth ", e.Depth))}
		}
		for _, to := range []int{2*n + 1, 2*n + 2, 0} {
			if to < size {
				step.Found = append(step.Found, Entry{URL: strconv.Itoa(to), Depth: e.Depth + 1})
			}
		}
		sitetest.Check(t, q.Finish(e, step))
	}
	if save {
		sitetest.Check(t, q.Save())
	}
	sitetest.Check(t, q.Close())
}

// A power cut can lose any unsynced tail of any file, or leave zeros there.
func TestAnyLostTailIsMadeUp(t *testing.T) {
	const size = 12
	whole, crashed := t.TempDir(), t.TempDir()
	walk(t, whole, size, size, true)
	want := sitetest.Pages(t, whole)
	if len(want) != 10 {
		t.Fatalf("an unbroken walk has %d pages", len(want))
	}
	walk(t, crashed, size, 3, true)
	saved := sitetest.Copy(t, crashed)
	walk(t, crashed, size, 4, false)

	for _, name := range []string{"queue", "urls", "pages-000001"} {
		synced := 8
		if info, err := os.Stat(filepath.Join(saved, name)); err == nil {
			synced = int(info.Size())
		}
		full := sitetest.Size(filepath.Join(crashed, name))
		if synced >= full {
			t.Fatalf("%s has no unsynced tail", name)
		}
		for keep := synced; keep < full; keep += 11 {
			dir := sitetest.Copy(t, crashed)
			sitetest.Check(t, os.Truncate(filepath.Join(dir, name), int64(keep)))
			if keep%2 == 1 {
				sitetest.Check(t, os.Truncate(filepath.Join(dir, name), int64(full)))
			}
			walk(t, dir, size, size, false)
			if diff := cmp.Diff(want, sitetest.Pages(t, dir)); diff != "" {
				t.Fatalf("%s cut to %d bytes: %s", name, keep, diff)
			}
		}
	}
}

func TestDamageToSavedFilesIsNamedAndCanBeMended(t *testing.T) {
	dir := t.TempDir()
	walk(t, dir, 4, 4, true)
	want := sitetest.Pages(t, dir)
	for _, name := range []string{"queue", "urls", "seen"} {
		path := filepath.Join(dir, name)
		for offset := range min(sitetest.Size(path), 400) {
			sitetest.Flip(t, path, offset)
			if _, err := Open(dir, fileSize); !sitetest.Blames(err, path) {
				t.Fatalf("%s, byte %d: %v", name, offset, err)
			}
			sitetest.Flip(t, path, offset)
		}
	}
	for _, name := range []string{"queue", "urls", "seen", "pages-000000"} {
		damaged := sitetest.Copy(t, dir)
		path := filepath.Join(damaged, name)
		sitetest.Check(t, os.Truncate(path, int64(sitetest.Size(path)/2)))
		if _, err := Open(damaged, fileSize); name != "pages-000000" && !sitetest.Blames(err, path) {
			t.Errorf("half of %s: %v", name, err)
		}
		sitetest.Check(t, os.Remove(seenPath(damaged)))
		walk(t, damaged, 4, 4, true)
		if diff := cmp.Diff(want, sitetest.Pages(t, damaged)); diff != "" {
			t.Errorf("half of %s, mended: %s", name, diff)
		}
	}
}

func TestDamagedHeadersCanBeMended(t *testing.T) {
	dir := t.TempDir()
	walk(t, dir, 4, 4, false)
	want := sitetest.Pages(t, dir)
	for _, name := range []string{"queue", "urls", "pages-000000"} {
		sitetest.Flip(t, filepath.Join(dir, name), 0)
		walk(t, dir, 4, 4, false)
		if diff := cmp.Diff(want, sitetest.Pages(t, dir)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestPagesOutliveALostQueue(t *testing.T) {
	dir := t.TempDir()
	walk(t, dir, 4, 4, false)
	sitetest.Check(t, os.Remove(Path(dir)))
	if _, err := Open(dir, fileSize); err == nil || !strings.Contains(err.Error(), Path(dir)) {
		t.Errorf("Open: %v", err)
	}
	sitetest.Check(t, Recover(dir))
	if n := len(sitetest.Pages(t, dir)); n != 4 {
		t.Errorf("%d pages are left", n)
	}
}

func TestFilterGrowsAndKeepsItsPromise(t *testing.T) {
	const batch, rounds = 700, 30
	dir := t.TempDir()
	for round := range rounds {
		q := testkit.Must(Open(dir, fileSize))
		sitetest.Check(t, q.Add([]Entry{{URL: "start"}}))
		var found []Entry
		for i := range 2 * batch { // half of them were found in the last round
			found = append(found, Entry{URL: strconv.Itoa(round*batch + i)})
		}
		e, _, err := q.Next()
		sitetest.Check(t, errors.Join(err, q.Finish(e, Step{Found: found})))
		if done, total := q.Progress(); done != int64(round+1) || total != int64(1+(round+2)*batch) {
			t.Fatalf("round %d: %d of %d URLs are done", round, done, total)
		}
		if rate := q.seen.filter.ErrorRate(); rate > SkipChance {
			t.Fatalf("round %d: the chance of a skip is %g", round, rate)
		}
		if round%7 == 0 {
			sitetest.Check(t, q.Save())
		}
		sitetest.Check(t, q.Close())
	}
}

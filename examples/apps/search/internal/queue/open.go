package queue

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/marrow/marrow/examples/apps/search/internal/disk"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

// Open opens the crawl in dir, or an empty one, and undoes any step that a
// crash left unfinished. Files of pages roll over at fileSize.
func Open(dir string, fileSize int64) (q *Queue, err error) {
	q = &Queue{dir: dir, state: commit{head: disk.HeaderSize, postponed: disk.HeaderSize}}
	q.seen, err = loadSeen(dir)
	if err != nil {
		return nil, err
	}
	intact, err := store.Intact(dir, q.seen.pages)
	if err != nil {
		return nil, err
	}
	size, err := q.lastCommit(intact)
	if err != nil {
		return nil, err
	}
	q.log, err = format.OpenLog(Path(dir), size)
	if err != nil {
		return nil, err
	}
	q.pages, err = store.OpenWriter(dir, q.state.pages, fileSize)
	if err != nil {
		return nil, errors.Join(err, q.log.Close())
	}
	q.read = q.state.head
	if q.seen.filter == nil || q.total > q.seen.capacity {
		err = q.rebuildFilter(q.total)
	} else {
		err = q.replay(q.seen.size)
	}
	if err != nil {
		return nil, errors.Join(err, q.Close())
	}
	return q, nil
}

// lastCommit takes on the state of the last commit whose pages are all intact,
// and returns the offset just past it.
func (q *Queue) lastCommit(intact uint32) (size int64, err error) {
	size = disk.HeaderSize
	file, err := format.Open(Path(q.dir))
	if errors.Is(err, fs.ErrNotExist) {
		if intact > 0 || q.seen.filter != nil {
			return 0, fmt.Errorf("%s is missing, so the crawl cannot go on; its pages can still be indexed", Path(q.dir))
		}
		return size, nil
	}
	if errors.Is(err, disk.ErrDamaged) && q.seen.filter == nil {
		return size, nil
	}
	if err != nil {
		return 0, err
	}
	defer file.Close() //nolint:errcheck // only read
	var urls int64
	for r, err := range file.Records(disk.HeaderSize, file.Size) {
		if err == nil {
			err = check(file, r)
		}
		if size >= q.seen.size && errors.Is(err, disk.ErrDamaged) {
			break
		}
		if err != nil {
			return 0, err
		}
		if r.ID == kindURL {
			urls++
		}
		if r.ID != kindCommit {
			continue
		}
		c := parseCommit(r.Content)
		if c.pages > intact {
			break
		}
		if min(c.head, c.postponed) < disk.HeaderSize || max(c.head, c.postponed) > r.End {
			return 0, disk.Damaged(file.Name(), "the commit that ends at offset %d points outside the queue", r.End)
		}
		size, q.state, q.total = r.End, c, urls
	}
	if size < q.seen.size {
		return 0, disk.Damaged(file.Name(), "it has %d good bytes of %d", size, q.seen.size)
	}
	return size, nil
}

// Recover undoes any unfinished step of the crawl in dir and syncs the rest, so
// that every page then in the store stays there for good.
func Recover(dir string) error {
	if _, err := os.Stat(Path(dir)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	q, err := Open(dir, store.DefaultFileSize)
	if err != nil {
		return err
	}
	return errors.Join(q.Save(), q.Close())
}

// Remove deletes the crawl in dir, with its pages, and no other file.
func Remove(dir string) error {
	for _, path := range []string{seenPath(dir), Path(dir)} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return store.Remove(dir)
}

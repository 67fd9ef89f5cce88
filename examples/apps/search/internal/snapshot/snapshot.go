// Package snapshot keeps the successive crawls of a data folder apart.
//
// A snapshot is one crawl: a queue and its pages. The first, number 0, lies in
// the data folder itself. A later crawl is written to a draft, and one rename
// makes that the next snapshot. Until then the latest one stays whole, and an
// index can be read for as long as the snapshot that it was built from is kept.
//
//	index               built from snapshot 1
//	snapshot-000001/    kept for the index
//	snapshot-000004/    the latest, which the next index is built from
//	snapshot-draft/     a crawl under way, or interrupted
//
// Whoever changes the snapshots holds the folder's lock.
package snapshot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/marrow/marrow/examples/apps/search/internal/disk"
	"github.com/marrow/marrow/examples/apps/search/internal/queue"
)

// Dir returns the folder of a snapshot.
func Dir(dir string, number uint32) string {
	if number == 0 {
		return dir
	}
	return filepath.Join(dir, fmt.Sprintf("snapshot-%06d", number))
}

// numbers lists the snapshots in rising order, from 0 even if that is gone.
func numbers(dir string) ([]uint32, error) {
	entries, err := os.ReadDir(dir)
	list := []uint32{0}
	for _, entry := range entries {
		var number uint32
		_, _ = fmt.Sscanf(entry.Name(), "snapshot-%d", &number) // a wrong number matches no name below
		if filepath.Join(dir, entry.Name()) == Dir(dir, number) {
			list = append(list, number)
		}
	}
	slices.Sort(list)
	return list, err
}

// Latest returns the number of the newest snapshot.
func Latest(dir string) (uint32, error) {
	list, err := numbers(dir)
	return slices.Max(list), err
}

// Draft returns the folder in which the next snapshot is written.
func Draft(dir string) string { return filepath.Join(dir, "snapshot-draft") }

// HasDraft reports whether a crawl has begun a draft and not finished it.
func HasDraft(dir string) bool {
	_, err := os.Stat(Draft(dir))
	return err == nil
}

// Publish makes the draft the latest snapshot.
func Publish(dir string) error {
	latest, err := Latest(dir)
	if err != nil {
		return err
	}
	return disk.Rename(Draft(dir), Dir(dir, latest+1))
}

func trash(dir string) string { return filepath.Join(dir, "snapshot-trash") }

// Discard removes the draft. It moves it aside first, so that a crash cannot
// leave half a draft to be resumed.
func Discard(dir string) error {
	if err := os.RemoveAll(trash(dir)); err != nil {
		return err
	}
	if err := disk.Rename(Draft(dir), trash(dir)); err != nil {
		return err
	}
	return os.RemoveAll(trash(dir))
}

// Prune removes every snapshot but the latest and the one numbered keep.
func Prune(dir string, keep uint32) error {
	list, err := numbers(dir)
	if err != nil {
		return err
	}
	for _, number := range list[:len(list)-1] {
		switch number {
		case keep:
		case 0:
			err = errors.Join(err, queue.Remove(dir))
		default:
			err = errors.Join(err, os.RemoveAll(Dir(dir, number)))
		}
	}
	return errors.Join(err, os.RemoveAll(trash(dir)))
}

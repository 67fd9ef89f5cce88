package queue

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/marrow/marrow/bloom"
	"github.com/marrow/marrow/examples/apps/search/internal/disk"
)

const (
	// SkipChance bounds the chance that a new URL is taken for one already
	// seen. The filter is rebuilt from the queue before it overfills, so the
	// bound holds for a crawl of any size.
	SkipChance = 1e-9

	minCapacity = 1024
	growth      = 4
)

// After its header the file holds
//
//	| queue size uint64 | pages uint32 | capacity uint64 | CRC-32C of these | the filter |
var seenFormat = disk.Format{Magic: "MSSN", Version: 1}

const seenFixed = 24

func seenPath(dir string) string { return filepath.Join(dir, "seen") }

// seen is the filter, with how much of the crawl was on disk when it was saved.
type seen struct {
	filter   *bloom.Filter
	capacity int64
	size     int64
	pages    uint32
}

func loadSeen(dir string) (seen, error) {
	file, err := seenFormat.Open(seenPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return seen{size: disk.HeaderSize}, nil
	}
	if err != nil {
		return seen{}, err
	}
	defer file.Close() //nolint:errcheck // only read
	data, err := file.Bytes(nil, disk.HeaderSize, file.Size-disk.HeaderSize)
	if err != nil {
		return seen{}, err
	}
	if len(data) < seenFixed || disk.Checksum(0, data[:seenFixed-4]) != le.Uint32(data[seenFixed-4:]) {
		return seen{}, disk.Damaged(file.Name(), "it fails its checksum")
	}
	s := seen{new(bloom.Filter), int64(le.Uint64(data[12:])), int64(le.Uint64(data)), le.Uint32(data[8:])}
	switch err := s.filter.UnmarshalBinary(data[seenFixed:]); {
	case errors.Is(err, bloom.ErrUnsupported):
		return seen{}, fmt.Errorf("%s: %w: %w", file.Name(), disk.ErrVersion, err)
	case err != nil:
		return seen{}, disk.Damaged(file.Name(), "%v", err)
	}
	return s, nil
}

// Save syncs the pages and the queue, and then saves the filter. A fault in
// what came before a Save is damage; one in what came after is a crash's doing.
func (q *Queue) Save() error {
	if q.seen.size == q.log.Size {
		return nil
	}
	if err := errors.Join(q.pages.Sync(), q.log.Sync()); err != nil {
		return err
	}
	q.seen.size, q.seen.pages = q.log.Size, q.state.pages
	return seenFormat.Replace(seenPath(q.dir), func(w *bufio.Writer) error {
		fixed := le.AppendUint32(le.AppendUint64(nil, uint64(q.seen.size)), q.seen.pages)
		fixed = le.AppendUint64(fixed, uint64(q.seen.capacity))
		_, _ = w.Write(le.AppendUint32(fixed, disk.Checksum(0, fixed)))
		_, err := q.seen.filter.WriteTo(w)
		return err
	})
}

// rebuildFilter makes a filter whose capacity is several times need.
func (q *Queue) rebuildFilter(need int64) (err error) {
	q.seen.capacity = max(minCapacity, growth*need)
	q.seen.filter, err = bloom.New(int(q.seen.capacity), SkipChance)
	if err != nil {
		return err
	}
	return q.replay(disk.HeaderSize)
}

// replay adds the URLs from an offset on to the filter.
func (q *Queue) replay(from int64) error {
	for e, err := range entries(q.log.File, kindURL, from, q.log.Size) {
		if err != nil {
			return err
		}
		q.seen.filter.AddString(e.URL)
	}
	return nil
}

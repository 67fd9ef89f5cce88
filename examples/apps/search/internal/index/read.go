package index

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"sync"

	"github.com/marrow/marrow/bitmap"
	"github.com/marrow/marrow/examples/apps/search/internal/disk"
	"github.com/marrow/marrow/examples/apps/search/internal/snapshot"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
	"github.com/marrow/marrow/examples/apps/search/internal/words"
)

// An Index is an open index. It keeps the page table and the word table in
// memory, and is safe for concurrent use.
type Index struct {
	vocabulary
	file     disk.File
	parts    [sections]span
	pageRows []byte
	snapshot uint32
	unlisted bitmap.Bitmap
	listed   int
	splitter func() (words.Splitter, error)
}

// A span is a stretch of the file.
type span struct {
	offset int64
	extent
}

// Open opens the index in dir. It stays usable if a new one replaces it.
func Open(dir string) (*Index, error) {
	file, err := format.Open(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no index; run \"search index\" first", dir)
	}
	if err != nil {
		return nil, err
	}
	x := &Index{file: file}
	x.splitter = sync.OnceValues(x.loadSplitter)
	if err := x.load(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return x, nil
}

func (x *Index) damaged(format string, args ...any) error {
	return fmt.Errorf("%w; run \"search index\" again", disk.Damaged(x.file.Name(), format, args...))
}

func (x *Index) load() (err error) {
	if err := x.loadCatalog(); err != nil {
		return err
	}
	x.pageRows, err = x.read(x.parts[pageTable])
	if err != nil {
		return err
	}
	table, err := x.read(x.parts[wordTable])
	if err != nil {
		return err
	}
	var ok bool
	x.vocabulary, ok = parseVocabulary(table, x.file.Version, x.parts[postings], x.parts[positions])
	if !ok || len(x.pageRows)%pageRowSize != 0 {
		return x.damaged("its tables are malformed")
	}
	return nil
}

// loadCatalog reads the footer and the catalog.
func (x *Index) loadCatalog() error {
	if err := x.loadFooter(); err != nil {
		return err
	}
	data, err := x.read(x.parts[catalog])
	if err != nil {
		return err
	}
	pages := uint64(x.parts[pageTable].size / pageRowSize)
	x.listed = int(pages)
	if len(data) == 0 {
		return nil
	}
	in := varints{data: data}
	number := in.next()
	for page := uint64(0); len(in.data) > 0 && !in.bad; {
		page += in.next()
		in.bad = in.bad || page >= pages
		if !in.bad && !x.unlisted.Set(uint32(page), true) {
			x.listed--
		}
	}
	if in.bad || number > math.MaxUint32 {
		return x.damaged("its catalog is malformed")
	}
	x.snapshot = uint32(number)
	return nil
}

func (x *Index) loadFooter() error {
	l := layouts[x.file.Version]
	end := x.file.Size - l.footerSize()
	if end < disk.HeaderSize {
		return x.damaged("it is cut short")
	}
	footer, err := x.file.Bytes(nil, end, l.footerSize())
	if err != nil {
		return err
	}
	if last := len(footer) - 4; disk.Checksum(0, footer[:last]) != le.Uint32(footer[last:]) {
		return x.damaged("it is cut short, or its footer fails its checksum")
	}
	offset := int64(disk.HeaderSize)
	for i := range l.sections {
		size := le.Uint64(footer[8*i:])
		if size > uint64(end-offset) {
			return x.damaged("it is shorter than its footer says")
		}
		x.parts[i] = span{offset, extent{size: int64(size)}}
		offset += int64(size)
	}
	for i, section := range l.summed {
		x.parts[section].sum = le.Uint32(footer[8*l.sections+4*i:])
	}
	return nil
}

func (x *Index) read(s span) ([]byte, error) {
	data, err := x.file.Bytes(nil, s.offset, s.size)
	if err == nil && disk.Checksum(0, data) != s.sum {
		err = x.damaged("the %d bytes at offset %d fail their checksum", s.size, s.offset)
	}
	return data, err
}

// Splitter returns what splits text as the pages were split. The first call
// loads the word list.
func (x *Index) Splitter() (words.Splitter, error) { return x.splitter() }

func (x *Index) loadSplitter() (words.Splitter, error) {
	list, err := x.read(x.parts[wordList])
	if err != nil || len(list) == 0 {
		return words.Splitter{}, err
	}
	s, err := words.Load(list)
	if err != nil {
		return s, x.damaged("its word list: %v", err)
	}
	return s, nil
}

// Len returns the number of pages, listed or not. Their ids count from 0.
func (x *Index) Len() int { return len(x.pageRows) / pageRowSize }

// Page returns where a page is stored, how many words it has, and how many its
// title has besides its numbering and fillers.
func (x *Index) Page(id uint32) (at store.Location, length, titleLength uint32) {
	row := x.pageRows[int(id)*pageRowSize:][:pageRowSize]
	return store.ParseLocation(row), le.Uint32(row[store.LocationSize:]), uint32(row[pageRowSize-1])
}

// Listed returns the number of pages that a query can find.
func (x *Index) Listed() int { return x.listed }

// IsListed reports whether a query can find a page.
func (x *Index) IsListed(id uint32) bool { return !x.unlisted.Get(id) }

// Snapshot returns the number of the snapshot that holds the pages.
func (x *Index) Snapshot() uint32 { return x.snapshot }

// HasCompounds reports whether the index has all the terms of its pages, which
// one of version 1 has not.
func (x *Index) HasCompounds() bool { return x.file.Version > 1 }

// Replaced reports whether another file has taken this one's name.
func (x *Index) Replaced() bool {
	now, err := os.Stat(x.file.Name())
	if err != nil {
		return false
	}
	opened, err := x.file.Stat()
	return err == nil && !os.SameFile(now, opened)
}

// Close closes the file.
func (x *Index) Close() error { return x.file.Close() }

// Prune removes the snapshots that are neither the latest nor the one that the
// index reads. If there is an index that cannot say which that is, all stay. The
// caller holds the folder's lock.
func Prune(dir string) error {
	file, err := format.Open(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return snapshot.Prune(dir, math.MaxUint32)
	}
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // only read
	x := &Index{file: file}
	if err := x.loadCatalog(); err != nil {
		return nil
	}
	return snapshot.Prune(dir, x.snapshot)
}

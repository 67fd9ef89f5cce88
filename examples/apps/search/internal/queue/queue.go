// Package queue is the crawl's on-disk queue of URLs, and its journal.
//
// The file "queue" only grows. Each step of the crawl appends the URLs that it
// found and then a commit, which says where the head now is and how many pages
// are stored. Whatever follows the last commit, here or in the store, is cut
// off after a crash, and that one step is taken again.
//
//	| URL | commit | URL | URL | URL | commit | commit | URL | UR
//	                     ^ head                        ^ cut here
//
// A Bloom filter keeps a URL from being queued twice. The file "seen" holds
// the filter as it was at some commit, and the URLs after that are replayed.
package queue

import (
	"encoding/binary"
	"errors"
	"iter"
	"path/filepath"

	"github.com/marrow/marrow/examples/apps/search/internal/disk"
	"github.com/marrow/marrow/examples/apps/search/internal/store"
)

var format = disk.Format{Magic: "MSQU", Version: 2}

// Path returns the name of the queue's file in dir.
func Path(dir string) string { return filepath.Join(dir, "queue") }

// The id of a record says what it holds.
const (
	kindURL       = 1 // depth uint32, redirects uint16, flags uint16, URL
	kindPostponed = 2 // the same, for a URL that a later run tries again
	kindCommit    = 3 // head uint64, postponed uint64, pages uint32, done uint64

	entryFixed = 8
	commitSize = 28

	sitemapFlag = 1 // version 1 sets no flag
)

var le = binary.LittleEndian

// An Entry is a URL to fetch.
type Entry struct {
	URL       string
	Depth     int  // links from a start URL; a redirect is no link
	Redirects int  // since the last link
	Sitemap   bool // the URL was named as a sitemap
	end       int64
}

func (e Entry) appendTo(log *disk.Log, kind uint32) {
	var fixed [entryFixed]byte
	le.PutUint32(fixed[:], uint32(e.Depth))
	le.PutUint16(fixed[4:], uint16(e.Redirects))
	if e.Sitemap {
		le.PutUint16(fixed[6:], sitemapFlag)
	}
	log.Append(kind, fixed[:], []byte(e.URL))
}

func parseEntry(r disk.Record) Entry {
	return Entry{
		URL:       string(r.Content[entryFixed:]),
		Depth:     int(le.Uint32(r.Content)),
		Redirects: int(le.Uint16(r.Content[4:])),
		Sitemap:   le.Uint16(r.Content[6:])&sitemapFlag != 0,
		end:       r.End,
	}
}

type commit struct {
	head      int64 // URLs before this offset are done
	postponed int64 // postponed URLs before this offset have been queued again
	pages     uint32
	done      int64 // how many URLs lie before head
}

func (c commit) encode() []byte {
	data := le.AppendUint64(le.AppendUint64(nil, uint64(c.head)), uint64(c.postponed))
	return le.AppendUint64(le.AppendUint32(data, c.pages), uint64(c.done))
}

func parseCommit(data []byte) commit {
	return commit{int64(le.Uint64(data)), int64(le.Uint64(data[8:])), le.Uint32(data[16:]), int64(le.Uint64(data[20:]))}
}

// entries yields the records of one kind between two offsets.
func entries(file disk.File, kind uint32, from, to int64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for r, err := range file.Records(from, to) {
			if err == nil {
				err = check(file, r)
			}
			if err != nil {
				yield(Entry{}, err)
				return
			}
			if r.ID == kind && !yield(parseEntry(r), nil) {
				return
			}
		}
	}
}

func check(file disk.File, r disk.Record) error {
	if r.ID == kindCommit && len(r.Content) == commitSize || (r.ID == kindURL || r.ID == kindPostponed) && len(r.Content) >= entryFixed {
		return nil
	}
	return disk.Damaged(file.Name(), "a record of unknown kind ends at offset %d", r.End)
}

// A Queue hands out URLs in the order they were found, and stores their pages.
// One goroutine uses it, holds the folder's lock, and after an error only
// closes it.
type Queue struct {
	dir   string
	log   *disk.Log
	pages *store.Writer
	seen  seen
	state commit
	total int64   // URLs ever queued
	read  int64   // offset of the first record that is not yet in ahead
	ahead []Entry // read, but not yet handed out
}

// Pages returns the number of pages stored.
func (q *Queue) Pages() int { return int(q.state.pages) }

// Progress returns how many URLs are done, and how many have been queued.
func (q *Queue) Progress() (done, total int64) { return q.state.done, q.total }

// Starts returns the URLs at depth 0: those with which the crawl began, and
// those to which they redirect.
func (q *Queue) Starts() (urls []string, err error) {
	for e, err := range entries(q.log.File, kindURL, disk.HeaderSize, q.log.Size) {
		if err != nil {
			return nil, err
		}
		if e.Depth == 0 {
			urls = append(urls, e.URL)
		}
	}
	return urls, nil
}

// Next returns the oldest URL that it has not yet returned.
func (q *Queue) Next() (e Entry, ok bool, err error) {
	const readAhead = 256
	if len(q.ahead) == 0 {
		from := q.read
		q.read = q.log.Size
		for e, err := range entries(q.log.File, kindURL, from, q.log.Size) {
			if err != nil {
				return Entry{}, false, err
			}
			q.ahead = append(q.ahead, e)
			if len(q.ahead) == readAhead {
				q.read = e.end
				break
			}
		}
	}
	if len(q.ahead) == 0 {
		return Entry{}, false, nil
	}
	e, q.ahead = q.ahead[0], q.ahead[1:]
	return e, true, nil
}

// A Step is what came of one URL.
type Step struct {
	Page     *store.Page // to store, or nil
	Found    []Entry     // to queue, unless they have been seen
	Postpone bool        // the URL failed, and is worth trying in a later run
}

// Finish records a step, all or nothing. Entries are finished in the order in
// which [Queue.Next] returned them.
func (q *Queue) Finish(e Entry, step Step) error {
	if step.Page != nil {
		if err := q.pages.Append(*step.Page); err != nil {
			return err
		}
	}
	if step.Postpone {
		e.appendTo(q.log, kindPostponed)
	}
	q.state.head, q.state.pages = e.end, q.pages.Len()
	q.state.done++
	return q.Add(step.Found)
}

// Add queues the URLs that have not been seen, and commits.
func (q *Queue) Add(found []Entry) error {
	if need := q.total + int64(len(found)); need > q.seen.capacity {
		if err := q.log.Flush(); err != nil {
			return err
		}
		if err := q.rebuildFilter(need); err != nil {
			return err
		}
	}
	for _, e := range found {
		if q.seen.filter.AddString(e.URL) {
			e.appendTo(q.log, kindURL)
			q.total++
		}
	}
	q.log.Append(kindCommit, q.state.encode())
	return q.log.Flush()
}

// Postponed yields the URLs that wait for a later run.
func (q *Queue) Postponed() iter.Seq2[Entry, error] {
	return entries(q.log.File, kindPostponed, q.state.postponed, q.log.Size)
}

// Requeue moves the postponed URLs to the end of the queue.
func (q *Queue) Requeue() error {
	before := q.total
	for e, err := range q.Postponed() {
		if err != nil {
			return err
		}
		e.appendTo(q.log, kindURL)
		q.total++
	}
	if q.total == before {
		return nil
	}
	q.state.postponed = q.log.Size
	return q.Add(nil)
}

// Close closes the files. Every finished step is kept, saved or not.
func (q *Queue) Close() error { return errors.Join(q.log.Close(), q.pages.Close()) }

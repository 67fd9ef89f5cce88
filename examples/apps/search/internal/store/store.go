// Package store keeps crawled pages in append-only files, beside a table of
// id to URL. Ids count from 0, and each is that of a [disk.Record] in both:
//
//	urls           | file uint32 | offset uint64 | size uint32 | URL |
//	pages-000000   | URL, LF | Content-Type | CR, name: value | ... | LF | the body as served |
//
// Version 1 of the pages has no header but the Content-Type.
// A page is written before its row of the table, so every row has its page.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/marrow/marrow/examples/apps/search/internal/disk"
)

var (
	tableFormat = disk.Format{Magic: "MSUR", Version: 1}
	pagesFormat = disk.Format{Magic: "MSPG", Version: 2}
)

func tablePath(dir string) string { return filepath.Join(dir, "urls") }

func pagesPath(dir string, file uint32) string {
	return filepath.Join(dir, fmt.Sprintf("pages-%06d", file))
}

// A Location is where a page's record lies.
type Location struct {
	Offset int64
	File   uint32
	Size   uint32
}

// LocationSize is the length of a stored [Location].
const LocationSize = 16

// Append appends the stored form of l to dst.
func (l Location) Append(dst []byte) []byte {
	le := binary.LittleEndian
	return le.AppendUint32(le.AppendUint64(le.AppendUint32(dst, l.File), uint64(l.Offset)), l.Size)
}

// ParseLocation reads the first [LocationSize] bytes of data.
func ParseLocation(data []byte) Location {
	le := binary.LittleEndian
	return Location{File: le.Uint32(data), Offset: int64(le.Uint64(data[4:])), Size: le.Uint32(data[12:])}
}

// A Row is a line of the table.
type Row struct {
	ID       uint32
	URL      string
	Location Location
	end      int64 // in the table
}

// Rows yields the table in order of id, and stops after an error.
func Rows(dir string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		table, err := tableFormat.Open(tablePath(dir))
		if err != nil {
			yield(Row{}, err)
			return
		}
		defer table.Close() //nolint:errcheck // only read
		var id uint32
		for record, err := range table.Records(disk.HeaderSize, table.Size) {
			if err == nil && (record.ID != id || len(record.Content) < LocationSize) {
				err = disk.Damaged(table.Name(), "the row of page %d is missing", id)
			}
			if err != nil {
				yield(Row{}, err)
				return
			}
			if !yield(Row{id, string(record.Content[LocationSize:]), ParseLocation(record.Content), record.End}, nil) {
				return
			}
			id++
		}
	}
}

// Remove deletes the table and the pages in dir.
func Remove(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		var file uint32
		_, _ = fmt.Sscanf(entry.Name(), "pages-%d", &file) // a wrong number matches no name below
		path := filepath.Join(dir, entry.Name())
		if path == tablePath(dir) || path == pagesPath(dir, file) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

package store

import (
	"errors"
	"io/fs"
	"os"

	"github.com/marrow/marrow/examples/apps/search/internal/disk"
)

// DefaultFileSize is the size at which a file of pages rolls over.
const DefaultFileSize = 1e9

// Intact counts the pages up to the first that a crash has torn. The first
// synced pages had reached the disk, so a fault among their rows is an error.
func Intact(dir string, synced uint32) (count uint32, err error) {
	pages := NewReader(dir)
	defer pages.Close() //nolint:errcheck // only read
	for row, err := range Rows(dir) {
		if err == nil && row.ID >= synced {
			_, err = pages.Page(row.ID, row.Location)
		}
		if count >= synced && (errors.Is(err, disk.ErrDamaged) || errors.Is(err, fs.ErrNotExist)) {
			break
		}
		if err != nil {
			return 0, err
		}
		count++
	}
	if count < synced {
		return 0, disk.Damaged(tablePath(dir), "it lists %d pages of %d", count, synced)
	}
	return count, nil
}

// A Writer appends pages. Its user holds the folder's lock, and after an error
// only closes it.
type Writer struct {
	dir          string
	fileSize     int64
	table, pages *disk.Log
	file, count  uint32
}

// OpenWriter keeps the first count pages of dir and drops whatever follows.
// No file grows past fileSize, unless it holds a single page.
func OpenWriter(dir string, count uint32, fileSize int64) (*Writer, error) {
	last, err := lastRow(dir, count)
	if err != nil {
		return nil, err
	}
	w := &Writer{dir: dir, fileSize: fileSize, file: last.Location.File, count: count}
	tableEnd, pagesEnd := int64(disk.HeaderSize), int64(disk.HeaderSize)
	if count > 0 {
		tableEnd, pagesEnd = last.end, last.Location.Offset+disk.RecordOverhead+int64(last.Location.Size)
	}
	w.table, err = tableFormat.OpenLog(tablePath(dir), tableEnd)
	if err != nil {
		return nil, err
	}
	w.pages, err = pagesFormat.OpenLog(pagesPath(dir, w.file), pagesEnd)
	if err != nil {
		return nil, errors.Join(err, w.table.Close())
	}
	for file := w.file + 1; err == nil; file++ {
		err = os.Remove(pagesPath(dir, file))
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func lastRow(dir string, count uint32) (Row, error) {
	if count == 0 {
		return Row{}, nil
	}
	for row, err := range Rows(dir) {
		if err != nil || row.ID == count-1 {
			return row, err
		}
	}
	return Row{}, disk.Damaged(tablePath(dir), "it lists fewer than %d pages", count)
}

// Len returns the number of pages, which is also the id of the next.
func (w *Writer) Len() uint32 { return w.count }

// Append stores a page so that it outlives the process.
func (w *Writer) Append(p Page) error {
	head, err := p.head()
	if err != nil {
		return err
	}
	size := len(head) + len(p.Body)
	if w.pages.Size > disk.HeaderSize && w.pages.Size+disk.RecordOverhead+int64(size) > w.fileSize {
		if err := w.rollOver(); err != nil {
			return err
		}
	}
	at := Location{File: w.file, Offset: w.pages.Size, Size: uint32(size)}
	w.pages.Append(w.count, head, p.Body)
	if err := w.pages.Flush(); err != nil {
		return err
	}
	w.table.Append(w.count, at.Append(nil), []byte(p.URL))
	w.count++
	return w.table.Flush()
}

func (w *Writer) rollOver() error {
	if err := w.pages.Sync(); err != nil {
		return err
	}
	next, err := pagesFormat.OpenLog(pagesPath(w.dir, w.file+1), disk.HeaderSize)
	if err != nil {
		return err
	}
	full := w.pages
	w.pages, w.file = next, w.file+1
	return full.Close()
}

// Sync makes the pages so far outlive a power cut.
func (w *Writer) Sync() error { return errors.Join(w.pages.Sync(), w.table.Sync()) }

// Close closes the files without syncing them.
func (w *Writer) Close() error { return errors.Join(w.pages.Close(), w.table.Close()) }

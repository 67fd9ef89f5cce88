package store

import (
	"errors"

	"github.com/marrow/marrow/examples/apps/search/internal/disk"
)

// maxOpenFiles is how many files a Reader keeps open. It opens the others for
// each read, so that small files cannot use up the process's descriptors.
const maxOpenFiles = 64

// A Reader reads pages. It is safe for concurrent use.
type Reader struct {
	dir   string
	files []disk.File // the first few, by number
}

// NewReader returns a reader of the pages that are in dir at this moment. It
// opens their files at once, and so can go on reading if they are removed.
func NewReader(dir string) *Reader {
	r := &Reader{dir: dir}
	for number := range uint32(maxOpenFiles) {
		file, err := pagesFormat.Open(pagesPath(dir, number))
		if err != nil { // past the last file, or a fault that Page will report
			break
		}
		r.files = append(r.files, file)
	}
	return r
}

// Page reads the page with the given id, and checks it.
func (r *Reader) Page(id uint32, at Location) (Page, error) {
	if at.File < uint32(len(r.files)) {
		return readPage(r.files[at.File], id, at)
	}
	file, err := pagesFormat.Open(pagesPath(r.dir, at.File))
	if err != nil {
		return Page{}, err
	}
	defer file.Close() //nolint:errcheck // only read
	return readPage(file, id, at)
}

func readPage(file disk.File, id uint32, at Location) (Page, error) {
	record, err := file.Record(at.Offset, at.Size)
	if err != nil {
		return Page{}, err
	}
	page, ok := parsePage(record.Content)
	if !ok || record.ID != id {
		return Page{}, disk.Damaged(file.Name(), "page %d is not at offset %d", id, at.Offset)
	}
	return page, nil
}

// Close closes the reader's files.
func (r *Reader) Close() (err error) {
	for _, file := range r.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

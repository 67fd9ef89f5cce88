// Package disk holds what the files of a data folder share: a header that
// names the format and its version, checksummed records, atomic replacement,
// and the lock that keeps a second writer out. All numbers are little-endian.
package disk

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
)

var (
	// ErrDamaged reports a file that does not hold what was written to it.
	ErrDamaged = errors.New("damaged")
	// ErrVersion reports a file in a format version that this program lacks.
	ErrVersion = errors.New("unsupported format version")
	// ErrBusy reports a folder that another process is writing to.
	ErrBusy = errors.New("in use by another crawl or index process")
)

// Damaged returns an [ErrDamaged] that names the file and says what is wrong.
func Damaged(path, format string, args ...any) error {
	return fmt.Errorf("%s is %w: %s", path, ErrDamaged, fmt.Sprintf(format, args...))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum extends a CRC-32C, which starts at 0, over data.
func Checksum(sum uint32, data []byte) uint32 { return crc32.Update(sum, castagnoli, data) }

// HeaderSize is the length of the header that starts every file.
const HeaderSize = 8

// A Format is a kind of file: four bytes of magic, then a uint32 version.
// Files are written in Version, and read in every version from 1 up to it.
type Format struct {
	Magic   string
	Version uint32
}

// Header returns the first bytes of a file in this format.
func (f Format) Header() []byte {
	return binary.LittleEndian.AppendUint32([]byte(f.Magic), f.Version)
}

// A File is an open file whose header has been checked.
type File struct {
	*os.File
	Version uint32
	Size    int64 // when it was opened
}

// Open opens a file for reading, just past its header.
func (f Format) Open(path string) (File, error) { return f.open(path, os.O_RDONLY) }

func (f Format) open(path string, flag int) (File, error) {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return File{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return File{}, errors.Join(err, file.Close())
	}
	version, err := f.readHeader(file)
	if err != nil {
		return File{}, errors.Join(err, file.Close())
	}
	return File{file, version, info.Size()}, nil
}

func (f Format) readHeader(file *os.File) (version uint32, err error) {
	var header [HeaderSize]byte
	_, err = io.ReadFull(file, header[:])
	version = binary.LittleEndian.Uint32(header[4:])
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return 0, Damaged(file.Name(), "its header is cut short")
	case err != nil:
		return 0, err
	case string(header[:4]) != f.Magic:
		return 0, Damaged(file.Name(), "it starts with %q, not %q", header[:4], f.Magic)
	case version < 1 || version > f.Version:
		return 0, fmt.Errorf("%s: %w %d; this program reads up to version %d", file.Name(), ErrVersion, version, f.Version)
	}
	return version, nil
}

// Bytes reads size bytes at offset, into buf if that is large enough. It checks the
// range against the file before it allocates.
func (f File) Bytes(buf []byte, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > f.Size-offset || int64(int(size)) != size {
		return nil, Damaged(f.Name(), "it ends before the %d bytes at offset %d", size, offset)
	}
	if int64(cap(buf)) < size {
		buf = make([]byte, size)
	}
	buf = buf[:size]
	_, err := f.ReadAt(buf, offset)
	if errors.Is(err, io.EOF) {
		err = Damaged(f.Name(), "it has been cut short")
	}
	return buf, err
}

// Replace writes a file under another name, syncs it and renames it to path,
// so that a crash leaves the old file or the new one. The caller holds the
// folder's lock. Write may ignore the errors of w, which reports them again.
func (f Format) Replace(path string, write func(w *bufio.Writer) error) error {
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 64<<10)
	_, _ = w.Write(f.Header())
	err = write(w)
	if err == nil {
		err = errors.Join(w.Flush(), file.Sync())
	}
	err = errors.Join(err, file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return Rename(file.Name(), path)
}

// Rename renames a file or a folder so that the new name outlives a power cut.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncDir(filepath.Dir(to))
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Lock takes a folder's lock, or returns [ErrBusy]. The system releases the
// lock when the process ends, however it ends.
func Lock(dir string) (io.Closer, error) {
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("%s is locked: %w", dir, ErrBusy)
	}
	return lock, nil
}

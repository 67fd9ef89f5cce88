package disk

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
)

// RecordOverhead is what a record takes beside its content:
//
//	| id uint32 | size uint32 | CRC-32C of id, size and content | content |
const RecordOverhead = 12

// A Record is one entry of an append-only file.
type Record struct {
	ID      uint32
	Content []byte
	End     int64 // the offset just past it
}

func parseRecord(path string, data []byte, offset int64) (Record, error) {
	le := binary.LittleEndian
	if len(data) < RecordOverhead ||
		int64(le.Uint32(data[4:])) != int64(len(data)-RecordOverhead) ||
		le.Uint32(data[8:]) != Checksum(Checksum(0, data[:8]), data[RecordOverhead:]) {
		return Record{}, Damaged(path, "the record at offset %d fails its checksum", offset)
	}
	return Record{le.Uint32(data), data[RecordOverhead:], offset + int64(len(data))}, nil
}

// Record reads the record at offset, whose content has the given size.
func (f File) Record(offset int64, size uint32) (Record, error) {
	data, err := f.Bytes(nil, offset, RecordOverhead+int64(size))
	if err != nil {
		return Record{}, err
	}
	return parseRecord(f.Name(), data, offset)
}

// Records yields the records between two offsets, and stops after an error.
// A record's content is valid until the next is read.
func (f File) Records(from, to int64) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		r := bufio.NewReader(io.NewSectionReader(f, from, to-from))
		var data []byte
		for offset := from; offset < to; {
			var record Record
			var err error
			data, err = readRecord(r, data, to-offset)
			switch {
			case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
				err = Damaged(f.Name(), "the record at offset %d is cut short", offset)
			case err == nil:
				record, err = parseRecord(f.Name(), data, offset)
			}
			if !yield(record, err) || err != nil {
				return
			}
			offset = record.End
		}
	}
}

func readRecord(r *bufio.Reader, buf []byte, left int64) ([]byte, error) {
	head, err := r.Peek(RecordOverhead)
	if err != nil {
		return nil, err
	}
	size := RecordOverhead + int64(binary.LittleEndian.Uint32(head[4:]))
	if size > left || int64(int(size)) != size {
		return nil, io.ErrUnexpectedEOF
	}
	buf = slices.Grow(buf[:0], int(size))[:size]
	_, err = io.ReadFull(r, buf)
	return buf, err
}

// A Log is an append-only file of records. Its Size includes those that are
// still buffered.
type Log struct {
	File
	w *bufio.Writer
}

// OpenLog opens a file for appending and cuts it back to size, the end of its
// last good record. If that is just the header, it makes a missing or damaged
// file anew. A file of an earlier version gets the present header, so a new
// version of a log may only add to what its records can hold.
func (f Format) OpenLog(path string, size int64) (*Log, error) {
	file, err := f.open(path, os.O_RDWR)
	if size == HeaderSize && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrDamaged)) {
		if err := f.Replace(path, func(*bufio.Writer) error { return nil }); err != nil {
			return nil, err
		}
		file, err = f.open(path, os.O_RDWR)
	}
	if err != nil {
		return nil, err
	}
	if file.Size < size {
		err = Damaged(path, "it has %d bytes of %d", file.Size, size)
	} else {
		err = file.Truncate(size)
	}
	if err == nil && file.Version < f.Version {
		_, err = file.WriteAt(f.Header(), 0)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	file.Version, file.Size = f.Version, size
	return &Log{file, bufio.NewWriterSize(io.NewOffsetWriter(file, size), 64<<10)}, nil
}

// Append buffers a record whose content is the parts in turn. An error in
// writing it comes from the next [Log.Flush].
func (l *Log) Append(id uint32, parts ...[]byte) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	le := binary.LittleEndian
	head := le.AppendUint32(le.AppendUint32(make([]byte, 0, RecordOverhead), id), uint32(size))
	sum := Checksum(0, head)
	for _, part := range parts {
		sum = Checksum(sum, part)
	}
	_, _ = l.w.Write(le.AppendUint32(head, sum))
	for _, part := range parts {
		_, _ = l.w.Write(part)
	}
	l.Size += int64(RecordOverhead + size)
}

// Flush hands the buffered records to the system, where they outlive the
// process. To outlive a power cut they also need Sync.
func (l *Log) Flush() error { return l.w.Flush() }

package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
)

const hashSize, pageSize = 8, 32 << 10

// A spool keeps lists of hashes, all but the last page of each in one temporary
// file, which it makes when it first needs it.
type spool struct {
	file     *os.File
	size     int64
	unlinked bool
}

type list struct {
	pages []int64 // offsets in the file
	last  []byte
}

func (s *spool) append(l *list, hash uint64) (err error) {
	l.last = binary.LittleEndian.AppendUint64(l.last, hash)
	if len(l.last) < pageSize {
		return nil
	}
	if s.file == nil {
		s.file, err = os.CreateTemp("", "visitors")
		if err != nil {
			return fmt.Errorf("a large log needs a temporary file: %w", err)
		}
		s.unlinked = os.Remove(s.file.Name()) == nil // where that works, even a kill leaves nothing behind
	}
	if _, err := s.file.Write(l.last); err != nil {
		return err
	}
	l.pages = append(l.pages, s.size)
	l.last = l.last[:0]
	s.size += pageSize
	return nil
}

// each calls visit with the bytes of each hash in l.
func (s *spool) each(l *list, visit func(hash []byte)) error {
	page := make([]byte, pageSize*min(1, len(l.pages)))
	for _, offset := range l.pages {
		if _, err := s.file.ReadAt(page, offset); err != nil {
			return err
		}
		for hash := range slices.Chunk(page, hashSize) {
			visit(hash)
		}
	}
	for hash := range slices.Chunk(l.last, hashSize) {
		visit(hash)
	}
	return nil
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if !s.unlinked {
		err = errors.Join(err, os.Remove(s.file.Name()))
	}
	return err
}

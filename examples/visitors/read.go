package main

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

const maxLineBytes = 1 << 20

// A logReader hands the entries of logs to visit.
type logReader struct {
	visit   func(entry) error
	skipBad bool

	bad      int // lines skipped
	firstBad error
}

func (l *logReader) readFile(path string) (err error) {
	file, err := os.Open(path)
	if err != nil {
		if strings.HasPrefix(path, "-") {
			return fmt.Errorf("%w; flags go before the files", err)
		}
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var r io.Reader = file
	if strings.HasSuffix(strings.ToLower(path), ".gz") {
		r, err = gzip.NewReader(file)
		if err != nil {
			return fmt.Errorf("%s: not a gzip file: %w", path, err)
		}
	}
	return l.read(path, r)
}

func (l *logReader) read(name string, r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	number := 0
	for lines.Scan() && lines.Err() == nil { // a failed read leaves half a line
		number++
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff"))
		if line == "" {
			continue
		}
		switch e, err := parseEntry(line); {
		case err == nil:
			if err := l.visit(e); err != nil {
				return err
			}
		case l.skipBad:
			l.bad++
			l.firstBad = cmp.Or(l.firstBad, fmt.Errorf("%s:%d: %w", name, number, err))
		default:
			return fmt.Errorf("%s:%d: %w (-skip-bad passes over such lines)", name, number, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than 1 MiB", name, number+1)
	case err != nil:
		return fmt.Errorf("%s: cannot be read to its end: %w", name, err)
	}
	return nil
}

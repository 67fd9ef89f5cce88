package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/marrow/marrow/examples/internal/text"
)

// A logReader hands the entries of logs to visit.
type logReader struct {
	visit   func(entry) error
	skipBad bool

	bad      int // lines skipped
	firstBad error
}

func (l *logReader) readFile(path string) error {
	err := text.ReadFile(path, func(r io.Reader) error { return l.read(path, r) })
	if errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(path, "-") {
		return fmt.Errorf("%w; flags go before the files", err)
	}
	return err
}

func (l *logReader) read(name string, r io.Reader) error {
	lines := text.NewLines(r)
	for lines.Scan() {
		line := strings.TrimSpace(lines.Text())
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
			l.firstBad = cmp.Or(l.firstBad, fmt.Errorf("%s:%d: %w", name, lines.Number, err))
		default:
			return fmt.Errorf("%s:%d: %w (-skip-bad passes over such lines)", name, lines.Number, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s:%d: %w", name, lines.Number, err)
	}
	return nil
}

package index

import (
	"bufio"
	"bytes"
	"cmp"
	"container/heap"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// A run is a file of chunks in the order of their words: the word's length as
// a byte, the word, a varint size, and that much of a term's data. Runs live
// only as long as their build.
func writeChunk(w *bufio.Writer, word, data []byte) {
	head := appendText(w.AvailableBuffer(), word)
	_, _ = w.Write(binary.AppendUvarint(head, uint64(len(data))))
	_, _ = w.Write(data)
}

// A runReader stands between the word of a chunk and its data.
type runReader struct {
	*bufio.Reader
	order int
	word  []byte
}

func (r *runReader) nextWord() (ok bool, err error) {
	size, err := r.ReadByte()
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	if err == nil {
		r.word, err = r.readInto(r.word, int(size))
	}
	return true, err
}

func (r *runReader) data(buf []byte) ([]byte, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, err
	}
	return r.readInto(buf, int(size))
}

func (r *runReader) readInto(buf []byte, size int) ([]byte, error) {
	buf = slices.Grow(buf[:0], size)[:size]
	_, err := io.ReadFull(r, buf)
	return buf, err
}

// A runHeap has on top the least word and, among equals, the earliest pages.
type runHeap []*runReader

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h runHeap) Less(i, j int) bool {
	return cmp.Or(bytes.Compare(h[i].word, h[j].word), h[i].order-h[j].order) < 0
}
func (h *runHeap) Push(r any) { *h = append(*h, r.(*runReader)) }
func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// mergeRuns passes every chunk of the runs to emit in order, and removes them.
func mergeRuns(ctx context.Context, paths []string, emit func(word, data []byte)) (err error) {
	var runs runHeap
	for i, path := range paths {
		file, openErr := os.Open(path)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, file.Close(), os.Remove(path)) }()
		r := &runReader{Reader: bufio.NewReaderSize(file, scratchBuffer), order: i}
		if _, err := r.nextWord(); err != nil { // no run is empty
			return err
		}
		heap.Push(&runs, r)
	}
	var data []byte
	for len(runs) > 0 && ctx.Err() == nil {
		r := runs[0]
		data, err = r.data(data)
		if err != nil {
			return err
		}
		emit(r.word, data)
		more, err := r.nextWord()
		switch {
		case err != nil:
			return err
		case more:
			heap.Fix(&runs, 0)
		default:
			heap.Pop(&runs)
		}
	}
	return ctx.Err()
}

// reduce merges neighbouring runs until few enough are left to merge at once.
func (b *builder) reduce(ctx context.Context, runs []string) ([]string, error) {
	for pass := 0; len(runs) > b.plan.fanIn; pass++ {
		var merged []string
		for len(runs) > 1 && len(merged)+len(runs) > b.plan.fanIn {
			excess := len(merged) + len(runs) - b.plan.fanIn
			n := min(b.plan.fanIn, excess+1, len(runs))
			path := filepath.Join(b.scratch, fmt.Sprint("pass-", pass, "-run-", len(merged)))
			err := writeFile(path, func(w *bufio.Writer) error {
				return mergeRuns(ctx, runs[:n], func(word, data []byte) { writeChunk(w, word, data) })
			})
			if err != nil {
				return nil, err
			}
			merged, runs = append(merged, path), runs[n:]
		}
		runs = slices.Concat(merged, runs)
	}
	return runs, nil
}

// merge writes the last four sections. They grow side by side, so two of them
// wait in scratch files.
func (b *builder) merge(ctx context.Context, w io.Writer, runs []string) error {
	runs, err := b.reduce(ctx, runs)
	if err != nil {
		return err
	}
	positionsPath, tablePath := filepath.Join(b.scratch, "positions"), filepath.Join(b.scratch, "words")
	var e encoder
	err = writeFile(positionsPath, func(positionsFile *bufio.Writer) error {
		return writeFile(tablePath, func(tableFile *bufio.Writer) error {
			e.postings.w, e.positions.w, e.table.w = w, positionsFile, tableFile
			err := mergeRuns(ctx, runs, e.addChunk)
			e.endWord()
			return err
		})
	})
	if err != nil {
		return err
	}
	if err := errors.Join(copyFile(w, positionsPath), copyFile(w, tablePath)); err != nil {
		return err
	}
	b.parts[postings].size = e.postings.total
	b.parts[positions].size = e.positions.total
	b.parts[wordTable] = e.table.extent
	b.parts[catalog] = e.listing.writeCatalog(w, b.snapshot)
	b.sum.Words, b.sum.Unlisted = e.words, e.listing.count
	return nil
}

package scandump

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/testkit"
)

var errs = &rdb.Errors{Corrupt: errors.New("corrupt"), TooLarge: errors.New("too large")}

func announcing(sizes ...uint64) HeaderParser {
	return func([]byte) ([]uint64, error) { return sizes, nil }
}

func TestJoinUndoesSplit(t *testing.T) {
	layers := [][]byte{bytes.Repeat([]byte{1}, 100), make([]byte, ChunkSize+50)}
	layers[1][0], layers[1][ChunkSize] = 2, 3
	var cursors []int64
	joined, err := Join(func(yield func(int64, []byte) bool) {
		Split([]byte("header"), layers, func(cursor int64, data []byte) bool {
			defer clear(data) // neither side may share it
			cursors = append(cursors, cursor)
			return yield(cursor, data)
		})
	}, errs, announcing(100, ChunkSize+50))
	if err != nil || !slices.EqualFunc(joined, layers, bytes.Equal) || layers[0][0] != 1 {
		t.Errorf("the layers differ, or error %v", err)
	}
	if !slices.Equal(cursors, []int64{1, 101, 16777317, 16777367}) {
		t.Errorf("cursors %v", cursors)
	}
}

func TestJoinKeepsToTheMemoryLimit(t *testing.T) {
	chunk := make([]byte, 48<<20)
	testkit.LimitMemory(t, 100<<20)
	for _, n := range []int{1, len(chunk)} { // the first waits as a piece, and the second is half of the layer
		_, err := Join(func(yield func(int64, []byte) bool) {
			if yield(1, nil) {
				yield(int64(1+n), chunk[:n])
			}
		}, errs, announcing(96<<20))
		if !errors.Is(err, errs.TooLarge) {
			t.Errorf("a chunk of %d bytes: error %v", n, err)
		}
	}
}

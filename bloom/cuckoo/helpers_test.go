package cuckoo

import (
	"encoding"
	"strconv"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/internal/view"
)

// A set has the methods that both filters share.
type set interface {
	Add(key []byte) error
	AddString(key string) error
	AddBatch(keys [][]byte) (int, error)
	AddStringBatch(keys []string) (int, error)
	Contains(key []byte) bool
	ContainsString(key string) bool
	ContainsBatch(found []bool, keys [][]byte)
	ContainsStringBatch(found []bool, keys []string)
	Delete(key []byte) bool
	DeleteString(key string) bool
	DeleteBatch(keys [][]byte) int
	DeleteStringBatch(keys []string) int
	Len() int
	Size() int
	Clear()
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// kinds makes each filter, for a capacity.
var kinds = []struct {
	name string
	make func(capacity int) set
}{
	{"Filter", func(capacity int) set { return testkit.Must(New(capacity)) }},
	{"Scalable", func(capacity int) set { return testkit.Must(NewScalable(capacity)) }},
}

func stored(s set) string { return string(testkit.Must(s.MarshalBinary())) }

// numbered returns keys that differ as little as real ones often do.
func numbered(prefix string, n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = prefix + strconv.Itoa(i)
	}
	return keys
}

func asBytes(keys []string) [][]byte {
	all := make([][]byte, len(keys))
	for i, key := range keys {
		all[i] = view.Bytes(key)
	}
	return all
}

func mustAdd(tb testing.TB, s set, keys ...string) {
	tb.Helper()
	if n, err := s.AddStringBatch(keys); err != nil {
		tb.Fatalf("key %d of %d: %v", n, len(keys), err)
	}
}

func countFound(s set, keys []string) (n int) {
	for _, key := range keys {
		if s.ContainsString(key) {
			n++
		}
	}
	return n
}

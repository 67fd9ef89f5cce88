package rdb_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/listpack"
	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

// readers read a payload of each kind, and keep its strings.
var readers = map[rdb.Kind]func(payload []byte, kept *[]string) error{
	rdb.List: func(payload []byte, kept *[]string) error {
		return rdb.ReadList(payload, errs, func(element string) {
			if len(element) <= rdb.MaxBorrowed {
				element = strings.Clone(element)
			}
			*kept = append(*kept, element)
		})
	},
	rdb.Set: func(payload []byte, kept *[]string) error {
		return rdb.ReadSet(payload, errs, func(member string) bool { return keep(kept, member) })
	},
	rdb.Hash: func(payload []byte, kept *[]string) error {
		return rdb.ReadHash(payload, errs, func(_, value string) bool { return keep(kept, value) })
	},
	rdb.SortedSet: func(payload []byte, kept *[]string) error {
		return rdb.ReadSortedSet(payload, errs, func(member string, _ float64) bool { return keep(kept, member) })
	},
}

func keep(kept *[]string, s string) bool {
	*kept = append(*kept, s)
	return true
}

// A sample is a payload that holds count compressed strings of one length.
type sample struct {
	kind    rdb.Kind
	payload []byte
}

func samples(count, length int) map[string]sample {
	text := rdbtest.Compressed("", length, "")
	build := func(kind rdb.Kind, typ byte, item ...[]byte) sample {
		body := rdb.AppendLength([]byte{typ}, uint64(count))
		return sample{kind, rdbtest.Seal(append(body, bytes.Repeat(slices.Concat(item...), count)...))}
	}
	// Redis 7.0 packs even a long element, and then compresses the node.
	var node rawziplist.List
	node.Push(rawziplist.Of(strings.Repeat("x", length)))
	packed := string(listpack.Append(nil, &node))
	start := strings.Index(packed, "xxxxxxxx")
	return map[string]sample{
		"list":       build(rdb.List, rdb.TypeList, text),
		"bare nodes": build(rdb.List, rdb.TypeListListpacks, []byte{1}, text),
		"listpacks":  build(rdb.List, rdb.TypeListListpacks, []byte{2}, rdbtest.Compressed(packed[:start], length, packed[start+length:])),
		"set":        build(rdb.Set, rdb.TypeSet, text),
		"hash":       build(rdb.Hash, rdb.TypeHash, []byte{0}, text),
		"sorted set": build(rdb.SortedSet, rdb.TypeSortedSet, text, make([]byte, 8)),
	}
}

func TestALargeCompressedStringIsNotCopied(t *testing.T) {
	const length = 1 << 20
	for name, s := range samples(1, length) {
		var kept []string
		var err error
		allocated := testkit.Allocated(func() { err = readers[s.kind](s.payload, &kept) })
		if err != nil || allocated > length*5/4 || !slices.Equal(kept, []string{strings.Repeat("x", length)}) {
			t.Errorf("%s: allocated %d bytes for %d strings; error %v", name, allocated, len(kept), err)
		}
	}
}

func TestAPlainStringBehindACompressedOneIsCopied(t *testing.T) {
	plain := strings.Repeat("y", 2000)
	payload := rdbtest.Seal(rdb.AppendString(append([]byte{rdb.TypeSet, 2}, rdbtest.Compressed("", 2000, "")...), plain))
	var kept []string
	err := readers[rdb.Set](payload, &kept)
	clear(payload)
	if err != nil || kept[1] != plain {
		t.Errorf("the member points into the payload; error %v", err)
	}
}

func TestAShortEntryDoesNotKeepItsNodeAlive(t *testing.T) {
	var node rawziplist.List
	node.Push(rawziplist.Of("short"))
	node.Push(rawziplist.Of(strings.Repeat("x", 1<<20)))
	packed := string(listpack.Append(nil, &node))
	start := strings.Index(packed, "xxxxxxxx")
	payload := rdbtest.Seal(append([]byte{rdb.TypeSetListpack}, rdbtest.Compressed(packed[:start], 1<<20, packed[start+1<<20:])...))
	retained := testkit.Retained(func() string {
		var kept []string
		if err := readers[rdb.Set](payload, &kept); err != nil {
			t.Fatal(err)
		}
		return kept[0]
	})
	if retained > 1<<16 {
		t.Errorf("five bytes keep %v alive", retained)
	}
}

func TestExpansionKeepsToTheMemoryLimit(t *testing.T) {
	const total = 24 << 20
	for _, length := range []int{total, 1000} { // at once, and a little at a time
		for name, s := range samples(total/length, length) {
			t.Run(fmt.Sprint(name, "/", length), func(t *testing.T) {
				rdbtest.PastTheLimit(t, s.payload, errs.TooLarge, func(payload []byte) error {
					return readers[s.kind](payload, new([]string))
				})
			})
		}
	}
	for _, text := range [][]byte{rdbtest.Compressed("", total, ""), rdb.AppendString(nil, strings.Repeat("x", total))} {
		payload := rdbtest.Seal(append([]byte{rdb.TypeString}, text...))
		rdbtest.PastTheLimit(t, payload, errs.TooLarge, func(payload []byte) error {
			_, err := readString(payload)
			return err
		})
	}
}

func TestWhatFitsTheMemoryLimitLoads(t *testing.T) {
	all := samples(4000, 1000)
	testkit.LimitMemory(t, 256<<20)
	for name, s := range all {
		var kept []string
		if err := readers[s.kind](s.payload, &kept); err != nil || len(kept) != 4000 {
			t.Errorf("%s: %d strings, error %v", name, len(kept), err)
		}
	}
}

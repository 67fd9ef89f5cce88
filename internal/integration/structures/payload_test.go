package structures

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/dict/strmap"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/intset/strset"
	"github.com/marrow/marrow/ziplist/quicklist"
)

// Without this, a server that accepts our payloads would prove little.
func TestServersLookInsideAPayload(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		s.expect(t, "OK", "RESTORE", "sorted", 0, rdbtest.SealHex("0b 0c 02000000 02000000 0100 0200"))
		s.expect(t, refusal("Bad data format"), "RESTORE", "unsorted", 0, rdbtest.SealHex("0b 0c 02000000 02000000 0200 0100"))
	})
}

func TestOtherTypesAreNamed(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		s.ask(t, "XADD", "stream", "*", "a", "b")
		s.ask(t, "SET", "string", "a")
		s.ask(t, "SADD", "set", "a")
		for _, name := range []string{"stream", "string", "set"} {
			err := new(strmap.Map).UnmarshalBinary([]byte(s.one(t, "DUMP", name)))
			if !errors.Is(err, strmap.ErrWrongType) || !strings.Contains(err.Error(), name) {
				t.Errorf("a %s: error %v", name, err)
			}
		}
	})
}

func TestFieldExpiryIsRefused(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		if s.one(t, "COMMAND", "INFO", "HEXPIRE") != "hexpire" {
			t.Skip("this server's fields do not expire")
		}
		for _, value := range []string{"packed", strings.Repeat("x", 65)} {
			s.ask(t, "HSET", key, "field", value)
			s.expect(t, 1, "HEXPIRE", key, 1000, "FIELDS", 1, "field")
			err := new(strmap.Map).UnmarshalBinary([]byte(s.one(t, "DUMP", key)))
			if !errors.Is(err, strmap.ErrUnsupported) || !strings.Contains(err.Error(), "field expiry") {
				t.Errorf("a value of %d bytes: error %v", len(value), err)
			}
		}
	})
}

// Settings change what a server writes: here packed values past the usual limits,
// and list nodes that it holds compressed.
func TestLargeValuesUnderOtherSettings(t *testing.T) {
	items := numbered("", 0, 70_000)
	onEachServer(t, func(t *testing.T, s server) {
		for _, nodeSize := range []int{-5, 100} {
			var l quicklist.List
			s.ask(t, "CONFIG", "SET", "list-max-ziplist-size", nodeSize)
			s.expect(t, len(items), "RPUSH", key, items)
			must(t, l.UnmarshalBinary([]byte(s.one(t, "DUMP", key))))
			agree(t, elements(l.All()), items, []any{"DUMP"})
			s.restore(t, &l)
			s.expect(t, items, "LRANGE", key, 0, -1)
			s.ask(t, "DEL", key)
		}

		var set strset.Set
		s.expect(t, len(items), "SADD", key, items)
		s.expect(t, "intset", "OBJECT", "ENCODING", key)
		must(t, set.UnmarshalBinary([]byte(s.one(t, "DUMP", key))))
		s.restore(t, &set)
		s.expect(t, len(items), "SCARD", key)
		s.expectUnordered(t, set.All(), "SMEMBERS", key)
		s.ask(t, "DEL", key)

		var m strmap.Map
		s.expect(t, 1001, "HSET", key, slices.Concat(items[:2000], []string{"long", strings.Repeat("x", 16378)}))
		s.expect(t, "listpack", "OBJECT", "ENCODING", key)
		must(t, m.UnmarshalBinary([]byte(s.one(t, "DUMP", key))))
		s.sameHash(t, &m)
		s.restore(t, &m)
		s.sameHash(t, &m)
	}, "--list-compress-depth", "1", "--rdbchecksum", "no", "--set-max-intset-entries", "100000",
		"--hash-max-ziplist-entries", "100000", "--hash-max-ziplist-value", "100000")
}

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

func TestAHashLoadsUnlessAFieldExpires(t *testing.T) {
	hashes := map[string][]string{
		"small":       {"a", "1", "b", "text"},
		"compressed":  {"a", "1", "b", strings.Repeat("x", 64)},
		"long value":  {"a", "1", "b", strings.Repeat("x", 65)},
		"many fields": append(numbered("", 0, 1200), "a", "1", "b", "2"),
	}
	// Each way to end the expiry of the field a.
	endings := [][]any{
		{"HPERSIST", key, "FIELDS", 1, "a"},
		{"HSET", key, "a", "new"},
		{"HDEL", key, "a"},
		{"HEXPIRE", key, 0, "FIELDS", 1, "a"},
	}
	onEachServer(t, func(t *testing.T, s server) {
		if s.one(t, "COMMAND", "INFO", "HEXPIRE") != "hexpire" {
			t.Skip("this server's fields do not expire")
		}
		for name, fields := range hashes {
			for _, ending := range endings {
				var m strmap.Map
				s.ask(t, "DEL", key)
				s.ask(t, "HSET", key, fields)
				s.expect(t, 1, "HEXPIRE", key, 1000, "FIELDS", 1, "a")
				err := m.UnmarshalBinary([]byte(s.one(t, "DUMP", key)))
				if !errors.Is(err, strmap.ErrUnsupported) || !strings.Contains(err.Error(), "field expiry") || m.Len() > 0 {
					t.Errorf("%s, with an expiry: error %v", name, err)
				}

				s.ask(t, ending...)
				if err := m.UnmarshalBinary([]byte(s.one(t, "DUMP", key))); err != nil {
					t.Fatalf("%s, after %s: %v", name, ending[0], err)
				}
				s.sameHash(t, &m)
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

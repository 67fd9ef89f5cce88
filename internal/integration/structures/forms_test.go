package structures

import (
	"encoding"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/marrow/marrow/bitmap"
	"github.com/marrow/marrow/bloom"
	"github.com/marrow/marrow/bloom/scalable"
	"github.com/marrow/marrow/dict/strmap"
	"github.com/marrow/marrow/hll"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/intset"
	"github.com/marrow/marrow/intset/strset"
	"github.com/marrow/marrow/skiplist/zset"
	"github.com/marrow/marrow/ziplist"
	"github.com/marrow/marrow/ziplist/quicklist"
)

// docs/redis.md says which stored forms a server takes. These tests hold it to that.

func TestFormsThatAServerTakes(t *testing.T) {
	var (
		sketch hll.Sketch
		flags  bitmap.Bitmap
		list   quicklist.List
		hash   strmap.Map
		set    strset.Set
		scores zset.Set
	)
	sketch.AddString("a")
	must(t, flags.UnmarshalBinary([]byte{0x10}))
	list.PushBack("a")
	hash.Set("a", "b")
	set.Add("7")
	testkit.Must(scores.Add("a", 1))

	onEachServer(t, func(t *testing.T, s server) {
		for count, v := range map[string]stored{"PFCOUNT": &sketch, "BITCOUNT": &flags} {
			s.expect(t, "OK", "SET", key, testkit.Must(v.MarshalBinary()))
			s.expect(t, 1, count, key)
		}
		for count, v := range map[string]collection{"LLEN": &list, "HLEN": &hash, "SCARD": &set, "ZCARD": &scores} {
			s.restore(t, v)
			s.expect(t, 1, count, key)
		}
	})
}

// An intset and a ziplist are what Redis keeps inside a value, and no payload. The
// other two are formats of our own.
func TestFormsThatAServerRefuses(t *testing.T) {
	var packed ziplist.List
	must(t, packed.Push("a"))
	forms := []encoding.BinaryMarshaler{intset.Of(1, 2, 3), &packed, testkit.Must(bloom.New(100, 0.01)), testkit.Must(hll.New(12))}

	onEachServer(t, func(t *testing.T, s server) {
		for _, v := range forms {
			data := testkit.Must(v.MarshalBinary())
			s.expect(t, refusal("payload version or checksum are wrong"), "RESTORE", key, 0, data, "REPLACE")
			// SET takes any bytes, but they stay a string.
			s.expect(t, "OK", "SET", key, data)
			for _, count := range []string{"SCARD", "LLEN", "PFCOUNT"} {
				s.expect(t, refusal("WRONGTYPE"), count, key)
			}
		}
	})
}

func TestAScalableFilterNeedsRedisBloom(t *testing.T) {
	f := testkit.Must(scalable.New(100, 0.01, 2))
	testkit.Must(f.AddString("a"))
	payload := testkit.Must(f.MarshalBinary())
	onEachServer(t, func(t *testing.T, s server) {
		if s.program.Name == "redis" && slices.Contains(s.ask(t, "MODULE", "LIST"), "bf") {
			s.expect(t, "OK", "RESTORE", key, 0, payload)
			s.expect(t, 1, "BF.EXISTS", key, "a")
		} else {
			s.expect(t, refusal("Bad data format"), "RESTORE", key, 0, payload)
		}
	})
}

// Valkey 9.1 writes version 80, and what a later version means is not known.
func TestPayloadVersionsThatLoad(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		s.ask(t, "SADD", key, "a")
		payload := []byte(s.one(t, "DUMP", key))
		var set strset.Set
		must(t, set.UnmarshalBinary(payload))
		t.Logf("the server writes version %d", binary.LittleEndian.Uint16(payload[len(payload)-rdb.FooterSize:]))
		for _, version := range []uint16{15, 81} {
			if err := set.UnmarshalBinary(rdbtest.WithVersion(payload, version)); !errors.Is(err, strset.ErrUnsupported) {
				t.Errorf("version %d: error %v", version, err)
			}
		}
	})
}

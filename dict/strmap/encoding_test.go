package strmap

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

func stored(m *Map) []byte { return testkit.Must(m.MarshalBinary()) }

func TestStoredPayloadsMatchRedis(t *testing.T) {
	for _, r := range rdbtest.Dumps(t, "hash") {
		m, _ := of("old", "value")
		built, want := of(r.Items.Strings()...)
		if r.Payload[0] == rdb.TypeHashZiplist && !r.Compression && !bytes.Equal(stored(built), r.Payload) {
			t.Errorf("%s: wrote %x, unlike %s", r.Name, stored(built), r.Server)
		}
		err := m.UnmarshalBinary(r.Payload)
		clear(r.Payload) // the map has its own copy
		if err := errors.Join(err, check(m, want)); err != nil || m.Packed() != (r.Encoding != "hashtable") {
			t.Errorf("%s from %s: packed %t, error %v", r.Name, r.Server, m.Packed(), err)
		}
	}
}

func TestStoredGolden(t *testing.T) {
	for name, items := range map[string][]string{
		"empty.bin":  nil,
		"packed.bin": {"name", "tea", "", "007", "1024", "-5000000000"},
		"dict.bin":   {"name", strings.Repeat("x", 65), "", "007", "1024", "-5000000000"},
	} {
		m, want := of(items...)
		data := testkit.Golden(t, name, testkit.Must(m.AppendBinary([]byte("xy")))[2:])
		m.Set("old", "value")
		err := m.UnmarshalBinary(data)
		clear(data)
		if err := errors.Join(err, check(m, want)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestStoredBytesSurviveLoading(t *testing.T) {
	for _, n := range []int{3, 512, 513} {
		bothForms(t, numbered(min(n, 512)), func(t *testing.T, m *Map, _ map[string]string) {
			m.Set(fmt.Sprint("f", n-1), "last")
			var loaded Map
			if err := loaded.UnmarshalBinary(stored(m)); err != nil || !bytes.Equal(stored(&loaded), stored(m)) {
				t.Errorf("%d fields: other bytes after loading, error %v", n, err)
			}
		})
	}
}

func TestStoredDamageIsRefused(t *testing.T) {
	m, want := of("kept", "value")
	rdbtest.Refusals(t, "hash", *errs, m.UnmarshalBinary)
	rdbtest.HugeClaims(t, m.UnmarshalBinary)
	long := "4041" + strings.Repeat("78", 65)
	for _, c := range []struct {
		body string
		want error
		text string
	}{
		{"04 02 0161 0131 0161 0132", ErrCorrupt, "duplicate"},
		{"04 02 0137 0131 c007 0132", ErrCorrupt, "duplicate"},       // "7" as text and as an integer
		{"04 02 0161 0131 0161" + long, ErrCorrupt, "duplicate"},     // as the form changes
		{"04 02 0161" + long + "0161 0131", ErrCorrupt, "duplicate"}, // after it has
		{"10 10 10000000 0400 813702 0101 0701 0201 ff", ErrCorrupt, "duplicate"},
		{"10 0a 0a000000 0100 816102 ff", ErrCorrupt, "pair"},
		{"16 00", ErrUnsupported, "field expiry"},
		{"18 00", ErrUnsupported, "field expiry"},
		{"19 00", ErrUnsupported, "field expiry"},
	} {
		if err := m.UnmarshalBinary(rdbtest.SealHex(c.body)); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("%s: error %v, want %v and %q", c.body, err, c.want, c.text)
		}
	}
	if err := check(m, want); err != nil {
		t.Error(err)
	}
}

// The bodies hold a: 1 and b: xy. Those in which a field expires, and the first of
// those in which none does, are what Redis 8.8 and Valkey 9.1 wrote.
func TestStoredHashesWithExpiryFields(t *testing.T) {
	const redis, valkey = 14, 80
	const earliest, never = " c155bacba2010000 ", " ffffffffffffffff "
	for _, c := range []struct {
		version uint16
		body    string
		want    error
	}{
		{redis, "19" + earliest + "17 17000000 0600 816202 82787903 0001 816102 0101 0001 ff", nil},
		{redis, "18" + earliest + "02 00 0162 027879 00 0161 c001", nil},
		{valkey, "16 02 0161 c001" + never + "0162 027879" + never, nil},

		{redis, "19" + earliest + "1f 1f000000 0600 816102 0101 f4" + earliest + "09 816202 82787903 0001 ff", ErrUnsupported},
		{redis, "18" + earliest + "02 00 0162 027879 01 0161 c001", ErrUnsupported},
		{valkey, "16 02 0161 c001" + earliest + "0162 027879" + never, ErrUnsupported},

		// Each server's number means something else to the other.
		{valkey, "18" + earliest + "02 00 0162 027879 00 0161 c001", ErrUnsupported},
		{redis, "16 02 0161 c001" + never + "0162 027879" + never, ErrUnsupported},

		{redis, "19" + earliest + "0c 0c000000 0200 816102 0101 ff", ErrCorrupt},        // no expiry
		{redis, "19" + earliest + "0f 0f000000 0300 816102 0101 816102 ff", ErrCorrupt}, // a word for one
		{redis, "18" + earliest + "02 00 0161 c001 00 0161 c001", ErrCorrupt},           // a field twice
		{valkey, "16 01 0161 c001 ffff", ErrCorrupt},
	} {
		m, want := of("kept", "value")
		if c.want == nil {
			want = map[string]string{"a": "1", "b": "xy"}
		}
		err := m.UnmarshalBinary(rdbtest.WithVersion(rdbtest.SealHex(c.body), c.version))
		if !errors.Is(err, c.want) || check(m, want) != nil {
			t.Errorf("%s: error %v, want %v; %v", c.body, err, c.want, check(m, want))
		}
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	f.Add([]byte("\x16\x01\x01a\x01b\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Add([]byte("\x18earliest\x01\x00\x01a\x01b"))
	f.Add([]byte("\x19earliest\x0e\x0e\x00\x00\x00\x03\x00\x81a\x02\x01\x01\x00\x01\xff"))
	rdbtest.Fuzz(f, "hash", func(t *testing.T, payload []byte) {
		m, want := of("kept", "value")
		for _, version := range []uint16{14, 80} { // some types are Redis's alone, or Valkey's
			if m.UnmarshalBinary(rdbtest.WithVersion(payload, version)) == nil {
				want = maps.Collect(m.All())
			}
		}
		var again Map
		if err := errors.Join(check(m, want), again.UnmarshalBinary(stored(m)), check(&again, want)); err != nil {
			t.Fatal(err)
		}
	})
}

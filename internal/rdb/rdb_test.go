package rdb_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc64"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/rawziplist"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/rdb/rdbtest"
	"github.com/marrow/marrow/internal/testkit"
)

// Lists, sets and hashes meet their recordings in their own packages.

var errs = &rdb.Errors{
	Corrupt:     errors.New("corrupt"),
	WrongType:   errors.New("wrong type"),
	Unsupported: errors.New("unsupported"),
	TooLarge:    errors.New("too large"),
}

func readString(payload []byte) (string, error) {
	r := rdb.Open(payload, rdb.String, errs)
	s := r.OwnedBytes()
	return string(s), r.Close()
}

func writeString(s string) []byte { return rdb.Seal(rdb.AppendString([]byte{rdb.TypeString}, s), 0) }

func readScores(payload []byte) (map[string]float64, error) {
	scores := map[string]float64{}
	return scores, rdb.ReadSortedSet(payload, errs, func(member string, score float64) bool {
		_, present := scores[member]
		scores[member] = score
		return !present
	})
}

func TestStoredChecksum(t *testing.T) {
	if got := rdb.Checksum(0, []byte("123456789")); got != 0xe9c6d914c4b8d9ca {
		t.Errorf("check value %#x", got)
	}
	data, table := []byte(strings.Join(testkit.Keys(1, 5), "")), crc64.MakeTable(0x95ac9329ac4bc9b5)
	want := ^crc64.Update(math.MaxUint64, table, data)
	for n := range data {
		if got := rdb.Checksum(rdb.Checksum(0, data[:n]), data[n:]); got != want {
			t.Errorf("split at %d: %#x, want %#x", n, got, want)
		}
	}
}

func TestStoredStringsMatchRedis(t *testing.T) {
	for _, r := range rdbtest.Dumps(t, "string") {
		want := r.Items.Strings()[0]
		if got, err := readString(r.Payload); err != nil || got != want {
			t.Errorf("%s from %s: read %.40q, error %v", r.Name, r.Server, got, err)
		}
		if got := writeString(want); !r.Compression && !bytes.Equal(got, rdbtest.WithVersion(r.Payload, 9)) {
			t.Errorf("%s from %s: wrote %.40x", r.Name, r.Server, got)
		}
	}
}

func TestStoredLengths(t *testing.T) {
	for n, want := range map[uint64]string{
		63: "3f", 64: "4040", 16383: "7fff", 16384: "8000004000", 1<<32 - 1: "80ffffffff", 1 << 32: "810000000100000000",
	} {
		r := rdb.Open(rdbtest.SealHex("07"+want), rdb.Module, errs)
		got, read := hex.EncodeToString(rdb.AppendLength(nil, n)), r.Length()
		if got != want || read != n || r.Close() != nil {
			t.Errorf("%d: wrote %s, read %d, error %v", n, got, read, r.Err())
		}
	}
}

func TestStoredSortedSetsMatchRedis(t *testing.T) {
	for _, r := range rdbtest.Dumps(t, "zset") {
		want := map[string]float64{}
		for i, member := range r.Items.Strings() {
			want[member] = testkit.Must(strconv.ParseFloat(r.Scores[i], 64))
		}
		if got, err := readScores(r.Payload); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s from %s: read %v, error %v", r.Name, r.Server, got, err)
		}
	}
}

func TestStoredScoresMatchRedis(t *testing.T) {
	for _, r := range rdbtest.Records(t) {
		if r.Op != "score" {
			continue
		}
		// The member "m", then the recorded entry.
		blob := fmt.Sprintf("%02x000000 0200 816d02 %x ff", 10+len(r.Entry), r.Entry)
		body := fmt.Sprintf("11 %02x %s", 10+len(r.Entry), blob)
		if strings.HasPrefix(r.Server, "redis 6.") {
			blob = fmt.Sprintf("%02x000000 0d000000 0200 00016d %x ff", 14+len(r.Entry), r.Entry)
			body = fmt.Sprintf("0c %02x %s", 14+len(r.Entry), blob)
		}
		want := math.Float64frombits(binary.BigEndian.Uint64(r.Bits))
		if got, err := readScores(rdbtest.SealHex(body)); err != nil || len(got) != 1 || got["m"] != want {
			t.Errorf("%s from %s: read %v, error %v", r.Input, r.Server, got, err)
		}
	}
}

func TestStoredTypesThatNoServerWritesNow(t *testing.T) {
	got, err := readScores(rdbtest.SealHex("03 03 0161 03312e35 0162 fe 0163 ff"))
	if want := (map[string]float64{"a": 1.5, "b": math.Inf(1), "c": math.Inf(-1)}); err != nil || !maps.Equal(got, want) {
		t.Errorf("scores as text: %v, error %v", got, err)
	}
	for _, body := range []string{"01 02 0161 c10004", "0a 12 120000000d0000000200 000161 03c00004 ff"} {
		var list []string
		err := rdb.ReadList(rdbtest.SealHex(body), errs, func(e string) { list = append(list, strings.Clone(e)) })
		if err != nil || !slices.Equal(list, []string{"a", "1024"}) {
			t.Errorf("%s: read %q, error %v", body, list, err)
		}
	}
}

func packedScores(entries ...string) []byte {
	var l rawziplist.List
	for _, e := range entries {
		l.Push(rawziplist.Of(e))
	}
	return rdb.AppendPacked(nil, rdb.TypeSortedSetZiplist, &l)
}

func TestStoredFaultsAreNamed(t *testing.T) {
	valid := packedScores("a", "1")
	for _, c := range []struct {
		payload []byte
		want    error
		text    string
	}{
		{valid, nil, "<nil>"},
		{rdbtest.SealHex("05 01 0161 000000000000f87f"), errs.Corrupt, "not a number"},
		{rdbtest.SealHex("03 01 0161 fd"), errs.Corrupt, "not a number"},
		{packedScores("a", "nan"), errs.Corrupt, "not a number"},
		{packedScores("a", ""), errs.Corrupt, "not a number"},
		{packedScores("a", "1_0"), errs.Corrupt, "not a number"},
		{packedScores("a", "1", "b"), errs.Corrupt, "pair"},
		{packedScores("a", "1", "a", "2"), errs.Corrupt, "duplicate"},
		{rdbtest.SealHex("05 02 0137 0000000000000000 c007 0000000000000000"), errs.Corrupt, "duplicate"},
		{rdbtest.SealHex("05 82"), errs.Corrupt, "length"},
		{rdbtest.SealHex("05 01 c4"), errs.Corrupt, "length"},
		{append(slices.Clone(valid[:len(valid)-8]), make([]byte, 8)...), errs.Corrupt, "checksum"},
		{rdbtest.WithVersion(valid, 0), errs.Unsupported, "version 0"},
		{rdbtest.WithVersion(valid, 15), errs.Unsupported, "version 15"},
		{rdbtest.SealHex("63 00"), errs.Unsupported, "type 99"},
		{rdbtest.SealHex("15 00"), errs.WrongType, "stream"},
		{rdbtest.SealHex("1a 00"), errs.WrongType, "stream"},
		{rdbtest.SealHex("1b 00"), errs.WrongType, "stream"},
		{rdbtest.SealHex("18 00"), errs.WrongType, "hash"},
	} {
		if _, err := readScores(c.payload); !errors.Is(err, c.want) || !strings.Contains(fmt.Sprint(err), c.text) {
			t.Errorf("%x: error %v, want %v and %q", c.payload, err, c.want, c.text)
		}
	}
}

func TestStoredDamageIsRefused(t *testing.T) {
	rdbtest.Refusals(t, "string", *errs, func(p []byte) error { _, err := readString(p); return err })
	rdbtest.Refusals(t, "zset", *errs, func(p []byte) error { _, err := readScores(p); return err })
}

func TestStoredLZF(t *testing.T) {
	for body, want := range map[string]string{
		"05 0a 016162 c001":     "ababababab", // a copy that overlaps its output
		"06 07 02616263 4002":   "abcabca",
		"05 0a 0061 e00000":     "aaaaaaaaaa",
		"04 04 0061 2001":       "", // from before the start
		"04 05 0061 2000":       "", // shorter than claimed
		"04 03 0061 2000":       "", // longer than claimed
		"02 02 0161":            "", // a literal cut short
		"03 04 0061 20":         "", // a copy cut short
		"04 0a 0061 e000":       "", // a long copy cut short
		"00 00":                 "",
		"02 80ffffffff 0061":    "",
		"81ffffffffffffffff 01": "",
	} {
		got, err := readString(rdbtest.SealHex("00 c3" + body))
		if got != want || errors.Is(err, errs.Corrupt) != (want == "") {
			t.Errorf("%s: read %q, error %v", body, got, err)
		}
	}
}

func TestHugeClaimsAreRefusedCheaply(t *testing.T) {
	rdbtest.HugeClaims(t, func(p []byte) error { _, err := readString(p); return err })
	rdbtest.HugeClaims(t, func(p []byte) error { _, err := readScores(p); return err })
}

func FuzzString(f *testing.F) {
	rdbtest.Fuzz(f, "string", func(t *testing.T, p []byte) {
		s, err := readString(p)
		if err != nil {
			return
		}
		if again, err := readString(writeString(s)); err != nil || again != s || len(s) > 88*len(p) {
			t.Fatalf("%d bytes read back as %d, error %v", len(s), len(again), err)
		}
	})
}

func BenchmarkChecksum(b *testing.B) {
	data := make([]byte, 64<<10)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		rdb.Checksum(1, data)
	}
}

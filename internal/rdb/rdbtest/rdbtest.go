// Package rdbtest holds what the tests of every DUMP decoder share: payloads
// recorded from real servers, damage, and fuzzing that gets past the checksum.
// Only test code may import it.
package rdbtest

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/testkit"
)

// A Record is a line of the recordings: Op is "dump" for a server's payload,
// and "score" for how it writes a score.
type Record struct {
	Server, Op string

	Name        string
	Type        string        // "string", "list", "set", "hash" or "zset"
	Encoding    string        // OBJECT ENCODING
	Compression bool          // the server was allowed to use LZF
	Items       testkit.Items // in insertion order; field, value, ... for a hash
	Scores      []string
	Payload     testkit.Hex

	Input, Text string      // a score as sent, and as ZSCORE gives it
	Bits, Entry testkit.Hex // its big-endian float64, and its packed entry
}

// Records returns every recorded line.
func Records(tb testing.TB) []Record {
	tb.Helper()
	// Tests run in their package's folder, somewhere below the module's root.
	path := filepath.Join("internal", "rdb", "testdata", "dump.jsonl")
	for range 4 {
		if _, err := os.Stat(path); err != nil {
			path = filepath.Join("..", path)
		}
	}
	return testkit.Records[Record](tb, path)
}

// Dumps returns the recorded payloads of one Type.
func Dumps(tb testing.TB, typ string) []Record {
	tb.Helper()
	dumps := slices.DeleteFunc(Records(tb), func(r Record) bool { return r.Type != typ })
	if len(dumps) == 0 {
		tb.Fatalf("no payload of type %q is recorded", typ)
	}
	return dumps
}

// Seal returns a type byte and body as a payload with a valid footer.
func Seal(body []byte) []byte { return rdb.Seal(slices.Clone(body), 0) }

// SealHex is [Seal] for hex digits, which spaces may group.
func SealHex(body string) []byte {
	return Seal(testkit.Must(hex.DecodeString(strings.ReplaceAll(body, " ", ""))))
}

// Body returns a payload without its footer.
func Body(payload []byte) []byte { return payload[:len(payload)-rdb.FooterSize] }

// WithVersion returns the payload as if a server of that RDB version wrote it.
func WithVersion(payload []byte, version uint16) []byte {
	out := binary.LittleEndian.AppendUint16(slices.Clone(Body(payload)), version)
	return binary.LittleEndian.AppendUint64(out, rdb.Checksum(0, out))
}

// Fuzz seeds f with the recorded payloads of one Type, and calls try with each
// mutated body under a valid footer.
func Fuzz(f *testing.F, typ string, try func(t *testing.T, payload []byte)) {
	for _, r := range Dumps(f, typ) {
		f.Add(Body(r.Payload))
	}
	f.Fuzz(func(t *testing.T, body []byte) { try(t, Seal(body)) })
}

// Refusals checks that load refuses, with the right one of errs, the recorded
// payloads of every other Type and damaged ones of its own.
func Refusals(t *testing.T, typ string, errs rdb.Errors, load func(payload []byte) error) {
	t.Helper()
	refuse := func(what string, r Record, payload []byte, want error) {
		t.Helper()
		if err := load(payload); !errors.Is(err, want) {
			t.Fatalf("%s, %s from %s: error %v, want %v", what, r.Name, r.Server, err, want)
		}
	}
	for _, r := range Records(t) {
		if r.Op != "dump" || len(r.Payload) > 400 {
			continue
		}
		if r.Type != typ {
			refuse("a "+r.Type, r, r.Payload, errs.WrongType)
			continue
		}
		body := Body(r.Payload)
		refuse("a future version", r, WithVersion(r.Payload, 81), errs.Unsupported)
		refuse("a byte too many", r, Seal(append(slices.Clone(body), 0)), errs.Corrupt)
		for n := range r.Payload {
			flipped := slices.Clone(r.Payload)
			flipped[n] ^= 1 << (n % 8)
			refuse("a flipped bit", r, flipped, errs.Corrupt)
			refuse("a short payload", r, r.Payload[:n], errs.Corrupt)
			refuse("a short body", r, Seal(body[:min(n, len(body)-1)]), errs.Corrupt)
		}
	}
}

// HugeClaims checks that load refuses, within a megabyte for them all, the tiny
// payloads of each type that claim gigabytes. No other test may run meanwhile.
func HugeClaims(t *testing.T, load func(payload []byte) error) {
	t.Helper()
	var values []string
	for _, claim := range []string{"8010000000", "807fffffff", "80ffffffff", "817fffffffffffffff", "81ffffffffffffffff"} {
		values = append(values,
			claim+"0161",               // a count, or a string's length
			"c3 02"+claim+"0061",       // what LZF expands to
			"c3 05"+claim+"0061e0ff00", // the same, with the longest copy
			"c3"+claim+"01 0061",       // the length of the LZF data
		)
	}
	inner := []string{
		"0a 02000000 ffffff7f 0100",                 // an intset's count
		"0b ffffff7f 0a000000 0000 ff",              // a ziplist's size
		"11 11000000 0a000000 0100 00807fffffff ff", // a ziplist entry's length
		"07 ffffff7f 0000 ff",                       // a listpack's size
		"0d 0d000000 0100 f0ffffff7f00 ff",          // a listpack entry's length
	}
	for typ := range rdb.TypeSetListpack + 1 {
		if typ == rdb.TypeListZiplist {
			values = append(values, inner...) // to the types before it they are just strings
		}
		var payloads [][]byte
		for _, lead := range []string{"", "01", "01 02", "01 0161"} { // counts, kinds of node, a field
			for _, value := range values {
				payloads = append(payloads, SealHex(fmt.Sprintf("%02x", typ)+lead+value))
			}
		}
		allocated := testkit.Allocated(func() {
			for _, p := range payloads {
				if load(p) == nil {
					t.Errorf("%x loads", p)
				}
			}
		})
		if allocated > 1<<20 {
			t.Errorf("type %d: allocated %d bytes", typ, allocated)
		}
	}
}

// Compressed returns an LZF string that expands to prefix, n times the letter x, and
// suffix. It takes about n/88 bytes. prefix and suffix have at most 31 each.
func Compressed(prefix string, n int, suffix string) []byte {
	literal := func(dst []byte, s string) []byte {
		if s == "" {
			return dst
		}
		return append(append(dst, byte(len(s)-1)), s...)
	}
	const shortestCopy, longestCopy = 9, 264
	data := literal(nil, prefix+"x")
	left := n - 1
	for left >= shortestCopy {
		length := min(left, longestCopy)
		data = append(data, 0xe0, byte(length-shortestCopy), 0)
		left -= length
	}
	data = literal(data, strings.Repeat("x", left))
	data = literal(data, suffix)

	out := rdb.AppendLength([]byte{0xc3}, uint64(len(data)))
	out = rdb.AppendLength(out, uint64(len(prefix)+n+len(suffix)))
	return append(out, data...)
}

// PastTheLimit checks that load gives tooLarge for a payload whose value takes well
// over 8 MiB, when the memory limit leaves that much. No other test may run meanwhile.
func PastTheLimit(t *testing.T, payload []byte, tooLarge error, load func(payload []byte) error) {
	t.Helper()
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	inUse := m.Sys - m.HeapIdle
	previous := debug.SetMemoryLimit(int64(inUse) + 8<<20)
	defer debug.SetMemoryLimit(previous)
	if err := load(payload); !errors.Is(err, tooLarge) {
		t.Errorf("a payload of %d bytes: error %v, want %v", len(payload), err, tooLarge)
	}
}

package bitmap_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/marrow/marrow/bitmap"
	"github.com/marrow/marrow/internal/testkit"
)

type record struct {
	Op, Kind, Error string
	Data, After     testkit.Hex
	Sources         []testkit.Hex
	Args            []string
	Replies         []*int64
	Queries         []struct {
		Bit, Start, Reply int64
		End               *int64
		Offset            uint32
		Unit              string
	}
}

// recorded leaves out the commands that Redis refused: a wrong number of keys or
// a misspelt type has no counterpart in a typed call.
func recorded(t *testing.T, ops ...string) []record {
	records := slices.DeleteFunc(testkit.Records[record](t, "testdata/bitmap.jsonl"), func(r record) bool {
		return !slices.Contains(ops, r.Op) || r.Error != ""
	})
	if len(records) == 0 {
		t.Fatalf("no %v is recorded", ops)
	}
	return records
}

func load(data []byte) *bitmap.Bitmap {
	b := new(bitmap.Bitmap)
	return testkit.Must(b, b.UnmarshalBinary(data))
}

func wantBytes(t *testing.T, b *bitmap.Bitmap, r record) {
	t.Helper()
	if got := testkit.Must(b.MarshalBinary()); !bytes.Equal(got, r.After) {
		t.Errorf("%s %s on %x %x: left %x, want %x", r.Op, r.Kind, r.Data, r.Sources, got, r.After)
	}
}

func TestStoredRangesMatchRedis(t *testing.T) {
	for _, r := range recorded(t, "bitcount", "bitpos") {
		b := load(r.Data)
		for _, q := range r.Queries {
			end, unit := int64(-1), int64(8)
			if q.End != nil {
				end = *q.End
			}
			if q.Unit == "BIT" {
				unit = 1
			}
			got := bitPos(b, q.Bit == 1, q.Start, end, unit, q.End != nil)
			if r.Op == "bitcount" {
				got = int64(bitCount(b, q.Start, end, unit))
			} else if r.Data == nil {
				got = bitPos(load([]byte{0}), q.Bit == 1, 0, -1, 8, false) // how Redis answers for a missing key
			}
			if got != q.Reply {
				t.Errorf("%s %d from %d to %d %s on %x: %d, want %d", r.Op, q.Bit, q.Start, end, q.Unit, r.Data, got, q.Reply)
			}
		}
	}
}

func TestStoredSetMatchesRedis(t *testing.T) {
	for _, r := range recorded(t, "setbit") {
		b := load(r.Data)
		for _, q := range r.Queries {
			if was := b.Set(q.Offset, q.Bit == 1); was != (q.Reply == 1) {
				t.Errorf("bit %d of %x was %v", q.Offset, r.Data, was)
			}
		}
		wantBytes(t, b, r)
	}
}

func TestStoredLogicMatchesRedis(t *testing.T) {
	for _, r := range recorded(t, "bitop") {
		var sources []*bitmap.Bitmap
		for _, data := range r.Sources {
			sources = append(sources, load(data))
		}
		x, rest := sources[0], new(bitmap.Bitmap)
		each := func(op func(*bitmap.Bitmap)) {
			for _, source := range sources[1:] {
				op(source)
			}
		}
		each(rest.Or)
		map[string]func(){
			"AND":   func() { each(x.And) },
			"OR":    func() { each(x.Or) },
			"XOR":   func() { each(x.Xor) },
			"NOT":   x.Not,
			"DIFF":  func() { each(x.AndNot) },
			"DIFF1": func() { rest.AndNot(x); x = rest },
			"ANDOR": func() { x.And(rest) },
			"ONE":   func() { x = exactlyOne(sources...) },
		}[r.Kind]()
		wantBytes(t, x, r)
	}
}

func TestStoredFieldsMatchRedis(t *testing.T) {
	for _, r := range recorded(t, "bitfield") {
		b, replies, rule := load(r.Data), r.Replies, bitmap.Wrap
		for args := r.Args; len(args) > 0; {
			if args[0] == "OVERFLOW" {
				rule, args = bitmap.Overflow(slices.Index([]string{"WRAP", "SAT", "FAIL"}, args[1])), args[2:]
				continue
			}
			got, used, err := runField(b, rule, args)
			if want := replies[0]; want == nil && !errors.Is(err, bitmap.ErrOverflow) || want != nil && (err != nil || got != *want) {
				t.Errorf("%v under rule %d on %x: %d, %v", args[:used], rule, r.Data, got, err)
			}
			args, replies = args[used:], replies[1:]
		}
		wantBytes(t, b, r)
	}
}

// runField runs the subcommand at the start of args, and adds the quirks of
// Redis that the package leaves out.
func runField(b *bitmap.Bitmap, rule bitmap.Overflow, args []string) (reply int64, used int, err error) {
	number := func(text string) int64 { return testkit.Must(strconv.ParseInt(text, 10, 64)) }
	f := bitmap.Field{Bits: int(number(args[1][1:])), Signed: args[1][0] == 'i', Overflow: rule}
	offset, scaled := strings.CutPrefix(args[2], "#")
	f.Offset = uint32(number(offset))
	if scaled {
		f.Offset *= uint32(f.Bits)
	}
	if args[0] == "GET" {
		reply, err = b.GetField(f)
		return reply, 3, err
	}

	v, write := number(args[3]), b.IncrField
	if args[0] == "SET" {
		write = b.SetField
		// Redis saturates some negative values at the field's maximum.
		if rule == bitmap.Saturate && (!f.Signed && v < 0 || f.Signed && f.Bits < 64 && v < math.MinInt64+1<<(f.Bits-1)) {
			v = math.MaxInt64
		}
	}
	reply, err = write(f, v)
	if err != nil { // Redis grows the string all the same
		last := f.Offset + uint32(f.Bits) - 1
		b.Set(last, b.Get(last))
	}
	return reply, 4, err
}

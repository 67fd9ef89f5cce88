package redisfilter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/marrow/marrow/internal/testkit"
)

func TestBatchCostsOneCommandAShard(t *testing.T) {
	s := newServer(t)
	f := s.built(t, small, nil)
	for _, c := range []struct{ keys, commands int }{{0, 0}, {1, 1}, {500, 4}} {
		keys := testkit.Keys(uint64(c.keys), c.keys)
		s.commands.Store(0)
		wantAdded(t, f, keys, len(keys), nil)
		wantAll(t, f, keys, nil)
		if n := s.commands.Load(); n != int64(2*c.commands) {
			t.Errorf("adding and finding %d keys took %d commands", c.keys, n)
		}
	}
}

func TestHugeBatchIsSplit(t *testing.T) {
	s, keys := newServer(t), testkit.Keys(1, commandBits/64+1)
	f := s.built(t, Config{Bits: 1 << 20, Hashes: 64, Shards: 1}, nil)
	wantError(t, "Rebuild", f.Rebuild(t.Context(), from(nil, func() error {
		s.commands.Store(0)
		wantAdded(t, f, keys, 0, ErrIncomplete)
		if n := s.commands.Load(); n != 2 {
			t.Errorf("%d commands", n)
		}
		return nil
	})), nil)
	wantAll(t, f, slices.Concat(keys[:100], keys[len(keys)-100:]), nil)
}

func TestOtherShapeIsRefused(t *testing.T) {
	s, ctx, keys := newServer(t), t.Context(), testkit.Keys(1, 100)
	right := s.built(t, Config{Bits: 4000, Hashes: 5, Shards: 4}, keys)
	for _, c := range []Config{{Bits: 4004, Hashes: 5, Shards: 4}, {Bits: 4000, Hashes: 6, Shards: 4}, {Bits: 2000, Hashes: 5, Shards: 2}, {Bits: 8000, Hashes: 5, Shards: 8}, small} {
		before := s.get("f:bloom:0")
		_, err := Open(ctx, s.do, "f", c)
		wantError(t, "Open", err, ErrMismatch)
		f := s.handle(c)
		wantError(t, "Create", f.Create(ctx), ErrMismatch)
		wantAdded(t, f, testkit.Keys(2, 100), 0, ErrMismatch)
		wantAll(t, f, keys, ErrMismatch)
		s.wantSize(t, 4)
		if s.get("f:bloom:0") != before {
			t.Errorf("%+v changed the stored filter", c)
		}
	}
	wantAll(t, testkit.Must(Open(ctx, s.do, "f", right.Shape())), keys, nil)
}

// The larger filter has more shards, so most keys look for one that never existed.
func TestRaisedCapacityIsAMismatchForEveryKey(t *testing.T) {
	s, keys := newServer(t), testkit.Keys(1, 50)
	s.built(t, Config{Capacity: 10_000, ErrorRate: 0.01}, keys)
	f := s.handle(Config{Capacity: 100_000, ErrorRate: 0.01})
	for _, key := range keys {
		_, lookErr := f.ContainsString(t.Context(), key)
		_, addErr := f.AddString(t.Context(), key)
		for _, err := range []error{lookErr, addErr} {
			if !errors.Is(err, ErrMismatch) || errors.Is(err, ErrLost) {
				t.Fatalf("key %q: %v", key, err)
			}
		}
	}
	s.before = func(key string, _ []string) error { return map[string]error{"f:bloom:0": errDown}[key] }
	for _, key := range keys {
		if _, err := f.ContainsString(t.Context(), key); errors.Is(err, ErrLost) {
			t.Fatalf("key %q, with shard 0 out of reach: %v", key, err)
		}
	}
}

func TestLostShardStaysLost(t *testing.T) {
	for _, shard := range []int{0, 3} {
		s, ctx, keys := newServer(t), t.Context(), testkit.Keys(1, 100)
		f := s.built(t, small, keys)
		s.call("DEL", f.key(shard))

		fresh, added := testkit.Keys(2, 100), make([]bool, 100)
		err := f.AddStringBatch(ctx, added, fresh)
		wantError(t, "Add", err, ErrLost)
		if !strings.Contains(fmt.Sprint(err), f.key(shard)) {
			t.Errorf("%q does not name the shard", err)
		}
		for i, key := range fresh {
			if added[i] != (f.shardOf(xxhash.Sum64String(key)) != shard) {
				t.Errorf("key %d: added is %v", i, added[i])
			}
		}
		_, err = Open(ctx, s.do, "f", small)
		wantError(t, "Open", err, ErrLost)
		wantError(t, "Create", s.handle(small).Create(ctx), ErrLost)
		wantAll(t, f, keys, ErrLost)
		s.wantSize(t, 3)
	}
}

func TestOtherValuesInAShardsPlace(t *testing.T) {
	s, keys := newServer(t), testkit.Keys(1, 20)
	f := s.built(t, small, keys)
	sound := s.get(f.key(1))
	flipped := func(at uint64, bits byte) string {
		value := []byte(sound)
		value[at] ^= bits
		return string(value)
	}
	values := []string{"", "text", string(make([]byte, len(sound))), s.get(f.key(2))}
	values = append(values, flipped(f.trailerStart(), 1), flipped(f.trailerStart()+4, 0x40), flipped(f.trailerStart()+8, 0x80))
	for i := range uint64(markerSize) {
		if i != 4 && i != 5 { // not the version
			values = append(values, flipped(i, 1))
		}
	}
	for _, value := range values {
		s.call("SET", f.key(1), value)
		wantAll(t, f, keys, ErrLost)
		wantAdded(t, f, keys, 0, ErrLost)
	}
	s.call("SET", f.key(1), flipped(f.trailerStart(), 2))
	wantAll(t, f, keys, ErrUnsupported)
	s.call("SET", f.key(1), flipped(5, 2))
	wantAll(t, f, keys, ErrUnsupported)
	wantError(t, "Rebuild", f.Rebuild(t.Context(), nil), ErrUnsupported)
}

func TestIncompleteHidesNoOtherError(t *testing.T) {
	s, keys := newServer(t), testkit.Keys(1, 100)
	f := s.handle(small)
	wantError(t, "Rebuild", f.Rebuild(t.Context(), from(nil, down)), errDown)
	s.call("DEL", f.key(1))
	wantAdded(t, f, keys, 0, ErrLost)
	s.before = func(key string, _ []string) error { return map[string]error{f.key(2): errDown}[key] }
	wantAdded(t, f, keys, 0, errDown)
}

func replying(reply any) Do {
	return func(context.Context, string, []string) (any, error) { return reply, nil }
}

func TestEndedContextSendsNothing(t *testing.T) {
	f := testkit.Must(New(replying(nil), "f", small))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	found, err := f.Contains(ctx, []byte("x"))
	wantError(t, "Contains", err, context.Canceled)
	if !found {
		t.Error("a failed lookup said absent")
	}
}

func TestOddRepliesAreRefused(t *testing.T) {
	c := Config{Bits: 64, Hashes: 2}
	head := marker{testkit.Must(c.shape()), 0, 1 << 32, whole}.encode()
	tail := trailer{count: 1}.encode()
	for _, reply := range []any{
		nil, int64(1), []byte("x"), head, []any{}, slices.Repeat([]any{0}, 9),
		[]any{head, "", int64(1), ""}, []any{head, tail, 1, ""}, []any{head, tail, int64(1), ""}, []any{head, tail, int64(1), "\x00"},
	} {
		for _, verified := range []bool{false, true} {
			f := testkit.Must(New(replying(reply), "f", c))
			f.memories[0].verified = verified
			found, lookErr := f.ContainsString(t.Context(), "x")
			added, addErr := f.AddString(t.Context(), "x")
			if !found || added || !errors.Is(lookErr, ErrCorrupt) || !errors.Is(addErr, ErrCorrupt) {
				t.Errorf("reply %#v: found %v, %v; added %v, %v", reply, found, lookErr, added, addErr)
			}
		}
	}
}

func TestBatchLengthsMustMatch(t *testing.T) {
	defer func() {
		if text, _ := recover().(string); !strings.HasPrefix(text, "redisfilter: ") {
			t.Errorf("panic %q", text)
		}
	}()
	t.Error(testkit.Must(New(replying(nil), "f", small)).ContainsBatch(t.Context(), nil, [][]byte{nil}))
}

func TestPrintingAndJSON(t *testing.T) {
	f := testkit.Must(New(replying(nil), "f", Config{Bits: 4000, Hashes: 5, Shards: 4}))
	const want = `redisfilter.Filter{"f", 4000 bits, 5 hashes and 4 shards}`
	if printed, logged := fmt.Sprint(f), slog.AnyValue(f).Resolve().String(); printed != want || logged != want {
		t.Errorf("printed %s, logged %s", printed, logged)
	}
	for _, value := range []any{f, struct{ F Filter }{}, map[string]Filter{"f": {}}} {
		_, err := json.Marshal(value)
		wantError(t, "Marshal", err, errors.ErrUnsupported)
	}
	wantError(t, "Unmarshal", json.Unmarshal([]byte(`"x"`), f), errors.ErrUnsupported)
	if json.Unmarshal([]byte(`{}`), f) == nil {
		t.Error("an object was unmarshalled")
	}
}

// shards.bin has no trailers, as the first release writes it.
func TestStoredGolden(t *testing.T) {
	s, keys := newServer(t), testkit.Keys(1, 30)
	f := s.built(t, Config{Bits: 1000, Hashes: 5, Shards: 2}, keys)
	var written []byte
	for shard := range 2 {
		written = append(written, marker{f.shape, shard, 0x0102030405060708, whole}.encode()...)
		written = append(written, s.get(f.key(shard))[markerSize:f.trailerStart()]...)
	}
	stored := string(testkit.Golden(t, "shards.bin", written))
	s.call("MSET", "f:bloom:0", stored[:len(stored)/2], "f:bloom:1", stored[len(stored)/2:])
	wantAll(t, s.handle(f.Shape()), keys, nil)
	if got := s.get("f:bloom:0"); !strings.HasPrefix(got, stored[:len(stored)/2]) || len(got) != len(stored)/2+trailerSize {
		t.Errorf("shard 0 became %q", got)
	}
}

// The Lua that advances a trailer must agree with the Go that writes and reads it.
func TestStoredTrailer(t *testing.T) {
	s := newServer(t)
	f := s.handle(Config{Bits: 100, Hashes: 3})
	first := trailer{acceptances: 0x010203, count: 1_800_000_000_000_000, stamp: parseIdentity("0123abcd00000000")}
	s.call("SET", f.key(0), marker{f.shape, 0, 1 << 32, whole}.encode())
	s.call("SETRANGE", f.key(0), decimal(f.trailerStart()), first.encode())
	f.memories[0].verified = true
	wantAdded(t, f, []string{"x"}, 1, nil)
	wantAdded(t, f, []string{"x"}, 0, nil)
	stored := testkit.Golden(t, "trailer.bin", []byte(s.get(f.key(0))))

	want := first
	want.count++
	want.lastBit = f.appendOffsets(nil, xxhash.Sum64String("x"))[0]
	if got, err := parseTrailer(string(stored[f.trailerStart():])); got != want || err != nil {
		t.Errorf("trailer %+v, error %v; want %+v", got, err, want)
	}
}

// FuzzState decodes any marker and trailer. What is accepted encodes to the same
// marker, and has a count and a witness that a script can be given.
func FuzzState(f *testing.F) {
	filter := testkit.Must(New(replying(nil), "f", Config{Bits: 64, Hashes: 2}))
	for _, s := range []status{building, whole, rolledBack} {
		f.Add(marker{filter.shape, 0, 1 << 32, s}.encode(), trailer{count: 7, lastBit: 300}.encode())
	}
	f.Fuzz(func(t *testing.T, head, tail string) {
		tail = (tail + string(make([]byte, trailerSize)))[:trailerSize]
		s, err := filter.parseState(0, reply{head: head, tail: tail})
		if err == nil && (s.marker.encode() != head || s.count >= 1<<53 || s.lastBit >= 8*markerSize+64) {
			t.Fatalf("accepted %+v", s)
		}
	})
}

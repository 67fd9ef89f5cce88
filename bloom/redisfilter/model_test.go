package redisfilter

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

// The model is a database that the filter guards, through losses and through
// calls that stop at any command. At this rate no false positive turns up, so
// a whole filter must agree with it exactly.
func TestModel(outer *testing.T) {
	needServer(outer)
	someKeys := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 40), strconv.Itoa), 0, 8)
	c := Config{Bits: 3 * 8000, Hashes: 6, Shards: 3}
	testkit.Check(outer, func(t *rapid.T) {
		s, ctx, sound := newServer(outer), t.Context(), false
		var database []string
		handles := []*Filter{s.handle(c), s.handle(c)}
		pick := func(t *rapid.T) *Filter { return handles[rapid.IntRange(0, 1).Draw(t, "handle")] }
		expect := func(t *rapid.T, err error) {
			if err != nil && (sound || !errors.Is(err, ErrLost) && !errors.Is(err, ErrIncomplete)) {
				t.Fatal(err)
			}
		}
		add := func(t *rapid.T, f *Filter) {
			keys := someKeys.Draw(t, "keys")
			added, raw := make([]bool, len(keys)), make([][]byte, len(keys))
			for i, key := range keys {
				raw[i] = []byte(key)
			}
			err := f.AddBatch(ctx, added, raw)
			expect(t, err)
			for i, key := range keys {
				if fresh := !slices.Contains(database, key); added[i] != fresh && (err == nil || !fresh) {
					t.Fatalf("key %q: added is %v, with error %v", key, added[i], err)
				}
				database = append(database, key)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) { add(t, pick(t)) },
			"contains": func(t *rapid.T) {
				f := pick(t)
				for _, key := range someKeys.Draw(t, "keys") {
					found, err := f.Contains(ctx, []byte(key))
					expect(t, err)
					if found != (err != nil || slices.Contains(database, key)) {
						t.Fatalf("key %q: found is %v, with error %v", key, found, err)
					}
				}
			},
			"rebuild": func(t *rapid.T) {
				s.failAfter(30-rapid.IntRange(0, 30).Draw(t, "commands"), down)
				err := pick(t).Rebuild(ctx, from(database, nil))
				if err != nil && !errors.Is(err, errDown) {
					t.Fatal(err)
				}
				sound = err == nil
				s.before = nil
			},
			// Once the writer has looked, no handle may believe a shard that lost keys.
			"roll back": func(t *rapid.T) {
				if !sound {
					t.Skip()
				}
				restore, f := s.snapshot(), pick(t)
				add(t, f)
				restore()
				sound = f.Check(ctx) == nil
			},
			"evict": func(t *rapid.T) {
				s.call("DEL", handles[0].key(rapid.IntRange(0, c.Shards-1).Draw(t, "shard")))
				sound = false
				if !errors.Is(pick(t).Check(ctx), ErrLost) {
					t.Fatal("Check misses a lost shard")
				}
			},
			"drop": func(t *rapid.T) {
				s.failAfter(rapid.IntRange(0, 10).Draw(t, "commands"), down)
				if err := pick(t).Drop(ctx); err == nil && s.size() > 0 {
					t.Fatal("shards remain")
				}
				sound = false
				s.before = nil
			},
		})
	})
}

package structures

import (
	"errors"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/dict/strmap"
)

func (s server) sameHash(t rapid.TB, m *strmap.Map) {
	t.Helper()
	theirs := map[string]string{}
	for pair := range slices.Chunk(s.ask(t, "HGETALL", key), 2) {
		theirs[pair[0]] = pair[1]
	}
	if ours := maps.Collect(m.All()); !maps.Equal(ours, theirs) {
		t.Fatalf("we hold %.20q\nthe server holds %.20q", ours, theirs)
	}
}

func TestHash(t *testing.T) {
	drive(t, func(t *rapid.T, s server) twin {
		m := new(strmap.Map)
		set := func(t *rapid.T, items ...string) {
			added := 0
			for pair := range slices.Chunk(items, 2) {
				_, present := m.Set(pair[0], pair[1])
				if !present {
					added++
				}
			}
			s.expect(t, added, "HSET", key, items)
		}
		set(t, numbered("", 0, 2*rapid.SampledFrom([]int{1, 2, 5, 20, 510}).Draw(t, "n"))...)

		return s.asPayload(m, func(t *rapid.T) { s.sameHash(t, m) }, actions{
			"HSET": func(t *rapid.T) { set(t, text.Draw(t, "field"), text.Draw(t, "value")) },
			"HGET": func(t *rapid.T) {
				field := text.Draw(t, "field")
				s.expect(t, maybe(m.Get(field)), "HGET", key, field)
			},
			"HDEL": func(t *rapid.T) {
				field := text.Draw(t, "field")
				_, present := m.Delete(field)
				s.expect(t, present, "HDEL", key, field)
				s.expect(t, m.Len(), "HLEN", key)
			},
			"HINCRBY": func(t *rapid.T) {
				field, by := text.Draw(t, "field"), rapid.SampledFrom([]int64{1, -1, 0, math.MaxInt64, math.MinInt64}).Draw(t, "by")
				sum, err := m.Incr(field, by)
				switch {
				case errors.Is(err, strmap.ErrInvalid):
					s.expect(t, refusal("not an integer"), "HINCRBY", key, field, by)
				case errors.Is(err, strmap.ErrOverflow):
					s.expect(t, refusal("overflow"), "HINCRBY", key, field, by)
				default:
					s.expect(t, sum, "HINCRBY", key, field, by)
				}
			},
			"HRANDFIELD": func(t *rapid.T) {
				field, value, ok := m.Random()
				s.expect(t, maybe(value, ok), "HGET", key, field)
			},
			"HKEYS": func(t *rapid.T) { s.expectUnordered(t, m.Keys(), "HKEYS", key) },
			"HVALS": func(t *rapid.T) { s.expectUnordered(t, m.Values(), "HVALS", key) },
		})
	})
}

package structures

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/intset/strset"
)

func TestSet(t *testing.T) {
	integer := rapid.SampledFrom([]string{"0", "1", "-1", "600", "32768", "-2147483649", "9223372036854775807"})
	drive(t, func(t *rapid.T, s server) twin {
		member := rapid.SampledFrom([]*rapid.Generator[string]{integer, rapid.OneOf(integer, text)}).Draw(t, "members")
		add := func(t *rapid.T, name string, to *strset.Set, members ...string) {
			added := 0
			for _, m := range members {
				if to.Add(m) {
					added++
				}
			}
			s.expect(t, added, "SADD", name, members)
		}
		set, other, size := new(strset.Set), new(strset.Set), rapid.SampledFrom([]int{1, 2, 5, 20, 127, 511})
		add(t, key, set, numbered("", 0, size.Draw(t, "n"))...)
		add(t, "other", other, append(numbered("", 3, size.Draw(t, "others")), member.Draw(t, "one more"))...)
		algebra := func(command string, op func(a, b *strset.Set) *strset.Set) func(*rapid.T) {
			return func(t *rapid.T) {
				if rapid.Bool().Draw(t, "swapped") {
					s.expectUnordered(t, op(other, set).All(), command, "other", key)
				} else {
					s.expectUnordered(t, op(set, other).All(), command, key, "other")
				}
			}
		}

		same := func(t *rapid.T) { s.expectUnordered(t, set.All(), "SMEMBERS", key) }
		return s.asPayload(set, same, actions{
			"SADD": func(t *rapid.T) { add(t, key, set, rapid.SliceOfN(member, 1, 3).Draw(t, "members")...) },
			"SREM": func(t *rapid.T) {
				m := member.Draw(t, "member")
				s.expect(t, set.Delete(m), "SREM", key, m)
				s.expect(t, set.Len(), "SCARD", key)
			},
			"SISMEMBER": func(t *rapid.T) {
				m := member.Draw(t, "member")
				s.expect(t, set.Contains(m), "SISMEMBER", key, m)
			},
			"SPOP": func(t *rapid.T) {
				m, ok := set.Pop()
				s.expect(t, ok, "SREM", key, m)
				if ok {
					add(t, key, set, m) // so that the pick does not steer the run
				}
			},
			"SUNION":     algebra("SUNION", (*strset.Set).Union),
			"SINTER":     algebra("SINTER", (*strset.Set).Intersection),
			"SDIFF":      algebra("SDIFF", (*strset.Set).Difference),
			"SINTERCARD": func(t *rapid.T) { s.expect(t, set.IntersectionLen(other), "SINTERCARD", 2, key, "other") },
		})
	})
}

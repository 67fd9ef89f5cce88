// Package strset is Redis's set: a set of strings that takes 2 to 8 bytes a
// member while it is small and its members are integers.
//
// Up to 512 members, each an int64 as strconv.FormatInt writes it ("7" and
// "-7", but not "007"), it is an intset. With any other member, or one more, it
// becomes a dict, until it is empty again.
//
//	{"7", "300", "-5"}   | -5 | 7 | 300 |
//	after Add("x")       dict.Map[string, struct{}]
//
// The form shows only in [Set.Packed] and in the time and memory used. Every
// string that a set returns stays valid whatever is written later.
//
// It suits very many small sets of ids, and sets that travel to or from Redis.
// If all members are integers anyway, package intset saves parsing them.
//
// [Set.MarshalBinary] gives a payload for Redis's RESTORE, and
// [Set.UnmarshalBinary] takes one from DUMP. In JSON, a set is that payload in
// base64.
//
// Any number of goroutines may read a Set at once. A write needs the caller's
// lock.
package strset

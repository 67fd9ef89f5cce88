// Package strmap is Redis's hash: a map from strings to strings that takes a
// fraction of the memory of a built-in map while it is small.
//
// Up to 512 fields, with no field or value over 64 bytes, it is one ziplist.
// Past either limit it becomes a dict, until it is empty again.
//
//	packed   | "name" | "Ada" | "visits" | 12 |    field, value, field, value
//	large    dict.Map[string, string]
//
// The form shows only in [Map.Packed] and in the time and memory used. Every
// string that a map returns stays valid whatever is written later.
//
// A packed map is searched from the start, so it trades time for memory: it
// suits very many small maps, such as the attributes of each user. For one hot
// map use package dict.
//
// [Map.MarshalBinary] gives a payload for Redis's RESTORE, and
// [Map.UnmarshalBinary] takes one from DUMP. Fields do not expire. In JSON, a map
// is that payload in base64.
//
// Any number of goroutines may read a Map at once. A write needs the caller's
// lock.
package strmap

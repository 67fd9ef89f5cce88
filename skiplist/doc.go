// Package skiplist is an ordered map that also knows the rank of each key: it
// finds the position of a key, or the key at a position, in logarithmic time.
//
// It does the job of Redis's skip list, and is in effect a counted B+ tree. The
// implementation is in skiplist/internal/bptree.
//
// A skip list is a sorted list with express lanes above it, each of which skips
// stretches of the lane below. Every link counts the entries that it skips, and
// a rank is the sum of the counts passed on the way down.
//
//	lane 2   [a:8                     p:5]
//	          |                       |
//	lane 1   [a:3      f:2    k:3]   [p:2    t:3]
//	          |        |      |       |      |
//	lane 0   [a c d]  [f h]  [k m n] [p r]  [t w z]
//
// Pugh's skip list (1990) tosses a coin to lift a key into the next lane, and
// gives each key a node of its own, so that every step is a cache miss. This one
// is deterministic (Munro, Papadakis and Sedgewick, 1992): it lifts a key
// whenever a stretch grows too long, and keeps each stretch in one array of up
// to 63 entries. Those arrays are the tree's nodes, and the lanes its levels.
//
// Set, Get, Delete, Rank and At take O(log n) time in the worst case, and k
// neighbouring entries are walked or deleted about as fast as they can be
// copied. A stretch shares entries with its neighbours before it splits, and
// joins them when it runs low, so the arrays of a large map stay over 60% full
// whatever the order of writes. Values are stored in those arrays and move with
// them: for a large value, store a pointer.
//
// [Map] orders keys as [cmp.Compare] does, and [MapFunc] by a function of the
// caller's. Where order does not matter, a dict or a built-in map is faster. To
// order strings by a score and also look them up by name, use package zset.
//
// # Writes during a loop
//
// A loop may change the map that it ranges over. It then goes on with the first
// key beyond the one just yielded, so it sees what was added ahead of it, skips
// what was deleted, and never yields a key twice.
//
// A loop yields no more entries than the map had at its start, so it always ends.
// Keys added ahead of it count towards that number, in the place of the last ones.
// To add keys and still visit every old one, range over a Clone. To drain a map that
// grows meanwhile, take At(0) until there is none.
//
// # Saving
//
// A map has no stored form, and encoding/json gives an error for one. Range over
// All to save its entries.
//
// Any number of goroutines may read a map at once. A write needs the caller's
// lock.
package skiplist

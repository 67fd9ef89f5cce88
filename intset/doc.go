// Package intset is a set of integers kept as one sorted array, as Redis keeps
// a small set of numbers.
//
// Every member takes the same width: 2, 4 or 8 bytes. The array widens when a
// value needs it to and, as in Redis, deleting never narrows it.
//
//	{-5, 7, 300}         | -5 | 7 | 300 |                        2 bytes each
//	after Add(100000)    |   -5   |   7   |   300   | 100000 |   4 bytes each
//
// Contains is a binary search. Add and Delete also move the members that
// follow, so they take time in proportion to the size of the set; [Of] and
// [Set.AddBatch] take many values in one pass. Union takes linear time.
// Intersection takes linear time on sets of like size, and one search for each
// member of the smaller set otherwise.
//
// It suits sets that are read far more often than changed, such as a user's
// friends. For a large set under constant change use a dict or a skiplist, and
// for dense ids a bitmap or roaring, which intersect 64 of them at a time.
//
// Any number of goroutines may read a Set at once. A write needs the caller's
// lock.
package intset

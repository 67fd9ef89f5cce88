// Package zset is Redis's sorted set: distinct strings, each with a score, in
// order of score and then of their bytes. It serves leaderboards, priority
// queues and indexes by time.
//
// Up to 128 members of up to 64 bytes, a set is one ziplist. Past either limit
// it becomes a skip list for the order and a dict for the scores, until it is
// empty again. The skip list is that of package skiplist: a counted B+ tree, in
// skiplist/internal/bptree.
//
//	packed   | "cy" | 11 | "ann" | 30 | "bo" | 30 |
//
//	large    skip list   (11, "cy") (30, "ann") (30, "bo")
//	         dict        "ann": 30, "bo": 30, "cy": 11
//
// The form shows only in [Set.Packed] and in the time and memory used. A packed
// set is searched from the start. In a large one, Score takes constant time and
// the other operations on one member O(log n).
//
// # Ranges
//
// Every range is a range of ranks, half-open and counted from 0. [Set.Ranks]
// gives those of a range of scores, and [Set.RankFor] those of a range of
// members. Subtract the two ends to count, add to them to page, and pass them to
// [Set.Slice] to read or to [Set.DeleteSlice] to trim.
//
// # Scores
//
// A score is a float64, so whole numbers are exact only up to 2^53: beyond that,
// neighbours round to the same score and tie. The infinities are scores, NaN is
// refused, and -0 is stored as 0.
//
// # Writes during a loop
//
// A loop may change the set that it ranges over. It then goes on with the first
// member beyond the score and member just yielded, and yields no more members than
// the set had at its start. It may delete the member just yielded or change its
// score, and still meets every member once. Other members that it adds or moves
// ahead of itself are met there, and count towards that number in the place of the
// last ones: to do that and still visit every old member, range over a Clone.
//
// Every string that a set returns stays valid whatever is written later.
//
// # Redis
//
// [Set.MarshalBinary] gives a payload for RESTORE, and [Set.UnmarshalBinary]
// takes one from DUMP. In JSON, a set is that payload in base64. Each method names
// the commands that it stands for.
//
// Any number of goroutines may read a Set at once. A write needs the caller's
// lock.
package zset

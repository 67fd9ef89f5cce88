// Package countmin estimates how often each key of a stream came, in a fixed amount of
// memory. It is bit for bit RedisBloom's count-min sketch: the same adds give the same
// answers and the same bytes.
//
// A [Sketch] is a grid of counters. A key has one in each row, chosen by a hash, and an add
// raises them all. Other keys share those counters, so the least of them is the estimate:
//
//	row 0   |  0  | 12 |   3  | (7) | 1 |
//	row 1   | (5) |  9 |   0  |  6  | 3 |    the key came at most 5 times
//	row 2   |  2  |  4 | (16) |  0  | 1 |
//
// An estimate is never too low, until the counters stop at 2^32-1. How far it may be too high
// is a share of all that was added, not of the key's own count: see [New]. So a sketch
// measures frequent keys well, and says little about rare ones. It keeps no keys; to list the
// most frequent, use package topk. To count distinct keys, use package hll.
//
// An add or an estimate reads the key once for every eight rows, and one counter in each row.
// The batch methods gain only on a sketch of over 8 MiB, where they overlap the cache misses.
//
// The design is that of Cormode and Muthukrishnan, "An Improved Data Stream Summary: The
// Count-Min Sketch and its Applications" (2005).
//
// # To and from Redis
//
//	CMS.INITBYPROB   New
//	CMS.INITBYDIM    NewFixed
//	CMS.INCRBY       Add, AddBatch
//	CMS.QUERY        Estimate, EstimateBatch
//	CMS.MERGE        Merge, which adds to the receiver, and has no weights
//	CMS.INFO         Width, Depth, Total
//	RESTORE          takes the bytes of MarshalBinary
//	DUMP             gives those for UnmarshalBinary
//
// The server computes the depth in single precision, and so makes a row too few for a
// probability just below a power of two, such as 0.124999999. Its total wraps around; ours
// stops.
//
// # Limits
//
// A sketch takes at most 64 GiB, or 1 GiB on 32-bit systems, and is not made or loaded past
// GOMEMLIMIT. Its width and depth are below 2^32. Large sketches ask for huge pages as package
// bloom's filters do.
//
// The hash, MurmurHash2, has no secret seed, so someone who chooses the keys can raise the
// estimates of others. It also confuses some keys of under four bytes that end in a zero
// byte with shorter ones, in every row: "b\x00" with "a". Give binary keys one length.
//
// Any number of goroutines may read a Sketch at once. A write needs the caller's lock.
package countmin

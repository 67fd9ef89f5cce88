// Package topk finds the k most frequent keys of a stream, such as the top pages or the
// heaviest clients, in memory that depends only on k. It is RedisBloom's top-k, and has
// the same stored form.
//
// A key has one cell in each of a few rows. A cell counts a single key, which it knows by
// a fingerprint. When another key comes there, it lowers the count c by 1 with
// probability decay^c, and takes the cell if that leaves 0. So rare keys wear each other
// out, while a frequent one is soon safe:
//
//	                    "/home"
//	row 0   | 9f: 2 | 3a: 870 | 11: 1  | c4: 35  |
//	row 1   | 77: 1 | e0: 4   | 5b: 92 | 3a: 868 |     the estimate is 870
//
// A heap lists the k keys with the highest estimates. Adding takes one memory access for
// each row, and O(log k) more for a listed key.
//
// # Accuracy
//
// [New] takes about 600 bytes for each of the k places, and at least 16 KiB, besides the
// listed keys themselves. It finds at least 97 of the top 100 of a million keys drawn by
// Zipf's law with an exponent of 1 or more, and about 95 at 0.8. A flatter stream needs a
// higher k than you will read, or more width from [NewFixed]. Counts err on the low side.
//
// By decay alone, a count above about 100 is all but permanent. A long stream or large
// increments would then fill every cell, and hide any key that becomes popular later. So
// in a sketch from New, a key that finds only such counts may replace the lowest, if that
// is too low to be listed. This holds for any sketch with a decay of 0.9 and a width of 512
// or more; others follow Redis's rule alone.
//
// Sketches cannot be merged. For counts that can, or that are never too low, use package
// countmin.
//
// The random choices are seeded: the same calls give the same bytes, in every run and on
// every architecture. The hash has no secret seed either, so someone who chooses the keys
// can hide one, or make Add take O(k) time.
//
// # To and from Redis
//
//	TOPK.RESERVE       NewFixed
//	TOPK.ADD, INCRBY   Add
//	TOPK.QUERY         Contains
//	TOPK.COUNT         Estimate
//	TOPK.LIST          All
//	TOPK.INFO          Info
//	RESTORE            takes the bytes of MarshalBinary
//	DUMP               gives those for UnmarshalBinary
//
// A loaded sketch gives the server's answers. From then on the two draw different random
// numbers, as any two servers do. The differences are these:
//   - The server's default is 7 rows of 8 cells whatever k is, which finds about 60 of the
//     top 100. Give TOPK.RESERVE the figures of [Sketch.Info] instead.
//   - The server never replaces a high count, and so can miss keys that come late.
//   - An increment may be above 100,000, and a count stops at 2^32-1 rather than wrapping.
//   - Keys may hold zero bytes. The server restores those whole, but cuts them short in its
//     replies and its DUMP.
//
// # Limits and goroutines
//
// Apart from its keys, a sketch takes at most 64 GiB, or 1 GiB on 32-bit systems, and is
// not made or loaded past GOMEMLIMIT. A key of 4 GiB or more cannot be stored.
//
// Any number of goroutines may read a Sketch at once. A write needs the caller's lock.
//
// The design is that of Gong and others, "HeavyKeeper: An Accurate Algorithm for Finding
// Top-k Elephant Flows" (2018).
package topk

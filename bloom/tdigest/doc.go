// Package tdigest estimates quantiles, such as the median or the 99th percentile of
// latencies, from a stream of any length in about 30 KB. Sketches can be merged, and
// their stored form is RedisBloom's t-digest.
//
// A t-digest is a sorted list of centroids, each the mean and the number of some
// neighbouring values. Centroids are heavy near the median and light towards the ends,
// so the answers are best in the tails, and the lowest and highest values are exact:
//
//	weights   |1|1|2| 5 |  14  |      40      |      38      |  12  | 4 |2|1|1|
//
// New values wait in a buffer. When that is full, a pass sorts them in among the
// centroids and joins neighbours, so [Sketch.Add] takes constant time on average.
//
// # Accuracy
//
// At the default compression of 500, the quantiles from 0.5 to 0.999 of a million
// lognormal values are within 1% of the true ones, and up to 100 values give exact
// answers. A t-digest has no bound that holds for every input: across a gap in the
// data, it may answer with a value that never occurred. A value that makes up over
// about 5% of the stream, or less towards the ends, is kept apart and answered exactly.
// The order of the values affects the answers a little. The same calls give the same
// bytes on every architecture.
//
// # To and from Redis
//
//	TDIGEST.CREATE, RESET   New, Clear
//	TDIGEST.ADD, MERGE      Add, Merge
//	TDIGEST.QUANTILE, CDF   Quantile, CDF
//	TDIGEST.BYRANK, RANK    At, Rank
//	TDIGEST.BYREVRANK       At(Count() - 1 - rank)
//	TDIGEST.REVRANK         Count() less CDF × Count(), rounded
//	TDIGEST.TRIMMED_MEAN    TrimmedMean
//	TDIGEST.MIN, MAX        Min, Max
//	TDIGEST.INFO            Compression, Count, Size
//	RESTORE                 takes the bytes of MarshalBinary
//	DUMP                    gives those for UnmarshalBinary
//
// A loaded sketch gives the server's answers, and values that all differ give the
// server's centroids. The differences are these:
//   - The server's default compression is 100.
//   - A query there makes a pass, and so changes later answers. Here it does not.
//   - Rank is 0 below the lowest value, not -1, and is never off by one from rounding.
//   - A single value, equal values and values near ±1e308 give right answers where the
//     server may give NaN. A payload in which a mean has become NaN is refused.
//
// # Limits and goroutines
//
// A sketch counts up to 2^62 values, though a payload rounds a centroid's weight past
// 2^53. It takes about 60 bytes for each unit of compression, less while it has few
// values, and does not grow past GOMEMLIMIT.
//
// Any number of goroutines may read a Sketch at once. A write needs the caller's lock.
// The first query after an Add makes a pass into a cache, which costs about as much as
// adding a thousand values. Further queries are binary searches.
//
// The design is the merging digest of Dunning and Ertl, "Computing Extremely Accurate
// Quantiles Using t-Digests" (2019).
package tdigest

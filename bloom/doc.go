// Package bloom is a blocked Bloom filter: a set that answers "certainly
// absent" or "probably present" in a few bits a key, and never forgets a key.
//
// The filter is an array of blocks, each one cache line of eight 64-bit lanes.
// A key's XXH64 hash picks a block, and one bit in each of its lanes:
//
//	| block 0 | block 1 | block 2 | ... |
//	         /           \
//	| lane 0 | lane 1 | ... | lane 7 |
//	    ^         ^             ^
//
// A lookup thus costs one cache miss, where a classic filter spends one for
// each bit, and AVX2, or NEON in a batch, tests all eight lanes at once. Other
// processors, and builds with the purego tag, run Go code that sets the same bits.
// Rates under 0.08% take a second block for each key, and each further factor of
// 1,250 one more.
//
// The batch methods hash eight keys at a time with AVX-512, and otherwise in order of
// length, which spares mispredicted branches (see internal/batchhash). They also overlap
// the cache misses of many keys. So a batch of a few dozen keys or more gains most with
// AVX-512, or on a filter that is larger than the cache.
//
// # Size and error rate
//
// For at least 99% of key sets, a filter filled to its capacity has at most
// the false-positive rate asked for. Past its capacity it still finds every
// key, but the rate climbs: [Filter.ErrorRate] tells how far. From 1% down, a
// large filter takes at most 1.15 times the bits of a classic one:
//
//	error rate    1%    0.1%   1e-6   1e-9
//	bits a key   10.3   15.9   31.7   47.4
//
// A filter takes at most 64 GiB, or 1 GiB on 32-bit systems, and is refused if it
// would take the process past GOMEMLIMIT. On Linux, one of 8 MiB to 1 GiB asks for
// transparent huge pages while it lives, unless GODEBUG has disablethp=1 (see
// bloom/internal/table).
//
// The hash has no secret seed, so that filters can be stored and merged; someone
// who chooses the keys can therefore craft false positives.
//
// Keys cannot be deleted and the filter cannot grow. A [Window] forgets keys with
// time, package cuckoo has a filter that deletes, package scalable one that grows
// and that RedisBloom reads, and package redisfilter one that many processes share.
// To count keys without recalling them, hll is far smaller.
//
// Any number of goroutines may read a [Filter] or a [Window] at once, and a write
// needs the caller's lock. A [Concurrent] needs none.
//
// The layout follows Putze, Sanders and Singler, "Cache-, Hash- and
// Space-Efficient Bloom Filters" (2007).
package bloom

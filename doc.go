// Package marrow is the map of a library that puts Redis's data structures
// inside a Go process. It holds no code: import the package for the job.
//
// # Have I seen this, and how often?
//
//   - [github.com/marrow/marrow/bloom]: a Bloom filter of fixed size, and one
//     that forgets. Below it, redisfilter is shared through a plain Redis, and the rest
//     are RedisBloom's: scalable grows, cuckoo deletes, countmin counts, topk lists the
//     most frequent keys, and tdigest gives quantiles.
//   - [github.com/marrow/marrow/hll]: counts distinct keys in 16 KiB.
//   - [github.com/marrow/marrow/bitmap]: one bit for each dense id, and
//     packed counters.
//   - [github.com/marrow/marrow/intset]: a sorted set of sparse integers.
//     Below it, strset is Redis's set.
//
// # Find by key, rank or place
//
//   - [github.com/marrow/marrow/dict]: a hash table that grows in small
//     steps and shrinks. Below it, strmap is Redis's hash, and cache is bounded by
//     size, cost and age.
//   - [github.com/marrow/marrow/skiplist]: an ordered map with ranks, which is
//     in effect a counted B+ tree. Below it, zset is Redis's sorted set.
//   - [github.com/marrow/marrow/ziplist]: a short list in one byte slice.
//     Below it, quicklist is Redis's list.
//   - [github.com/marrow/marrow/geohash]: cells and distances. Below it,
//     geoset finds what is near a point.
//   - [github.com/marrow/marrow/trie]: keys by prefix or near spelling. Below
//     it, acl judges URLs, ahocorasick finds many patterns at once, and segment splits
//     Chinese into words.
//
// # Guard and suggest
//
//   - [github.com/marrow/marrow/ratelimit]: windows and token buckets.
//     Below it, httplimit is middleware, and redislimit shares limits between
//     processes.
//   - [github.com/marrow/marrow/recommend]: similar users, similar songs
//     and recommendations. Below it, factors ranks better, by learned vectors.
//
// # What all packages share
//
// Reads never change a structure, so any number of goroutines may read at once. A
// writer needs the caller's lock, except in bloom.Concurrent, cache, ratelimit,
// recommend and the packages that talk to Redis. No package keeps a goroutine for its
// own upkeep.
//
// A zero value is ready to use, unless its New function needs a size, a policy or
// rules. Copy a structure with Clone; go vet reports a copy by assignment. A loop over
// one may write to it, and yields no more than there was at its start.
//
// Ranges of positions are half-open, [from, to), and clamp. Reading a missing key or an
// index out of range gives false. Writing at such an index does too, but in ziplist,
// whose writes can also fail for size, it is an error. Bad data or parameters give an
// error that works with [errors.Is], and change nothing. Where GOMEMLIMIT is set, a size
// or a payload that would pass it gives ErrTooLarge.
//
// A type with MarshalBinary also survives encoding/json, and any other container gives
// an error there. All print a short summary.
//
// # To and from Redis
//
// MarshalBinary gives what a server takes, and UnmarshalBinary reads what it returns:
//
//	SET, GET        hll (at precision 14), bitmap
//	RESTORE, DUMP   quicklist, strmap, strset, zset
//	                with RedisBloom: scalable, cuckoo.Scalable, countmin, topk, tdigest
//
// That holds for Redis 6.2 to 8.8, and for Valkey up to 9.1. A server refuses the other
// types: intset and ziplist are encodings that Redis keeps inside a value, and bloom and
// cuckoo.Filter have formats of their own.
package marrow

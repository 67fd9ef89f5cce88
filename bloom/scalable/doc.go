// Package scalable is a Bloom filter that grows, and is bit for bit RedisBloom's:
// a filter built here answers BF.EXISTS there, and the other way round.
//
// It is a chain of classic Bloom filters, called layers. New keys go into the
// newest one. When that has taken its capacity, a larger layer with half its
// error rate follows, so that the rates add up to the one asked for:
//
//	New(1000, 0.01, 2)   | 1,000 keys, 0.5% | 2,000 keys, 0.25% | 4,000 keys, 0.125% | ...
//
// A lookup tries every layer and touches up to one cache line for each hash, so
// a good guess at the capacity pays. The batch methods hash many keys at a time (see
// internal/batchhash) and overlap their probes, which gains most on absent keys.
// Where the number of keys is known and Redis plays no part, package bloom is several
// times faster.
//
// RedisBloom's sizing has no margin: a full filter is about at its error rate,
// and one with a capacity under a few hundred may be well above it.
//
// # To and from Redis
//
//	BF.RESERVE             New
//	BF.ADD, BF.MADD        Add, AddBatch
//	BF.EXISTS, BF.MEXISTS  Contains, ContainsBatch
//	BF.INFO, BF.CARD       Info
//	RESTORE                takes the bytes of MarshalBinary
//	DUMP                   gives those for UnmarshalBinary
//	BF.LOADCHUNK           takes the pairs of Chunks
//	BF.SCANDUMP            gives those for FromChunks
//
// Chunks suit filters too large for one command. Unlike the server, [New]
// refuses an error rate above 0.25 rather than lowering it. Filters of old
// RedisBloom releases, with 32-bit hashes or sizes that are powers of two, load
// and keep working, but new layers are always sized by the present rule. Valkey's
// Bloom module has another format.
//
// A filter takes at most 64 GiB, or 1 GiB on 32-bit systems, in at most 999
// layers, and does not grow past GOMEMLIMIT. Large layers ask for huge pages as
// package bloom's filters do. Keys cannot be deleted, and the hash has no secret
// seed, so someone who chooses the keys can craft false positives.
//
// Any number of goroutines may read a Filter at once. A write needs the caller's
// lock.
//
// The design is that of Almeida, Baquero, Preguiça and Hutchison, "Scalable
// Bloom Filters" (2007).
package scalable

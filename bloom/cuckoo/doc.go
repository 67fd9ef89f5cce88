// Package cuckoo has two cuckoo filters: sets that take a few bytes a key and may give
// false positives, as Bloom filters do, but that can also delete.
//
//	           fingerprint   false positives       bytes a key   when full   stored as
//	Filter     16 bits       0.011%                2.3           ErrFull     its own format
//	Scalable   8 bits        3% for each layer     from 1.1      grows       Redis's DUMP
//
// Pick [Filter] unless the filter moves to or from Redis, or the number of keys cannot be
// bounded. If keys are never deleted, package bloom is faster, and can merge filters.
//
// # How it works
//
// A filter keeps a short fingerprint of each key, in one of two buckets. The key's hash
// picks the first. Either bucket and the fingerprint give the other, so a fingerprint can
// move between them though its key is gone. A lookup reads the two buckets. An add that
// finds both full moves other fingerprints out of the way:
//
//	key --> bucket 2   | a b c d |   full: c moves to its other bucket, 7,
//	    --> bucket 5   | e f g h |   and the key takes its slot
//	        bucket 7   | k l _ _ |
//
// An add that fails changes nothing. The design is that of Fan, Andersen, Kaminsky and
// Mitzenmacher, "Cuckoo Filter: Practically Better Than Bloom" (2014).
//
// # Deleting
//
// A filter cannot tell a key from another with the same fingerprint and buckets. So each
// Add stores one more copy, and each Delete removes one. Deleting what was added then never
// hides another key. Two things can: deleting a key that was not added, and skipping an Add
// because Contains was true and deleting that key later.
//
// Two buckets hold only a few copies. Below its capacity a Filter counts further ones in a
// side table, the stash, which costs some 16 to 48 bytes for each such key and slows
// lookups. A Scalable grows for them, within bounds: see [Scalable.Add]. To count many
// repeats, use package countmin.
//
// # To and from Redis
//
// A [Scalable] is bit for bit RedisBloom's cuckoo filter: the same adds and deletes give
// the same bytes. It is a chain of tables, called layers, and starts another when a key fits
// in none. Each layer adds to the time of a lookup and to its errors.
//
//	CF.RESERVE             NewScalableWith
//	CF.ADD, CF.INSERT      Add, AddBatch
//	CF.ADDNX               Contains, and if that is false, Add
//	CF.EXISTS, CF.MEXISTS  Contains, ContainsBatch
//	CF.DEL                 Delete
//	CF.COUNT               Count
//	CF.COMPACT             Compact
//	CF.INFO                Info
//	RESTORE                takes the bytes of MarshalBinary
//	DUMP                   gives those for UnmarshalBinary
//	CF.LOADCHUNK           takes the pairs of Chunks
//	CF.SCANDUMP            gives those for FromChunks
//
// Prefer RESTORE: of CF.LOADCHUNK, the server passes only the header on to its replicas.
// By default the server refuses every add to a filter of 32 layers, where a Scalable goes on
// to 65,535. It does not address a layer of over 4 GiB correctly.
//
// # Limits
//
// A filter takes at most 64 GiB, or 1 GiB on 32-bit systems, and is not made, grown or
// loaded past GOMEMLIMIT. Large tables ask for huge pages as package bloom's filters do. The
// hash, MurmurHash64A, has no secret seed, so someone who chooses the keys can craft false
// positives.
//
// The batch methods hash many keys at a time and overlap their cache misses. They gain most
// on keys of mixed length, and on filters larger than the processor's cache.
//
// Any number of goroutines may read a filter at once. A write needs the caller's lock.
package cuckoo

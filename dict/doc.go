// Package dict is a hash map that grows and shrinks a little at a time, as
// Redis's dictionary does, so that no write stalls and deleting gives memory
// back. It also offers what the built-in map cannot: a cursor that survives
// between calls ([Map.Scan]) and a fair random pick ([Map.Random]).
//
// The low bits of a key's hash choose a chain of buckets. A bucket has seven
// slots and one word of tags, seven further bits of each slot's hash, so that a
// lookup compares all the tags at once and then, as a rule, a single key.
//
//	chain 00  | tags | k v | k v | k v |     |     |     |     |
//	chain 01  | tags | k v | k v | k v | k v | k v | k v | k v |--> | tags | k v | ...
//	chain 10  | tags | k v | k v | k v | k v |     |     |     |
//	          (chain 11 is still to be split off from chain 01)
//
// The load factor is entries over the slots of the chains' first buckets. Past
// 1 the table doubles. Under 0.1 it shrinks to the smallest size with at least
// twice as many slots as entries. Either way there is no second table: each
// write that adds or deletes a key splits a few chains in two, or joins a few,
// until the new size is reached (Litwin, "Linear Hashing", 1980). Buckets are
// allocated and released 1,024 at a time.
//
// Get, Set, Delete and Random take constant expected time. Each map draws a
// random seed for its hash, so colliding keys cannot be prepared in advance;
// [NewFunc] takes a hash of the caller's instead.
//
// The built-in map is the simpler choice for a table that is small or never
// shrinks. For keys in order, use a skiplist.
//
// A Map has no stored form, and encoding/json gives an error for one. Range over
// [Map.All] to save its entries.
//
// Reads never rehash or change the table in any other way, so any number of
// goroutines may read a Map at once. A write needs the caller's lock.
package dict

// Package ziplist is a list of strings packed into one byte slice, laid out as
// Redis's ziplist.
//
// An entry is the size of the entry before it, a tag and its data. A string
// that spells an integer is kept as that integer, and reads back the same. The
// list "a", "1024" is stored as:
//
//	| 12 00 00 00 | 0d 00 00 00 | 02 00 | 00 01 61 | 03 c0 00 04 | ff |
//	  total bytes   last entry    count   "a"        1024          end
//
// A short string thus costs two bytes beyond its text, where a []string costs
// sixteen, and the garbage collector has no pointers to follow. In return every
// operation but Push takes linear time: reads walk the entries, and edits move
// the bytes behind the entry edited. Reads do not allocate.
//
// The previous size takes one byte up to 253 and five beyond, so one edit can
// widen the field of entry after entry. Such a cascade is rewritten in one pass.
// Fields narrow again too: whatever the edits, a list built here has the bytes
// that Redis 6.2 gives for appending its entries.
//
// Redis 7 replaced the ziplist with the listpack, which avoids cascades.
// [List.AppendListpack] and [FromListpack] convert between the two.
//
// A list holds up to 3.8 GiB, or half that where an int has 32 bits, but suits
// a few hundred short entries. For more use package quicklist.
//
// In JSON, a list is its stored form in base64.
//
// The layout and the edits are in internal/rawziplist, and the listpack in
// internal/listpack, both at the module's root: Redis's hash, list and sorted set
// use them too.
//
// Any number of goroutines may read a List at once. A write needs the caller's
// lock.
package ziplist

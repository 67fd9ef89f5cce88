// Package bitmap is a flat array of up to 2^32 bits with the bytes of a Redis
// bitmap. It does what SETBIT, GETBIT, BITCOUNT, BITPOS, BITOP and BITFIELD do.
//
// As in Redis, bit 0 is the highest bit of the first byte:
//
//	position   0 1 2 3 4 5 6 7   8 9 ...
//	bit      | 0 1 0 0 0 0 0 1 | 0 1 0 0 0 0 0 0 |     {1, 7, 9} is 41 40
//
// Positions are always bits and never bytes, and ranges are half-open and
// clamp. Every bit past the end reads as off. docs/bitmap-ranges.md in the
// repository translates Redis's byte ranges and negative indexes.
//
// Set, Get and the field methods take constant time. The others make one pass
// over the bytes they concern, with AVX-512, AVX2 or NEON where the processor has
// it (kernel.go and list.go).
//
// Memory follows the highest position, not the number of bits that are on: bit
// 2^32-1 alone takes 512 MiB. That suits dense ids, such as one bit a user. For
// scattered ids use an intset if they are few, and otherwise a compressed bitmap such
// as roaring.
//
// Any number of goroutines may read a Bitmap at once. A write needs the
// caller's lock.
package bitmap

// Package hll estimates how many distinct keys a stream holds, in a few
// kilobytes however long the stream is. At the default precision, 14, a Sketch
// is Redis's HyperLogLog: it has the same hash, registers and estimate, and its
// stored bytes are the string that GET returns and SET accepts.
//
// The low bits of a key's hash pick one of 2^precision registers. The key's
// rank is one more than the number of zeros above those bits, and a register
// keeps the highest rank it has seen. High ranks are rare, so they tell of
// many keys.
//
//	hash        ... 0 1 1 0 0 0 | 0 0 ... 1 0        rank 4, register 2
//	registers   | 0 | 1 | 4 | 0 | 2 | ...
//
// The standard error is 1.04/√(2^precision):
//
//	precision   error    stored   in memory, once dense
//	10          3.25%    768 B    1 KiB
//	14          0.81%    12 KiB   16 KiB
//	18          0.20%    192 KiB  256 KiB
//
// A sketch starts sparse, as a sorted list of its registers that are not zero,
// four bytes each. It turns dense, one byte a register, when the list grows
// long. No result depends on the form. Add takes constant time on a dense
// sketch; Merge and Estimate make one pass over the registers, with AVX2 or NEON
// where the processor has it. The batch methods hash many keys at a time (see
// internal/batchhash).
//
// [EstimateUnion] counts the keys of several sketches together, and
// [EstimateIntersection] those that two have in common.
//
// A sketch cannot tell whether it has seen a given key; use a Bloom filter for
// that, and a bitmap for exact counts of dense ids. The hash is fixed and
// public, so whoever chooses the keys can steer the estimate.
//
// Any number of goroutines may read a Sketch at once, and Estimate is a read.
// A write needs the caller's lock.
//
// The sketch is from Flajolet, Fusy, Gandouet and Meunier, "HyperLogLog" (2007).
// The estimators are from Ertl, "New cardinality estimation algorithms for
// HyperLogLog sketches" (2017). Estimate runs high by about 1/2^precision, which
// matters only at the lowest precisions.
package hll

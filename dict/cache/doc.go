// Package cache keeps a bounded number of values in memory, for any number of
// goroutines. The bound is on the entries or on their total cost, and entries may
// expire. [Cache.GetOrLoad] puts the cache in front of a database or any other slow
// source, and can refresh entries behind its callers.
//
// # Eviction
//
// The zero [Policy] follows S3-FIFO (Yang, Zhang, Qiu, Yue and Rashmi, "FIFO Queues
// are All You Need for Cache Eviction", 2023). Most keys are wanted only once, so a
// new key is tried out in a small queue, and reaches the main queue only if it is
// used there. Evicted keys leave a ghost, which is just their hash, and a key that
// the small queue evicted goes straight to the main queue if it comes back soon:
//
//	new key --> [ small ] --used--> [ main ] --used--> round again
//	                |                ^    |
//	              unused             |  unused
//	                v                |    v
//	              ghost --back soon--+  ghost
//
// Two of the paper's constants follow the traffic here. The small queue takes from 5%
// to 80% of the cache, by which queue's ghosts come back more. And "soon" depends on
// how fast the main queue turns over. A hit only raises a small counter in its entry,
// so [Cache.Get] and a GetOrLoad that hits wait for no lock.
//
// [LRU] and [LFU] evict in an order that is easier to predict, but their reads lock.
//
// # Costs
//
// Get, Set and Delete take constant expected time, amortized. Expiry adds a step on a
// heap about once for each entry and lifetime, and a reading of the clock to each
// call. No goroutine cleans up: an expired entry is never returned, and later calls
// free it. Reads do not allocate. A write allocates one entry, unless it replaces a
// value of one word, such as a pointer or an int.
//
// A cache of up to 4,096 entries has one lock and one order of eviction, and so has
// any with a [Hooks.Cost]. A larger one is split by hash into as many as 256 shards,
// each with its own. It still evicts only when the whole is full, but then from the
// new key's shard. Split or not, each call for a key takes effect at one instant.
//
// The cache reads the clock of package time, so code that uses it can be tested
// with testing/synctest.
package cache

// Package ratelimit decides whether a request may go ahead now, for one
// resource ([Limiter]) or for each of many clients ([Keyed]).
//
// There are three policies. With a limit of 2 a second:
//
//	                 0s        1s        2s
//	FixedWindow      |x       x|xx       |    a counter; bursts meet at the edge
//	SlidingWindow    |x       x|x       x|    never 3 within any one second
//	TokenBucket      |xx   x   |x    x   |x   a burst, then evenly spaced
//
// [TokenBucket] suits most uses. [SlidingWindow] keeps a promise such as "five
// attempts in any ten minutes" to the letter, and pays for it with a timestamp
// for each request in the window. [FixedWindow] suits quotas that renew all at
// once.
//
// Policies stack, as in 10 a second and 1,000 an hour: a request spends from
// all of them or from none. A denied request spends nothing, so a client that
// keeps retrying is not locked out.
//
// Where a cost is known only afterwards, take an estimate and settle it with
// Adjust. Peek shows each policy's balance, Reset forgives a client, and
// SetPolicies changes the limits of a running limiter without losing its counts.
//
// All arithmetic is in integers. Fractions of a token are kept exactly, and any
// positive limit and period work without overflow. A time before that of the
// last request allowed counts as that time, so a clock that steps back gives
// nothing away.
//
// A decision takes constant time, or for a sliding window time logarithmic in
// the timestamps that it passes over. Limiters are safe for concurrent use and
// start no goroutine. They read the clock of package time, so code that uses
// them can be tested with testing/synctest.
//
// Package httplimit puts a limiter in front of an HTTP handler, and package
// redislimit shares one between processes.
//
// # Implementation
//
// A ledger (ledger.go) holds the counts. A Limiter has one of a single account, and
// runs a lone token bucket without a lock (gcra.go). A Keyed has a ledger in each of
// 64 shards, which it sweeps (sweep.go) and, at its cap, evicts from (evict.go).
// internal/rule has what redislimit shares with them.
package ratelimit

// Package redislimit is a keyed rate limiter that many processes share through
// Redis, Valkey or a cluster of either. It takes the policies of package
// ratelimit and reaches the same decisions.
//
// A request is one round trip: an atomic script (take.lua) that reads the server's
// clock, so the callers' clocks need not agree. A server that does not know the
// script, as after a restart or SCRIPT FLUSH, is sent it in a second trip.
//
// The package imports no client. [New] takes a function that sends one command;
// docs/scaling.md has one of a few lines for go-redis and for valkey-go.
//
// What the server loses, by a flush, eviction, or a restart or failover without
// the data, counts as never spent. A call that fails may still have spent, and
// one that the client sends twice spends twice.
//
// # Permissions
//
// A Redis ACL applies inside scripts too. Beside what the client needs to connect,
// the user needs these commands, on the keys that start with the prefix:
//
//	+evalsha +eval +time +hget +hset +hdel +pttl +pexpire
//
// # What is stored
//
// Each limited key is one Redis hash, which expires within two milliseconds of
// having refilled, and no sooner. Its name is
//
//	prefix:v2:key
//
// where v2 is the version of this layout. Field "s" is text. Its first line is a
// time before which the key must stay (see below), or 0. Then comes a record, one
// line, for each kind and period of policy:
//
//	0
//	f3600000000000 1800003600000000 1800000000000000 0 4 1800000000000000 0 0 0
//
// A record's name is b, f or s and the period in nanoseconds. Where a limiter has
// several rates for one period, each faster bucket adds a "+". Eight numbers follow.
// The first two are when the policy will have refilled and when it last changed, in
// Unix microseconds. In the rest a pair stands for high×10^15 + low, since Lua's
// numbers are exact only up to 2^53:
//
//	token bucket     time to refill: microseconds (pair), numerator (pair), denominator (pair)
//	fixed window     used (pair), when it opened, 0, 0, 0
//	sliding window   total ever spent (pair), first stamp kept, next stamp, time of the newest, 0
//
// The denominator is 1,000 times the tokens in a period, so the record tells a
// limiter of another rate how many tokens were spent. A sliding window also has a
// field "name:stamp" for each request in it, which holds the time and the total
// before that request (pair).
//
// # State of layout version 1
//
// Version 1 (see v1.go) named a key after a digest of all its policies. Its state is
// copied when a key is first used, and the new key then stays as long as the old.
// From then on, processes that still use version 1 count separately.
//
// The state is found if the policies are the same as then, or have gained one (in a
// stack of up to four). To change them in any other way before the old keys have
// expired, give the old policies to New, and the new ones to [Limiter.SetPolicies].
//
// A limiter looks for such state from its start until its policies have had the time
// to refill. On one server that costs no round trip. On a cluster the old key may be
// on another node, so meanwhile its first request for a key that has no state takes
// one more trip for each set of policies tried, and one to decide. It remembers up to
// 65,536 keys for which it found nothing.
package redislimit

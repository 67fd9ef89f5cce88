// Package redisfilter is a Bloom filter that many processes share through a
// plain Redis or Valkey, alone or as a cluster. It needs no module.
//
// The filter is cut into shards, each an ordinary string value, so that it can
// pass the 512 MB limit of one string and spread over a cluster's nodes. A
// key's hash picks one shard and several bits in it:
//
//	name:bloom:0   | marker | bits ...        | trailer |
//	name:bloom:1   | marker |  1   1  1    1  | trailer |   <- one key
//	name:bloom:2   | marker | bits ...        | trailer |
//
// A key thus costs one atomic command, and a batch one command for each shard
// that it touches, 16 of them in flight at a time. A handle sends one more when it
// first meets a shard. So that no command holds the server for long, a shard's
// part of a batch is split after 262,144 bits, about 26,000 keys at a rate of
// 0.1%. Within one process, package bloom is far faster.
//
// # Connecting
//
// The package imports no client. It takes a [Do], as package redislimit does, and
// docs/scaling.md has one for go-redis and one for valkey-go. An ACL must grant
// these, to processes that only look keys up too:
//
//	~name:bloom:* +eval +bitfield +bitfield_ro +getrange +setrange +del +info
//
// Only INFO is optional.
//
// # Lost shards
//
// A missing string reads as zeros, which would make every key look absent. Each
// shard therefore starts with a marker that holds the filter's shape and state,
// and every command reads it along with the bits:
//
//	missing    --Create or Rebuild-->   incomplete   --all keys in-->   whole
//	ErrLost                             ErrIncomplete                   answers
//
// Adding never brings a shard back, and neither does [Open]. A service whose
// database holds the keys calls [Filter.Rebuild], at first and after [ErrLost],
// and asks the database for as long as the filter gives errors. Workers that
// start from nothing each call [Filter.Create].
//
// # Servers that go back in time
//
// A server that restarts from a snapshot, or a replica that is promoted while it
// lags, has its markers but not the latest keys. The trailer counts a shard's
// writes and names its server, so that these get [ErrLost]:
//
//   - a handle that saw the shard with any of the lost keys in it;
//   - every process, once such a handle has noticed;
//   - a handle that first meets the shard afterwards, if INFO is allowed.
//
// The last knows only that the server is another, so it gets ErrLost after a clean
// restart or a moved slot too, which running handles do not. [Filter.Rebuild]
// mends the filter, and [Filter.Create] accepts what is there.
//
// A shard within 32 bytes of 512 MiB, which takes an explicit [Config.Shards], has
// no space for a trailer. There a handle notices only the loss of its own keys.
//
// A [Filter] is safe for concurrent use. Keys cannot be deleted, and the hash
// has no secret seed, so someone who chooses the keys can craft false positives.
package redisfilter

// Package skiplist compares marrow's skiplist with tidwall/btree, and its sorted
// set with that of bytedance/gopkg and with a btree beside a map. gopkg's set takes a
// lock of its own on each call, which cannot be turned off and is never contended here.
package skiplist

import "github.com/marrow/marrow/internal/peers/measure"

const (
	million   = 1_000_000
	tidwall   = "tidwall/btree"
	bytedance = "bytedance/gopkg"
)

// Rows lists the comparisons.
var Rows = []measure.Row{
	{
		Package: "skiplist", Work: "set; 1M random int64", Peer: tidwall,
		Size: million, Other: million / 10, Rounds: 3, Ours: set(random), Theirs: btreeSet(random, btreeFill),
		Agree: mapsAgree(random, btreeFill),
	},
	{
		Package: "skiplist", Work: "set; 1M ascending int64", Peer: tidwall + " Load",
		Size: million, Rounds: 3, Ours: set(ascending), Theirs: btreeSet(ascending, btreeLoad),
		Agree: mapsAgree(ascending, btreeLoad),
	},
	{
		Package: "skiplist", Work: "get; 1M random int64", Peer: tidwall,
		Size: million, Other: million / 10, Ours: get, Theirs: btreeGet,
		Agree: mapsAgree(random, btreeFill),
	},
	{
		Package: "skiplist", Work: "delete; 1M random int64", Peer: tidwall,
		Size: million, Other: million / 10, Rounds: 3, Ours: remove, Theirs: btreeDelete,
		Agree: mapsAgree(random, btreeFill),
	},
	{
		Package: "skiplist", Work: "at; 1M random int64", Peer: tidwall,
		Size: million, Other: million / 10, Ours: at, Theirs: btreeAt,
		Agree: mapsAgree(random, btreeFill),
	},
	{
		Package: "skiplist", Work: "memory of a pair; 1M random int64", Peer: tidwall, Unit: "bytes",
		Size: million, Rounds: 1, Ours: memory(random, fill), Theirs: memory(random, btreeFill),
		Agree: mapsAgree(random, btreeFill),
	},
	{
		Package: "skiplist", Work: "memory of a pair; 1M ascending int64", Peer: tidwall, Unit: "bytes",
		Size: million, Rounds: 1, Ours: memory(ascending, fill), Theirs: memory(ascending, btreeLoad),
		Agree: mapsAgree(ascending, btreeLoad),
	},
	{
		Package: "zset", Work: "add; 1M members", Peer: bytedance, Vector: true,
		Size: million, Other: million / 10, Rounds: 3, Ours: add(members, zsetFill), Theirs: add(members, gopkgFill),
		Agree: gopkgAgrees,
	},
	{
		Package: "zset", Work: "add; 1M mixed members", Peer: tidwall + " and a map", Vector: true,
		Size: million, Rounds: 3, Ours: add(mixedMembers, zsetFill), Theirs: add(mixedMembers, btreeAndMapFill),
		Agree: btreeAndMapAgree,
	},
	{
		Package: "zset", Work: "rank; 1M members", Peer: bytedance,
		Size: million, Other: million / 10, Rounds: 5, Ours: rank, Theirs: gopkgRank,
		Agree: gopkgAgrees,
	},
	{
		Package: "zset", Work: "range of 100; 1M members", Peer: bytedance, Vector: true,
		Size: million, Other: million / 10, Rounds: 5, Ours: page, Theirs: gopkgPage,
		Agree: gopkgAgrees,
	},
	{
		Package: "zset", Work: "memory of a member, with its 16 bytes; 1M members", Peer: bytedance, Unit: "bytes",
		Size: million, Rounds: 1, Ours: memberMemory(zsetFill), Theirs: memberMemory(gopkgFill),
		Agree: gopkgAgrees,
	},
	{
		Package: "zset", Work: "memory of 100 members of 8 bytes, small integer scores", Peer: "built-in map", Unit: "bytes",
		Size: 100, Rounds: 1, Ours: packedMemory, Theirs: builtinMemory,
		Agree: builtinAgrees,
	},
}

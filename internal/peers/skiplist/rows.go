// Package skiplist compares marrow's skiplist with tidwall/btree, and its sorted
// set with that of bytedance/gopkg.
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
		Size: million, Other: million / 10, Rounds: 3, Ours: set(random), Theirs: btreeSet(random),
	},
	{
		Package: "skiplist", Work: "set; 1M ascending int64", Peer: tidwall,
		Size: million, Rounds: 3, Ours: set(ascending), Theirs: btreeSet(ascending),
	},
	{
		Package: "skiplist", Work: "get; 1M random int64", Peer: tidwall,
		Size: million, Other: million / 10, Ours: get, Theirs: btreeGet,
	},
	{
		Package: "skiplist", Work: "delete; 1M random int64", Peer: tidwall,
		Size: million, Other: million / 10, Rounds: 3, Ours: remove, Theirs: btreeDelete,
	},
	{
		Package: "skiplist", Work: "at; 1M random int64", Peer: tidwall,
		Size: million, Other: million / 10, Ours: at, Theirs: btreeAt,
	},
	{
		Package: "skiplist", Work: "memory of a pair; 1M random int64", Peer: tidwall, Unit: "bytes",
		Size: million, Rounds: 1, Ours: memory(random, fill), Theirs: memory(random, btreeFill),
	},
	{
		Package: "skiplist", Work: "memory of a pair; 1M ascending int64", Peer: tidwall, Unit: "bytes",
		Size: million, Rounds: 1, Ours: memory(ascending, fill), Theirs: memory(ascending, btreeFill),
	},
	{
		Package: "zset", Work: "add; 1M members", Peer: bytedance,
		Size: million, Other: million / 10, Rounds: 3, Ours: add, Theirs: gopkgAdd,
	},
	{
		Package: "zset", Work: "rank; 1M members", Peer: bytedance,
		Size: million, Other: million / 10, Rounds: 5, Ours: rank, Theirs: gopkgRank,
	},
	{
		Package: "zset", Work: "range of 100; 1M members", Peer: bytedance,
		Size: million, Other: million / 10, Rounds: 5, Ours: page, Theirs: gopkgPage,
	},
	{
		Package: "zset", Work: "memory of a member, with its 16 bytes; 1M members", Peer: bytedance, Unit: "bytes",
		Size: million, Rounds: 1, Ours: memberMemory(zsetFill), Theirs: memberMemory(gopkgFill),
	},
	{
		Package: "zset", Work: "memory of 100 members of 8 bytes, small integer scores", Peer: "built-in map", Unit: "bytes",
		Size: 100, Rounds: 1, Ours: packedMemory, Theirs: builtinMemory,
	},
}

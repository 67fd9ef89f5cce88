// Package trie compares marrow's trie with gammazero/radixtree, ahocorasick with
// coregx/ahocorasick and acl with casbin, and measures segment.
//
// Where MARROW_DATA names the folder of real data, English is the Cranfield
// abstracts, and Chinese is jieba's word list and the text of UD_Chinese-GSDSimp.
// Without it both are made up, and the rows say so. The URLs are always made up.
package trie

import "github.com/marrow/marrow/internal/peers/measure"

// Rows lists the comparisons.
var Rows = []measure.Row{
	{
		Package: "trie", Work: "get; 100k URLs", Peer: "radixtree",
		Size: 100_000, Other: 10_000, Ours: get, Theirs: radixGet, Agree: treesAgree,
	},
	{
		Package: "trie", Work: "longest prefix; 100k URLs", Peer: "radixtree",
		Size: 100_000, Other: 10_000, Ours: longestPrefix, Theirs: radixLongestPrefix, Agree: treesAgree,
	},
	{
		Package: "trie", Work: "set; 100k URLs", Peer: "radixtree",
		Size: 100_000, Other: 10_000, Rounds: 5, Ours: timeBuild(buildTree), Theirs: timeBuild(buildRadix), Agree: treesAgree,
	},
	{
		Package: "trie", Work: "memory a key, beside the key's own bytes; 100k URLs", Peer: "radixtree", Unit: "bytes",
		Size: 100_000, Rounds: 1, Ours: weigh(buildTree), Theirs: weigh(buildRadix), Agree: treesAgree,
	},

	{
		Package: "ahocorasick", Work: "all matches, a KB of text; 6 patterns, " + origin("English"), Peer: "coregx",
		Size: 6, Vector: true, Ours: search(english), Theirs: coregxSearch(english), Agree: matchersAgree(english),
	},
	{
		Package: "ahocorasick", Work: "all matches, a KB of text; the 6 commonest words, " + origin("English"), Peer: "coregx",
		Size: 6, Vector: true, Ours: search(commonest), Theirs: coregxSearch(commonest), Agree: matchersAgree(commonest),
	},
	{
		Package: "ahocorasick", Work: "all matches, a KB of text; 10,000 patterns, " + origin("English"), Peer: "coregx",
		Size: 10_000, Other: 1000, Vector: true, Ours: search(english), Theirs: coregxSearch(english), Agree: matchersAgree(english),
	},
	{
		Package: "ahocorasick", Work: "all matches into a new slice, a KB of text; 10,000 patterns, " + origin("English"), Peer: "coregx",
		Size: 10_000, Vector: true, Ours: collect, Theirs: coregxSearch(english), Agree: matchersAgree(english),
	},
	{
		Package: "ahocorasick", Work: "overlapping matches into a new slice, a KB of text; 10,000 patterns, " + origin("English"), Peer: "coregx",
		Size: 10_000, Vector: true, Ours: collectOverlapping, Theirs: coregxOverlapping, Agree: matchersAgree(english),
	},
	{
		Package: "ahocorasick", Work: "all matches, a KB of text; 100,000 patterns, " + origin("Chinese"), Peer: "coregx",
		Size: 100_000, Rounds: 5, Vector: true, Ours: search(chinese), Theirs: coregxSearch(chinese), Agree: matchersAgree(chinese),
	},
	{
		Package: "ahocorasick", Work: "memory; 100,000 patterns, " + origin("Chinese"), Peer: "coregx", Unit: "MB",
		Size: 100_000, Rounds: 1, Ours: weighMatcher(compile), Theirs: weighMatcher(coregxCompile), Agree: matchersAgree(chinese),
	},

	{
		Package: "acl", Work: "check; 100 rules", Peer: "casbin keyMatch",
		Size: 100, Ours: check(hotTargets), Theirs: casbinCheck(casbinRules), Agree: rulesAgree(casbinRules),
	},
	{
		Package: "acl", Work: "check; 100 rules, the same 100 paths again and again", Peer: "casbin, cached",
		Size: 100, Ours: check(hotTargets), Theirs: casbinCheck(casbinCached), Agree: rulesAgree(casbinCached),
	},
	{
		Package: "acl", Work: "check; 100,000 rules, 1,000 in use", Peer: "casbin keyMatch",
		Size: 100_000, Rounds: 3, Ours: check(hotTargets), Theirs: casbinCheck(casbinRules), Agree: rulesAgree(casbinRules),
	},
	{
		Package: "acl", Work: "check; 100,000 rules, all in use",
		Size: 100_000, Ours: check(100_000),
	},

	{
		Package: "segment", Work: "load; 349,046 words, " + origin("Chinese"), Unit: "ms",
		Size: jiebaWords, Rounds: 5, Ours: loadList,
	},
	{
		Package: "segment", Work: "memory; 349,046 words, " + origin("Chinese"), Unit: "MB",
		Size: jiebaWords, Rounds: 1, Ours: weighList,
	},
	{
		Package: "segment", Work: "split a MB of text; 349,046 words, " + origin("Chinese"), Unit: "ms",
		Size: jiebaWords, Ours: splitText,
	},
}

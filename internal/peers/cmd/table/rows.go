package main

import (
	"slices"

	"github.com/marrow/marrow/internal/peers/bitmap"
	"github.com/marrow/marrow/internal/peers/bloom"
	"github.com/marrow/marrow/internal/peers/cache"
	"github.com/marrow/marrow/internal/peers/collections"
	"github.com/marrow/marrow/internal/peers/countmin"
	"github.com/marrow/marrow/internal/peers/cuckoo"
	"github.com/marrow/marrow/internal/peers/dict"
	"github.com/marrow/marrow/internal/peers/geohash"
	"github.com/marrow/marrow/internal/peers/hll"
	"github.com/marrow/marrow/internal/peers/intset"
	"github.com/marrow/marrow/internal/peers/ratelimit"
	"github.com/marrow/marrow/internal/peers/recommend"
	"github.com/marrow/marrow/internal/peers/skiplist"
	"github.com/marrow/marrow/internal/peers/tdigest"
	"github.com/marrow/marrow/internal/peers/topk"
	"github.com/marrow/marrow/internal/peers/trie"
)

var rows = slices.Concat(
	bloom.Rows, cuckoo.Rows, countmin.Rows, topk.Rows, tdigest.Rows,
	hll.Rows, bitmap.Rows, geohash.Rows, skiplist.Rows, dict.Rows, cache.Rows,
	intset.Rows, collections.Rows, ratelimit.Rows, trie.Rows, recommend.Rows,
)

// headlineJobs are those that the README shows.
var headlineJobs = []job{
	{"bloom", "hit; 100k mixed keys at 1%"},
	{"bloom", "batch lookup; 200k mixed keys at 1%"},
	{"hll", "batch add; first 100k mixed keys"},
	{"bitmap", "count; 64 KiB"},
	{"skiplist", "get; 1M random int64"},
	{"cache", "get; 100k entries with TTL, Zipf, all cores"},
	{"ratelimit", "allow; 1M keys"},
}

// Package bloom compares marrow's bloom and scalable with the classic filter of
// bits-and-blooms and the split-block filter of parquet-go.
package bloom

import (
	"fmt"
	"math"
	"slices"

	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/internal/view"
)

const (
	classicName = "bits-and-blooms/bloom"
	parquetName = "parquet-go"
)

// Rows lists the comparisons.
var Rows = slices.Concat(
	match{"bloom", "100k keys at 1%", testkit.Keys, blocked, classic, classicName}.singleRows(),
	match{"bloom", "100k keys at 1%", testkit.Keys, blocked, splitBlock, parquetName}.singleRows(),
	match{"bloom", "100k mixed keys at 1%", testkit.MixedKeys, blocked, splitBlock, parquetName}.singleRows(),
	match{"bloom", "200k mixed keys at 1%", testkit.MixedKeys, blockedBatches, splitBlockBatches, parquetName}.batchRows(),
	[]measure.Row{
		{
			Package: "bloom", Work: "batch lookup; 100M keys at 0.1%", Peer: parquetName,
			Size: 100_000_000, Other: 10_000_000, Vector: true, Ours: batchLookup, Theirs: splitBlockBatchLookup, Agree: largeAgree,
		},
		{
			Package: "bloom", Work: "size; 100M keys at 0.1%", Peer: "RedisBloom's default", Unit: "MB",
			Size: 100_000_000, Rounds: 1, Ours: megabytes, Theirs: redisBloomMegabytes, Agree: redisBloomAgrees,
		},
		{
			Package: "bloom", Work: "measured false positives; 100M keys at 0.1%", Unit: "%",
			Size: 100_000_000, Rounds: 1, Ours: falsePositives,
		},
	},
	match{"scalable", "one layer, 100k keys at 1%", testkit.Keys, oneLayer, classic, classicName}.singleRows(),
	match{"scalable", "grown to four layers, 100k keys at 1%", testkit.Keys, grown, classic, classicName}.singleRows(),
	match{"scalable", "one layer, 200k mixed keys at 1%", testkit.MixedKeys, oneLayerBatches, classic, classicName}.batchRows(),
)

// A match is two filters and the keys that both are given.
type match struct {
	pkg, setting string
	generate     func(seed uint64, n int) []string
	ours, theirs func(n int) contender
	peer         string
}

func (m match) singleRows() []measure.Row {
	rows := []measure.Row{m.row("add", 100_000, m.add), m.row("hit", 100_000, m.hit), m.row("miss", 100_000, m.miss)}
	for i := range rows {
		rows[i].Vector = m.pkg == "bloom" // scalable runs assembly only in batches
	}
	return rows
}

func (m match) batchRows() []measure.Row {
	return []measure.Row{m.row("batch add", 200_000, m.add), m.row("batch lookup", 200_000, m.halfHits)}
}

func (m match) row(work string, size int, run func(c contender, n int) measure.Round) measure.Row {
	return measure.Row{
		Package: m.pkg, Work: work + "; " + m.setting, Peer: m.peer, Size: size, Other: 10 * size, Vector: true,
		Ours:   func(n int) measure.Round { return run(m.ours(n), n) },
		Theirs: func(n int) measure.Round { return run(m.theirs(n), n) },
		Agree:  m.agree,
	}
}

func (m match) keys(seed uint64, n int) [][]byte {
	all := make([][]byte, n)
	for i, key := range m.generate(seed, n) {
		all[i] = view.Bytes(key)
	}
	return all
}

func (m match) members(n int) [][]byte { return m.keys(1, n) }

func (m match) strangers(n int) [][]byte { return m.keys(2, n) }

func (m match) add(c contender, n int) measure.Round {
	members := m.members(n)
	return measure.TimedFresh(n, func() func() int {
		c.clear()
		return func() int {
			c.add(members)
			return n
		}
	})
}

func (m match) hit(c contender, n int) measure.Round { return m.lookup(c, m.members(n)) }

func (m match) miss(c contender, n int) measure.Round { return m.lookup(c, m.strangers(n)) }

// halfHits looks up members and strangers in a random order.
func (m match) halfHits(c contender, n int) measure.Round {
	probes, random := m.members(n), testkit.Rand(3)
	for i, stranger := range m.strangers(n) {
		if random.IntN(2) == 0 {
			probes[i] = stranger
		}
	}
	return m.lookup(c, probes)
}

func (m match) lookup(c contender, probes [][]byte) measure.Round {
	c.add(m.members(len(probes)))
	return measure.Timed(len(probes), func() int { return c.count(probes) })
}

func (m match) agree(n int) error {
	for side, c := range map[string]contender{"marrow": m.ours(n), m.peer: m.theirs(n)} {
		c.add(m.members(n))
		if err := keepsPromise(side, n, c.count(m.members(n)), c.count(m.strangers(n)), rate); err != nil {
			return err
		}
	}
	return nil
}

// keepsPromise checks a filter's answers for n members and n strangers. It allows
// one and a half times the rate, which is what parquet-go's smaller blocks give in
// our number of bytes, and four standard deviations more.
func keepsPromise(side string, n, members, strangers int, rate float64) error {
	expected := 1.5 * rate * float64(n)
	if members != n || float64(strangers) > expected+4*math.Sqrt(expected) {
		return fmt.Errorf("%s finds %d of %d members, and %d of as many strangers", side, members, n, strangers)
	}
	return nil
}

// Package cuckoo compares marrow's cuckoo.Filter with panmari/cuckoofilter, which also has
// 16-bit fingerprints, and cuckoo.Scalable with seiflotfy/cuckoofilter, which has 8.
package cuckoo

import (
	"fmt"
	"math"
	"slices"

	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/internal/view"
)

// The peers round their tables up to a power of two. At these numbers of keys both sides
// have tables of the same size, 87.5% full.
const (
	small = 1 << 17 / 8 * 7 // 256 KiB with 16-bit fingerprints
	large = 1 << 24 / 8 * 7 // 32 MiB
)

// A rival is a peer, and the rate of false positives that its fingerprints allow.
type rival struct {
	name  string
	build func(n int) contender
	rate  float64
}

var (
	wide   = rival{"panmari/cuckoofilter", panmariFilter, 8.0 / 65535}
	narrow = rival{"seiflotfy/cuckoofilter", seiflotfyFilter, 8.0 / 255}
)

// Rows lists the comparisons.
var Rows = slices.Concat(
	match{"cuckoo", "115k keys", testkit.Keys, filter, wide}.singleRows(),
	match{"cuckoo", "115k mixed keys", testkit.MixedKeys, filter, wide}.singleRows(),
	match{"cuckoo", "115k mixed keys", testkit.MixedKeys, filterBatches, wide}.batchRows(),
	[]measure.Row{largeRow("batch add", largeAdd), largeRow("batch lookup", largeLookup)},
	match{"cuckoo.Scalable", "115k keys", testkit.Keys, scalable, narrow}.singleRows(),
	match{"cuckoo.Scalable", "115k mixed keys", testkit.MixedKeys, scalable, narrow}.singleRows(),
	match{"cuckoo.Scalable", "115k mixed keys", testkit.MixedKeys, scalableBatches, narrow}.batchRows(),
)

// A match is two filters and the keys that both are given.
type match struct {
	pkg, setting string
	generate     func(seed uint64, n int) []string
	ours         func(n int) contender
	peer         rival
}

func (m match) singleRows() []measure.Row {
	return []measure.Row{m.row("add", m.add), m.row("hit", m.hit), m.row("miss", m.miss), m.row("delete", m.delete)}
}

func (m match) batchRows() []measure.Row {
	rows := []measure.Row{m.row("batch add", m.add), m.row("batch lookup", m.halfHits)}
	for i := range rows {
		rows[i].Vector = true
	}
	return rows
}

func (m match) row(work string, run func(c contender, n int) measure.Round) measure.Row {
	return measure.Row{
		Package: m.pkg, Work: work + "; " + m.setting, Peer: m.peer.name, Size: small, Other: 8 * small,
		Ours:   func(n int) measure.Round { return run(m.ours(n), n) },
		Theirs: func(n int) measure.Round { return run(m.peer.build(n), n) },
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
		return func() int { return c.add(members) }
	})
}

func (m match) delete(c contender, n int) measure.Round {
	members := m.members(n)
	return measure.TimedFresh(n, func() func() int {
		c.add(members)
		return func() int { return c.delete(members) }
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
	return measure.Timed(len(probes), func() int { return c.lookup(probes) })
}

// agree checks that each side takes, finds and deletes every member, and errs on strangers
// no more than its fingerprints explain.
func (m match) agree(n int) error {
	members, strangers := m.members(n), m.strangers(n)
	expected := m.peer.rate * float64(n)
	for side, c := range map[string]contender{"marrow": m.ours(n), m.peer.name: m.peer.build(n)} {
		added := c.add(members)
		found := c.lookup(members)
		mistaken := c.lookup(strangers)
		deleted := c.delete(members)
		left := c.lookup(members)
		if added != n || found != n || deleted != n || left != 0 || float64(mistaken) > expected+4*math.Sqrt(expected) {
			return fmt.Errorf("of %d keys, %s adds %d, finds %d and %d strangers, deletes %d and then finds %d",
				n, side, added, found, mistaken, deleted, left)
		}
	}
	return nil
}

package skiplist

import (
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/tidwall/btree"

	"github.com/marrow/marrow/internal/peers/measure"
)

// mapsAgree fills both maps, and compares their entries and the answers of Get, At and
// Delete for a sample.
func mapsAgree(order func(int) []int64, build func([]int64) *btree.Map[int64, int64]) func(int) error {
	type answer struct {
		key, value int64
		ok         bool
	}
	return func(n int) error {
		keys := order(n)
		m, peer := fill(keys), build(keys)
		var ours, theirs []answer
		for _, i := range picks(min(n, probes)/4, n) {
			var a, b [3]answer
			a[0].value, a[0].ok = m.Get(keys[i])
			b[0].value, b[0].ok = peer.Get(keys[i])
			a[1].key, a[1].value, a[1].ok = m.At(i)
			b[1].key, b[1].value, b[1].ok = peer.GetAt(i)
			a[2].value, a[2].ok = m.Delete(keys[i])
			b[2].value, b[2].ok = peer.Delete(keys[i])
			ours = append(ours, a[:]...)
			theirs = append(theirs, b[:]...)
		}
		return errors.Join(
			measure.Same(ours, theirs),
			measure.Same(slices.Collect(m.Keys()), peer.Keys()),
			measure.Same(slices.Collect(m.Values()), peer.Values()),
		)
	}
}

func inOrder(members iter.Seq2[string, float64]) (all []scored) {
	for member, score := range members {
		all = append(all, scored{score, member})
	}
	return all
}

// gopkgAgrees fills both sorted sets, and compares the ranks and pages that the rows
// ask for.
func gopkgAgrees(n int) error {
	s, peer := zsetFill(members(n)), gopkgFill(members(n))
	ourRanks, theirRanks := []int{s.Len()}, []int{peer.Len()}
	for _, member := range queries(n) {
		rank, _ := s.Rank(member)
		ourRanks = append(ourRanks, rank)
		theirRanks = append(theirRanks, peer.Rank(member))
	}
	var ourPages, theirPages []scored
	for _, from := range picks(pages, n-pageLen) {
		ourPages = append(ourPages, inOrder(s.Slice(from, from+pageLen))...)
		for _, node := range peer.Range(from, from+pageLen-1) {
			theirPages = append(theirPages, scored{node.Score, node.Value})
		}
	}
	return errors.Join(measure.Same(ourRanks, theirRanks), measure.Same(ourPages, theirPages))
}

func btreeAndMapAgree(n int) error {
	names := mixedMembers(n)
	return measure.Same(inOrder(zsetFill(names).All()), btreeAndMapFill(names).Items())
}

func builtinAgrees(n int) error {
	names := members(n)
	if !maps.Equal(maps.Collect(numbered(names).All()), builtinNumbered(names)) {
		return errors.New("the members or their scores differ")
	}
	return nil
}

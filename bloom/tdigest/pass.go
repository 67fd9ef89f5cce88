package tdigest

import (
	"math"
	"slices"
	"sync"

	"github.com/marrow/marrow/bloom/internal/portable"
)

// A node stands for weight values with the given mean. It is what a pass takes in:
// an old centroid, or a pending value with weight 1.
type node struct {
	mean   float64
	weight int64
}

// A centroid is a node that knows its place. It covers the ranks from before up to
// before + weight.
type centroid struct {
	node
	before int64
}

const centroidSize = 24

// centroids is a list with these invariants:
//   - The means are finite, and none is below the one before.
//   - The weights are positive, and add up to less than 2^63.
//   - Each centroid's before is the sum of the earlier weights.
type centroids []centroid

// count returns the sum of the weights.
func (c centroids) count() int64 {
	if len(c) == 0 {
		return 0
	}
	last := &c[len(c)-1]
	return last.before + last.weight
}

// with appends n to c.
func (c centroids) with(n node) centroids { return append(c, centroid{n, c.count()}) }

// A workspace is the temporary memory of a pass. It is several times the size of a
// sketch, so all sketches share a pool.
type workspace struct {
	sorter
	nodes []node
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// resized returns a slice of n elements with any contents, in s's memory if that fits.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// withPending makes a pass over the centroids and the pending values, and puts the
// result in dst. It does not change s, unless dst is the memory of s's centroids.
func (s *Sketch) withPending(dst centroids) centroids {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	keys := w.sortedKeys(s.pending)
	w.nodes = resized(w.nodes, len(s.centroids)+len(keys))
	nodes := w.nodes

	n, next := 0, 0
	for _, c := range s.centroids {
		for limit := sortKey(c.mean); next < len(keys) && keys[next] < limit; next++ {
			nodes[n] = node{fromSortKey(keys[next]), 1}
			n++
		}
		nodes[n] = c.node
		n++
	}
	for i, key := range keys[next:] {
		nodes[n+i] = node{fromSortKey(key), 1}
	}
	return s.compress(dst, nodes, int64(s.Count()))
}

// withCentroids is withPending for centroids of another sketch.
func (s *Sketch) withCentroids(dst, incoming centroids) centroids {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.nodes = resized(w.nodes, len(s.centroids)+len(incoming))
	total := s.centroids.count() + incoming.count() - incoming[0].before

	own := s.centroids
	for i := range w.nodes {
		if len(incoming) == 0 || len(own) > 0 && own[0].mean <= incoming[0].mean {
			w.nodes[i] = own[0].node
			own = own[1:]
		} else {
			w.nodes[i] = incoming[0].node
			incoming = incoming[1:]
		}
	}
	return s.compress(dst, w.nodes, total)
}

// compress joins neighbours among sorted nodes of the given total weight, and puts
// the resulting centroids in dst.
func (s *Sketch) compress(dst centroids, nodes []node, total int64) centroids {
	n := float64(total)
	limit := sizeLimit{total: total, scale: float64(s.Compression()) * n / (2 * math.Pi * portable.Log(n))}
	dst = limit.compress(dst, nodes)
	// A compression near 1 with a vast count can leave more centroids than a
	// payload may hold.
	for len(dst) >= s.capacity() {
		limit.scale /= 2
		dst = limit.compress(dst[:0], nodes)
	}
	return dst
}

// A sizeLimit says how heavy a centroid may be. Of N values, one at the quantile q
// may hold
//
//	q (1-q) 2π N ln N / compression
//
// of them, which is Dunning and Ertl's scale function k2 with Redis's constant. The
// limit falls to 0 at both ends, so the lowest and highest values stay on their own.
type sizeLimit struct {
	total int64   // N
	scale float64 // compression N / (2π ln N)
}

// allows reports whether one centroid may cover the ranks from up to to. The limit
// must hold at both.
func (l sizeLimit) allows(from, to int64) bool {
	size := float64(to-from) * l.scale
	return size <= float64(from)*float64(l.total-from) && size <= float64(to)*float64(l.total-to)
}

// compress appends the centroids for nodes to the empty dst.
//
// A value that occurs too often for one centroid gets three of its own, such as
//
//	| 7: weight 1 | 7: weight 9,998 | 7: weight 1 |
//
// Queries interpolate between centroids, but take one of weight 1 for an exact
// value. So the outer two keep the answers from blurring into the neighbours', and
// the middle one loses nothing however heavy it is. Redis has no such rule, but
// reads the result in the same way.
func (l sizeLimit) compress(dst centroids, nodes []node) centroids {
	for len(nodes) > 0 {
		start, end, weight := l.nextFrequentValue(nodes, dst.count())
		dst = l.join(dst, nodes[:start])
		if weight > 0 {
			value := nodes[start].mean
			dst = dst.with(node{value, 1})
			if weight > 2 {
				dst = dst.with(node{value, weight - 2})
			}
			dst = dst.with(node{value, 1})
		}
		nodes = nodes[end:]
	}
	return dst
}

// nextFrequentValue finds the first run of equal means that is too heavy for one
// centroid, among nodes that start at the given rank. The run must have two nodes of
// weight 1, since a heavier node may be the mean of unequal values. If there is none,
// the result is an empty run at the end.
func (l sizeLimit) nextFrequentValue(nodes []node, rank int64) (start, end int, weight int64) {
	for start+1 < len(nodes) {
		value := nodes[start].mean
		if nodes[start+1].mean != value {
			rank += nodes[start].weight
			start++
			continue
		}
		singles := 0
		weight = 0
		for end = start; end < len(nodes) && nodes[end].mean == value; end++ {
			weight += nodes[end].weight
			if nodes[end].weight == 1 {
				singles++
			}
		}
		if singles >= 2 && !l.allows(rank, rank+weight) {
			return start, end, weight
		}
		rank += weight
		start = end
	}
	return len(nodes), len(nodes), 0
}

// join appends centroids for nodes to dst. Each takes as many nodes as the limit allows.
func (l sizeLimit) join(dst centroids, nodes []node) centroids {
	if len(nodes) == 0 {
		return dst
	}
	current := centroid{nodes[0], dst.count()}
	for _, next := range nodes[1:] {
		end := current.before + current.weight
		if !l.allows(current.before, end+next.weight) {
			dst = append(dst, current)
			current = centroid{next, end}
			continue
		}
		current.weight += next.weight

		// The operations are in Redis's order, and so round as they do there.
		mean := current.mean + (next.mean-current.mean)*float64(next.weight)/float64(current.weight)
		if mean > next.mean { // it overflowed, or was rounded up
			mean = blend(current.mean, next.mean, float64(next.weight)/float64(current.weight))
		}
		current.mean = mean
	}
	return append(dst, current)
}

// blend returns the number that lies the given share of the way from low up to high.
// It does not compute high - low, which may overflow.
func blend(low, high, share float64) float64 {
	return clamp(float64(low*(1-share))+float64(high*share), low, high)
}

// clamp is max(low, min(x, high)) without the cost of their rules for NaN and -0.
func clamp(x, low, high float64) float64 {
	switch {
	case x < low:
		return low
	case x > high:
		return high
	}
	return x
}

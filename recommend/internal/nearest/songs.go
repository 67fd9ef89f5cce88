package nearest

import (
	"math"
	"sync"

	"github.com/marrow/marrow/recommend/internal/rank"
)

// SongDistance returns the exact distance between two songs.
func (x *Index) SongDistance(metric Metric, a, b uint32) float64 {
	keyTo := metric.keysFrom(&x.Songs.Vectors[a], unweighted)
	return metric.distance(keyTo(&x.Songs.Vectors[b]))
}

// SimilarSongs returns up to k songs that share a listener with song s, nearest first.
func (x *Index) SimilarSongs(metric Metric, s uint32, k int) (similar []Neighbor) {
	sp := x.songSpace(metric)
	sp.search(s, k, func(nearest []rank.Candidate) {
		rank.Sort(nearest)
		similar = sp.appendNeighbors(nil, nearest)
	})
	return similar
}

func (x *Index) songSpace(metric Metric) space {
	return space{
		metric: metric, vectors: x.Songs.Vectors, squares: x.Songs.Squares,
		crossing: x.Users.Vectors, maxCrossingLen: math.MaxInt,
	}
}

// linkSpace leaves outliers out, as each search from one of an outlier's many songs
// would have to read all the others.
func (x *Index) linkSpace(metric Metric) space {
	sp := x.songSpace(metric)
	sp.maxCrossingLen = x.OutlierLen()
	sp.alikeOnly = true
	return sp
}

// A linkList is the links of one song. It never changes once it is made.
type linkList struct {
	links       []Neighbor
	matrixEdits uint64 // when it was made
	songEdits   uint32
}

type linkCache struct {
	mu     sync.RWMutex
	bySong map[uint32]*linkList
}

// maxSetback is the most that one edit takes from a dot product: 5·5 becomes 5·-1.
const maxSetback = 30

// Links appends the songs that song s votes for, in no order: the k nearest of those
// whose vectors point the same way as its own. All calls must have the same metric and k.
//
// A cached list may lag in its distances, but must not keep a link whose listeners
// have left. So each link records how many setbacks the two songs may have between them
// before their dot product could be gone. From then on it is measured at each use.
func (x *Index) Links(dst []Neighbor, metric Metric, s uint32, k int) []Neighbor {
	if !x.worthCaching(s, k) {
		sp := x.linkSpace(metric)
		sp.search(s, k, func(nearest []rank.Candidate) { dst = sp.appendNeighbors(dst, nearest) })
		return dst
	}
	counts := x.Songs.Counts
	list := x.cachedLinks(s)
	if list == nil || !x.tolerates(x.Edits-list.matrixEdits, x.Ratings) ||
		!x.tolerates(uint64(counts[s].Edits-list.songEdits), x.Songs.Vectors[s].Len()) {
		list = x.cacheLinks(metric, s, k)
	}
	if list.matrixEdits == x.Edits {
		return append(dst, list.links...)
	}
	for _, link := range list.links {
		setbacks := counts[s].Setbacks + counts[link.ID].Setbacks
		if int32(setbacks-link.recheckAt) >= 0 { // setbacks >= recheckAt, where both may wrap
			dot := x.linkDot(s, link.ID)
			if dot <= 0 {
				continue
			}
			link.Distance = metric.distance(rank.Round(metric.key(dot, x.Songs.Squares[s], x.Songs.Squares[link.ID])))
		}
		dst = append(dst, link)
	}
	return dst
}

// RefreshLinks does the work that Links would cache, unless that is up to date.
func (x *Index) RefreshLinks(metric Metric, s uint32, k int) {
	if !x.worthCaching(s, k) {
		return
	}
	if list := x.cachedLinks(s); list == nil || list.matrixEdits != x.Edits {
		x.cacheLinks(metric, s, k)
	}
}

// worthCaching is false of a song with so few listeners that its list would
// take far more memory than their ratings, and is quick to work out anyway.
func (x *Index) worthCaching(s uint32, k int) bool {
	return x.Songs.Vectors[s].Len() >= max(8, min(k, x.Songs.Live)/8)
}

func (x *Index) cachedLinks(s uint32) *linkList {
	x.links.mu.RLock()
	defer x.links.mu.RUnlock()
	return x.links.bySong[s]
}

func (x *Index) cacheLinks(metric Metric, s uint32, k int) *linkList {
	counts := x.Songs.Counts
	list := &linkList{matrixEdits: x.Edits, songEdits: counts[s].Edits}
	sp := x.linkSpace(metric)
	sp.search(s, k, func(nearest []rank.Candidate) {
		list.links = sp.appendNeighbors(nil, nearest)
		for i, c := range nearest {
			dot := metric.dotOfKey(c.Key, sp.squares[s], sp.squares[c.ID])
			list.links[i].recheckAt = counts[s].Setbacks + counts[c.ID].Setbacks + uint32(math.Ceil(dot/maxSetback))
		}
	})
	x.links.mu.Lock()
	defer x.links.mu.Unlock()
	if x.links.bySong == nil {
		x.links.bySong = map[uint32]*linkList{}
	}
	x.links.bySong[s] = list
	return list
}

// linkDot returns the dot product of two songs, without the outliers' scores.
func (x *Index) linkDot(a, b uint32) float64 {
	limit := x.OutlierLen()
	withoutOutliers := weighting(func(u uint32) float64 {
		if x.Users.Vectors[u].Len() > limit {
			return 0
		}
		return 1
	})
	return withoutOutliers.dot(&x.Songs.Vectors[a], &x.Songs.Vectors[b])
}

package zset

import (
	"github.com/marrow/marrow/dict"
	"github.com/marrow/marrow/skiplist/internal/bptree"
)

type entry = bptree.Entry[item, struct{}]

// large is the form of a set past the limits of small. Its two halves hold the
// same members, and share their bytes.
type large struct {
	order  bptree.Tree[item, struct{}]
	scores *dict.Map[string, float64]
}

// search returns how many items are below it, and whether it is there.
func (l *large) search(it item) (rank int, present bool) {
	path, found := bptree.FindScored(&l.order, it)
	return l.order.Rank(path), found != nil
}

func (l *large) put(it item) (added bool) {
	old, present := l.scores.Set(it.Member, it.Score)
	if present {
		if old == it.Score {
			return false
		}
		l.unlink(item{Score: old, Member: it.Member})
	}
	l.link(it)
	return !present
}

func (l *large) delete(member string) bool {
	score, present := l.scores.Delete(member)
	if present {
		l.unlink(item{Score: score, Member: member})
	}
	return present
}

func (l *large) deleteSlice(from, to int) {
	for rank := from; rank < to; {
		leaf, slot := l.order.Leaf(rank)
		n := min(len(leaf)-slot, to-rank)
		for _, e := range leaf[slot : slot+n] {
			l.scores.Delete(e.Key.Member)
		}
		rank += n
	}
	l.order.DeleteSlice(from, to)
}

// link adds an item to the order, which must lack it.
func (l *large) link(it item) {
	path, _ := bptree.FindScored(&l.order, it)
	l.order.Insert(path, it, struct{}{})
}

// unlink removes an item from the order, which must have it.
func (l *large) unlink(it item) {
	path, _ := bptree.FindScored(&l.order, it)
	l.order.Delete(path)
}

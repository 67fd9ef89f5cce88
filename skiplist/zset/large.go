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

func (l *large) search(it item) (rank int, present bool) {
	spot, found := bptree.FindScored(&l.order, it)
	return l.order.Rank(spot), found != nil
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
		for ; slot < len(leaf) && rank < to; slot, rank = slot+1, rank+1 {
			l.scores.Delete(leaf[slot].Key.Member)
		}
	}
	l.order.DeleteSlice(from, to)
}

func (l *large) link(it item) {
	spot, _ := bptree.FindScored(&l.order, it)
	l.order.Insert(spot, it, struct{}{})
}

func (l *large) unlink(it item) {
	spot, _ := bptree.FindScored(&l.order, it)
	l.order.Delete(spot)
}

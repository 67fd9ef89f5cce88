package ratelimit

import (
	"sync"
	"time"

	"github.com/marrow/marrow/internal/heap"
	"github.com/marrow/marrow/ratelimit/internal/rule"
)

// A sweep forgets the keys that have refilled. That changes no decision as long as
// such a key's next request is not dated before its refill, so each key is judged
// by a time that it cannot fall behind:
//
//   - A key that goes by the clock is judged by the clock.
//   - A key that TakeAt keeps near the present is too, with a second's allowance.
//   - A replayed key is judged by a watermark, as in stream processing: the earliest
//     time in the latest batch of new replayed keys. One stray time cannot raise it.
//     A whole batch of them can, so the keys that were being limited last are spared.

const (
	// Memory must lie unused for this long before it is given back. A key in
	// steady use may be full again before each request, and would otherwise be
	// dropped and added over and over.
	grace = uint64(time.Second)

	// A call sweeps whole shards until it has looked at this many slots.
	sweepBudget = 16384

	// minBatch is the fewest new keys that make a watermark.
	minBatch = 1024

	// sparedEachShard is how many replayed keys a watermark leaves in a shard, of
	// those that had spent over half of a limit at their last change.
	sparedEachShard = 16
)

// A sweeper is the progress of a Keyed's sweeps. Its lock comes before any shard's.
type sweeper struct {
	mu sync.Mutex

	// The sweep by the clock.
	interval uint64
	cursor   int    // the next shard
	unswept  int    // how many shards this sweep has yet to visit
	lastStep uint64 // when it last went on

	// The sweep of replayed keys.
	replayCursor  int
	batchSize     int
	batchEarliest uint64
}

// sweepInterval is a quarter of the time that a single request is remembered
// for, within a second and a minute.
func sweepInterval(rules []rule.Rule) uint64 {
	var longest uint64
	for _, r := range rules {
		remembered := r.Period
		if r.Kind == rule.Bucket {
			remembered = r.Period / r.Rate
		}
		longest = max(longest, remembered)
	}
	return min(max(longest/4, grace), uint64(time.Minute))
}

// sweepIfDue is small enough to be inlined. now must come from the clock.
func (l *Keyed[K]) sweepIfDue(now uint64) {
	if now >= l.sweepAt.Load() {
		l.sweepStep(now)
	}
}

// sweepStep does the next part of a sweep, unless another call is at it.
func (l *Keyed[K]) sweepStep(now uint64) {
	w := &l.sweeper
	if !w.mu.TryLock() {
		return
	}
	defer w.mu.Unlock()
	if now < l.sweepAt.Load() {
		return
	}
	if w.unswept == 0 || now >= after(w.lastStep, w.interval) {
		w.unswept = shardCount // after a pause, what was swept is due again
	}
	w.lastStep = now

	limits := horizons{fromClock: now, nearPresent: now - grace}
	for seen := 0; seen < sweepBudget && w.unswept > 0; w.unswept-- {
		seen += l.sweepShard(&l.shards[w.cursor], limits)
		w.cursor = (w.cursor + 1) % shardCount
	}
	if w.unswept == 0 {
		l.sweepAt.Store(after(now, w.interval))
	}
}

// sweepReplayed notes the time of a new replayed key, and sweeps some shards when
// that completes a batch. Batches grow with the shards, so that each new key pays
// for a look at a constant number of others.
func (l *Keyed[K]) sweepReplayed(now uint64) {
	w := &l.sweeper
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.batchSize == 0 || now < w.batchEarliest {
		w.batchEarliest = now
	}
	w.batchSize++
	if w.batchSize < max(minBatch, l.Len()/shardCount/4) {
		return
	}
	w.batchSize = 0

	limits := horizons{replayed: w.batchEarliest - grace}
	for seen, visited := 0, 0; seen < sweepBudget && visited < shardCount; visited++ {
		seen += l.sweepShard(&l.shards[w.replayCursor], limits)
		w.replayCursor = (w.replayCursor + 1) % shardCount
	}
}

// horizons holds, for each source of time, the instant by which its keys are
// judged. 0 spares them all.
type horizons [replayed + 1]uint64

// sweepShard returns how many slots it looked at.
func (l *Keyed[K]) sweepShard(s *shard[K], limits horizons) int {
	if s.refillBound.Load() > max(limits[fromClock], limits[replayed]) {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	seen, before, bound := s.slots(), s.count, uint64(never)
	var spared heap.Min[uint64, int] // accounts, by their last change
	for account := range s.slots() {
		o := s.owner(account)
		if o.state != owned {
			continue
		}
		refilledAt, changedAt := s.ledger.refilledAt(account), s.ledger.changedAt(account)
		switch {
		case max(refilledAt, after(changedAt, grace)) > limits[o.source]:
			bound = min(bound, refilledAt)
		case o.source == fromClock:
			s.forgotAt = max(s.forgotAt, refilledAt)
			s.remove(account)
		case o.source == replayed && s.ledger.halfRefilledAt(account) > changedAt:
			bound = min(bound, refilledAt)
			spared.Push(changedAt, account)
			if len(spared) > sparedEachShard {
				s.remove(spared.Pop().Value)
			}
		default:
			s.remove(account)
		}
	}
	l.keys.Add(int64(s.count - before))
	s.refillBound.Store(bound)
	s.shrink()
	return seen
}

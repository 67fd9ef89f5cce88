package ratelimit

import (
	"slices"
	"sort"
)

// A ring is the log of a sliding window: a stamp for each instant at which
// something was spent. Running totals let it count any stretch by one
// subtraction, which is right even if they wrap.
//
// Invariants:
//   - len(stamps) is 0 or a power of two, and the n from head on are in use.
//   - Their times rise strictly, and each stands for a cost of at least 1.
//   - Together they stand for at most rule.MaxSpent.
//
// Stamps that have left the window stay until the next write.
type ring struct {
	stamps  []stamp
	head, n int
	total   uint64 // all that was ever spent
	busyAt  uint64 // when an eighth of the stamps were last in use
}

type stamp struct {
	time        uint64
	totalBefore uint64
}

// at returns stamp i, counting from the oldest.
func (r *ring) at(i int) *stamp { return &r.stamps[(r.head+i)&(len(r.stamps)-1)] }

// spentSince returns what stamp i and all later ones stand for.
func (r *ring) spentSince(i int) uint64 {
	if i == r.n {
		return 0
	}
	return r.total - r.at(i).totalBefore
}

// linearSteps is how many stamps are passed one by one before a binary search.
// Under steady traffic about one stamp expires for each request.
const linearSteps = 4

// expired returns how many stamps have left the window.
func (r *ring) expired(now, window uint64) int {
	for i := range linearSteps {
		if i == r.n || now-r.at(i).time < window {
			return i
		}
	}
	return linearSteps + sort.Search(r.n-linearSteps, func(i int) bool {
		return now-r.at(linearSteps+i).time < window
	})
}

// blockingTime returns the time of the last stamp that must leave the window
// before at most maxUsed is in use. More than that must be in use from stamp
// first on.
func (r *ring) blockingTime(first int, maxUsed uint64) uint64 {
	if r.spentSince(first+1) <= maxUsed {
		return r.at(first).time
	}
	i := sort.Search(r.n-first, func(i int) bool { return r.spentSince(first+i+1) <= maxUsed })
	return r.at(first + i).time
}

// dropExpired removes the stamps that have left the window.
func (r *ring) dropExpired(now, window uint64) {
	gone := r.expired(now, window)
	r.head = (r.head + gone) & (len(r.stamps) - 1)
	r.n -= gone
}

// trySpend records a cost of n unless more than maxUsed is in the window. It is
// the hot path of a sliding window, so it works on local copies of the fields.
func (r *ring) trySpend(now, window, maxUsed, n uint64) bool {
	stamps, head, count := r.stamps, r.head, r.n
	mask := len(stamps) - 1
	for steps := 0; count > 0 && now-stamps[head].time >= window; steps++ {
		if steps == linearSteps {
			gone := r.expired(now, window)
			head = (r.head + gone) & mask
			count = r.n - gone
			break
		}
		head = (head + 1) & mask
		count--
	}
	if count > 0 && r.total-stamps[head].totalBefore > maxUsed {
		return false
	}
	r.head, r.n = head, count

	if count == 0 || stamps[(head+count-1)&mask].time != now {
		if count >= len(stamps)/8 {
			r.busyAt = now
		}
		oversized := len(stamps) > 64 && now-r.busyAt >= grace
		if count == len(stamps) || oversized {
			r.resize()
		}
		*r.at(count) = stamp{now, r.total}
		r.n++
	}
	r.total += n
	return true
}

// refund takes back up to n, the newest first. So a refund that follows its own
// request leaves the log as if that had never come.
func (r *ring) refund(n uint64) {
	n = min(n, r.spentSince(0))
	r.n = sort.Search(r.n, func(i int) bool { return r.spentSince(i) <= n })
	r.total -= n
}

// resize leaves the ring at most half full.
func (r *ring) resize() {
	size := 1
	for size < 2*r.n {
		size *= 2
	}
	stamps := make([]stamp, size)
	copied := copy(stamps[:r.n], r.stamps[r.head:])
	copy(stamps[copied:r.n], r.stamps)
	r.stamps, r.head = stamps, 0
}

func (r ring) clone() ring {
	r.stamps = slices.Clone(r.stamps)
	return r
}

package redisfilter

import (
	"context"
	"fmt"
	"strings"
	"sync"
)

// A server that restarts from a snapshot, or a replica that is promoted while it
// lags, has sound markers but lacks the latest keys. Two things give it away.
//
// A handle remembers how far each shard had come, and every command compares.
// The count shows a step back until other writers have made up the difference.
// The witness, a bit that the latest write set, shows it after that too, since
// no bit is ever cleared within a generation.
//
// A handle that has yet to meet a shard has nothing to compare with. It checks
// instead that the shard is still on the server that stamped it. That errs on
// the safe side: a clean restart or a moved slot changes the server as well. So
// a handle checks the stamp once, and keeps what it finds to itself, whereas a
// step back is proof, which it writes into the marker for every process to see.

var (
	errMissing     = fmt.Errorf("%w: it is missing", ErrLost)
	errRolledBack  = fmt.Errorf("%w: the server went back to an earlier state", ErrLost)
	errOtherServer = fmt.Errorf("%w: its server has restarted or changed, and may lack the latest keys", ErrLost)
	errRecreated   = fmt.Errorf("%w: an empty filter was created in its place", ErrLost)
)

// progress is how far a shard has come. Any shard is as far as the zero value.
type progress struct {
	count   uint64
	witness uint32 // the offset of a bit that is set, or 0
}

// A memory is what a handle has seen of one shard. It is discarded, and a new epoch
// begins, when the shard is rebuilt or the handle accepts a loss. Within an epoch:
//   - generation does not change;
//   - count does not fall;
//   - every state in it was reported before the commands that carry it were sent.
//
// Commands run concurrently and their replies overtake each other, so a reply is
// judged by the memory from before its command was sent, never by a later one.
type memory struct {
	epoch      uint64
	generation generation // 0 until the handle meets the shard
	progress
	acceptances uint32
	retired     generation // one that was replaced or rolled back, and is not to be believed
	verified    bool       // the stamp has been checked
}

type lockedMemory struct {
	mu sync.Mutex
	memory
}

func (f *Filter) lastSeen(shard int) memory {
	slot := &f.memories[shard]
	slot.mu.Lock()
	defer slot.mu.Unlock()
	return slot.memory
}

func (f *Filter) update(shard int, change func(*memory)) {
	slot := &f.memories[shard]
	slot.mu.Lock()
	defer slot.mu.Unlock()
	change(&slot.memory)
}

// startEpoch forgets what was seen, and takes generation g as it comes.
func (m *memory) startEpoch(g, retired generation) {
	*m = memory{epoch: m.epoch + 1, generation: g, retired: retired, verified: m.verified}
}

// A state is a reply's account of a shard that has the handle's shape.
type state struct {
	marker
	trailer
	witnessSet bool
}

func (f *Filter) parseState(shard int, r reply) (state, error) {
	m, err := parseMarker(r.head)
	switch {
	case err != nil:
		return state{}, err
	case m.shape != f.shape:
		return state{}, f.mismatch(m.shape)
	case m.shard != shard:
		return state{}, fmt.Errorf("%w: shard %d is in its place", ErrLost, m.shard)
	}
	t, err := parseTrailer(r.tail)
	if err == nil && uint64(t.lastBit) >= 8*f.trailerStart() {
		err = fmt.Errorf("%w: its trailer is damaged", ErrLost)
	}
	return state{m, t, r.witnessSet}, err
}

func (f *Filter) mismatch(stored shape) error {
	return fmt.Errorf("%w: %s, not %s", ErrMismatch, stored.describe(), f.describe())
}

// behind reports whether s lacks something that the handle has seen.
func (s state) behind(seen memory) bool {
	switch s.generation {
	case seen.retired:
		return true
	case seen.generation:
		return s.count < seen.count || !s.witnessSet
	}
	return s.count != 0 && s.count < seen.count // an earlier build
}

// observe takes in the reply to a command that carried seen. It fails if the
// shard is missing, in another shape or rolled back.
func (f *Filter) observe(ctx context.Context, shard int, seen memory, r reply) (state, error) {
	s, err := f.parseState(shard, r)
	if err != nil {
		return s, err
	}
	if !s.behind(seen) && s.status != rolledBack {
		f.remember(s, seen)
		return s, nil
	}
	if s.behind(seen) {
		f.markRolledBack(ctx, s, seen)
	}
	if seen.verified {
		// The server's other shards went back too, perhaps by keys that no running
		// handle saw. Their stamps will tell.
		for other := range f.shards {
			f.update(other, func(m *memory) { m.verified = false })
		}
	}
	return s, errRolledBack
}

// remember records a state that is not behind seen.
func (f *Filter) remember(s state, seen memory) {
	f.update(s.shard, func(m *memory) {
		if m.epoch == seen.epoch && m.generation != s.generation {
			m.startEpoch(s.generation, m.generation)
			if s.count == 0 {
				m.verified = false // so that the next call gives it a trailer
			}
		}
		if m.generation != s.generation || s.count < m.count {
			return // a later reply has overtaken this one
		}
		m.count = s.count
		m.acceptances = max(m.acceptances, s.acceptances)
		if s.lastBit != 0 {
			m.witness = s.lastBit
		}
	})
}

// markRolledBack acts on the proof that a shard was rolled back to s.
func (f *Filter) markRolledBack(ctx context.Context, s state, seen memory) {
	current := false
	f.update(s.shard, func(m *memory) {
		current = m.epoch == seen.epoch // or else Create or Rebuild has dealt with it
		if current {
			m.retired = s.generation
		}
	})
	// A Create that came after the loss has the last word for other processes.
	if current && s.status == whole && s.acceptances <= seen.acceptances {
		// If this fails, the handle's next command on the shard tries again.
		_, _ = f.amend(ctx, s.marker, progress{}, s.header(), patch{0, s.with(rolledBack).encode()})
	}
}

// header returns the start of the trailer as it is stored. An amendment that
// depends on it fails if another has accepted the shard or given it a trailer.
func (s state) header() string {
	if s.count == 0 {
		return strings.Repeat("\x00", headerSize)
	}
	return s.trailer.encode()[:headerSize]
}

// verify reads a shard's state. Unless the handle has done so before, it checks
// the stamp too, and reports in suspect that another server left it.
func (f *Filter) verify(ctx context.Context, shard int) (s state, suspect bool, err error) {
	seen := f.lastSeen(shard)
	r, err := f.eval(ctx, inspectScript, shard, seen.progress, nil)
	if err != nil {
		return s, false, err
	}
	s, err = f.observe(ctx, shard, seen, r)
	if err != nil {
		return s, false, err
	}
	if len(r.result) > identitySize {
		f.clustered.Store(true)
	}
	server := parseIdentity(r.result)
	if !seen.verified && server.breaksWith(s.stamp) {
		return s, true, nil
	}
	f.completeTrailer(ctx, s, server)
	if !seen.verified {
		f.update(shard, func(m *memory) { m.verified = true })
	}
	return s, false, nil
}

// completeTrailer gives a shard the trailer or the stamp that it lacks. A full server
// refuses that, but can still answer lookups, so a failure is no error.
func (f *Filter) completeTrailer(ctx context.Context, s state, server identity) {
	tail := trailer{count: firstCount(0), stamp: server}.encode()
	switch {
	case s.count == 0 && f.hasTrailer():
		_, _ = f.amend(ctx, s.marker, progress{}, s.header(), patch{f.trailerStart(), tail})
	case s.count != 0 && !s.stamp.known() && server.known():
		_, _ = f.amend(ctx, s.marker, progress{}, s.header(), patch{f.trailerStart() + stampOffset, tail[stampOffset:]})
	}
}

// verifyRest has a handle on a cluster meet all its shards with its first call.
// Otherwise, one whose slot moved before the handle first needed it would look
// like one whose server was replaced.
func (f *Filter) verifyRest(ctx context.Context) {
	if !f.clustered.Load() || f.metAll.Load() || f.metAll.Swap(true) {
		return
	}
	// A shard that fails here is verified by the first call that needs it.
	_ = f.each(ctx, shardRange(0, f.shards), func(shard int) (err error) {
		if !f.lastSeen(shard).verified {
			_, _, err = f.verify(ctx, shard)
		}
		return err
	})
}

// judge returns nil if the bits of a shard in state s can be believed.
func (f *Filter) judge(s state, suspect bool) error {
	switch {
	case s.status == building:
		return ErrIncomplete
	case suspect:
		return errOtherServer
	}
	// After a flush, a process that is just starting cannot tell that there ever
	// was a filter, and may create an empty one. Those that knew the old one can.
	if f.known.Load() == 0 {
		f.known.CompareAndSwap(0, uint64(s.generation))
	}
	if s.generation.rebuilds() == 0 && uint64(s.generation) != f.known.Load() {
		return errRecreated
	}
	return nil
}

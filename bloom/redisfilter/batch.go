package redisfilter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

const (
	// commandBits keeps a lookup, at three arguments a bit, under the 2^20
	// arguments that Redis 6.2 takes.
	commandBits = 1 << 18
	inFlight    = 16
)

// A stateCheck returns nil if the bits of a shard in state s are of use.
type stateCheck func(s state, suspect bool) error

// batch runs command on the bits of all keys. Where judge accepts the shard, it
// calls absent with the index of each key that had a clear bit.
func (f *Filter) batch(ctx context.Context, keys []string, command bitCommand, judge stateCheck, absent func(i int)) error {
	hashes := make([]uint64, len(keys))
	members := map[int][]int{} // the indexes of each shard's keys
	var shards []int
	for i, key := range keys {
		hashes[i] = xxhash.Sum64String(key)
		shard := f.shardOf(hashes[i])
		if members[shard] == nil {
			shards = append(shards, shard)
		}
		members[shard] = append(members[shard], i)
	}
	err := f.each(ctx, shards, func(shard int) (rejection error) {
		for run := range slices.Chunk(members[shard], commandBits/f.hashes) {
			offsets := make([]uint32, 0, len(run)*f.hashes)
			for _, i := range run {
				offsets = f.appendOffsets(offsets, hashes[i])
			}
			a, err := f.access(ctx, shard, command, offsets)
			if err != nil {
				return err
			}
			if err := judge(a.state, a.suspect); err != nil {
				rejection = err
				continue // others may rely on this shard, so the later keys must be stored too
			}
			for n, i := range run {
				if strings.IndexByte(a.was[n*f.hashes:][:f.hashes], 0) >= 0 {
					absent(i)
				}
			}
		}
		return rejection
	})
	err = f.explain(ctx, err)
	f.verifyRest(ctx)
	return err
}

// explain tells a shard that was lost from one that the stored filter, being in
// fewer shards, never had. Every shape has a shard 0.
// Other errors pass through.
func (f *Filter) explain(ctx context.Context, cause error) error {
	if !errors.Is(cause, errMissing) {
		return cause
	}
	head, err := f.head(ctx, 0)
	if err != nil {
		return err
	}
	m, err := parseMarker(head)
	switch {
	case errors.Is(err, ErrUnsupported):
		return err
	case err == nil && m.shape != f.shape:
		return f.mismatch(m.shape)
	}
	return cause
}

// An answer is the outcome of a bitCommand that the shard carried out.
type answer struct {
	state
	suspect bool   // another server stamped the shard
	was     string // each bit's value before the command
}

// access runs one command on a shard. That takes one round trip, except when the
// handle first meets the shard, and for the first write after a rebuild.
func (f *Filter) access(ctx context.Context, shard int, command bitCommand, offsets []uint32) (a answer, err error) {
	if !f.lastSeen(shard).verified {
		_, a.suspect, err = f.verify(ctx, shard)
		if err != nil {
			return a, err
		}
	}
	for {
		seen := f.lastSeen(shard)
		r, err := command(ctx, shard, seen, offsets)
		if err != nil {
			return a, err
		}
		a.state, err = f.observe(ctx, shard, seen, r)
		switch {
		case err != nil:
			return a, err
		case r.result == "" && a.generation != seen.generation:
			continue // declined by a new generation, which observe has recorded
		case len(r.result) != len(offsets):
			return a, fmt.Errorf("%w: %d bits for %d offsets", ErrCorrupt, len(r.result), len(offsets))
		}
		if first := strings.IndexByte(r.result, 0); r.wrote && first >= 0 {
			f.remember(a.afterSetting(offsets[first]), seen)
		}
		a.was = r.result
		return a, nil
	}
}

// afterSetting returns the state that setScript leaves behind, when the first bit
// that it changes is at offset.
func (s state) afterSetting(offset uint32) state {
	s.lastBit = offset
	if s.count != 0 {
		s.count++
	}
	return s
}

// each calls work for all the shards, several at a time, and returns the
// worst error, with the name of its shard.
func (f *Filter) each(ctx context.Context, shards []int, work func(shard int) error) error {
	errs := make([]error, len(shards))
	var taken atomic.Int64
	worker := func() {
		for {
			i := int(taken.Add(1)) - 1
			if i >= len(shards) {
				return
			}
			if err := ctx.Err(); err != nil {
				errs[i] = fmt.Errorf("redisfilter: %w", err)
			} else {
				errs[i] = work(shards[i])
			}
		}
	}
	var others sync.WaitGroup
	for range min(len(shards), inFlight) - 1 {
		others.Go(worker)
	}
	worker()
	others.Wait()

	var worst error
	for i, err := range errs {
		if severity(err) > severity(worst) {
			worst = fmt.Errorf("%w (key %q)", err, f.key(shards[i]))
		}
	}
	return worst
}

// severity orders errors so that none hides one that calls for more care:
// ErrIncomplete promises that the keys were stored, and ErrLost invites a
// rebuild, which would destroy a filter that merely has another shape.
func severity(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrIncomplete):
		return 1
	case errors.Is(err, errMissing): // which may turn out to be ErrMismatch
		return 3
	case errors.Is(err, ErrLost):
		return 2
	}
	return 4
}

// shardRange returns the numbers in [from, to).
func shardRange(from, to int) []int {
	var all []int
	for i := from; i < to; i++ {
		all = append(all, i)
	}
	return all
}

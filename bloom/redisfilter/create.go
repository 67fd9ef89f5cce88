package redisfilter

import (
	"context"
	"errors"
	"fmt"
)

// Nobody owns a creation, so nobody has to be waited for. Whoever makes shard 0
// picks the generation, and every Create that finds shard 0 unfinished does all
// the remaining steps, each of which has no effect the second time:
//
//	make shard 0 --> make the others --> mark those whole --> mark shard 0 whole
//
// A Create that fails gives the creation up by deleting the unfinished shard 0,
// which rules out the last step. The others that were at work then start over.

const createAttempts = 3

var errGivenUp = fmt.Errorf("%w: it was evicted or deleted while the filter was being created", ErrLost)

// Create makes an empty filter, at its full size, if none exists. Otherwise it
// accepts the stored keys as they are, even if their server went back in time,
// and is [Filter.Check]. Many processes may call it at once.
//
// If its context ends or its process dies, the next Create carries on from there.
// After any other failure, such as a server's lack of memory, it deletes the
// shards of the unfinished filter.
//
// Create cannot tell a first start from the loss of every shard, so call it only
// where going on without the lost keys is right. Other handles that saw those keys
// give [ErrLost] until they call Create too, or the filter is rebuilt.
func (f *Filter) Create(ctx context.Context) error {
	var err error
	for range createAttempts {
		err = f.createOnce(ctx)
		if err == nil {
			err = f.acceptAll(ctx)
		}
		if err == nil {
			err = f.Check(ctx)
		}
		// These three mean that another process changed a shard between two steps.
		if !errors.Is(err, errOvertaken) && !errors.Is(err, errGivenUp) && !errors.Is(err, errRolledBack) {
			break
		}
	}
	return err
}

// createOnce starts a creation or joins one, unless a filter is there already.
func (f *Filter) createOnce(ctx context.Context) error {
	found, err := f.inspectAll(ctx)
	if err != nil {
		return err
	}
	// Shard 0 is read after inspectAll. So an unfinished shard that was
	// found in another generation than shard 0's is from a creation given up.
	var head string
	if unused(found) {
		head, err = f.reset(ctx, "", marker{f.shape, 0, newGeneration(0), building}, parseIdentity(found[0].result))
	} else {
		head, err = f.head(ctx, 0)
	}
	if err != nil {
		return err
	}
	first, _ := parseMarker(head) // acceptAll reports what is wrong with it
	if !first.creating() || first.shape != f.shape || first.shard != 0 {
		return nil
	}
	err = f.complete(ctx, first, found)
	if err != nil && ctx.Err() == nil {
		return f.giveUp(ctx, first, err)
	}
	return err
}

// unused reports whether no shard holds anything but an unfinished creation.
func unused(found []reply) bool {
	for _, r := range found {
		if m, _ := parseMarker(r.head); r.head != "" && !m.creating() {
			return false
		}
	}
	return true
}

// complete does what is left of the creation that has first as its shard 0.
func (f *Filter) complete(ctx context.Context, first marker, found []reply) error {
	// Once any shard is whole, all have been made, and one that is missing is lost.
	if unused(found) {
		err := f.each(ctx, shardRange(1, f.shards), func(shard int) (err error) {
			ours := marker{f.shape, shard, first.generation, building}
			if r := found[shard]; r.head != ours.encode() {
				_, err = f.reset(ctx, r.head, ours, parseIdentity(r.result))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	// Making one shard may have evicted another. And if the creation has ended
	// meanwhile, a shard that this call made stands in for one that was lost.
	finished := false
	err := f.each(ctx, shardRange(0, f.shards), func(shard int) error {
		head, err := f.head(ctx, shard)
		if err != nil {
			return err
		}
		m, err := parseMarker(head)
		if err == nil && m.generation != first.generation {
			return errOvertaken
		}
		if shard == 0 && err == nil {
			finished = m.status != building
		}
		return err
	})
	if err != nil || finished {
		return err
	}
	return f.finish(ctx, first.generation)
}

// giveUp deletes the shards of a creation that failed with cause, and returns
// the error for Create. Shards that it cannot reach are replaced by the next.
func (f *Filter) giveUp(ctx context.Context, first marker, cause error) error {
	ended, err := f.deleteIf(ctx, first)
	if err != nil {
		return cause
	}
	_ = f.each(ctx, shardRange(1, f.shards), func(shard int) error {
		m := marker{f.shape, shard, first.generation, building}
		deleted, err := f.deleteIf(ctx, m)
		if ended && !deleted && err == nil { // only then is a whole shard not part of a filter in use
			_, err = f.deleteIf(ctx, m.with(whole))
		}
		return err
	})
	if !ended && errors.Is(cause, errMissing) {
		return errGivenUp
	}
	return cause
}

// acceptAll accepts every shard, provided that all are there and have been built.
func (f *Filter) acceptAll(ctx context.Context) error {
	type finding struct {
		state
		seen   memory
		server identity
	}
	found := make([]finding, f.shards)
	err := f.each(ctx, shardRange(0, f.shards), func(shard int) error {
		seen := f.lastSeen(shard)
		r, err := f.eval(ctx, inspectScript, shard, seen.progress, nil)
		if err != nil {
			return err
		}
		s, err := f.parseState(shard, r)
		if err == nil && s.status == building {
			return ErrIncomplete
		}
		found[shard] = finding{s, seen, parseIdentity(r.result)}
		return err
	})
	if err != nil {
		return err
	}
	f.known.Store(uint64(found[0].generation))
	return f.each(ctx, shardRange(0, f.shards), func(shard int) error {
		return f.accept(ctx, found[shard].state, found[shard].seen, found[shard].server)
	})
}

// accept makes every process take a shard as it is, but for the handles that saw
// it further on. s comes from a command that carried seen.
func (f *Filter) accept(ctx context.Context, s state, seen memory, server identity) error {
	lost := s.status == rolledBack || server.breaksWith(s.stamp)
	patches := []patch{{0, s.with(whole).encode()}}
	if s.count != 0 {
		s.acceptances++
		tail := trailer{acceptances: s.acceptances, stamp: server}.encode()
		patches = append(patches, patch{f.trailerStart(), tail[:headerSize]})
		if server.known() {
			patches = append(patches, patch{f.trailerStart() + stampOffset, tail[stampOffset:]})
		}
	}
	// Without INFO there may have been a loss that only other handles know of.
	if lost || s.behind(seen) || !server.known() {
		_, err := f.amend(ctx, s.marker, progress{}, "", patches...)
		if err != nil && lost {
			return err
		}
	}
	if s.behind(seen) {
		f.update(s.shard, func(m *memory) { m.startEpoch(s.generation, 0) })
	}
	return nil
}

package redisfilter

import (
	"context"
	"errors"
	"fmt"
	"iter"
)

// A cluster has no command that spans shards, so each shard vouches for itself.
// A builder empties all of them and marks them with its generation, then adds
// the keys, then marks as whole each shard that still has that generation. Such
// a shard was there throughout, whatever was lost or rebuilt around it.

const fillBits = 1 << 16 // that Rebuild sends in one batch

var errOvertaken = fmt.Errorf("%w: another process has taken over the build", ErrIncomplete)

// Check reads the state of every shard, and returns nil if the filter is whole.
// Otherwise it gives [ErrLost], [ErrIncomplete], [ErrMismatch], [ErrUnsupported]
// or the client's error. It judges as this handle's lookups do; [Open] judges as
// a process that has just started.
func (f *Filter) Check(ctx context.Context) error {
	return f.each(ctx, shardRange(0, f.shards), func(shard int) error {
		s, suspect, err := f.verify(ctx, shard)
		if err != nil {
			return err
		}
		return f.judge(s, suspect)
	})
}

// Rebuild replaces whatever is stored, in any shape, with a filter of the given
// keys; nil means none. It stops at the first error, its own or that of keys.
// From when it empties a shard until it succeeds, lookups there give
// [ErrIncomplete] in every process, and they go on doing so if it stops halfway.
//
// It empties every shard before it ranges over keys, and keeps what any process
// adds from then on. So no key is missed if writers commit to the database
// before they call Add, and the iterator runs its query only when it starts. Of
// racing Rebuilds one wins, and the others may give ErrIncomplete.
func (f *Filter) Rebuild(ctx context.Context, keys iter.Seq2[string, error]) error {
	found, err := f.inspectAll(ctx)
	if err != nil {
		return err
	}
	var latest generation
	for _, r := range found {
		m, err := parseMarker(r.head)
		if errors.Is(err, ErrUnsupported) {
			return err
		}
		latest = max(latest, m.generation)
	}
	g := newGeneration(max(1, latest.rebuilds()+1))
	if err := f.deleteAll(ctx, f.shards, storedShards(found)); err != nil {
		return err
	}
	takeOver := func(shard int) error { return f.takeOver(ctx, shard, found[shard], g) }
	if err := f.each(ctx, shardRange(0, f.shards), takeOver); err != nil {
		return err
	}
	if keys != nil {
		if err := f.fill(ctx, keys, g); err != nil {
			return err
		}
	}
	if err := f.finish(ctx, g); err != nil {
		return err
	}
	f.known.Store(uint64(g))
	return nil
}

// Drop deletes every shard of the stored filter, whatever its shape. Calls then
// give [ErrLost] in every process. After an error it may be called again.
func (f *Filter) Drop(ctx context.Context) error {
	found, err := f.inspectAll(ctx)
	if err != nil {
		return err
	}
	// The shards that tell how many others there are go last.
	if err := f.deleteAll(ctx, f.shards, storedShards(found)); err != nil {
		return err
	}
	return f.deleteAll(ctx, 0, f.shards)
}

func (f *Filter) deleteAll(ctx context.Context, from, to int) error {
	return f.each(ctx, shardRange(from, to), func(shard int) error { return f.delete(ctx, shard) })
}

// inspectAll returns the reply of inspectScript for each shard, and judges none.
func (f *Filter) inspectAll(ctx context.Context) ([]reply, error) {
	found := make([]reply, f.shards)
	err := f.each(ctx, shardRange(0, f.shards), func(shard int) (err error) {
		found[shard], err = f.eval(ctx, inspectScript, shard, progress{}, nil)
		return err
	})
	return found, err
}

// storedShards returns the highest number of shards that any marker tells of.
func storedShards(found []reply) (n int) {
	for _, r := range found {
		if m, err := parseMarker(r.head); err == nil {
			n = max(n, m.shards)
		}
	}
	return n
}

// takeOver empties a shard for generation g, unless a later one has it.
func (f *Filter) takeOver(ctx context.Context, shard int, found reply, g generation) error {
	ours := marker{f.shape, shard, g, building}
	old := found.head
	for {
		head, err := f.reset(ctx, old, ours, parseIdentity(found.result))
		if err != nil {
			return err
		}
		if head == ours.encode() {
			break
		}
		if rival, _ := parseMarker(head); rival.generation > g { // 0 if there is none
			return errOvertaken
		}
		if head == old {
			return fmt.Errorf("%w: the marker was not replaced", ErrCorrupt)
		}
		old = head
	}
	replaced, _ := parseMarker(old) // generation 0 if there was none
	f.update(shard, func(m *memory) {
		if m.generation != g {
			m.startEpoch(g, replaced.generation)
		}
		m.verified = true
	})
	return nil
}

// fill adds the keys to the shards of generation g.
func (f *Filter) fill(ctx context.Context, keys iter.Seq2[string, error], g generation) error {
	ours := func(s state, _ bool) error {
		if s.generation != g {
			return errOvertaken
		}
		return nil
	}
	pending := make([]string, 0, fillBits/f.hashes)
	for key, err := range keys {
		if err != nil {
			return fmt.Errorf("redisfilter: reading the keys: %w", err)
		}
		pending = append(pending, key)
		if len(pending) < cap(pending) {
			continue
		}
		if err := f.batch(ctx, pending, f.setBits, ours, func(int) {}); err != nil {
			return err
		}
		pending = pending[:0]
	}
	return f.batch(ctx, pending, f.setBits, ours, func(int) {})
}

// finish marks the shards of generation g as whole: shard 0 last, since it tells
// Create whether there is work left.
func (f *Filter) finish(ctx context.Context, g generation) error {
	markWhole := func(shard int) error { return f.markWhole(ctx, marker{f.shape, shard, g, building}) }
	if err := f.each(ctx, shardRange(1, f.shards), markWhole); err != nil {
		return err
	}
	return f.each(ctx, shardRange(0, 1), markWhole)
}

// markWhole completes the shard that has the marker m, unless the server has lost
// keys that this handle saw go in.
func (f *Filter) markWhole(ctx context.Context, m marker) error {
	seen := f.lastSeen(m.shard)
	var reached progress
	switch m.generation {
	case seen.retired:
		if seen.generation != m.generation {
			return errOvertaken
		}
		return errRolledBack
	case seen.generation:
		reached = seen.progress
	}
	r, err := f.amend(ctx, m, reached, "", patch{0, m.with(whole).encode()})
	if err != nil {
		return err
	}
	found, err := parseMarker(r.head)
	switch {
	case err != nil:
		return err
	case found.generation != m.generation:
		return errOvertaken
	case found.status == building && r.result == "":
		return errRolledBack
	}
	s, err := f.parseState(m.shard, r)
	if err == nil && !s.behind(seen) {
		f.remember(s, seen)
	}
	return err
}

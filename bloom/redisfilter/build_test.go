package redisfilter

import (
	"slices"
	"sync"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestOneOfRacingRebuildsWins(t *testing.T) {
	keys := testkit.Keys(1, 20)
	for seed := range uint64(testkit.Size(25, 5)) {
		s := newServer(t)
		f := s.built(t, small, keys)
		s.jitter(seed)
		var wg sync.WaitGroup
		for _, builder := range []*Filter{f, f, s.handle(small), s.handle(small)} {
			wg.Go(func() {
				if err := builder.Rebuild(t.Context(), from(keys, nil)); err != nil {
					wantError(t, "Rebuild", err, ErrIncomplete)
				}
				found := make([]bool, len(keys))
				if err := f.ContainsStringBatch(t.Context(), found, keys); err != nil {
					wantError(t, "Contains", err, ErrIncomplete)
				}
				if count(found) != len(keys) {
					t.Errorf("seed %d: found %d keys", seed, count(found))
				}
			})
		}
		wg.Wait()
		wantAll(t, f, keys, nil)
	}
}

func TestRebuildKeepsKeysAddedMeanwhile(t *testing.T) {
	s, old, late := newServer(t), testkit.Keys(1, 50), testkit.Keys(2, 50)
	other, keys := s.built(t, small, old), testkit.Keys(3, fillBits/20+1) // more than one batch
	wantError(t, "Rebuild", s.handle(small).Rebuild(t.Context(), from(keys[:100], func() error {
		wantAdded(t, other, late, 0, ErrIncomplete)
		wantAll(t, other, keys[:100], ErrIncomplete)
		return nil
	})), nil)
	wantAll(t, other, slices.Concat(keys[:100], late), nil)
	wantFound(t, other, old, 0, nil)
	wantAll(t, s.built(t, Config{Bits: 1 << 20, Hashes: 20}, keys), keys, nil)
}

func TestShardLostDuringARebuild(t *testing.T) {
	for _, keys := range [][]string{nil, testkit.Keys(1, 100)} {
		s := newServer(t)
		f := s.handle(small)
		wantError(t, "Rebuild", f.Rebuild(t.Context(), from(keys, func() error {
			s.call("DEL", f.key(2))
			return nil
		})), ErrLost)
		wantError(t, "Check", f.Check(t.Context()), ErrLost)
	}
}

func TestRebuildAndDropLeaveNoShardOfAnotherShape(t *testing.T) {
	s, keys, wide := newServer(t), testkit.Keys(1, 100), Config{Bits: 10_000, Hashes: 3, Shards: 40}
	old := s.built(t, wide, keys)
	wantAll(t, s.built(t, small, keys), keys, nil)
	wantAll(t, old, keys, ErrMismatch)
	s.wantSize(t, 4)
	s.built(t, wide, keys)
	s.failAfter(10, down)
	wantError(t, "the first Drop", s.handle(small).Drop(t.Context()), errDown)
	s.before = nil
	wantError(t, "the second", s.handle(small).Drop(t.Context()), nil)
	wantAll(t, old, keys, ErrLost)
	s.wantSize(t, 0)
}

func TestAddLeavesABuildInAnotherShapeAlone(t *testing.T) {
	s := newServer(t)
	old := s.built(t, oneShard, nil)
	wantError(t, "Rebuild", s.handle(small).Rebuild(t.Context(), from(nil, func() error {
		before := s.get(old.key(0))
		wantAdded(t, old, late, 0, ErrMismatch)
		if s.get(old.key(0)) != before {
			t.Error("the shard changed")
		}
		return nil
	})), nil)
}

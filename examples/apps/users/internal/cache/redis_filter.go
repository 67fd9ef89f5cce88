package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/marrow/marrow/bloom/redisfilter"
	"github.com/marrow/marrow/examples/apps/users/internal/redisclient"
)

const (
	filterShards = 16
	builderLife  = 30 * time.Second // after the last sign of progress
)

// A sharedFilter is a redisfilter whose capacity changes from one build to the
// next. The key of its name holds the capacity, and expires when a build is due.
type sharedFilter struct {
	client *redisclient.Client
	name   string
	// The handle is kept while the capacity stays: what it has seen is how it
	// notices a server that went back in time.
	last atomic.Pointer[filterHandle]
}

type filterHandle struct {
	*redisfilter.Filter
	capacity int
}

func (s *sharedFilter) open(capacity int) (*redisfilter.Filter, error) {
	return redisfilter.New(s.client.Send, s.name, redisfilter.Config{Capacity: capacity, ErrorRate: filterErrorRate, Shards: filterShards})
}

func (s *sharedFilter) handle(capacity int) (*redisfilter.Filter, error) {
	last := s.last.Load()
	if last != nil && last.capacity == capacity {
		return last.Filter, nil
	}
	f, err := s.open(capacity)
	if err == nil {
		s.last.Store(&filterHandle{f, capacity})
	}
	return f, err
}

var errNoFilter = errors.New("no filter")

// current returns the filter that writers must add to, or errNoFilter.
func (s *sharedFilter) current(ctx context.Context) (*redisfilter.Filter, error) {
	capacity, err := s.client.Get(ctx, s.name).Int()
	if errors.Is(err, redis.Nil) {
		return nil, errNoFilter
	}
	if err != nil {
		return nil, err
	}
	return s.handle(capacity)
}

// add succeeds only if no lookup can call one of the members absent afterwards.
func (s *sharedFilter) add(ctx context.Context, members []string) error {
	if len(members) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.client.Timeout)
	defer cancel()
	f, err := s.current(ctx)
	if err == nil {
		err = f.AddStringBatch(ctx, nil, members)
	}
	if err == nil || errors.Is(err, redisfilter.ErrIncomplete) || errors.Is(err, redisfilter.ErrLost) {
		return nil // a lost shard answers nothing until a build has scanned again
	}
	// They may be missing from a shard that still answers. No filter is better.
	return s.drop(ctx)
}

func (s *sharedFilter) drop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.client.Timeout)
	defer cancel()
	f, err := s.open(1 << 20) // Drop deletes a filter of any shape
	if err != nil {
		return err
	}
	return f.Drop(ctx)
}

func (s *sharedFilter) whole(ctx context.Context) (bool, error) {
	f, err := s.current(ctx)
	if err == nil {
		err = f.Check(ctx)
	}
	for _, cured := range []error{errNoFilter, redisfilter.ErrLost, redisfilter.ErrIncomplete, redisfilter.ErrMismatch} {
		if errors.Is(err, cured) {
			return false, nil
		}
	}
	return err == nil, err
}

// Absent implements [Backend]. Its handle may be outdated: each shard says itself
// whether it is whole and of this shape.
func (b *Redis) Absent(ctx context.Context, key string) bool {
	f := b.filter.last.Load()
	if f == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, b.client.Timeout)
	defer cancel()
	found, err := f.ContainsString(ctx, key)
	return err == nil && !found
}

// BuildFilter implements [Backend]. It lets one instance build at a time, which
// only saves work: builds that race leave a whole filter or none.
func (b *Redis) BuildFilter(ctx context.Context, from FilterSource) error {
	if whole, err := b.filter.whole(ctx); whole || err != nil {
		return err
	}
	builder, me := b.prefix+"builder", rand.Text()
	if won, err := b.client.SetNX(ctx, builder, me, builderLife).Result(); !won {
		return err
	}
	defer run(ctx, b.client, replaceIf, []string{builder}, me) // or else it expires
	if whole, err := b.filter.whole(ctx); whole || err != nil {
		return err // the last builder finished just now
	}

	capacity, err := from.FilterCapacity(ctx)
	if err != nil {
		return err
	}
	f, err := b.filter.handle(capacity)
	if err != nil {
		return err
	}
	// Writers that met shards of the old shape would drop the new ones with them.
	if err := f.Drop(ctx); err != nil {
		return err
	}
	if err := b.client.Set(ctx, b.filter.name, capacity, filterLife).Err(); err != nil {
		return err
	}
	stillBuilding := func() error { return b.client.Set(ctx, builder, me, builderLife).Err() }
	return f.Rebuild(ctx, flatten(from.UserKeys(ctx), stillBuilding))
}

// flatten yields the keys of each batch, and calls progress before it does.
func flatten(batches iter.Seq2[[]string, error], progress func() error) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for keys, err := range batches {
			if err == nil {
				err = progress()
			}
			if err != nil {
				yield("", err)
				return
			}
			for _, key := range keys {
				if !yield(key, nil) {
					return
				}
			}
		}
	}
}

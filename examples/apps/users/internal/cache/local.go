package cache

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/marrow/marrow/bloom"
	"github.com/marrow/marrow/dict/cache"
)

// A local is a [Backend] in this process.
type local struct {
	config cache.Config
	values atomic.Pointer[cache.Cache[string, []byte]]
	filter atomic.Pointer[localFilter] // nil while there is none
}

type localFilter struct {
	keys     *bloom.Concurrent
	began    time.Time
	complete atomic.Bool
}

// NewLocal returns a backend that keeps the cache and the filter in this process.
func NewLocal(entries int, ttl time.Duration) (Backend, error) {
	b := &local{config: cache.Config{Capacity: entries, TTL: ttl}}
	return b, b.Reset(context.Background())
}

func (b *local) Get(_ context.Context, key string) ([]byte, Outcome) {
	if value, ok := b.values.Load().Get(key); ok {
		return value, Hit
	}
	return nil, Miss
}

func (b *local) Fill(ctx context.Context, key string, load Loader) ([]byte, error) {
	return b.values.Load().GetOrLoad(ctx, key, func(ctx context.Context, _ string) ([]byte, error) { return load(ctx) })
}

func (b *local) Absent(_ context.Context, key string) bool {
	f := b.filter.Load()
	return f != nil && f.complete.Load() && !f.keys.ContainsString(key)
}

func (b *local) Invalidate(_ context.Context, keys []string) error {
	if f := b.filter.Load(); f != nil {
		f.keys.AddStringBatch(nil, members(keys))
	}
	values := b.values.Load()
	for _, key := range keys {
		values.Delete(key)
	}
	return nil
}

// Reset leaves the loads under way to fill a cache that nobody reads.
func (b *local) Reset(context.Context) error {
	values, err := cache.New[string, []byte](b.config)
	if err == nil {
		b.values.Store(values)
		b.filter.Store(nil)
	}
	return err
}

// Verify has nothing to check, nor Stamp to note: memory forgets no invalidation.
func (b *local) Verify(_ context.Context, catchUp func() (int64, error)) error {
	_, err := catchUp()
	return err
}

func (b *local) Stamp(context.Context, []string, int64, int64) error { return nil }

func (b *local) BuildFilter(ctx context.Context, from FilterSource) error {
	if f := b.filter.Load(); f != nil && f.complete.Load() && time.Since(f.began) < filterLife {
		return nil
	}
	capacity, err := from.FilterCapacity(ctx)
	if err != nil {
		return err
	}
	f := &localFilter{began: time.Now()}
	f.keys, err = bloom.NewConcurrent(capacity, filterErrorRate)
	if err != nil {
		return err
	}
	b.filter.Store(f)
	for keys, err := range from.UserKeys(ctx) {
		if err != nil {
			return err
		}
		f.keys.AddStringBatch(nil, keys)
	}
	f.complete.Store(true)
	return nil
}

func (b *local) Close() error { return nil }

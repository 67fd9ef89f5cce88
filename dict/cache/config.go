package cache

import (
	"errors"
	"fmt"
	"time"
)

// ErrInvalid reports a [Config] that describes no cache.
var ErrInvalid = errors.New("cache: invalid configuration")

// A Policy chooses the entry that a full cache evicts, if none has expired.
// Reading an entry and setting it both count as a use.
//
// The zero Policy is the one to pick unless you need an exact order. It is an
// S3-FIFO that adapts to its traffic, as the package's overview explains: keys
// that are wanted once leave quickly, and popular ones stay. It is the only
// policy under which reads take no lock. It remembers about twice as many keys as
// it holds, so like the others it gets no hits from a loop over many more than that.
type Policy int

const (
	s3FIFO Policy = iota

	// LFU evicts the entry with the fewest uses, and among those the least
	// recently used. Counts stop at 255. They are halved after every ten uses for
	// each entry of capacity, or 500 uses if that is more. With a Cost hook, the
	// most entries held so far stand in for the capacity.
	//
	// It is the wrong choice when popularity shifts, as it does among a database's
	// rows: a new key is evicted before it can earn a count.
	LFU

	// LRU evicts the entry that has gone unused for longest.
	//
	// It is the wrong choice when many keys are wanted only once, as by a crawler
	// or a scan: each of them pushes out a popular key.
	LRU
)

// A Config describes a cache.
type Config struct {
	// Capacity is the most entries, or with [Hooks.Cost] the greatest total cost.
	// It is at least 1. Memory is taken only as entries arrive.
	Capacity int

	// TTL is how long an entry lives from when it is set, or 0 for no expiry.
	TTL time.Duration

	Policy Policy

	// RefreshAfter is the age from which [Cache.GetOrLoad] reloads an entry behind
	// its caller, or 0 for never. It must be shorter than the TTL, if there is one.
	RefreshAfter time.Duration
}

// Hooks are functions that a cache calls. Either may be nil. They run with no
// lock held, so they may use the cache, and may run in several goroutines at once.
type Hooks[K comparable, V any] struct {
	// Cost weighs an entry when it is set, in bytes for instance. If there is a
	// Cost, the capacity bounds the total. An entry counts as at least 1, since
	// even an empty one takes memory. One that costs more than the capacity replaces
	// its key's value and is evicted at once, while the other entries stay.
	Cost func(K, V) int

	// OnEvict is told once of each entry that the cache drops by itself, because it
	// was evicted or had expired. It is not told of values that are replaced, deleted
	// or cleared. It runs before the call that dropped the entry returns; by then
	// another goroutine may have set the key again.
	OnEvict func(K, V)
}

func (c Config) validate() error {
	switch {
	case c.Capacity <= 0:
		return fmt.Errorf("%w: capacity %d is not positive", ErrInvalid, c.Capacity)
	case c.TTL < 0:
		return fmt.Errorf("%w: TTL %v is negative", ErrInvalid, c.TTL)
	case c.Policy != s3FIFO && c.Policy != LFU && c.Policy != LRU:
		return fmt.Errorf("%w: unknown policy %d", ErrInvalid, c.Policy)
	case c.RefreshAfter < 0:
		return fmt.Errorf("%w: RefreshAfter %v is negative", ErrInvalid, c.RefreshAfter)
	case c.TTL > 0 && c.RefreshAfter >= c.TTL:
		return fmt.Errorf("%w: RefreshAfter %v is not shorter than TTL %v, so entries would expire first", ErrInvalid, c.RefreshAfter, c.TTL)
	}
	return nil
}

const (
	maxUnsharded = 4096 // the greatest capacity that always has a single shard
	maxShards    = 256
)

// shardCount returns a power of two. More shards let more writers work at once,
// but each must have enough entries for its policy to choose as well as one would
// among them all.
func (c Config) shardCount(weighted bool) int {
	if weighted || c.Capacity <= maxUnsharded {
		return 1 // a capacity in cost says nothing of the number of entries
	}
	minEntries := 1024
	if c.Policy != s3FIFO {
		minEntries = 256 // their readers compete for the locks too
	}
	shards := 1
	for shards < maxShards && c.Capacity/shards >= 2*minEntries {
		shards *= 2
	}
	return shards
}

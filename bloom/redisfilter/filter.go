package redisfilter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync/atomic"

	"github.com/marrow/marrow/internal/nocopy"
	"github.com/marrow/marrow/internal/textform"
	"github.com/marrow/marrow/internal/view"
)

var (
	// ErrInvalid reports a missing argument or a [Config] that no filter can have.
	ErrInvalid = errors.New("redisfilter: invalid argument")
	// ErrTooLarge reports a filter of over 128 GiB, or a shard of over 512 MiB.
	ErrTooLarge = errors.New("redisfilter: too large")
	// ErrMismatch reports that the stored filter has another shape.
	ErrMismatch = errors.New("redisfilter: the stored filter has another shape")
	// ErrUnsupported reports a filter stored in another version of the format.
	ErrUnsupported = errors.New("redisfilter: unsupported format")
	// ErrLost reports a shard that was flushed, evicted, dropped or never made, or
	// whose server went back in time or may have. [Filter.Rebuild] mends it, and in
	// the last two cases [Filter.Create] accepts what is there.
	ErrLost = errors.New("redisfilter: shard lost")
	// ErrIncomplete reports a filter that lacks keys, because a [Filter.Rebuild]
	// or [Filter.Create] is under way or stopped halfway.
	ErrIncomplete = errors.New("redisfilter: filter incomplete")
	// ErrCorrupt reports a reply of a type or size that the command cannot give.
	ErrCorrupt = errors.New("redisfilter: unexpected reply")
)

// Do sends args as one command to the primary that owns key, and returns the
// reply as a string, an int64 or a []any of those. It must be safe for concurrent
// use and return when its context ends. It must not send a command again once it
// may have arrived: the second reply would call new keys old.
type Do = func(ctx context.Context, key string, args []string) (any, error)

// A Filter is one process's handle on a shared filter, made by [Open] or [New].
// It stays valid when any process rebuilds the filter in the same shape. The
// zero value is not usable, and a Filter must not be copied.
//
// When a call fails, the keys that it could not judge count as present: found
// is true and added is false. The other keys of a batch have their true results.
// Errors of the client are wrapped and passed on.
type Filter struct {
	_ nocopy.Marker
	handle

	known     atomic.Uint64 // the generation of the first whole shard seen, or 0
	clustered atomic.Bool   // a shard was found on a node of a cluster
	metAll    atomic.Bool   // verifyRest has run
}

// A handle is the part of a Filter that is fixed by New.
type handle struct {
	do   Do
	name string
	shape
	memories []lockedMemory // by shard
}

func (h handle) key(shard int) string { return h.name + ":bloom:" + strconv.Itoa(shard) }

// String returns the filter's name and shape.
func (h handle) String() string {
	return fmt.Sprintf("redisfilter.Filter{%q, %s}", h.name, h.describe())
}

// LogValue is String for package log/slog.
func (h handle) LogValue() slog.Value { return slog.StringValue(h.String()) }

// MarshalText fails with [errors.ErrUnsupported]: the contents are in Redis.
func (handle) MarshalText() ([]byte, error) { return nil, errNoText }

// UnmarshalText fails as MarshalText does.
func (*Filter) UnmarshalText([]byte) error { return errNoText }

var errNoText = textform.Refuse("redisfilter", "Filter", "save its name and Config, and call Open")

// New returns a handle on the filter called name, and sends nothing: it suits a
// service that must start while the server is down or the filter lost. Every
// later call checks the stored shape. Keep the handle: what it has seen of the
// filter is how it notices a server that went back in time.
//
// The shards are the keys name:bloom:0, name:bloom:1 and so on. A {hash tag} in
// the name keeps them all on one node of a cluster.
func New(do Do, name string, c Config) (*Filter, error) {
	if do == nil || name == "" {
		return nil, fmt.Errorf("%w: a filter needs a name and a function that sends commands", ErrInvalid)
	}
	s, err := c.shape()
	if err != nil {
		return nil, err
	}
	return &Filter{handle: handle{do, name, s, make([]lockedMemory, s.shards)}}, nil
}

// Open is [New] for a filter that must be there and whole: it fails as
// [Filter.Check] does, with [ErrMismatch] if c gives another shape. It makes no
// shard and changes no bit.
func Open(ctx context.Context, do Do, name string, c Config) (*Filter, error) {
	f, err := New(do, name, c)
	if err != nil {
		return nil, err
	}
	if err := f.Check(ctx); err != nil {
		return nil, err
	}
	return f, nil
}

// Shape returns the bits, hashes and shards that the filter's [Config] came to.
func (f *Filter) Shape() Config { return f.config() }

// Add inserts key. It returns false if the key was probably there already. Of
// several processes adding one key at once, at most one is told that it is new.
//
// With [ErrIncomplete] the key is stored, but whether it was new is not known.
// After any other error it may or may not be stored.
func (f *Filter) Add(ctx context.Context, key []byte) (added bool, err error) {
	return f.AddString(ctx, view.String(key))
}

// AddString is [Filter.Add] for a string.
func (f *Filter) AddString(ctx context.Context, key string) (added bool, err error) {
	var result [1]bool
	err = f.AddStringBatch(ctx, result[:], []string{key})
	return result[0], err
}

// Contains reports whether key was probably added. False means that the stored
// filter does not have it.
func (f *Filter) Contains(ctx context.Context, key []byte) (bool, error) {
	return f.ContainsString(ctx, view.String(key))
}

// ContainsString is [Filter.Contains] for a string.
func (f *Filter) ContainsString(ctx context.Context, key string) (bool, error) {
	var result [1]bool
	err := f.ContainsStringBatch(ctx, result[:], []string{key})
	return result[0], err
}

// AddBatch adds keys as if one by one, and puts each result of [Filter.Add] in
// added. It gives [ErrIncomplete] only if every key was stored. It panics unless
// added is nil or as long as keys.
func (f *Filter) AddBatch(ctx context.Context, added []bool, keys [][]byte) error {
	return f.AddStringBatch(ctx, added, asStrings(keys))
}

// AddStringBatch is [Filter.AddBatch] for strings.
func (f *Filter) AddStringBatch(ctx context.Context, added []bool, keys []string) error {
	if added != nil {
		mustMatch(added, keys)
	}
	clear(added)
	return f.batch(ctx, keys, f.setBits, f.judge, func(i int) {
		if added != nil {
			added[i] = true
		}
	})
}

// ContainsBatch puts each key's result of [Filter.Contains] in found. It panics
// unless found is as long as keys.
func (f *Filter) ContainsBatch(ctx context.Context, found []bool, keys [][]byte) error {
	return f.ContainsStringBatch(ctx, found, asStrings(keys))
}

// ContainsStringBatch is [Filter.ContainsBatch] for strings.
func (f *Filter) ContainsStringBatch(ctx context.Context, found []bool, keys []string) error {
	mustMatch(found, keys)
	for i := range found {
		found[i] = true
	}
	return f.batch(ctx, keys, f.getBits, f.judge, func(i int) { found[i] = false })
}

func mustMatch(results []bool, keys []string) {
	if len(results) != len(keys) {
		panic(fmt.Sprintf("redisfilter: %d results for a batch of %d keys", len(results), len(keys)))
	}
}

func asStrings(keys [][]byte) []string {
	views := make([]string, len(keys))
	for i, key := range keys {
		views[i] = view.String(key)
	}
	return views
}

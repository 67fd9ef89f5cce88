// Package cache puts a cache and a Bloom filter before the store, in this process
// or in Redis, and never answers with data older than the last acknowledged write.
// Three rules give that:
//
//  1. A write records the keys it makes stale in its own transaction, and
//     invalidates them after the commit.
//  2. Every instance sweeps: it invalidates the recorded keys, then retires the
//     records. It uses the cache for one lease from the start of its last
//     successful sweep, and otherwise reads the database.
//  3. A write that could not invalidate waits one lease before it is
//     acknowledged. By then every instance has swept or stopped using the cache.
//
// An import is such a write. The keys of a process that died after its commit
// are picked up by the next sweep. [Redis] explains what happens when its server
// forgets an invalidation.
package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/intset"
)

const (
	loadTimeout = 30 * time.Second      // of a query for one value, and of a sweep
	timePerKey  = 20 * time.Microsecond // that retiring a record may take
)

// A Loader reads a value from the database. Its errors are never cached.
type Loader func(context.Context) ([]byte, error)

// An Outcome is the result of looking for a value.
type Outcome int

// The outcomes.
const (
	Unsure Outcome = iota // the backend is not to be believed, nor is its filter
	Miss
	Hit
)

// A Backend holds cached values and the filter of users.
type Backend interface {
	Get(ctx context.Context, key string) ([]byte, Outcome)
	// Fill loads a value and keeps it, unless the key was invalidated meanwhile.
	Fill(ctx context.Context, key string, load Loader) ([]byte, error)
	// Absent is true only if no user has the key.
	Absent(ctx context.Context, key string) bool
	// Invalidate drops the keys' values, and adds those that name users to the filter.
	Invalidate(ctx context.Context, keys []string) error
	// Reset drops all values and the filter.
	Reset(ctx context.Context) error
	// Verify makes sure that no invalidation has been forgotten. It calls catchUp,
	// which invalidates the recorded keys and returns the serial of the last sweep
	// that retired any.
	Verify(ctx context.Context, catchUp func() (serial int64, err error)) error
	// Stamp notes that the keys have been invalidated, by the sweep that takes the
	// serial from last to next.
	Stamp(ctx context.Context, keys []string, last, next int64) error
	// BuildFilter builds a filter unless there is one, or one is being built.
	BuildFilter(ctx context.Context, from FilterSource) error
	Close() error
}

// A DB is a store behind a cache. It is safe for concurrent use.
type DB struct {
	*store.Store
	Backend Backend
	// Bypass makes reads skip the cache. Writes still invalidate it, for other instances.
	Bypass atomic.Bool

	lease    time.Duration
	born     time.Time
	trusted  atomic.Int64 // until this long after born, on the monotonic clock
	sweeping sync.Mutex

	hits, misses, filtered atomic.Int64
}

// New returns a DB that reads from the store until its first sweep. All processes
// on one database must have the same lease.
func New(s *store.Store, b Backend, lease time.Duration) *DB {
	return &DB{Store: s, Backend: b, lease: lease, born: time.Now()}
}

// ErrNoUser is the answer of both the filter and a Loader for a user who does not exist.
var ErrNoUser = errors.New("no such user")

// InUse reports whether reads go through the cache.
func (db *DB) InUse() bool {
	return !db.Bypass.Load() && int64(time.Since(db.born)) < db.trusted.Load()
}

// Stats are the counts of one instance since its start.
type Stats struct {
	InUse    bool  `json:"cache_in_use"`
	Hits     int64 `json:"cache_hits"`
	Misses   int64 `json:"cache_misses"`
	Filtered int64 `json:"filtered"`
	Reads    int64 `json:"database_reads"`
}

// Stats returns the counts so far.
func (db *DB) Stats() Stats {
	return Stats{db.InUse(), db.hits.Load(), db.misses.Load(), db.filtered.Load(), db.Reads()}
}

// Get returns a value that the caller must not change.
func (db *DB) Get(ctx context.Context, key string, load Loader) ([]byte, error) {
	var value []byte
	outcome := Unsure
	if db.InUse() {
		value, outcome = db.Backend.Get(ctx, key)
	}
	if outcome == Hit {
		db.hits.Add(1)
		return value, nil
	}
	if outcome == Miss && namesUser(key) && db.Backend.Absent(ctx, key) {
		db.filtered.Add(1)
		return nil, ErrNoUser
	}
	db.misses.Add(1)
	// Other requests may share a load, so it outlives the one that began it.
	detached := func(ctx context.Context) ([]byte, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), loadTimeout)
		defer cancel()
		return load(ctx)
	}
	if outcome == Unsure {
		return detached(ctx)
	}
	return db.Backend.Fill(ctx, key, detached)
}

// GetSet is Get for the ids that a query about one user returns.
func (db *DB) GetSet(ctx context.Context, key, query string, user int64) (*intset.Set, error) {
	stored, err := db.Get(ctx, key, func(ctx context.Context) ([]byte, error) {
		ids, err := store.List(db.Read(ctx), store.Column[int64], query, user)
		if err != nil {
			return nil, err
		}
		return intset.Of(ids...).MarshalBinary()
	})
	if err != nil {
		return nil, err
	}
	set := new(intset.Set)
	return set, set.UnmarshalBinary(stored)
}

// Write runs a transaction, and returns once no reader can see what it replaced.
func (db *DB) Write(ctx context.Context, change func(*store.Tx) error) error {
	stale, err := db.Transact(ctx, change)
	safe := time.Now().Add(db.lease)
	if db.invalidate(context.WithoutCancel(ctx), stale) != nil { // the sweep logs the outage
		time.Sleep(time.Until(safe))
	}
	return err
}

func (db *DB) invalidate(ctx context.Context, keys []string) error {
	switch {
	case len(keys) == 0:
		return nil
	case slices.Contains(keys, EveryKey):
		return db.Backend.Reset(ctx)
	}
	return db.Backend.Invalidate(ctx, keys)
}

// Sweep invalidates the keys of every recorded write, and renews the lease.
func (db *DB) Sweep(ctx context.Context) error {
	db.sweeping.Lock()
	defer db.sweeping.Unlock()
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	for {
		began := time.Since(db.born)
		backlog, err := db.catchUp(ctx)
		if err != nil {
			return fmt.Errorf("the cache is out of use: %w", err)
		}
		if backlog.More {
			if err := db.retire(ctx, backlog); err != nil {
				return err
			}
			continue
		}
		db.trusted.Store(int64(began + db.lease))
		if len(backlog.Keys) > 0 {
			// Busy writers must not cost the lease. The next sweep tries again.
			ctx, cancel := context.WithTimeout(ctx, db.lease/2+time.Duration(len(backlog.Keys))*timePerKey)
			_ = db.retire(ctx, backlog)
			cancel()
		}
		return nil
	}
}

func (db *DB) catchUp(ctx context.Context) (backlog store.Backlog, err error) {
	err = db.Backend.Verify(ctx, func() (int64, error) {
		backlog, err = db.Backlog(ctx)
		if err != nil {
			return 0, err
		}
		return backlog.Serial, db.invalidate(ctx, backlog.Keys)
	})
	return backlog, err
}

func (db *DB) retire(ctx context.Context, backlog store.Backlog) error {
	return db.Retire(ctx, backlog, func(last, next int64) error { return db.Backend.Stamp(ctx, backlog.Keys, last, next) })
}

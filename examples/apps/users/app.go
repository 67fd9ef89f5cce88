package main

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/marrow/marrow/hll"
	"github.com/marrow/marrow/ratelimit/httplimit"
)

type config struct {
	addr, db, redis string
	ttl             time.Duration
	entries         int
	loginRate       int
	hashers         int
	proxies         []netip.Prefix
	columns         string // of the file to import

	// Not flags. Every process on one database must have the same lease.
	lease        time.Duration
	redisTimeout time.Duration
	cost         hashCost
	now          func() time.Time
}

func defaults() config {
	return config{
		addr:         "127.0.0.1:8080",
		ttl:          7 * 24 * time.Hour,
		entries:      1_000_000,
		loginRate:    10,
		hashers:      max(1, runtime.GOMAXPROCS(0)/2),
		lease:        time.Second,
		redisTimeout: 500 * time.Millisecond,
		cost:         hashCost{kibibytes: 19 << 10, passes: 2, lanes: 1},
		now:          time.Now,
	}
}

func (c *config) check() error {
	switch {
	case isPostgres(c.db) && c.redis == "":
		return errors.New("PostgreSQL needs -redis, where the instances share their cache")
	case c.ttl != 0 && c.ttl < time.Millisecond:
		return errors.New("-ttl must be 0, or 1ms or more")
	case c.entries < 1 || c.hashers < 1:
		return errors.New("-cache-entries and -hashers must be 1 or more")
	case c.loginRate < 1 || c.loginRate > 1e6:
		return errors.New("-login-rate must be from 1 to 1000000")
	}
	return nil
}

// An app is one instance: the services, over one store.
type app struct {
	db       *cachedStore
	auth     *authService
	users    *userService
	friends  *friendService
	posts    *postService
	activity *activityService
	handler  http.Handler

	closers []func() error
}

func openApp(ctx context.Context, c config) (_ *app, err error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	s, err := openStore(ctx, c.db)
	if err != nil {
		return nil, err
	}
	a := &app{closers: []func() error{s.close}}
	defer func() {
		if err != nil {
			err = errors.Join(err, a.close())
		}
	}()
	if !isPostgres(c.db) {
		release, err := claimFile(c.db)
		if err != nil {
			return nil, err
		}
		a.closers = append(a.closers, release)
	}
	b, err := openBackend(ctx, c, s)
	if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, b.close)
	perLogin, err := newLimiter(b, "login", c.loginRate)
	if err != nil {
		return nil, err
	}
	perAddress, err := newLimiter(b, "address", 10*c.loginRate)
	if err != nil {
		return nil, err
	}

	a.db = &cachedStore{store: s, backend: b, lease: c.lease, born: time.Now()}
	a.db.bypass.Store(c.ttl == 0)
	a.activity = &activityService{db: a.db, now: c.now, unsaved: map[day]*hll.Sketch{}}
	passwords := &hasher{cost: c.cost, slots: make(chan struct{}, c.hashers), patience: 10 * time.Second}
	a.auth = &authService{db: a.db, passwords: passwords, attempts: perLogin, seen: a.activity.seen, now: c.now}
	a.users = &userService{db: a.db, auth: a.auth, now: c.now}
	a.friends = &friendService{db: a.db, users: a.users}
	a.posts = &postService{db: a.db, users: a.users, now: c.now}
	a.handler = a.routes(perAddress.by(httplimit.ByAddress("", c.proxies...)))
	return a, nil
}

func openBackend(ctx context.Context, c config, s *store) (backend, error) {
	if c.redis == "" {
		return newLocalBackend(c.entries, c.ttl)
	}
	if !isPostgres(c.db) { // the last server may have run without this Redis
		if _, err := s.transact(ctx, func(t *tx) error { t.invalidate(everyKey); return nil }); err != nil {
			return nil, err
		}
	}
	// The prefix has the version of the keys' layout, and the database's birth,
	// so that a new database never meets the entries of an old one.
	born, err := one(s.read(ctx), sql.ErrNoRows, column[int64], `SELECT applied FROM schema_versions WHERE version = 1`)
	if err != nil {
		return nil, err
	}
	return newRedisBackend(c.redis, "users1:"+strconv.FormatInt(born, 36)+":", c.ttl, c.redisTimeout)
}

// start runs the background jobs until close.
func (a *app) start() {
	ctx, cancel := context.WithCancel(context.Background())
	_ = a.db.sweep(ctx) // so that the first requests have the cache; the job logs a failure
	var jobs sync.WaitGroup
	jobs.Go(func() { repeat(ctx, "sweep", a.db.lease/5, a.db.sweep) })
	jobs.Go(func() { repeat(ctx, "filter", a.db.lease, a.db.keepFilter) })
	jobs.Go(func() { repeat(ctx, "activity", time.Second, a.activity.save) })
	jobs.Go(func() { repeat(ctx, "purge", time.Hour, a.auth.purge) })
	a.closers = append(a.closers, func() error {
		cancel()
		jobs.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
		defer cancel()
		return a.activity.save(ctx)
	})
}

// repeat runs a job now and then at intervals. It logs when the job begins to
// fail and when it recovers.
func repeat(ctx context.Context, name string, interval time.Duration, job func(context.Context) error) {
	for failing := false; ctx.Err() == nil; {
		err := job(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("job failing", "job", name, "error", err)
		} else if err == nil && failing {
			slog.Info("job recovered", "job", name)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}

func (a *app) close() (err error) {
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer())
	}
	a.closers = nil
	return err
}

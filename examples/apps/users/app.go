package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/accounts"
	"github.com/marrow/marrow/examples/apps/users/internal/activity"
	"github.com/marrow/marrow/examples/apps/users/internal/auth"
	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/friends"
	"github.com/marrow/marrow/examples/apps/users/internal/limit"
	"github.com/marrow/marrow/examples/apps/users/internal/posts"
	"github.com/marrow/marrow/examples/apps/users/internal/redisclient"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/examples/apps/users/internal/web"
	"github.com/marrow/marrow/ratelimit/httplimit"
)

// An app is one instance: the services, over one store.
type app struct {
	web.API
	lease   time.Duration
	closers []func() error
}

func openApp(ctx context.Context, c config) (*app, error) {
	a := &app{lease: c.lease}
	if err := a.open(ctx, c); err != nil {
		return nil, errors.Join(err, a.close())
	}
	return a, nil
}

func (a *app) open(ctx context.Context, c config) error {
	at, err := store.ParseLocation(c.db)
	if err != nil {
		return err
	}
	if err := c.check(at); err != nil {
		return err
	}
	s, err := a.openStore(ctx, at)
	if err != nil {
		return err
	}
	backend, place, err := a.openBackend(ctx, c, s)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, backend.Close)
	a.DB = cache.New(s, backend, c.lease)
	a.DB.Bypass.Store(c.ttl == 0)
	// The first requests then have the cache. The job logs a failure that may pass.
	for _, err := range []error{a.DB.Sweep(ctx), place.Check(ctx)} {
		if redisclient.Refused(err) {
			return fmt.Errorf("the server of -redis refuses this client: %w", err)
		}
	}
	return a.openServices(c, place)
}

func (a *app) openStore(ctx context.Context, at store.Location) (*store.Store, error) {
	if at.File != "" {
		release, err := store.ClaimFile(at.File)
		if err != nil {
			return nil, err
		}
		a.closers = append(a.closers, release)
	}
	s, err := store.Open(ctx, at)
	if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, s.Close)
	_ = s.Erase(ctx) // before there are writes to hold up; the job logs a failure
	return s, nil
}

// openBackend returns where the cache and the rate limits are kept.
func (a *app) openBackend(ctx context.Context, c config, s *store.Store) (cache.Backend, limit.Place, error) {
	if c.redis == "" {
		backend, err := cache.NewLocal(c.entries, c.ttl)
		return backend, limit.Place{}, err
	}
	created, err := s.Created(ctx)
	if err != nil {
		return nil, limit.Place{}, err
	}
	client, err := redisclient.Open(ctx, c.redis, c.redisTimeout)
	if err != nil {
		return nil, limit.Place{}, err
	}
	a.closers = append(a.closers, client.Close)
	// The prefix has the version of the keys' layout, and the database's birth,
	// so that a new database never meets the entries of an old one.
	prefix := "users2:" + strconv.FormatInt(int64(created), 36) + ":"
	return cache.NewRedis(client, prefix, c.ttl), limit.Place{Redis: client, Prefix: prefix}, nil
}

func (a *app) openServices(c config, place limit.Place) (err error) {
	a.Auth, err = auth.New(a.DB, auth.NewHasher(c.cost, c.hashers, 10*time.Second), place, c.loginRate, c.now)
	if err != nil {
		return err
	}
	a.Accounts, err = accounts.New(a.DB, a.Auth, place, c.lookupRate, c.now)
	if err != nil {
		return err
	}
	a.Accounts.OnDelete = append(a.Accounts.OnDelete, friends.Forget, posts.Forget)
	a.Friends = &friends.Service{DB: a.DB, Accounts: a.Accounts}
	a.Posts = &posts.Service{DB: a.DB, Accounts: a.Accounts, Now: c.now}
	a.Activity = activity.New(a.DB, c.now)
	a.Address = httplimit.ByAddress("", c.proxies...)
	return nil
}

// start runs the background jobs until close.
func (a *app) start() {
	ctx, cancel := context.WithCancel(context.Background())
	var jobs sync.WaitGroup
	jobs.Go(func() { repeat(ctx, "sweep", a.lease/5, a.DB.Sweep) })
	jobs.Go(func() { repeat(ctx, "filter", a.lease, a.DB.KeepFilter) })
	jobs.Go(func() { repeat(ctx, "suggestions", a.lease/2, a.Friends.Precompute) })
	jobs.Go(func() { repeat(ctx, "activity", time.Second, a.Activity.Save) })
	jobs.Go(func() { repeat(ctx, "purge", time.Hour, a.Auth.Purge) })
	jobs.Go(func() { repeat(ctx, "erase", time.Hour, a.DB.Erase) })
	a.closers = append(a.closers, func() error {
		cancel()
		jobs.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), web.RequestTimeout)
		defer cancel()
		return errors.Join(a.Activity.Save(ctx), a.DB.Erase(context.Background()))
	})
}

// repeat runs a job at once and then at intervals. It logs when the job begins to
// fail and when it recovers.
func repeat(ctx context.Context, name string, interval time.Duration, job func(context.Context) error) {
	failing := false
	for ctx.Err() == nil {
		err := job(ctx)
		switch {
		case err != nil && !failing && ctx.Err() == nil:
			slog.Warn("job failing", "job", name, "error", err)
		case err == nil && failing:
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

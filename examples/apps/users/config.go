package main

import (
	"errors"
	"flag"
	"net/netip"
	"runtime"
	"strings"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/auth"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

type config struct {
	addr, db, redis       string
	ttl                   time.Duration
	entries               int
	loginRate, lookupRate int
	hashers               int
	proxies               []netip.Prefix

	// For import.
	columns          string
	dryRun, fillGaps bool

	// Not flags. Every process on one database must have the same lease.
	lease        time.Duration
	redisTimeout time.Duration
	cost         auth.HashCost
	now          func() time.Time
}

func defaults() config {
	return config{
		addr:         "127.0.0.1:8080",
		ttl:          7 * 24 * time.Hour,
		entries:      1_000_000,
		loginRate:    10,
		lookupRate:   60,
		hashers:      max(1, runtime.GOMAXPROCS(0)/2),
		proxies:      []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")},
		lease:        time.Second,
		redisTimeout: 500 * time.Millisecond,
		cost:         auth.DefaultCost,
		now:          time.Now,
	}
}

func (c *config) addFlags(flags *flag.FlagSet) {
	flags.StringVar(&c.addr, "addr", c.addr, "`address` to listen on")
	flags.StringVar(&c.db, "db", "", "SQLite `file`, created if missing, or PostgreSQL's URL or settings")
	flags.StringVar(&c.redis, "redis", "", "`host:port` or redis:// URL for the cache, the filter and the rate limits; for a cluster, several with commas")
	flags.DurationVar(&c.ttl, "ttl", c.ttl, "how long a cache entry lives; 0 sends all reads to the database")
	flags.IntVar(&c.entries, "cache-entries", c.entries, "size of the cache, without -redis")
	flags.IntVar(&c.loginRate, "login-rate", c.loginRate, "wrong passwords a minute for one name from one client; the other limits on logins follow from it")
	flags.IntVar(&c.lookupRate, "lookup-rate", c.lookupRate, "lookups by email or phone an hour for one user, or in the refused sign-ups of one address; an address gets ten times as many in all")
	flags.IntVar(&c.hashers, "hashers", c.hashers, "passwords hashed at once, 19 MiB each")
	flags.Func("proxies", "`networks` besides loopback whose X-Forwarded-For is believed, such as 10.0.0.0/8; none leaves out loopback too", c.addProxies)
	flags.StringVar(&c.columns, "columns", "", "for import, the `user,friend` columns: names in the header, or positions from 1")
	flags.BoolVar(&c.dryRun, "dry-run", false, "for import, report what it would do and change nothing")
	flags.BoolVar(&c.fillGaps, "fill-gaps", false, "for import, also create ids that may have been deleted before the database kept a record")
}

func (c *config) addProxies(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		text = strings.TrimSpace(text)
		if text == "none" {
			c.proxies = nil
			continue
		}
		network, err := netip.ParsePrefix(text)
		if err != nil {
			return err
		}
		c.proxies = append(c.proxies, network)
	}
	return nil
}

// check judges the flags of a server.
func (c *config) check(at store.Location) error {
	switch {
	case c.dryRun || c.fillGaps:
		return errors.New("-dry-run and -fill-gaps are for import")
	case at.Postgres != "" && c.redis == "":
		return errors.New("PostgreSQL needs -redis, where the instances share their cache")
	case c.ttl != 0 && c.ttl < time.Millisecond:
		return errors.New("-ttl must be 0, or 1ms or more")
	case c.entries < 1 || c.hashers < 1:
		return errors.New("-cache-entries and -hashers must be 1 or more")
	case c.loginRate < 1 || c.loginRate > 1e6:
		return errors.New("-login-rate must be from 1 to 1000000")
	case c.lookupRate < 2 || c.lookupRate > 1e6: // a sign-up may count as two
		return errors.New("-lookup-rate must be from 2 to 1000000")
	}
	return nil
}

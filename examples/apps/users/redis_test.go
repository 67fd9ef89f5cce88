//go:build unix

package main

import (
	"context"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

// withoutInfo is the rule of a Redis user who may not run INFO.
var withoutInfo = []string{"app", "on", ">se,cret", "~*", "+@all", "-@dangerous"}

func TestRedisComesBackWithOldData(t *testing.T) {
	t.Parallel()
	for name, event := range map[string]func(s *site, write func()){
		"down during the writes": func(s *site, write func()) {
			s.redis.Do("SAVE")
			s.redis.Stop()
			write()
			s.redis.Restart()
		},
		"restored from before the writes": func(s *site, write func()) {
			s.redis.Do("SAVE")
			write()
			s.redis.Restart()
		},
		"hung during the writes": func(s *site, write func()) {
			s.redis.Signal(syscall.SIGSTOP)
			write()
			s.redis.Signal(syscall.SIGCONT)
		},
		"full during the writes": func(s *site, write func()) {
			s.redis.Do("CONFIG", "SET", "maxmemory", "1")
			write()
			s.redis.Do("CONFIG", "SET", "maxmemory", "0")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "postgres").live()
			a, b := s.pair()
			ada, bob := warm(a, b)
			event(s, func() {
				outdate(ada, bob)
				wantFresh(b, bob)
				if strings.HasPrefix(name, "restored") { // then no record is left to mend it
					eventually(t, "a sweep", func() bool { return a.count("stale_keys") == 0 })
				}
			})
			wantRecovery(bob, b, a)
		})
	}
}

// No jobs run, so the answers must be right before any sweep, and in an instance
// that saw nothing of the writes.
func TestRollbackIsNoticedWithoutInfo(t *testing.T) {
	t.Parallel()
	for _, program := range redistest.Programs(t) {
		for _, retired := range []bool{false, true} {
			t.Run(f("%s/retired=%v", program, retired), func(t *testing.T) {
				s := newSite(t, "postgres")
				server := program.Start(t, append([]string{"--user"}, withoutInfo...)...)
				s.config.redis = "redis://app:se,cret@" + server.Addr
				a, b := s.pair()
				ada, bob := a.join("ada"), a.join("bob")
				a.runJobs()
				warmUp(ada, bob, a, b)
				server.Do("SAVE")
				outdate(ada, bob)
				if retired {
					a.runJobs()
				}
				a.stop()
				server.Restart()
				wantFresh(b, bob)
				b.runJobs()
				wantRecovery(bob, b, s.start())
			})
		}
	}
}

// A lateRollback restores a snapshot between a sweep's invalidation and its stamp.
type lateRollback struct {
	cache.Backend
	server *redistest.Server
}

func (l lateRollback) Stamp(ctx context.Context, keys []string, last, next int64) error {
	l.server.Restart()
	return l.Backend.Stamp(ctx, keys, last, next)
}

func TestRollbackBetweenASweepAndItsStamp(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres")
	a := s.start()
	ada := a.join("ada")
	a.runJobs()
	a.guest().sees("GET /users/1", `"bio":""`)
	s.redis.Do("SAVE")
	ada.want(200, "PATCH /me", `{"bio":"new"}`)
	a.DB.Backend = lateRollback{a.DB.Backend, s.redis}
	a.runJobs()
	same(t, "records left", a.count("stale_keys"), 0)
	a.guest().sees("GET /users/1", `"bio":"new"`)
}

func TestCacheOutlivesItsInstancesAndACleanRestart(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres")
	a := s.start()
	a.join("ada")
	a.runJobs()
	a.guest().want(200, "GET /users/1")
	a.stop()
	s.redis.Do("SAVE")
	s.redis.Restart()
	b := s.start()
	same(t, "queries", b.reads(func() { b.guest().want(200, "GET /users/1") }), 0)
}

func TestRedisThatCannotServeIsRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres")
	addr := s.redis.Addr
	s.redis.Do("ACL", "SETUSER", "reader", "on", ">secret", "~*", "+@all", "-@scripting")
	s.redis.Do("ACL", "SETUSER", "other", "on", ">secret", "~other:*", "+@all")
	s.redis.Do("ACL", "SETUSER", "timeless", "on", ">secret", "~*", "+@all", "-time")
	for list, cause := range map[string]string{
		"redis://nobody:secret@" + addr:   "WRONGPASS",
		"redis://reader:secret@" + addr:   "NOPERM",
		"redis://other:secret@" + addr:    "NOPERM",
		"redis://timeless:secret@" + addr: "refuses this client",
		addr + "," + addr:                 "not a node of a cluster",
	} {
		s.config.redis = list
		s.wantRefusal(cause)
	}
}

func TestOneAddressOfAClusterIsEnough(t *testing.T) {
	t.Parallel()
	s := newSite(t, "cluster")
	s.config.redis, _, _ = strings.Cut(s.config.redis, ",")
	a := s.start()
	ada, bob := a.join("ada"), a.join("bob")
	a.runJobs()
	warmUp(ada, bob, a)
}

// moveSlots moves every slot in which a node has keys. It calls halfway when all
// are moving, with some of each one's keys at either end.
func moveSlots(from, to *redistest.Server, nodes []*redistest.Server, halfway func()) {
	ask := func(args ...string) (texts []string) {
		for _, text := range testkit.Must(from.Send(context.Background(), "", args)).([]any) {
			texts = append(texts, text.(string))
		}
		return texts
	}
	host, port, _ := strings.Cut(to.Addr, ":")
	migrate := func(slot, count string) bool {
		keys := ask("CLUSTER", "GETKEYSINSLOT", slot, count)
		if len(keys) > 0 {
			from.Do(append([]string{"MIGRATE", host, port, "", "0", "60000", "REPLACE", "KEYS"}, keys...)...)
		}
		return len(keys) > 0
	}
	slots := map[string]bool{}
	for _, key := range ask("KEYS", "*") {
		slots[from.Do("CLUSTER", "KEYSLOT", key)] = true
	}
	source, target := from.Do("CLUSTER", "MYID"), to.Do("CLUSTER", "MYID")
	for slot := range slots {
		to.Do("CLUSTER", "SETSLOT", slot, "IMPORTING", source)
		from.Do("CLUSTER", "SETSLOT", slot, "MIGRATING", target)
		migrate(slot, "1")
	}
	halfway()
	for slot := range slots {
		for more := true; more; {
			more = migrate(slot, "1000")
		}
		for _, node := range append([]*redistest.Server{to}, nodes...) {
			node.Do("CLUSTER", "SETSLOT", slot, "NODE", target)
		}
	}
}

// A crowd is enough users to have entries on every node of a cluster.
type crowd struct {
	users   []client
	edition int
}

func (c *crowd) edit() {
	c.edition++
	got := together(len(c.users), func(i int) response { return c.users[i].send("PATCH /me", f(`{"bio":"%d"}`, c.edition)) })
	same(c.users[0].tb, "edits", got, slices.Repeat([]int{200}, len(c.users)))
}

func (c *crowd) wantFresh(in *instance) {
	in.tb.Helper()
	for _, user := range c.users {
		in.guest().sees(f("GET /users/%d", user.id), f(`"bio":"%d"`, c.edition))
	}
}

// wantCached wants right answers until, and once, the cache and the filter are in use.
func (c *crowd) wantCached(instances ...*instance) {
	for _, in := range instances {
		in.tb.Helper()
		eventually(in.tb, "a warm cache", func() bool {
			queries := in.reads(func() {
				c.wantFresh(in)
				in.guest().want(404, "GET /users/999")
			})
			return queries == 0 && in.count("stale_keys") == 0
		})
	}
}

func TestClusterThroughFailures(t *testing.T) {
	t.Parallel()
	s := newSite(t, "postgres").live()
	program := redistest.Programs(t)[0]
	nodes := program.StartCluster(t, 3)
	for _, node := range nodes {
		node.Do(append([]string{"ACL", "SETUSER"}, withoutInfo...)...)
	}
	s.config.redis = "redis://app:se,cret@" + addrsOf(nodes)
	a, b := s.pair()
	var c crowd
	for i := range 16 {
		c.users = append(c.users, a.join(f("u%d", i)))
	}
	c.edit()
	c.wantCached(a, b)
	for _, node := range nodes {
		for _, pattern := range []string{"*}u:*", "*:bloom:*"} {
			if keys := testkit.Must(node.Send(t.Context(), "", []string{"KEYS", pattern})); len(keys.([]any)) == 0 {
				t.Errorf("the node %s has no key like %s", node.Addr, pattern)
			}
		}
	}

	t.Log("slots move")
	moveSlots(nodes[0], nodes[1], nodes, func() {
		c.wantFresh(b)
		c.edit()
		c.wantFresh(b)
	})
	c.wantFresh(b)
	c.edit()
	c.wantCached(b, a)

	t.Log("a node is killed, and comes back from a snapshot")
	nodes[1].Do("SAVE")
	c.edit()
	c.wantCached(b)
	nodes[1].Stop()
	c.wantFresh(b)
	a.join("meanwhile")
	b.guest().want(200, "GET /users?username=meanwhile")
	nodes[1].Restart()
	nodes[1].Do(append([]string{"ACL", "SETUSER"}, withoutInfo...)...)
	c.wantCached(b, a)
	b.guest().want(200, "GET /users?username=meanwhile")

	t.Log("a node is killed, and a replica that lags takes over")
	replica := program.StartReplica(t, nodes[2], nodes)
	replica.Do(append([]string{"ACL", "SETUSER"}, withoutInfo...)...)
	replica.Await("cluster_state:ok", "CLUSTER", "INFO") // it has learned which slots to take
	replica.Do("CONFIG", "SET", "masterauth", "wrong")
	replica.Do("CLIENT", "KILL", "TYPE", "master")
	c.edit()
	c.wantCached(b)
	replica.Await("master_link_status:down", "INFO", "replication")
	nodes[2].Stop()
	replica.Do("CLUSTER", "FAILOVER", "TAKEOVER")
	c.wantCached(b, a)
}

package redisfilter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/marrow/marrow/bloom/redisfilter"
	"github.com/marrow/marrow/internal/integration/clients"
	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

var early, late = testkit.Keys(1, 200), testkit.Keys(2, 1000)

// reconnected waits until the client has replaced its broken connections. It
// touches no filter.
func (r rig) reconnected() {
	r.Helper()
	probe := testkit.Must(redisfilter.New(r.do, "probe", exact))
	inARow := 0
	r.eventually("the servers", func() bool {
		inARow++
		if !errors.Is(probe.Check(r.Context()), redisfilter.ErrLost) {
			inARow = 0
		}
		return inARow == 5
	})
}

// wantRollback checks the handle that added the late keys, and processes that
// start afterwards. These come first, so that they get no help from it.
func (r rig) wantRollback(writer *redisfilter.Filter) {
	r.Helper()
	r.wantOpen(redisfilter.ErrLost)
	r.wantFound(r.handle(exact), late, len(late), redisfilter.ErrLost)
	r.wantFound(writer, late, len(late), redisfilter.ErrLost)
	r.want("Check", writer.Check(r.Context()), redisfilter.ErrLost)

	r.want("Create", r.handle(exact).Create(r.Context()), nil)
	r.wantFound(writer, late, len(late), redisfilter.ErrLost)
	r.wantFound(r.wantOpen(nil), early, len(early), nil)

	r.built(exact, slices.Concat(early, late))
	r.wantFound(writer, late, len(late), nil)
}

func snapshotRestored(r rig) {
	f := r.built(exact, early)
	r.servers[0].Do("SAVE")
	r.wantAdded(f, late, len(late), nil)
	r.servers[0].Restart() // which kills it
	r.reconnected()
	r.wantRollback(f)
}

// The handles keep one address, which leads to another server after a failover.
func TestFailoverToAStaleReplica(t *testing.T) {
	eachProgram(t, func(t *testing.T, program redistest.Program) {
		first, second := program.Start(t), program.Start(t)
		primary := first
		r := rig{T: t, do: func(ctx context.Context, key string, args []string) (any, error) {
			return primary.Send(ctx, key, args)
		}}
		f := r.built(exact, early)
		second.Follow(first)
		r.wantOpen(nil) // gaining a replica loses nothing
		second.Do("REPLICAOF", "NO", "ONE")
		r.wantAdded(f, late, len(late), nil)
		primary = second
		r.wantRollback(f)

		// A server that never restarts gets an older copy back from its former replica.
		f = r.built(exact, early)
		first.Follow(second)
		first.Do("REPLICAOF", "NO", "ONE")
		r.wantAdded(f, late, len(late), nil)
		second.Follow(first)
		second.Do("REPLICAOF", "NO", "ONE")
		r.wantRollback(f)
	})
}

func TestClusterFailoverToAStaleReplica(t *testing.T) {
	eachProgram(t, func(t *testing.T, program redistest.Program) {
		nodes := program.StartCluster(t, 3)
		r := rig{t, nodes, clients.All[0].Open(t, nodes...)}
		do := r.do
		f := testkit.Must(redisfilter.New(func(ctx context.Context, key string, args []string) (any, error) {
			return do(ctx, key, args)
		}, "f", exact))
		r.want("Rebuild", f.Rebuild(t.Context(), from(early)), nil)
		replica := program.StartReplica(t, nodes[0], nodes)

		replica.Do("CONFIG", "SET", "masteruser", "nobody", "masterauth", "none") // so that it cannot catch up
		nodes[0].Do("CLIENT", "KILL", "TYPE", "replica")
		r.wantAdded(f, late, len(late), nil)
		nodes[0].Stop()
		replica.Do("CLUSTER", "FAILOVER", "TAKEOVER")
		r.servers = []*redistest.Server{replica, nodes[1], nodes[2]}
		for _, node := range r.servers {
			node.Await("[[0 5460 [127.0.0.1 "+strings.TrimPrefix(replica.Addr, "127.0.0.1:"), "CLUSTER", "SLOTS")
		}
		do = clients.All[0].Open(t, r.servers...)
		r.do = do
		r.reconnected()
		r.wantRollback(f)
	})
}

func TestSlotsMoveUnderLoad(t *testing.T) {
	eachProgram(t, func(t *testing.T, program redistest.Program) {
		nodes := program.StartCluster(t, 3)
		r := rig{t, nodes, clients.All[0].Open(t, nodes...)}
		roomy := redisfilter.Config{Capacity: 50_000, ErrorRate: 1e-9, Shards: 16}
		r.built(roomy, early)
		idle := r.handle(roomy)
		r.wantFound(idle, early[:1], 1, nil) // it has needed one shard so far

		var moved atomic.Bool
		var started, callers sync.WaitGroup
		for i, client := range clients.All {
			f := testkit.Must(redisfilter.New(client.Open(t, nodes...), "f", roomy))
			r.wantFound(f, early[:1], 1, nil)
			started.Add(2)
			for caller := range 2 {
				callers.Go(func() {
					started.Done()
					for round := 0; round < 1000 && !moved.Load() && !t.Failed(); round++ {
						keys := testkit.Keys(uint64(10+4*round+2*i+caller), 8)
						r.wantAdded(f, keys, len(keys), nil)
						r.wantFound(f, keys, len(keys), nil)
					}
					r.want("Check", f.Check(t.Context()), nil)
				})
			}
		}
		started.Wait()
		for shard := range 16 {
			key := fmt.Sprint("f:bloom:", shard)
			owner := slices.IndexFunc(nodes, func(node *redistest.Server) bool { return node.Do("KEYS", key) != "[]" })
			redistest.MoveSlot(key, nodes[owner], nodes[(owner+1)%3], nodes)
		}
		moved.Store(true)
		callers.Wait()
		r.wantFound(idle, early, len(early), nil)

		// A process that starts now cannot tell the move from a failover, and
		// neither its doubt nor its Create disturbs the others.
		newcomer := r.handle(roomy)
		r.wantAdded(newcomer, late, 0, redisfilter.ErrLost)
		r.wantFound(idle, late, len(late), nil)
		r.want("Create", r.handle(roomy).Create(t.Context()), nil)
		r.wantFound(newcomer, late, len(late), nil)
		r.wantFound(idle, late, len(late), nil)
	})
}

// aclCommands is the list in the package's doc and in docs/scaling.md.
var aclCommands = []string{"+eval", "+bitfield", "+bitfield_ro", "+getrange", "+setrange", "+del"}

func (r rig) asUser(grants ...string) rig {
	rules := []string{"ACL", "SETUSER", "filter", "reset", "on", ">secret", "~f:bloom:*", "~probe:bloom:*"}
	r.servers[0].Do(append(rules, grants...)...)
	client := redis.NewClient(&redis.Options{Addr: r.servers[0].Addr, Username: "filter", Password: "secret"})
	r.Cleanup(func() { _ = client.Close() }) // the server may be gone by then
	r.do = clients.GoRedis(client)
	return r
}

func TestACL(t *testing.T) {
	eachProgram(t, func(t *testing.T, program redistest.Program) {
		admin := single(t, program)
		useAll := func(r rig) error {
			f, ctx := r.handle(exact), t.Context()
			_, addErr := f.AddString(ctx, "before it exists")
			if !errors.Is(addErr, redisfilter.ErrLost) {
				return addErr
			}
			err := errors.Join(f.Create(ctx), f.Rebuild(ctx, from(early)), f.Check(ctx))
			_, lookErr := f.ContainsString(ctx, "x")
			return errors.Join(err, lookErr, f.Drop(ctx))
		}
		for i, missing := range aclCommands {
			admin.onAll("FLUSHALL")
			if useAll(admin.asUser(slices.Delete(slices.Clone(aclCommands), i, i+1)...)) == nil {
				t.Errorf("%s is not needed", missing)
			}
		}
		for _, info := range []string{"+info", "-info"} {
			admin.onAll("FLUSHALL")
			grants := append(slices.Clone(aclCommands), info)
			r := admin.asUser(grants...)
			r.want(info, useAll(r), nil)

			f := r.built(exact, early)
			r.servers[0].Do("SAVE")
			r.wantAdded(f, late, len(late), nil)
			r.servers[0].Restart()
			admin.asUser(grants...) // the restart forgot the user
			r.reconnected()
			if info == "+info" {
				r.wantRollback(f)
				continue
			}
			// Without INFO, a process that starts learns it from a handle that saw more.
			r.wantFound(f, late, len(late), redisfilter.ErrLost)
			r.wantRollback(f)
		}
	})
}

// Without INFO, Create cannot see the loss that it accepts.
func TestCreateWithoutInfoHasTheLastWord(t *testing.T) {
	admin := single(t, redistest.Programs(t)[0])
	r := admin.asUser(aclCommands...)
	f := r.built(exact, early)
	r.servers[0].Do("SAVE")
	r.wantAdded(f, late, len(late), nil)
	r.servers[0].Restart()
	admin.asUser(aclCommands...)
	r.reconnected()
	worker := r.handle(exact)
	r.want("Create", worker.Create(t.Context()), nil)
	r.wantFound(f, late, len(late), redisfilter.ErrLost)
	r.wantAdded(worker, late, len(late), nil)
}

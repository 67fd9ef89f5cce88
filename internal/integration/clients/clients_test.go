package clients

import (
	"reflect"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

// The command arrives, and its connection breaks in place of the reply.
func TestLostReplyIsNotSentAgain(t *testing.T) {
	program := redistest.Programs(t)[0]
	for _, clustered := range []bool{false, true} {
		server := program.Start(t)
		if clustered {
			server = program.StartCluster(t, 1)[0]
		}
		proxy := server.StartProxy()
		addresses := []string{proxy.Addr}
		if clustered {
			_, port, _ := strings.Cut(proxy.Addr, ":")
			server.Do("CONFIG", "SET", "cluster-announce-port", port)
			addresses = append(addresses, proxy.Addr) // to go-redis, two mean a cluster
		}
		for _, client := range All {
			var behindProxy []*redistest.Server
			for _, addr := range addresses {
				behindProxy = append(behindProxy, &redistest.Server{Addr: addr})
			}
			do, key := client.Open(t, behindProxy...), "count:"+client.Name
			proxy.LoseReply(key)
			reply, err := do(t.Context(), key, []string{"EVAL", "return redis.call('INCR', KEYS[1])", "1", key})
			if runs := server.Do("GET", key); err == nil || runs != "1" {
				t.Errorf("%s, cluster %v: ran %s times, and gave %v, %v", client.Name, clustered, runs, reply, err)
			}
		}
	}
}

func TestRepliesAndRouting(t *testing.T) {
	program := redistest.Programs(t)[0]
	for layout, servers := range map[string][]*redistest.Server{"server": {program.Start(t)}, "cluster": program.StartCluster(t, 3)} {
		for _, client := range All {
			t.Run(layout+"/"+client.Name, func(t *testing.T) {
				do := client.Open(t, servers...)
				for _, key := range testkit.Keys(1, 20) {
					for _, c := range []struct {
						args []string
						want any
					}{
						{[]string{"SET", key, "\xff\x00"}, "OK"},
						{[]string{"STRLEN", key}, int64(2)},
						{[]string{"BITFIELD", key, "GET", "u8", "0"}, []any{int64(255)}},
						{[]string{"EVAL", "return {7, redis.call('GET', KEYS[1])}", "1", key}, []any{int64(7), "\xff\x00"}},
					} {
						if got, err := do(t.Context(), key, c.args); err != nil || !reflect.DeepEqual(got, c.want) {
							t.Fatalf("%q gave %#v, %v; want %#v", c.args, got, err, c.want)
						}
					}
				}
				_, err := do(t.Context(), "k", []string{"EVALSHA", strings.Repeat("0", 40), "1", "k"})
				if err == nil || !strings.Contains(err.Error(), "NOSCRIPT") {
					t.Errorf("an unknown script gave %v", err)
				}
			})
		}
		for _, s := range servers {
			if stats := s.Do("INFO", "errorstats"); strings.Contains(stats, "MOVED") {
				t.Errorf("commands went to the wrong node:\n%s", stats)
			}
		}
	}
}

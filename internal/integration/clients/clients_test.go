package clients

import (
	"reflect"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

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

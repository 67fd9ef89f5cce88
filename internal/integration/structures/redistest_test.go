package structures

import (
	"net"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/marrow/marrow/internal/redistest"
)

// Package redistest lives in the root module, whose tests start no server, so
// it is tested here.

func TestRestartKeepsOnlyWhatWasSaved(t *testing.T) {
	for _, program := range redistest.Programs(t) {
		s := program.Start(t)
		s.Do("SET", "saved", "a")
		s.Do("SAVE")
		s.Do("SET", "lost", "b")
		s.Restart()
		if saved, lost := s.Do("GET", "saved"), s.Do("EXISTS", "lost"); saved != "a" || lost != "0" {
			t.Errorf("%s: GET gave %q and EXISTS %q", program, saved, lost)
		}
		s.Stop()
		l, err := net.Listen("tcp", s.Addr)
		if err == nil {
			err = l.Close()
		}
		if err != nil {
			t.Errorf("%s still holds its port: %v", program, err)
		}
	}
}

func TestClusterSharesTheKeys(t *testing.T) {
	nodes := redistest.Programs(t)[0].StartCluster(t, 3)
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[0].Addr}})
	defer closeClient(t, client)
	for i := range 30 {
		must(t, client.Set(t.Context(), strconv.Itoa(i), i, 0).Err())
	}
	for _, node := range nodes {
		if node.Do("DBSIZE") == "0" {
			t.Errorf("%s holds no key", node.Addr)
		}
	}
}

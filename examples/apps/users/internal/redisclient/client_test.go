package redisclient

import (
	"strings"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/redistest"
)

// The command reaches a cluster, whose client would retry, and its connection
// breaks in place of the reply.
func TestLostReplyIsNotSentAgain(t *testing.T) {
	server := redistest.Programs(t)[0].StartCluster(t, 1)[0]
	proxy := server.StartProxy()
	_, port, _ := strings.Cut(proxy.Addr, ":")
	server.Do("CONFIG", "SET", "cluster-announce-port", port)
	c, err := Open(t.Context(), proxy.Addr, time.Minute)
	if err != nil || !c.Clustered() {
		t.Fatalf("opening a cluster gave %v", err)
	}
	defer func() { _ = c.Close() }() // its connection is broken

	proxy.LoseReply("counted")
	reply, err := c.Send(t.Context(), "counted", []string{"EVAL", "return redis.call('INCR', KEYS[1])", "1", "counted"})
	if runs := server.Do("GET", "counted"); err == nil || runs != "1" {
		t.Errorf("ran %s times, and gave %v, %v", runs, reply, err)
	}
}

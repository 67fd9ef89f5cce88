package redistest

import (
	"net"
	"strconv"
	"strings"
	"testing"
)

// StartCluster runs a cluster of n primaries that share the slots evenly, and
// returns once each of them serves. It needs Redis 7 or later.
func (p Program) StartCluster(tb testing.TB, n int) []*Server {
	tb.Helper()
	const slots = 16384
	nodes := make([]*Server, n)
	for i := range nodes {
		nodes[i] = p.start(tb, true, nil)
		nodes[i].Do("CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		nodes[i].Do("CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slots/n), strconv.Itoa((i+1)*slots/n-1))
		for _, earlier := range nodes[:i] {
			earlier.meet(nodes[i])
		}
	}
	for _, node := range nodes {
		node.Await("cluster_state:ok", "CLUSTER", "INFO")
	}
	return nodes
}

func (s *Server) hostPort() (host, port string) {
	host, port, _ = net.SplitHostPort(s.Addr) // launchOnFreePort built it
	return host, port
}

func (s *Server) meet(other *Server) {
	s.tb.Helper()
	host, port := other.hostPort()
	s.Do("CLUSTER", "MEET", host, port, other.bus)
}

// Await sends a command until its reply holds text.
func (s *Server) Await(text string, args ...string) {
	s.tb.Helper()
	if !s.await(func() bool { return strings.Contains(s.Do(args...), text) }) {
		s.tb.Fatalf("%s never gave %q; the log of %s:\n%s", args, text, s.Addr, s.log())
	}
}

// Follow makes the server a replica of primary, and returns once it has a copy.
func (s *Server) Follow(primary *Server) {
	s.tb.Helper()
	primary.Do("CONFIG", "SET", "repl-diskless-sync-delay", "0")
	host, port := primary.hostPort()
	s.Do("REPLICAOF", host, port)
	s.Await("master_link_status:up", "INFO", "replication")
}

// StartReplica adds a replica of primary to the cluster of nodes, and returns
// once it has a copy and all of them know of it.
func (p Program) StartReplica(tb testing.TB, primary *Server, nodes []*Server) *Server {
	tb.Helper()
	replica := p.start(tb, true, nil)
	for _, node := range nodes {
		node.meet(replica)
		replica.meet(node)
	}
	for _, node := range nodes {
		replica.Await(node.Do("CLUSTER", "MYID"), "CLUSTER", "NODES")
		node.Await(replica.Do("CLUSTER", "MYID"), "CLUSTER", "NODES")
	}
	primary.Do("CONFIG", "SET", "repl-diskless-sync-delay", "0")
	replica.Do("CLUSTER", "REPLICATE", primary.Do("CLUSTER", "MYID"))
	replica.Await("master_link_status:up", "INFO", "replication")
	// A takeover claims only the slots that the replica has heard its primary serves, and
	// the others accept it most surely from a node that they know as that primary's replica.
	replica.Await("cluster_state:ok", "CLUSTER", "INFO")
	for _, node := range nodes {
		node.Await(replica.Do("CLUSTER", "MYID"), "CLUSTER", "REPLICAS", primary.Do("CLUSTER", "MYID"))
	}
	return replica
}

// MoveSlot moves the slot of key, which must hold no other key, from one node of
// a cluster to another, in the steps that redis-cli's resharding takes.
func MoveSlot(key string, from, to *Server, nodes []*Server) {
	from.tb.Helper()
	slot := from.Do("CLUSTER", "KEYSLOT", key)
	source, target := from.Do("CLUSTER", "MYID"), to.Do("CLUSTER", "MYID")
	to.Do("CLUSTER", "SETSLOT", slot, "IMPORTING", source)
	from.Do("CLUSTER", "SETSLOT", slot, "MIGRATING", target)
	host, port := to.hostPort()
	from.Do("MIGRATE", host, port, key, "0", strconv.FormatInt(patience.Milliseconds(), 10))
	to.Do("CLUSTER", "SETSLOT", slot, "NODE", target)
	for _, node := range nodes {
		node.Do("CLUSTER", "SETSLOT", slot, "NODE", target)
	}
}

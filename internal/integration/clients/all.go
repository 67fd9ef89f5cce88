package clients

import (
	"testing"

	"github.com/marrow/marrow/internal/redistest"
)

// A Client is one of the client libraries.
type Client struct {
	Name string

	// Open connects to one server, or to the nodes of a cluster, until the test ends.
	Open func(tb testing.TB, servers ...*redistest.Server) Do
}

// All lists the client libraries, for a test to run over.
var All = []Client{
	{"go-redis", func(tb testing.TB, servers ...*redistest.Server) Do {
		client := DialGoRedis(addrs(servers)...)
		tb.Cleanup(func() { _ = client.Close() }) // the server may be gone by then
		return GoRedis(client)
	}},
	{"valkey-go", func(tb testing.TB, servers ...*redistest.Server) Do {
		tb.Helper()
		client, err := DialValkey(addrs(servers)...)
		if err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(client.Close)
		return Valkey(client)
	}},
}

func addrs(servers []*redistest.Server) []string {
	all := make([]string, len(servers))
	for i, s := range servers {
		all[i] = s.Addr
	}
	return all
}

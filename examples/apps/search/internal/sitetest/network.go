package sitetest

import (
	"context"
	"net"
	"net/http"
	"sync"
	"testing"
)

var aliases sync.Map // from a host and port to the address that stands in for it

// StayOnLoopback makes the default transport, and its later copies, panic
// rather than connect to another machine. Call it from TestMain.
func StayOnLoopback() {
	transport := http.DefaultTransport.(*http.Transport)
	transport.Proxy = nil
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if alias, ok := aliases.Load(address); ok {
			address = alias.(string)
		}
		if host, _, _ := net.SplitHostPort(address); !net.ParseIP(host).IsLoopback() {
			panic("a test tried to connect to " + address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
}

// Alias sends the connections for a host and port to another address, until the
// test ends. It needs [StayOnLoopback].
func Alias(tb testing.TB, hostPort, address string) {
	aliases.Store(hostPort, address)
	tb.Cleanup(func() { aliases.Delete(hostPort) })
}

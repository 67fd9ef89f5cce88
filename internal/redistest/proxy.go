package redistest

import (
	"bytes"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// A Proxy stands between clients and one server, and can lose a reply.
type Proxy struct {
	Addr string // 127.0.0.1:port

	trigger atomic.Pointer[string]
}

// StartProxy forwards a free loopback port to the server until the test ends.
func (s *Server) StartProxy() *Proxy {
	s.tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.tb.Fatal(err)
	}
	p := &Proxy{Addr: listener.Addr().String()}
	var relays sync.WaitGroup
	stop := make(chan struct{})
	relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			relays.Go(func() { p.relay(client, s.Addr, stop) })
		}
	})
	s.tb.Cleanup(func() {
		_ = listener.Close() // it fails only if closed already
		close(stop)
		relays.Wait()
	})
	return p
}

// LoseReply lets the next request that holds text reach the server, and breaks
// its connection when the reply comes.
func (p *Proxy) LoseReply(text string) { p.trigger.Store(&text) }

// relay copies both ways, until either side closes or stop is closed.
func (p *Proxy) relay(client net.Conn, addr string, stop <-chan struct{}) {
	server, err := net.Dial("tcp", addr)
	if err != nil {
		_ = client.Close() // which is how the client learns of it
		return
	}
	var doomed atomic.Bool
	var copies sync.WaitGroup
	ended := make(chan struct{}, 2)
	copies.Go(func() {
		forward(server, client, func(request []byte) bool {
			text := p.trigger.Load()
			if text != nil && bytes.Contains(request, []byte(*text)) && p.trigger.CompareAndSwap(text, nil) {
				doomed.Store(true)
			}
			return true
		})
		ended <- struct{}{}
	})
	copies.Go(func() {
		forward(client, server, func([]byte) bool { return !doomed.Load() })
		ended <- struct{}{}
	})
	select {
	case <-ended:
	case <-stop:
	}
	_ = client.Close() // either may be closed already
	_ = server.Close()
	copies.Wait()
}

// forward copies until an error, or until pass refuses what was read.
func forward(dst io.Writer, src io.Reader, pass func([]byte) bool) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := src.Read(buffer)
		if err != nil || !pass(buffer[:n]) {
			return
		}
		if _, err := dst.Write(buffer[:n]); err != nil {
			return
		}
	}
}

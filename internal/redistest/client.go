package redistest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Do sends a command such as "FLUSHALL" and returns its reply as text, which is
// empty for nil. An error fails the test.
func (s *Server) Do(args ...string) string {
	s.tb.Helper()
	c, err := dial(s.Addr) // a connection of its own, which AUTH or CLIENT KILL cannot outlast
	if err != nil {
		s.tb.Fatalf("%s: %v", args, err)
	}
	defer c.close()
	reply, err := c.roundTrip(args)
	if err != nil {
		s.tb.Fatalf("%s: %v", args, err)
	}
	if reply == nil {
		return ""
	}
	return fmt.Sprint(reply)
}

// Send is the function that redisfilter and redislimit take, for tests that have
// no client library. It is safe for concurrent use, follows no redirection, and
// looks at its context only before it sends.
func (s *Server) Send(ctx context.Context, _ string, args []string) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c, err := s.pool.take(s.Addr)
	if err != nil {
		return nil, err
	}
	reply, err := c.roundTrip(args)
	if err != nil {
		c.close()
		return nil, err
	}
	s.pool.put(c)
	return reply, nil
}

// A pool holds idle connections.
type pool struct {
	mu   sync.Mutex
	idle []*connection
}

func (p *pool) take(addr string) (*connection, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return dial(addr)
	}
	c := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return c, nil
}

func (p *pool) put(c *connection) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
}

func (p *pool) drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.close()
	}
	p.idle = nil
}

// A connection speaks RESP2.
type connection struct {
	conn    net.Conn
	replies *bufio.Reader
}

func dial(addr string) (*connection, error) {
	conn, err := net.DialTimeout("tcp", addr, patience)
	if err != nil {
		return nil, err
	}
	return &connection{conn, bufio.NewReader(conn)}, nil
}

func (c *connection) close() {
	_ = c.conn.Close() // nothing is left to flush
}

func (c *connection) roundTrip(args []string) (any, error) {
	if err := c.conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return nil, err
	}
	request := fmt.Appendf(nil, "*%d\r\n", len(args))
	for _, arg := range args {
		request = fmt.Appendf(request, "$%d\r\n%s\r\n", len(arg), arg)
	}
	if _, err := c.conn.Write(request); err != nil {
		return nil, err
	}
	return c.read()
}

func (c *connection) read() (any, error) {
	line, err := c.replies.ReadString('\n')
	if err != nil {
		return nil, err
	}
	kind, text := line[0], strings.TrimSpace(line[1:])
	switch kind {
	case '-':
		return nil, errors.New(text)
	case '+':
		return text, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		return nil, err
	case kind == ':':
		return n, nil
	case n < 0:
		return nil, nil
	case kind == '$':
		body := make([]byte, n+2) // with the line's end
		_, err := io.ReadFull(c.replies, body)
		return string(body[:n]), err
	}
	elements := make([]any, n)
	for i := range elements {
		elements[i], err = c.read()
		if err != nil {
			return nil, err
		}
	}
	return elements, nil
}

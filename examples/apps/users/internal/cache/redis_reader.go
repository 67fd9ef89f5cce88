package cache

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const maxLookups = 256 // in one round trip

// A reader looks entries up on one server, over one connection. It sends all the
// lookups that are waiting together. Under load that spares both sides most of
// their system calls, and alone it adds no wait.
type reader struct {
	client      *redis.Client
	timeout     time.Duration
	connections atomic.Int64 // made so far, and so the number of the current one

	lookups chan lookup
	closing chan struct{}
	serving sync.WaitGroup
}

// A route says how a partition's entries may be read: by this reader, while it
// has the connection that it had when the last sweep began.
type route struct {
	reader     *reader
	connection int64
	mark       string // the partition's
}

type lookup struct {
	*route
	key    string
	answer chan answer
}

type answer struct {
	value   []byte
	outcome Outcome
}

// connect finds each partition's server, and opens a connection to it.
func (b *Redis) connect(ctx context.Context) ([]route, error) {
	ctx, cancel := context.WithTimeout(ctx, b.client.Timeout)
	defer cancel()
	routes := make([]route, len(b.tags))
	connections := map[string]int64{}
	for p := range routes {
		addr, err := b.client.Owner(ctx, b.mark(p))
		if err != nil {
			return nil, err
		}
		r := b.readerOf(addr)
		if _, open := connections[addr]; !open {
			if err := r.client.Ping(ctx).Err(); err != nil {
				return nil, err
			}
			connections[addr] = r.connections.Load()
		}
		routes[p] = route{r, connections[addr], b.mark(p)}
	}
	return routes, nil
}

func (b *Redis) readerOf(addr string) *reader {
	if r, ok := b.readers[addr]; ok {
		return r
	}
	r := &reader{timeout: b.client.Timeout, lookups: make(chan lookup, maxLookups), closing: make(chan struct{})}
	r.client = b.client.Direct(addr, func() { r.connections.Add(1) })
	r.serving.Go(r.serve)
	b.readers[addr] = r
	return r
}

func (b *Redis) closeUnusedReaders(routes []route) {
	for addr, r := range b.readers {
		if !slices.ContainsFunc(routes, func(used route) bool { return used.reader == r }) {
			_ = r.close() // its server may be gone
			delete(b.readers, addr)
		}
	}
}

func (r *reader) close() error {
	close(r.closing)
	err := r.client.Close()
	r.serving.Wait()
	return err
}

// Get implements [Backend].
func (b *Redis) Get(_ context.Context, key string) ([]byte, Outcome) {
	routes := b.routes.Load()
	if routes == nil {
		return nil, Unsure
	}
	p := b.partition(key)
	l := lookup{&(*routes)[p], b.tags[p] + key, make(chan answer, 1)}
	select {
	case l.reader.lookups <- l:
	case <-l.reader.closing:
	}
	select {
	case a := <-l.answer:
		return a.value, a.outcome
	case <-l.reader.closing:
		return nil, Unsure
	}
}

func (r *reader) serve() {
	batch := make([]lookup, 0, maxLookups)
	for {
		select {
		case first := <-r.lookups:
			batch = append(batch[:0], first)
		case <-r.closing:
			return
		}
		for len(batch) < maxLookups && len(r.lookups) > 0 {
			batch = append(batch, <-r.lookups)
		}
		r.answerAll(batch)
	}
}

// answerAll sends one MGET for each partition, of its mark and its entries.
func (r *reader) answerAll(batch []lookup) {
	ctx, cancel := context.WithTimeout(context.Background(), r.timeout)
	defer cancel()
	groups := map[*route][]lookup{}
	for _, l := range batch {
		groups[l.route] = append(groups[l.route], l)
	}
	pipe := r.client.Pipeline()
	replies := make(map[*route]*redis.SliceCmd, len(groups))
	for route, group := range groups {
		keys := append(make([]string, 0, 1+len(group)), route.mark)
		for _, l := range group {
			keys = append(keys, l.key)
		}
		replies[route] = pipe.MGet(ctx, keys...)
	}
	_, _ = pipe.Exec(ctx) // each reply has its own error

	for route, group := range groups {
		texts, err := replies[route].Result()
		believed := err == nil && len(texts) == 1+len(group) && r.connections.Load() == route.connection
		for i, l := range group {
			a := answer{outcome: Unsure}
			if believed {
				mark, _ := texts[0].(string)
				entry, _ := texts[1+i].(string)
				a.value, a.outcome = valueOf(mark, entry)
			}
			l.answer <- a
		}
	}
}

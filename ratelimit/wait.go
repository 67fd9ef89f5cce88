package ratelimit

import (
	"context"
	"sync"
	"time"
)

// A waitQueue serves the callers of Wait in order. Only the one at its head asks
// the limiter and sets a timer.
type waitQueue struct {
	head    chan struct{} // full while there is a head; the others block on it, and Go wakes senders in order
	changed chan struct{} // full when the head should ask again before its timer fires
}

func newWaitQueue() waitQueue {
	return waitQueue{head: make(chan struct{}, 1), changed: make(chan struct{}, 1)}
}

func (q waitQueue) wait(ctx context.Context, n int, take func(int) (Decision, error)) error {
	if n == 0 {
		return ctx.Err()
	}
	select {
	case q.head <- struct{}{}:
		defer func() { <-q.head }()
	case <-ctx.Done():
	}
	for ctx.Err() == nil {
		d, err := take(n)
		if d.Allowed || err != nil {
			return err
		}
		select {
		case <-time.After(d.RetryAfter):
		case <-q.changed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// wake tells the head that its wait may have become shorter. It never blocks.
func (q waitQueue) wake() {
	select {
	case q.changed <- struct{}{}:
	default:
	}
}

// waitQueues holds a queue for each key that somebody is waiting for.
type waitQueues[K comparable] struct {
	mu    sync.Mutex
	byKey map[K]*countedQueue
}

type countedQueue struct {
	waitQueue
	waiters int
}

// join returns the queue of key. The caller must leave it afterwards.
func (qs *waitQueues[K]) join(key K) waitQueue {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.byKey[key]
	if q == nil {
		q = &countedQueue{waitQueue: newWaitQueue()}
		qs.byKey[key] = q
	}
	q.waiters++
	return q.waitQueue
}

func (qs *waitQueues[K]) leave(key K) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.byKey[key]
	q.waiters--
	if q.waiters == 0 {
		delete(qs.byKey, key)
	}
}

func (qs *waitQueues[K]) wake(key K) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if q := qs.byKey[key]; q != nil {
		q.wake()
	}
}

func (qs *waitQueues[K]) wakeAll() {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for _, q := range qs.byKey {
		q.wake()
	}
}

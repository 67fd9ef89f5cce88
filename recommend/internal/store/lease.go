package store

import (
	"sync"
	"time"
)

// MaxHold is how long a reader keeps the lock before [Lease.Yield] gives it up. A
// waiting writer holds up all new readers, so one long read would stop everybody.
// Only tests change it.
var MaxHold = time.Millisecond

// A Lease is a hold on the read lock that can be interrupted. Writers may get in
// meanwhile: scores change, and ids are added or fall unused.
type Lease struct {
	mu         *sync.RWMutex
	epoch      *uint64
	firstEpoch uint64
	since      time.Time
}

// Read calls read with the read lock held, and again for as long as it returns false,
// which it must do when its lease says that its ids are void. That is rare, as an epoch
// lasts for a number of writes in proportion to the model's size.
func (st *Store[U, S]) Read(read func(*Lease) (done bool)) {
	st.RLock()
	defer st.RUnlock()
	for done := false; !done; {
		done = read(&Lease{mu: &st.RWMutex, epoch: &st.Epoch, firstEpoch: st.Epoch, since: time.Now()})
	}
}

// Yield lets waiting writers in, if the lock has been held for MaxHold.
func (l *Lease) Yield() {
	if time.Since(l.since) >= MaxHold {
		l.Unlocked(func() {})
	}
}

// Unlocked runs work without the lock.
func (l *Lease) Unlocked(work func()) {
	l.mu.RUnlock()
	defer func() {
		l.mu.RLock()
		l.since = time.Now()
	}()
	work()
}

// Void reports whether ids have changed their meaning since the lease began.
func (l *Lease) Void() bool { return *l.epoch != l.firstEpoch }

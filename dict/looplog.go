package dict

import "sync/atomic"

// A loopLog lets a loop pass over the keys that were added after its start. Without
// it, a loop that adds keys would either feed on them, for a time that is exponential
// in how many it adds at each step, or have to stop before it has met all the old ones.
//
// Loops are reads and may run at once, so the two fields that they change are atomic.
// The built-in map is changed only by writes, which have the caller's lock.
type loopLog[K comparable] struct {
	// running counts the loops. It is no atomic.Int32, whose Load is not inlined in Set.
	running int32
	// added has the version that the map reached with each key that was added while
	// a loop ran. It is nil when none runs.
	added atomic.Pointer[map[K]uint64]
}

func (l *loopLog[K]) begin() { atomic.AddInt32(&l.running, 1) }

func (l *loopLog[K]) end() {
	stillRunning := atomic.AddInt32(&l.running, -1)
	if stillRunning == 0 && l.added.Load() != nil {
		l.added.Store(nil)
	}
}

// active reports whether a loop is running, so that writes must be logged.
func (l *loopLog[K]) active() bool { return atomic.LoadInt32(&l.running) > 0 }

// record logs the addition of key.
func (l *loopLog[K]) record(key K, version uint64) {
	added := l.added.Load()
	if added == nil {
		added = &map[K]uint64{}
		l.added.Store(added)
	}
	(*added)[key] = version
}

// forget drops a deleted key, so that the log is never larger than the map.
func (l *loopLog[K]) forget(key K) {
	if added := l.added.Load(); added != nil {
		delete(*added, key)
	}
}

// addedAfter reports whether key was added after a running loop saw the given version.
func (l *loopLog[K]) addedAfter(key K, version uint64) bool {
	added := l.added.Load()
	return added != nil && (*added)[key] > version
}

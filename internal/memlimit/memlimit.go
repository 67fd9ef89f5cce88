// Package memlimit checks a large allocation against the process's memory limit.
//
// Go ends the process when the system refuses it memory, and nothing can recover
// from that. So code whose allocations are sized by a parameter or a header asks
// here first, and returns its ErrTooLarge.
package memlimit

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// small is the size below which an allocation is not worth a look at the heap.
const small = 64 << 10

// Allows reports whether size more bytes fit under the limit that GOMEMLIMIT or
// [debug.SetMemoryLimit] has set. With no limit, any size does.
func Allows(size uint64) bool {
	if size < small {
		return true
	}
	limit := uint64(debug.SetMemoryLimit(-1)) // a negative limit only asks
	switch {
	case limit == math.MaxInt64:
		return true
	case size > limit:
		return false
	case inUse() <= limit-size:
		return true
	}
	collectGarbage() // which inUse has counted too
	return inUse() <= limit-size
}

// inUse returns the runtime's memory, less the pages that it can use again.
func inUse() uint64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64() - samples[2].Value.Uint64()
}

var collector struct {
	sync.Mutex
	restUntil time.Time
}

// collectGarbage runs the collector, unless it did so very lately. A full filter
// asks again on every Add, and that must not keep the collector running for more
// than a fifth of the time.
func collectGarbage() {
	collector.Lock()
	defer collector.Unlock()
	start := time.Now()
	if start.Before(collector.restUntil) {
		return
	}
	runtime.GC()
	collector.restUntil = start.Add(5 * time.Since(start))
}

package ratelimit

import (
	"math"
	"time"

	"github.com/marrow/marrow/ratelimit/internal/uint128"
)

// An instant is a time in nanoseconds, held in a uint64:
//
//	0    firstInstant            +146 years          originInstant              never
//	|----|-----------------------|-------------------|--------------------------|
//	      from the zero Time on   the last 146 years  the limiter was made here
//
// Simulations like to start at the zero Time, which is too far from the present
// for one scale, so the centuries between are left out. Values below firstInstant
// come before every time, and the eviction queue keeps its ranks there.
const (
	firstInstant  = 1 << 59
	stretch       = 1 << 62 // 146 years
	originInstant = firstInstant + 2*stretch
	never         = math.MaxUint64
)

// A clock turns times into instants.
type clock struct{ origin time.Time }

// now reads only the monotonic clock, at half the cost of time.Now.
func (c *clock) now() uint64 { return originInstant + uint64(time.Since(c.origin)) }

// instant keeps times in order, and never puts two further apart than they are.
func (c *clock) instant(t time.Time) uint64 {
	if d := t.Sub(c.origin); d >= -stretch {
		return originInstant + uint64(min(d, never-1-originInstant))
	}
	return firstInstant + uint64(min(max(t.Sub(time.Time{}), 0), stretch))
}

// after returns the instant d nanoseconds after t, or never if there is none.
func after(t, d uint64) uint64 { return uint128.SaturatingAdd(t, d) }

// A timeSource says where the time of a request came from.
type timeSource uint8

const (
	fromClock   timeSource = iota // the limiter read its clock
	nearPresent                   // TakeAt was given a time within grace of the clock
	replayed                      // TakeAt was given any other time
)

// sourceOf classifies a time that TakeAt was given when the clock showed present.
func sourceOf(given, present uint64) timeSource {
	if max(given, present)-min(given, present) <= grace {
		return nearPresent
	}
	return replayed
}

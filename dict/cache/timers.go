package cache

import "time"

// A timer says when to look at a slot. It may be early but is never late, so that
// renewing, evicting or deleting an entry need not touch the heap: the timer is put
// right when it comes due, and serves whichever entry has the slot by then.
//
// A slot that needs an earlier timer gets a second one. The first is then obsolete,
// which shows in that its time is not the one that the slot has on record.

// schedule sees that slot i has a timer no later than deadline.
func (s *shard[K, V]) schedule(i int32, deadline time.Duration) {
	if s.slots[i].timer <= deadline {
		return
	}
	s.slots[i].timer = deadline
	s.timers.Push(deadline, i)
	if len(s.timers) > 2*len(s.slots) {
		s.discardObsoleteTimers()
	}
}

func (s *shard[K, V]) discardObsoleteTimers() {
	s.timers = s.timers[:0]
	for i, slot := range s.slots {
		if slot.timer != never {
			s.timers.Push(slot.timer, int32(i))
		}
	}
}

func (s *shard[K, V]) timerIsDue(now time.Duration) bool {
	return len(s.timers) > 0 && s.timers[0].Priority <= now
}

// fireTimer handles the first timer, which is due. It returns the timer's slot and
// whether the entry there has expired, in which case the caller must drop it.
func (s *shard[K, V]) fireTimer(now time.Duration) (i int32, expired bool) {
	i = s.timers[0].Value
	slot := &s.slots[i]
	if slot.timer != s.timers[0].Priority {
		s.timers.Pop() // obsolete
		return i, false
	}
	deadline := never
	if slot.entry != nil {
		deadline = slot.entry.deadline.load()
	}
	if now < deadline && deadline != never {
		slot.timer = deadline
		s.timers.ReplaceMin(deadline, i)
		return i, false
	}
	slot.timer = never
	s.timers.Pop()
	return i, deadline != never
}

// purge fires at most so many timers, if they are due, and frees what has expired.
func (s *shard[K, V]) purge(now time.Duration, timers int) {
	for ; timers > 0 && s.timerIsDue(now); timers-- {
		if i, expired := s.fireTimer(now); expired {
			s.budget.release(s.expire(i))
		}
	}
}

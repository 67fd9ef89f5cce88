// Package activity counts active users, in a HyperLogLog for each day, and keeps
// each user's check-ins in a bitmap.
package activity

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/fault"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
	"github.com/marrow/marrow/hll"
)

// A Day counts from 1970-01-01, in UTC.
type Day int64

const (
	daySeconds = 24 * 60 * 60
	maxDays    = 366 // of one count of active users
)

// DayOf returns the day of a time.
func DayOf(t time.Time) Day { return Day(t.Unix() / daySeconds) }

// MarshalText gives the date.
func (d Day) MarshalText() ([]byte, error) {
	return time.Unix(int64(d)*daySeconds, 0).UTC().AppendFormat(nil, time.DateOnly), nil
}

// A Service counts active users and keeps check-ins.
type Service struct {
	db  *cache.DB
	now func() time.Time

	mu      sync.Mutex
	unsaved map[Day]*hll.Sketch
	saving  sync.Mutex // a save returns only when those before it have ended
}

// New returns a service that has seen nobody.
func New(db *cache.DB, now func() time.Time) *Service {
	return &Service{db: db, now: now, unsaved: map[Day]*hll.Sketch{}}
}

// Today returns the current day.
func (s *Service) Today() Day { return DayOf(s.now()) }

// Seen counts a user as active today.
func (s *Service) Seen(user int64) {
	var buf [20]byte
	key, today := strconv.AppendInt(buf[:0], user, 10), s.Today()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sketch(today).Add(key)
}

func (s *Service) sketch(d Day) *hll.Sketch {
	if s.unsaved[d] == nil {
		s.unsaved[d] = new(hll.Sketch)
	}
	return s.unsaved[d]
}

// Save merges this instance's sketches into the stored ones. Merging twice, or
// from many instances, still counts each user once.
func (s *Service) Save(ctx context.Context) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	taken := s.unsaved
	s.unsaved = map[Day]*hll.Sketch{}
	s.mu.Unlock()

	var failed error
	for d, sketch := range taken {
		if err := s.db.Write(ctx, func(t *store.Tx) error { return mergeStored(t, d, sketch) }); err != nil {
			s.mu.Lock()
			failed = errors.Join(err, s.sketch(d).Merge(sketch)) // kept for the next save
			s.mu.Unlock()
		}
	}
	return failed
}

func mergeStored(t *store.Tx, d Day, sketch *hll.Sketch) error {
	fresh, err := sketch.MarshalBinary()
	if err != nil {
		return err
	}
	if t.Exec(`INSERT INTO active_users VALUES ($1, $2) ON CONFLICT DO NOTHING`, d, fresh) == 1 {
		return nil
	}
	stored, err := store.One(t.Query, sql.ErrNoRows, store.Column[[]byte], `SELECT sketch FROM active_users WHERE day = $1 FOR UPDATE`, d)
	if err != nil {
		return err
	}
	var all hll.Sketch
	if err := cmp.Or(all.UnmarshalBinary(stored), all.Merge(sketch)); err != nil {
		return err
	}
	merged, err := all.MarshalBinary()
	t.Exec(`UPDATE active_users SET sketch = $2 WHERE day = $1 AND sketch <> $2`, d, merged)
	return err
}

// A Count is the users who were active on any day from From to To.
type Count struct {
	From  Day    `json:"from"`
	To    Day    `json:"to"`
	Users uint64 `json:"users"`
}

// ActiveUsers estimates a [Count].
func (s *Service) ActiveUsers(ctx context.Context, from, to Day) (Count, error) {
	if from > to || to-from >= maxDays {
		return Count{}, fault.Invalid.Errorf("from and to must span 1 to %d days; each is today unless given", maxDays)
	}
	if err := s.Save(ctx); err != nil {
		return Count{}, err
	}
	days, err := store.List(s.db.Read(ctx), store.Column[[]byte], `SELECT sketch FROM active_users WHERE day BETWEEN $1 AND $2`, from, to)
	if err != nil {
		return Count{}, err
	}
	var all, sketch hll.Sketch
	for _, stored := range days {
		if err := cmp.Or(sketch.UnmarshalBinary(stored), all.Merge(&sketch)); err != nil {
			return Count{}, err
		}
	}
	return Count{from, to, all.Estimate()}, nil
}

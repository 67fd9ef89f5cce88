package activity

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/marrow/marrow/bitmap"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

// A calendar has a bit for each day since a user first checked in.
type calendar struct {
	first Day
	days  bitmap.Bitmap
}

// readCalendar returns an empty calendar that starts today if none is stored.
func readCalendar(q store.Querier, user int64, today Day) (*calendar, error) {
	type row struct {
		first Day
		days  []byte
	}
	stored, err := store.One(q, sql.ErrNoRows, func(r *row) []any { return []any{&r.first, &r.days} },
		`SELECT first_day, days FROM checkins WHERE user_id = $1`, user)
	if errors.Is(err, sql.ErrNoRows) {
		return &calendar{first: today}, nil
	}
	c := &calendar{first: stored.first}
	return c, cmp.Or(err, c.days.UnmarshalBinary(stored.days))
}

func (c *calendar) has(d Day) bool { return d >= c.first && c.days.Get(uint32(d-c.first)) }

func (c *calendar) add(d Day) {
	if d < c.first { // another instance's clock has passed midnight, and ours has not
		later := c.days.Clone()
		c.days.Clear()
		for i := range later.All() {
			c.days.Set(i+uint32(c.first-d), true)
		}
		c.first = d
	}
	c.days.Set(uint32(d-c.first), true)
}

// CheckIns are the days on which a user checked in.
type CheckIns struct {
	Days   []Day  `json:"days"`
	Total  uint64 `json:"total"`
	Streak int    `json:"streak"` // days in a row, up to today or yesterday
}

func (c *calendar) summary(today Day) CheckIns {
	s := CheckIns{Days: []Day{}, Total: c.days.Count()}
	for i := range c.days.All() {
		s.Days = append(s.Days, c.first+Day(i))
	}
	if !c.has(today) {
		today--
	}
	for c.has(today - Day(s.Streak)) {
		s.Streak++
	}
	return s
}

// CheckIn adds today to a user's check-ins.
func (s *Service) CheckIn(ctx context.Context, user int64) (CheckIns, error) {
	today := s.Today()
	var result CheckIns
	err := s.db.Write(ctx, func(t *store.Tx) error {
		if err := t.LockUsers(user, user); err != nil {
			return err
		}
		c, err := readCalendar(t.Query, user, today)
		if err != nil {
			return err
		}
		c.add(today)
		result = c.summary(today)
		days, err := c.days.MarshalBinary()
		t.Exec(`INSERT INTO checkins VALUES ($1, $2, $3) ON CONFLICT (user_id) DO UPDATE SET first_day = $2, days = $3`, user, c.first, days)
		return err
	})
	return result, err
}

// CheckIns returns a user's check-ins.
func (s *Service) CheckIns(ctx context.Context, user int64) (CheckIns, error) {
	today := s.Today()
	c, err := readCalendar(s.db.Read(ctx), user, today)
	if err != nil {
		return CheckIns{}, err
	}
	return c.summary(today), nil
}

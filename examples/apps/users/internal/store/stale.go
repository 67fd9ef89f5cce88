package store

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

// A Backlog is part of the table stale_keys, where each write records the cache
// keys that it made stale. A write that was committed before the backlog was
// read is among its records, was retired by a sweep up to Serial, or is among More.
type Backlog struct {
	Keys   []string
	Serial int64 // of the last sweep that retired records
	More   bool

	records []int64
}

type staleRecord struct {
	id   int64
	keys string
}

func (r *staleRecord) fields() []any { return []any{&r.id, &r.keys} }

// Backlog reads the oldest records.
func (s *Store) Backlog(ctx context.Context) (Backlog, error) {
	const batch = 1000
	q := s.on(ctx, s.sweeper)
	records, err := List(q, (*staleRecord).fields, `SELECT id, keys FROM stale_keys ORDER BY id LIMIT $1`, batch)
	if err != nil {
		return Backlog{}, err
	}
	b := Backlog{More: len(records) == batch}
	for _, r := range records {
		b.records = append(b.records, r.id)
		b.Keys = append(b.Keys, strings.Split(r.keys, "\n")...)
	}
	// The serial is read second, so that it covers every record that was gone.
	b.Serial, err = counter(q, "sweep")
	return b, err
}

// Retire deletes a backlog's records and raises the serial, provided that stamp
// succeeds in telling the cache. Calls take turns, across all processes.
func (s *Store) Retire(ctx context.Context, b Backlog, stamp func(last, next int64) error) error {
	_, err := s.Transact(ctx, func(t *Tx) error {
		last, err := One(t.Query, sql.ErrNoRows, Column[int64], `SELECT value FROM counters WHERE name = 'sweep' FOR UPDATE`)
		if err != nil {
			return err
		}
		if t.Exec(`DELETE FROM stale_keys WHERE id = ANY($1)`, b.records) == 0 {
			return nil // another instance was first
		}
		// By the clock, so that the serial of a transaction that failed is not used again.
		next := max(last+1, time.Now().UnixMicro())
		t.Exec(`UPDATE counters SET value = $1 WHERE name = 'sweep'`, next)
		return stamp(last, next)
	})
	return err
}

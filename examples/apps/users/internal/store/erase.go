package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"

	"github.com/marrow/marrow/ratelimit"
)

// SQLite keeps a deleted row's bytes in three places:
//
//   - Where the row was, and in pages that fell free. The secure_delete setting
//     overwrites those with zeros.
//   - In the write-ahead log, which has earlier versions of the pages. A
//     checkpoint that truncates the log removes those.
//   - In the unused middle of a page from which the row once moved, as the tree
//     was rebalanced. Only VACUUM, which writes the file anew, removes those.
//
// PostgreSQL's files are its own affair, and there the functions below do nothing.

// vacuumBudget is the bytes that may be rewritten while a request waits. That
// takes a fraction of a second, and a run of deletions cannot hold up all writes.
var vacuumBudget = ratelimit.TokenBucket(128<<20, time.Minute, 32<<20)

// NeedErasure records that t deletes what must not stay in the file, so that the
// erasure takes place even if the process dies first.
func (t *Tx) NeedErasure() {
	if _, ok := t.store.dialect.(sqliteDialect); ok {
		t.Exec(`UPDATE counters SET value = value + 1 WHERE name = 'unerased'`)
	}
}

// EraseQuickly is [Store.Erase] within a budget, which a small file meets.
// Otherwise it only empties the log, and leaves the rest to Erase.
func (s *Store) EraseQuickly(ctx context.Context) error {
	if _, ok := s.dialect.(sqliteDialect); !ok {
		return nil
	}
	size, err := One(s.on(ctx, s.readers), sql.ErrNoRows, Column[int64], `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`)
	if err != nil {
		return err
	}
	if decision, err := s.vacuums.Take(int(min(size, math.MaxInt32))); err != nil || !decision.Allowed {
		return s.truncateLog(ctx)
	}
	return s.Erase(ctx)
}

// Erase rewrites a SQLite file if it may hold a deleted user's bytes. Writes wait meanwhile.
func (s *Store) Erase(ctx context.Context) error {
	if _, ok := s.dialect.(sqliteDialect); !ok {
		return nil
	}
	due, err := counter(s.on(ctx, s.readers), "unerased")
	if err != nil || due == 0 {
		return err
	}
	if _, err := s.writers.ExecContext(ctx, `VACUUM`); err != nil {
		return err
	}
	if err := s.truncateLog(ctx); err != nil {
		return err
	}
	// A deletion that came meanwhile has raised the counter, and is still due.
	_, err = s.writers.ExecContext(ctx, `UPDATE counters SET value = 0 WHERE name = 'unerased' AND value = $1`, due)
	return err
}

func (s *Store) truncateLog(ctx context.Context) error {
	var busy, frames, copied int
	err := s.writers.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &copied)
	if err == nil && busy != 0 {
		return errors.New("a long read keeps SQLite's log from being emptied")
	}
	return err
}

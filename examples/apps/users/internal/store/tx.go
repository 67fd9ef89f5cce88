package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/marrow/marrow/examples/apps/users/internal/fault"
)

// A Tx is a transaction. After a statement has failed the rest do nothing, and
// that error is the transaction's.
type Tx struct {
	ctx   context.Context
	store *Store
	sql   *sql.Tx
	err   error
	stale []string // cache keys
}

// Transact runs change, perhaps more than once, and commits unless it fails.
// It returns the cache keys that change declared stale, even if the commit
// failed: a commit whose answer was lost may have happened.
func (s *Store) Transact(ctx context.Context, change func(*Tx) error) (stale []string, err error) {
	const attempts = 4
	for range attempts {
		stale, err = s.attempt(ctx, change)
		if !s.dialect.deadlock(err) {
			break
		}
	}
	if s.dialect.busy(err) {
		err = fault.Unavailable.Errorf("the database is busy, perhaps with an import; try again")
	}
	return stale, err
}

func (s *Store) attempt(ctx context.Context, change func(*Tx) error) (stale []string, err error) {
	t := &Tx{ctx: ctx, store: s}
	t.sql, err = s.writers.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	err = change(t)
	if err == nil && len(t.stale) > 0 {
		t.Exec(`INSERT INTO stale_keys (keys) VALUES ($1)`, strings.Join(t.stale, "\n"))
	}
	if t.err != nil {
		err = t.err
	}
	if err != nil {
		_ = t.sql.Rollback() // err is the cause; a lost connection rolls back by itself
		return nil, err
	}
	return t.stale, t.sql.Commit()
}

// Exec returns how many rows the statement changed.
func (t *Tx) Exec(statement string, args ...any) (changed int64) {
	if t.err != nil {
		return 0
	}
	result, err := t.sql.ExecContext(t.ctx, t.store.dialect.text(statement), t.store.dialect.args(args)...)
	if err == nil {
		changed, err = result.RowsAffected()
	}
	t.err = err
	return changed
}

// Query is the transaction's [Querier].
func (t *Tx) Query(statement string, args ...any) (*sql.Rows, error) {
	if t.err != nil {
		return nil, t.err
	}
	return t.sql.QueryContext(t.ctx, t.store.dialect.text(statement), t.store.dialect.args(args)...)
}

// Values returns the single column of a statement's rows.
func Values[T any](t *Tx, statement string, args ...any) (all []T) {
	all, t.err = List(t.Query, Column[T], statement, args...)
	return all
}

// Exists reports whether a query for integers has a row.
func (t *Tx) Exists(statement string, args ...any) bool {
	return len(Values[int64](t, statement, args...)) > 0
}

// Invalidate declares cache keys stale.
func (t *Tx) Invalidate(keys ...string) { t.stale = append(t.stale, keys...) }

// LockUsers makes the transactions that concern a user take turns, and fails for
// the first who does not exist. Everyone locks in order of id. a and b may be the same.
func (t *Tx) LockUsers(a, b int64) error {
	found := Values[int64](t, `SELECT id FROM users WHERE id IN ($1, $2) ORDER BY id FOR UPDATE`, a, b)
	for _, id := range []int64{a, b} {
		if !slices.Contains(found, id) {
			return fault.NoUser(id)
		}
	}
	return nil
}

// LockOutWriters makes every write that concerns a user wait until t ends.
func (t *Tx) LockOutWriters() { t.store.dialect.lockOutWriters(t) }

// FinishImport follows the insertion of users with ids of their own. Not all
// that it does can be rolled back.
func (t *Tx) FinishImport() { t.store.dialect.finishImport(t) }

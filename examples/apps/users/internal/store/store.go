// Package store is the database, SQLite or PostgreSQL: its connections, schema
// and transactions. The services write their own statements, for PostgreSQL, and
// a dialect adapts them.
package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/marrow/marrow/ratelimit"
)

// A Store is an open database. It is safe for concurrent use.
type Store struct {
	dialect dialect
	// Three pools, so that a jam of readers or writers never holds up the sweep
	// that keeps the cache in use.
	readers, writers, sweeper *sql.DB

	prepares bool               // whether a prepared statement outlives a transaction
	prepared sync.Map           // text to *sql.Stmt, on readers
	reads    atomic.Int64       // queries sent through Read
	vacuums  *ratelimit.Limiter // with vacuumBudget; nil for PostgreSQL
}

// A dialect is what differs between SQLite and PostgreSQL.
type dialect interface {
	text(statement string) string
	args(args []any) []any
	// lockSchema keeps other processes from migrating until t ends.
	lockSchema(t *Tx)
	lockOutWriters(t *Tx)
	finishImport(t *Tx)
	duplicate(err error, column string) bool
	// deadlock reports whether the transaction may succeed if run again.
	deadlock(err error) bool
	// busy reports whether a write gave up waiting for another.
	busy(err error) bool
}

// Open opens a database and migrates it. A SQLite file is created if missing.
func Open(ctx context.Context, at Location) (*Store, error) {
	s, err := connect(ctx, at)
	if err != nil {
		return nil, err
	}
	if err := s.Migrate(ctx, Migrations); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func connect(ctx context.Context, at Location) (*Store, error) {
	if at.Postgres != "" {
		return openPostgres(ctx, at.Postgres)
	}
	return openSQLite(at.File)
}

// Close closes all connections.
func (s *Store) Close() error {
	return errors.Join(s.readers.Close(), s.sweeper.Close(), s.writers.Close())
}

func sized(pool *sql.DB, conns int) *sql.DB {
	pool.SetMaxOpenConns(conns)
	pool.SetMaxIdleConns(conns)
	return pool
}

// Ping fails unless the database answers a query.
func (s *Store) Ping(ctx context.Context) error {
	_, err := counter(s.on(ctx, s.readers), "sweep")
	return err
}

// Duplicate reports whether err is a breach of a column's uniqueness.
func (s *Store) Duplicate(err error, column string) bool { return s.dialect.duplicate(err, column) }

// Reads returns how many queries have gone through [Store.Read].
func (s *Store) Reads() int64 { return s.reads.Load() }

// A Querier runs a statement that returns rows. An array is an []int64, and
// stands in the statement as "= ANY($1)".
type Querier func(statement string, args ...any) (*sql.Rows, error)

// Read returns a Querier for reads outside a transaction.
func (s *Store) Read(ctx context.Context) Querier {
	return func(statement string, args ...any) (*sql.Rows, error) {
		s.reads.Add(1)
		if !s.prepares || slices.ContainsFunc(args, isArray) {
			return s.on(ctx, s.readers)(statement, args...)
		}
		stmt, err := s.prepare(ctx, statement)
		if err != nil {
			return nil, err
		}
		return stmt.QueryContext(ctx, args...)
	}
}

func (s *Store) prepare(ctx context.Context, statement string) (*sql.Stmt, error) {
	if stmt, ok := s.prepared.Load(statement); ok {
		return stmt.(*sql.Stmt), nil
	}
	fresh, err := s.readers.PrepareContext(ctx, s.dialect.text(statement))
	if err != nil {
		return nil, err
	}
	stmt, raced := s.prepared.LoadOrStore(statement, fresh)
	if raced {
		_ = fresh.Close() // never used
	}
	return stmt.(*sql.Stmt), nil
}

func isArray(arg any) bool {
	_, ok := arg.([]int64)
	return ok
}

func (s *Store) on(ctx context.Context, pool *sql.DB) Querier {
	return func(statement string, args ...any) (*sql.Rows, error) {
		return pool.QueryContext(ctx, s.dialect.text(statement), s.dialect.args(args)...)
	}
}

// List returns a query's rows. fields says where in a T its columns go.
func List[T any](q Querier, fields func(*T) []any, statement string, args ...any) (all []T, err error) {
	rows, err := q(statement, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	var row T
	into := fields(&row)
	all = []T{} // in JSON, [] and not null
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// One returns a query's first row, or the error missing if it has none.
func One[T any](q Querier, missing error, fields func(*T) []any, statement string, args ...any) (row T, err error) {
	all, err := List(q, fields, statement, args...)
	switch {
	case err != nil:
		return row, err
	case len(all) == 0:
		return row, missing
	}
	return all[0], nil
}

// Column is the fields of a row that has one.
func Column[T any](v *T) []any { return []any{v} }

func counter(q Querier, name string) (int64, error) {
	return One(q, sql.ErrNoRows, Column[int64], `SELECT value FROM counters WHERE name = $1`, name)
}

// Micros is a time as the database keeps it. In JSON it is RFC 3339.
type Micros int64

// MicrosOf rounds a time down to a microsecond.
func MicrosOf(t time.Time) Micros { return Micros(t.UnixMicro()) }

// MarshalText gives the time in UTC.
func (m Micros) MarshalText() ([]byte, error) { return time.UnixMicro(int64(m)).UTC().MarshalText() }

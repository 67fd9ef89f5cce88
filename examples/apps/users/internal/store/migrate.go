package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/names"
)

// Migrations has the schema. The nth file in order of name leads to version n,
// and one that has been released never changes.
//
//go:embed migrations/*.sql
var Migrations embed.FS

// Migrate applies the files that the database lacks, all or none.
func (s *Store) Migrate(ctx context.Context, files fs.FS) error {
	_, err := s.Transact(ctx, func(t *Tx) error { return t.migrate(files) })
	return err
}

func (t *Tx) migrate(files fs.FS) error {
	paths, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return err
	}
	t.store.dialect.lockSchema(t)
	t.Exec(`CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT PRIMARY KEY, applied BIGINT NOT NULL)`)
	current := len(Values[int64](t, `SELECT version FROM schema_versions`))
	if current > len(paths) {
		return fmt.Errorf("the schema is at version %d, but this program knows only %d; use a newer one", current, len(paths))
	}
	for version := current + 1; version <= len(paths); version++ {
		script, err := fs.ReadFile(files, paths[version-1])
		if err != nil {
			return err
		}
		t.Exec(string(script))
		if version == 2 {
			setSkeletons(t)
		}
		t.Exec(`INSERT INTO schema_versions VALUES ($1, $2)`, version, MicrosOf(time.Now()))
	}
	return nil
}

// setSkeletons is the part of migration 2 that SQL cannot do. Where two names
// have one skeleton, both stay and one of them holds it against newcomers.
func setSkeletons(t *Tx) {
	for _, fold := range Values[string](t, `SELECT username_fold FROM users WHERE octet_length(username_fold) > length(username_fold) ORDER BY id`) {
		t.Exec(`UPDATE users SET username_skeleton = $2 WHERE username_fold = $1
			AND NOT EXISTS (SELECT 1 FROM users WHERE username_skeleton = $2)`, fold, names.Skeleton(fold))
	}
}

// Created returns when the database got its schema.
func (s *Store) Created(ctx context.Context) (Micros, error) {
	return One(s.Read(ctx), sql.ErrNoRows, Column[Micros], `SELECT applied FROM schema_versions WHERE version = 1`)
}

var errRehearsed = errors.New("rolled back on purpose")

// Rehearse runs change on the database as [Open] would leave it, and rolls
// everything back. It migrates nothing for good, and creates no SQLite file.
func Rehearse(ctx context.Context, at Location, change func(*Tx) error) (err error) {
	if _, missing := os.Stat(at.File); at.File != "" && errors.Is(missing, fs.ErrNotExist) {
		if _, err := os.Stat(filepath.Dir(at.File)); err != nil {
			return err
		}
		dir, failed := os.MkdirTemp("", "users")
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
		at.File = filepath.Join(dir, "empty.db")
	}
	s, err := connect(ctx, at)
	if err != nil {
		return err
	}
	_, err = s.Transact(ctx, func(t *Tx) error {
		if err := t.migrate(Migrations); err != nil {
			return err
		}
		if err := change(t); err != nil {
			return err
		}
		return errRehearsed
	})
	if errors.Is(err, errRehearsed) {
		err = nil
	}
	return errors.Join(err, s.Close())
}

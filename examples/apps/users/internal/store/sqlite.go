package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"

	"github.com/marrow/marrow/ratelimit"
)

const sqliteOptions = "?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)" +
	"&_pragma=synchronous(full)&_pragma=foreign_keys(on)&_pragma=secure_delete(on)&_pragma=cache_size(-32768)"

// createFile makes a missing file private. It will hold password hashes, and
// SQLite would let everyone read it.
func createFile(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func openSQLite(path string) (*Store, error) {
	if err := createFile(path); err != nil {
		return nil, err
	}
	vacuums, err := ratelimit.New(vacuumBudget)
	if err != nil {
		return nil, err
	}
	var pools [3]*sql.DB
	for i := range pools {
		pools[i], err = sql.Open("sqlite", "file:"+url.PathEscape(path)+sqliteOptions)
		if err != nil {
			return nil, err // nothing is connected yet
		}
	}
	return &Store{
		dialect:  sqliteDialect{},
		readers:  sized(pools[0], 2*runtime.GOMAXPROCS(0)+2),
		writers:  sized(pools[1], 1),
		sweeper:  sized(pools[2], 1),
		prepares: true,
		vacuums:  vacuums,
	}, nil
}

// ClaimFile keeps a second server off a SQLite file: neither would hear of the
// other's writes. It comes before [Open], so that no file is migrated under a
// running server. The lock ends with the process.
func ClaimFile(path string) (release func() error, err error) {
	if err := createFile(path); err != nil {
		return nil, err
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	lock := flock.New(path + "-server")
	ok, err := lock.TryLock()
	if err == nil && !ok {
		err = fmt.Errorf("another server is using %s; several instances need PostgreSQL and Redis", path)
	}
	return lock.Close, err
}

type sqliteDialect struct{}

var (
	sqliteWords = strings.NewReplacer(
		" FOR UPDATE", "", // every transaction has the whole file to itself
		"= ANY(ARRAY(", "IN (SELECT * FROM (",
		"{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT",
		"{blob}", "BLOB",
		"{clustered}", "WITHOUT ROWID",
		"{highest_user_id}", "coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'users'), 0)")
	anyOf = regexp.MustCompile(`= ANY\((\$\d+)\)`)
)

func (sqliteDialect) text(statement string) string {
	return anyOf.ReplaceAllString(sqliteWords.Replace(statement), "IN (SELECT value FROM json_each($1))")
}

// args turns arrays into JSON for json_each.
func (sqliteDialect) args(args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		if ids, ok := arg.([]int64); ok {
			text, _ := json.Marshal(ids) // integers cannot fail
			args[i] = string(text)
		}
	}
	return args
}

func (sqliteDialect) lockSchema(*Tx)     {}
func (sqliteDialect) lockOutWriters(*Tx) {}
func (sqliteDialect) finishImport(*Tx)   {}

func (sqliteDialect) duplicate(err error, column string) bool {
	const constraintUnique = 2067
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code() == constraintUnique && strings.Contains(e.Error(), "."+column)
}

func (sqliteDialect) deadlock(error) bool { return false }

func (sqliteDialect) busy(err error) bool {
	const busy = 5
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == busy || errors.Is(err, context.DeadlineExceeded)
}

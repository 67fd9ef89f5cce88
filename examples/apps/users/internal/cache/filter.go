package cache

import (
	"context"
	"database/sql"
	"iter"
	"slices"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

const (
	filterErrorRate = 0.01
	// A filter is built anew this often, to fit the users there are by then and
	// to forget those who left.
	filterLife = 24 * time.Hour
)

// A FilterSource has the keys of all users.
//
// A builder first makes its empty filter the one that writers add to, and then
// scans. A user who commits before that is met by the scan, and one who commits
// later is added by the writer. Readers use the filter only after the scan.
type FilterSource interface {
	FilterCapacity(ctx context.Context) (int, error)
	UserKeys(ctx context.Context) iter.Seq2[[]string, error] // a batch at a time
}

// FilterCapacity is twice the keys that there can be for today's users.
func (db *DB) FilterCapacity(ctx context.Context) (int, error) {
	keys, err := store.One(db.Read(ctx), sql.ErrNoRows, store.Column[int], `SELECT 2 * count(*) + count(email_fold) + count(phone_digits) FROM users`)
	return max(2*keys, 1<<20), err
}

// UserKeys scans the users.
func (db *DB) UserKeys(ctx context.Context) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		after := int64(-1)
		for {
			page, err := store.List(db.Read(ctx), (*Identity).fields, `
				SELECT id, username_fold, CASE WHEN findable_by_email THEN email_fold END, CASE WHEN findable_by_phone THEN phone_digits END
				FROM users WHERE id > $1 ORDER BY id LIMIT 1000`, after)
			var keys []string
			for _, user := range page {
				keys = append(keys, user.Keys()...)
				after = user.ID
			}
			if !yield(keys, err) || err != nil || len(page) == 0 {
				return
			}
		}
	}
}

// KeepFilter builds the filter if it is missing. It waits for a sweep, which
// might drop the filter again, and does nothing while the cache is out of use.
func (db *DB) KeepFilter(ctx context.Context) error {
	if !db.InUse() {
		return nil
	}
	return db.Backend.BuildFilter(ctx, db)
}

// members returns those of the keys that belong in the filter.
func members(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !namesUser(key) })
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/marrow/marrow/examples/apps/users/internal/cache"
	"github.com/marrow/marrow/examples/apps/users/internal/edges"
	"github.com/marrow/marrow/examples/apps/users/internal/store"
)

// importFile adds the friendships of a file, and the users who do not exist yet,
// in one transaction. Servers may be running: when it returns, they all see them.
func importFile(ctx context.Context, c config, path string, out io.Writer) error {
	at, err := store.ParseLocation(c.db)
	if err != nil {
		return err
	}
	file, err := edges.Read(ctx, path, c.columns)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "read %d rows, with the ids in %s and %s; the first is %d and %d\n",
		file.Rows, file.Columns[0], file.Columns[1], file.First.A, file.First.B)

	var counts edges.Counts
	insert := func(t *store.Tx) (err error) {
		t.LockOutWriters()
		counts, err = edges.Insert(t, file.Edges, c.fillGaps, store.MicrosOf(c.now()))
		return err
	}
	verb := "added"
	if c.dryRun {
		verb = "would add"
		err = store.Rehearse(ctx, at, insert)
	} else {
		err = commitImport(ctx, at, c.lease, insert)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s %d users and %d friendships; passed over %d repeated, %d self, %d existing and %d blocked\n",
		verb, counts.Users, counts.Friendships, file.Repeats, file.Loops, counts.Existing, counts.Blocked)
	if counts.Deleted > 0 {
		fmt.Fprintf(out, "passed over %d with a deleted user\n", counts.Deleted)
	}
	if counts.Doubtful > 0 {
		fmt.Fprintf(out, "passed over %d with an id that may have been deleted before this database kept a record; -fill-gaps adds them\n", counts.Doubtful)
	}
	return nil
}

func commitImport(ctx context.Context, at store.Location, lease time.Duration, insert func(*store.Tx) error) error {
	s, err := store.Open(ctx, at)
	if err != nil {
		return err
	}
	_, err = s.Transact(ctx, func(t *store.Tx) error {
		if err := insert(t); err != nil {
			return err
		}
		t.FinishImport()
		t.Invalidate(cache.EveryKey)
		return nil
	})
	if err == nil {
		time.Sleep(lease) // as any write that cannot reach the cache
	}
	return errors.Join(err, s.Close())
}

package redisfilter

import (
	"context"
	"errors"
	"testing"

	"github.com/marrow/marrow/bloom/redisfilter"
	"github.com/marrow/marrow/internal/redistest"
)

// onNewServer calls discard if the server has restarted or been replaced since
// any process last called it. A filter of one bit stands guard.
func onNewServer(ctx context.Context, do redisfilter.Do, discard func() error) error {
	guard, err := redisfilter.New(do, "guard", redisfilter.Config{Bits: 1, Hashes: 1})
	if err != nil {
		return err
	}
	err = guard.Check(ctx)
	if !errors.Is(err, redisfilter.ErrLost) && !errors.Is(err, redisfilter.ErrIncomplete) {
		return err
	}
	if err := discard(); err != nil {
		return err
	}
	return guard.Create(ctx)
}

// The idle handle saw nothing that was lost, so it cannot notice by itself.
func TestManualGuard(t *testing.T) {
	server := redistest.Programs(t)[0].Start(t)
	r := rig{T: t, do: server.Send}
	connect := func() {
		r.want("connecting", onNewServer(t.Context(), r.do, func() error { return r.handle(exact).Drop(t.Context()) }), nil)
	}
	connect()
	idle := r.built(exact, early)
	connect()
	r.wantFound(idle, early, len(early), nil)

	server.Do("SAVE")
	r.wantAdded(r.handle(exact), late, len(late), nil)
	server.Restart()
	connect()
	r.wantFound(idle, late, len(late), redisfilter.ErrLost)

	r.built(exact, late)
	connect()
	r.wantFound(idle, late, len(late), nil)
}

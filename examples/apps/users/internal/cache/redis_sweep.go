package cache

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/marrow/marrow/examples/apps/users/internal/redisclient"
)

const (
	// renewScript gives a mark the epoch ARGV[1], and a serial of at least ARGV[2].
	renewScript = `
		local serial = string.sub(redis.call('GET', KEYS[1]) or '', 13)
		if (tonumber(serial) or -1) < tonumber(ARGV[2]) then serial = ARGV[2] end
		return redis.call('SET', KEYS[1], ARGV[1] .. serial)`
	// stampScript deletes the keys after the mark, and raises the mark's serial from
	// ARGV[1] to ARGV[2]. It also changes the epoch to ARGV[3], unless that is empty.
	stampScript = `
		local mark = redis.call('GET', KEYS[1]) or ''
		if (tonumber(string.sub(mark, 13)) or -1) < tonumber(ARGV[1]) then
			return redis.error_reply('ERR the mark is behind the database')
		end
		for i = 2, #KEYS do redis.call('DEL', KEYS[i]) end
		local epoch = ARGV[3] ~= '' and ARGV[3] or string.sub(mark, 1, 12)
		return redis.call('SET', KEYS[1], epoch .. ARGV[2])`
)

func newEpoch() string { return rand.Text()[:epochSize] }

// Verify implements [Backend]. Calls must not overlap.
func (b *Redis) Verify(ctx context.Context, catchUp func() (serial int64, err error)) error {
	err := b.verify(ctx, catchUp)
	if err != nil {
		b.client.Rediscover(ctx) // a replica may have taken over
	}
	if redisclient.Redirected(err) && !b.client.Clustered() {
		return fmt.Errorf("-redis is one node of a cluster that was down at the start; list several: %w", err)
	}
	return err
}

func (b *Redis) verify(ctx context.Context, catchUp func() (serial int64, err error)) error {
	routes, err := b.connect(ctx)
	if err != nil {
		return err
	}
	serial, err := catchUp()
	if err != nil {
		return err
	}
	behind, err := b.marksBehind(ctx, serial)
	if err != nil {
		return err
	}
	if len(behind) > 0 {
		if err := b.renew(ctx, behind, serial); err != nil {
			return err
		}
	}
	b.routes.Store(&routes)
	b.closeUnusedReaders(routes)
	return nil
}

// marksBehind returns the partitions whose mark is missing or lacks a sweep.
func (b *Redis) marksBehind(ctx context.Context, serial int64) ([]int, error) {
	marks := make([]*redis.StringCmd, len(b.tags))
	err := b.pipeline(ctx, func(pipe redis.Pipeliner) {
		for p := range marks {
			marks[p] = pipe.Get(ctx, b.mark(p))
		}
	})
	var behind []int
	for p, reply := range marks {
		mark := reply.Val()
		stamped, malformed := strconv.ParseInt(mark[min(epochSize, len(mark)):], 10, 64)
		if malformed != nil || stamped < serial {
			behind = append(behind, p)
		}
	}
	return behind, err
}

// renew makes the partitions' entries void. The filter goes first: redisfilter
// notices that its server went back in time, but without INFO only in a process
// that saw it before.
func (b *Redis) renew(ctx context.Context, partitions []int, serial int64) error {
	if err := b.filter.drop(ctx); err != nil {
		return err
	}
	return b.pipeline(ctx, func(pipe redis.Pipeliner) {
		for _, p := range partitions {
			pipe.Eval(ctx, renewScript, []string{b.mark(p)}, newEpoch(), serial)
		}
	})
}

// Reset implements [Backend].
func (b *Redis) Reset(ctx context.Context) error {
	all := make([]int, len(b.tags))
	for p := range all {
		all[p] = p
	}
	return b.renew(ctx, all, 0)
}

// Stamp implements [Backend]. It invalidates the keys once more, so that no
// snapshot can have the new serial and one of the old entries.
func (b *Redis) Stamp(ctx context.Context, keys []string, last, next int64) error {
	everything := slices.Contains(keys, EveryKey)
	pipe := b.client.Pipeline()
	for p, stale := range b.byPartition(keys) {
		epoch := ""
		if everything {
			epoch, stale = newEpoch(), nil
		}
		pipe.Eval(ctx, stampScript, append([]string{b.mark(p)}, stale...), last, next, epoch)
	}
	_, err := pipe.Exec(ctx)
	return err
}

package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"

	"github.com/marrow/marrow/examples/apps/users/internal/redisclient"
)

const (
	clusterPartitions = 64
	epochSize         = 12 // as the scripts have it too
	keysPerPipeline   = 1000
)

// A Redis is a [Backend] in one Redis or in a cluster. Its entries are divided
// into partitions, one on a single server, and each lies in one slot:
//
//	{5}mark   partition 5's epoch, a random text, and then a sweep's serial
//	{5}u:7    an entry: epoch "=" value, or epoch "?" ticket while it is loaded
//	filter    the filter's capacity; its bits are in filter:bloom:0 and so on
//	builder   the instance that is building the filter
//
// An entry counts only if it has its partition's epoch, so a new epoch makes all
// of them void at once.
//
// A read that misses leaves a ticket before it asks the database, and stores its
// value only in place of that ticket. A write in between deletes the ticket.
//
// A server that restarts from a snapshot, or a replica that takes over, may hold
// entries that were deleted since. redisfilter cannot tell: it watches only its own
// shards, which a logout or a block never writes. No such entry is believed, because:
//
//   - A record leaves stale_keys only after one script has deleted its keys and
//     put a new serial in the mark. The database keeps that serial too.
//   - So whatever deletion a server has forgotten, either the next sweep repeats
//     it, or the sweep finds the mark behind the database and changes the epoch.
//   - Entries are read only over connections that were open before the last
//     sweep began, and no redirection is followed. So the server that answers is
//     one that has been swept.
type Redis struct {
	client *redisclient.Client
	prefix string
	ttl    time.Duration
	tags   []string // by partition: what its keys start with

	routes  atomic.Pointer[[]route] // by partition; nil until the first sweep
	readers map[string]*reader      // by address; only Verify and Close use it
	loads   singleflight.Group      // by ticket
	filter  sharedFilter
}

// NewRedis returns a backend whose keys start with prefix. It sends nothing yet.
func NewRedis(client *redisclient.Client, prefix string, ttl time.Duration) *Redis {
	b := &Redis{client: client, prefix: prefix, ttl: ttl, readers: map[string]*reader{}}
	b.filter.client, b.filter.name = client, prefix+"filter"
	partitions := 1
	if client.Clustered() {
		partitions = clusterPartitions
	}
	for p := range partitions {
		b.tags = append(b.tags, prefix+"{"+strconv.Itoa(p)+"}")
	}
	return b
}

// Close stops the lookups, and leaves the client open.
func (b *Redis) Close() (err error) {
	for _, r := range b.readers {
		err = errors.Join(err, r.close())
	}
	clear(b.readers)
	return err
}

func (b *Redis) partition(key string) int {
	if len(b.tags) == 1 {
		return 0
	}
	return int(crc32.ChecksumIEEE([]byte(key)) % clusterPartitions)
}

func (b *Redis) mark(partition int) string { return b.tags[partition] + "mark" }

// byPartition returns the keys as Redis has them.
func (b *Redis) byPartition(keys []string) [][]string {
	groups := make([][]string, len(b.tags))
	for _, key := range keys {
		p := b.partition(key)
		groups[p] = append(groups[p], b.tags[p]+key)
	}
	return groups
}

// pipeline sends commands together, and fails if one does. A nil is no failure.
func (b *Redis) pipeline(ctx context.Context, queue func(redis.Pipeliner)) error {
	pipe := b.client.Pipeline()
	queue(pipe)
	ctx, cancel := context.WithTimeout(ctx, b.client.Timeout)
	defer cancel()
	commands, err := pipe.Exec(ctx)
	if !errors.Is(err, redis.Nil) {
		return err
	}
	for _, cmd := range commands {
		if err := cmd.Err(); err != nil && !errors.Is(err, redis.Nil) {
			return err
		}
	}
	return nil
}

// Invalidate implements [Backend].
func (b *Redis) Invalidate(ctx context.Context, keys []string) error {
	if err := b.filter.add(ctx, members(keys)); err != nil {
		return err
	}
	for batch := range slices.Chunk(keys, keysPerPipeline) {
		err := b.pipeline(ctx, func(pipe redis.Pipeliner) {
			// One by one, since a slot that is moving refuses a command of several keys.
			for _, key := range batch {
				pipe.Del(ctx, b.tags[b.partition(key)]+key)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

var (
	// takeTicket returns the entry of this epoch, which is a new ticket if there was none.
	takeTicket = redis.NewScript(`
		local mark, entry = redis.call('GET', KEYS[1]), redis.call('GET', KEYS[2])
		if not mark then return '' end
		local epoch = string.sub(mark, 1, 12)
		if not entry or string.sub(entry, 1, 12) ~= epoch then
			entry = epoch .. '?' .. ARGV[1]
			redis.call('SET', KEYS[2], entry, 'PX', ARGV[2])
		end
		return entry`)
	// replaceIf sets a key that still holds ARGV[1]; with no value given it deletes it.
	replaceIf = redis.NewScript(`
		if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
		if not ARGV[2] then return redis.call('DEL', KEYS[1]) end
		redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
		return 1`)
)

// run sends a script for a request, which must not wait long.
func run(ctx context.Context, client *redisclient.Client, script *redis.Script, keys []string, args ...any) *redis.Cmd {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), client.Timeout)
	defer cancel()
	return script.Run(ctx, client, keys, args...)
}

// Fill implements [Backend].
func (b *Redis) Fill(ctx context.Context, key string, load Loader) ([]byte, error) {
	p := b.partition(key)
	key = b.tags[p] + key
	ticket, err := run(ctx, b.client, takeTicket, []string{b.mark(p), key}, rand.Text(), loadTimeout.Milliseconds()).Text()
	if err != nil || len(ticket) <= epochSize || ticket[epochSize] != '?' {
		// Even a value is passed over: it may come from a server that has not been swept.
		return load(ctx)
	}
	// Reads that saw the same ticket have no write between them, so one load serves all.
	shared, err, _ := b.loads.Do(ticket, func() (any, error) {
		value, err := load(ctx)
		args := []any{ticket}
		if err == nil {
			args = append(args, ticket[:epochSize]+"="+string(value), b.ttl.Milliseconds())
		}
		run(ctx, b.client, replaceIf, []string{key}, args...) // if this fails, the ticket expires
		return value, err
	})
	return shared.([]byte), err
}

// valueOf returns the value in an entry, if it has one and is of the mark's epoch.
func valueOf(mark, entry string) ([]byte, Outcome) {
	if len(mark) <= epochSize {
		return nil, Unsure // flushed or evicted, until the next sweep
	}
	if !strings.HasPrefix(entry, mark[:epochSize]) || !strings.HasPrefix(entry[epochSize:], "=") {
		return nil, Miss
	}
	return []byte(entry[epochSize+1:]), Hit
}

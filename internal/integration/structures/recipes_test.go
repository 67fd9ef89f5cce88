package structures

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/skiplist/zset"
)

// docs/redis.md shows scoreRanks, replaceScript and sendManyScores.

// scoreRanks returns the ranks [from, to) of a range of scores. An open bound is one
// that Redis writes with "(".
func scoreRanks(set *zset.Set, low, high float64, lowOpen, highOpen bool) (from, to int) {
	from, afterLow := set.Ranks(low, low)
	if lowOpen {
		from = afterLow
	}
	beforeHigh, to := set.Ranks(high, high)
	if highOpen {
		to = beforeHigh
	}
	return from, max(from, to)
}

// replaceScript moves KEYS[1] to KEYS[2] if it has all ARGV[1] members. A script that
// the client sends twice finds no KEYS[1] the second time, and changes nothing.
var replaceScript = redis.NewScript(`
	if redis.call("ZCARD", KEYS[1]) ~= tonumber(ARGV[1]) then
		return redis.error_reply("ERR the temporary key is incomplete or gone")
	end
	redis.call("UNLINK", KEYS[2]) -- frees the old value in the background
	redis.call("RENAME", KEYS[1], KEYS[2])
	return redis.call("PERSIST", KEYS[2])`)

func sendManyScores(ctx context.Context, rdb *redis.Client, scores *zset.Set) error {
	if scores.Len() == 0 {
		return rdb.Unlink(ctx, "scores").Err()
	}
	const batchLen = 1000
	temp := "{scores}:" + rand.Text() // in a cluster, the braces give it the slot of "scores"
	for from := 0; from < scores.Len(); from += batchLen {
		var batch []redis.Z
		for member, score := range scores.Slice(from, from+batchLen) {
			batch = append(batch, redis.Z{Member: member, Score: score})
		}
		_, err := rdb.TxPipelined(ctx, func(tx redis.Pipeliner) error {
			tx.ZAdd(ctx, temp, batch...)
			tx.Expire(ctx, temp, 10*time.Minute) // so that a move that fails leaves nothing
			return nil
		})
		if err != nil {
			return err
		}
	}
	return replaceScript.Run(ctx, rdb, []string{temp, "scores"}, scores.Len()).Err()
}

func TestOpenScoreBounds(t *testing.T) {
	scores := []float64{math.Inf(-1), -math.MaxFloat64, 0, 1, math.Nextafter(1, 2), math.MaxFloat64, math.Inf(1)}
	type bound struct {
		text  string
		score float64
		open  bool
	}
	var set zset.Set
	var bounds []bound
	for i, score := range scores {
		testkit.Must(set.Add(fmt.Sprint("a", i), score))
		testkit.Must(set.Add(fmt.Sprint("b", i), score))
		text := flatten(score)[0]
		bounds = append(bounds, bound{text, score, false}, bound{"(" + text, score, true})
	}
	onEachServer(t, func(t *testing.T, s server) {
		s.restore(t, &set)
		for _, low := range bounds {
			for _, high := range bounds {
				from, to := scoreRanks(&set, low.score, high.score, low.open, high.open)
				s.expect(t, to-from, "ZCOUNT", key, low.text, high.text)
				s.expectScored(t, set.Slice(from, to), "ZRANGE", key, low.text, high.text, "BYSCORE", "WITHSCORES")
			}
		}
	})
}

func manyScores() *zset.Set {
	scores := new(zset.Set)
	for i, member := range testkit.Keys(1, 2500) {
		testkit.Must(scores.Add(member, float64(i)/7))
	}
	testkit.Must(scores.Add("\xff\x00", math.Inf(1)))
	testkit.Must(scores.Add("", math.Inf(-1)))
	return scores
}

func TestManyScoresMoveInBatches(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		scores := manyScores()
		s.ask(t, "ZADD", "scores", 1, "old")
		must(t, sendManyScores(t.Context(), s.Client, scores))
		s.expectScored(t, scores.All(), "ZRANGE", "scores", 0, -1, "WITHSCORES")
		s.expect(t, -1, "TTL", "scores")
		s.expect(t, 1, "DBSIZE")

		scores.Clear()
		must(t, sendManyScores(t.Context(), s.Client, scores))
		s.expect(t, 0, "DBSIZE")
	})
}

// A batchHook lets a test act after each batch.
type batchHook func()

func (batchHook) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (batchHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (after batchHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		if commands[0].Name() == "multi" { // a new connection sends a pipeline too
			defer after()
		}
		return next(ctx, commands)
	}
}

func TestAMoveThatLosesABatchKeepsTheOldValue(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		s.ask(t, "ZADD", "scores", 1, "old")
		batches := 0
		s.AddHook(batchHook(func() {
			batches++
			temp := s.one(t, "KEYS", "{scores}:*")
			if s.one(t, "TTL", temp) == "-1" {
				t.Error("the temporary key does not expire")
			}
			if batches == 1 {
				s.ask(t, "DEL", temp) // as eviction or expiry would
			}
		}))
		if err := sendManyScores(t.Context(), s.Client, manyScores()); err == nil || batches != 3 {
			t.Errorf("error %v after %d batches", err, batches)
		}
		s.expect(t, "old", "ZRANGE", "scores", 0, -1)
	})
}

func TestTheScriptSentTwiceKeepsTheNewValue(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		s.ask(t, "ZADD", "temp", 1, "new")
		keys := []string{"temp", "scores"}
		must(t, replaceScript.Run(t.Context(), s.Client, keys, 1).Err())
		if replaceScript.Run(t.Context(), s.Client, keys, 1).Err() == nil {
			t.Error("the second run gives no error")
		}
		s.expect(t, "new", "ZRANGE", "scores", 0, -1)
	})
}

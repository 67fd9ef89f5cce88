package structures

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/geohash/geoset"
	"github.com/marrow/marrow/hll"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/skiplist/zset"
)

// docs/redis.md shows these functions.

func sendSketch(ctx context.Context, rdb *redis.Client, visitors *hll.Sketch) error {
	return rdb.Set(ctx, "visitors", visitors, 0).Err() // go-redis calls MarshalBinary
}

func fetchSketch(ctx context.Context, rdb *redis.Client, visitors *hll.Sketch) error {
	return rdb.Get(ctx, "visitors").Scan(visitors) // and here UnmarshalBinary
}

func mergeSketch(ctx context.Context, rdb *redis.Client, visitors *hll.Sketch) error {
	mine := "{visitors}:" + rand.Text() // in a cluster, the braces give it the slot of "visitors"
	_, err := rdb.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		tx.Set(ctx, mine, visitors, time.Minute)
		tx.PFMerge(ctx, "visitors", mine)
		tx.Del(ctx, mine)
		return nil
	})
	return err
}

func sendScores(ctx context.Context, rdb *redis.Client, scores *zset.Set) error {
	if scores.Len() == 0 {
		return rdb.Del(ctx, "scores").Err() // a server has no empty collections
	}
	payload, err := scores.MarshalBinary()
	if err != nil {
		return err
	}
	return rdb.RestoreReplace(ctx, "scores", 0, string(payload)).Err()
}

func fetchScores(ctx context.Context, rdb *redis.Client, scores *zset.Set) error {
	err := rdb.Dump(ctx, "scores").Scan(scores)
	if errors.Is(err, redis.Nil) {
		scores.Clear()
		return nil
	}
	return err
}

func toSortedSet(places *geoset.Index[string]) (*zset.Set, error) {
	set := new(zset.Set)
	for name, point := range places.All() {
		score, err := geohash.RedisScore(point) // refuses latitudes beyond ±85.05112878
		if err != nil {
			return nil, err
		}
		if _, err := set.Add(name, score); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func fromSortedSet(set *zset.Set) (*geoset.Index[string], error) {
	places := new(geoset.Index[string])
	for name, score := range set.All() {
		point, err := geohash.FromRedisScore(score)
		if err != nil {
			return nil, err
		}
		if _, _, err := places.Set(name, point); err != nil {
			return nil, err
		}
	}
	return places, nil
}

func TestWritersMergeTheirSketches(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		var all, fetched hll.Sketch
		for i, keys := range slices.Collect(slices.Chunk(testkit.Keys(1, 6100), 3000)) {
			var mine hll.Sketch
			mine.AddStringBatch(keys)
			all.AddStringBatch(keys)
			if i == 0 {
				must(t, sendSketch(t.Context(), s.Client, &mine))
			} else {
				must(t, mergeSketch(t.Context(), s.Client, &mine))
			}
		}
		s.expect(t, all.Estimate(), "PFCOUNT", "visitors")
		s.expect(t, 1, "DBSIZE")
		must(t, fetchSketch(t.Context(), s.Client, &fetched))
		s.expect(t, fetched.Estimate(), "PFCOUNT", "visitors")
	})
}

func TestScoresMoveEvenWhenEmpty(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		var scores, fetched zset.Set
		testkit.Must(scores.Add("a", 1.5))
		for range 2 {
			must(t, sendScores(t.Context(), s.Client, &scores))
			must(t, fetchScores(t.Context(), s.Client, &fetched))
			s.expectScored(t, scores.All(), "ZRANGE", "scores", 0, -1, "WITHSCORES")
			s.expectScored(t, fetched.All(), "ZRANGE", "scores", 0, -1, "WITHSCORES")
			scores.Clear()
		}
	})
}

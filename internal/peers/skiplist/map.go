package skiplist

import (
	"github.com/tidwall/btree"

	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/skiplist"
)

func random(n int) []int64 {
	r, keys := testkit.Rand(1), make([]int64, n)
	for i := range keys {
		keys[i] = r.Int64()
	}
	return keys
}

func ascending(n int) []int64 {
	keys := make([]int64, n)
	for i := range keys {
		keys[i] = int64(i)
	}
	return keys
}

// Enough reads in a round to go through a large container's memory.
const probes = 100_000

// picks returns count random numbers below n.
func picks(count, n int) []int {
	r, numbers := testkit.Rand(3), make([]int, count)
	for i := range numbers {
		numbers[i] = r.IntN(n)
	}
	return numbers
}

func sample[K any](keys []K, count int) []K {
	picked := make([]K, count)
	for i, at := range picks(count, len(keys)) {
		picked[i] = keys[at]
	}
	return picked
}

func fill(keys []int64) *skiplist.Map[int64, int64] {
	m := new(skiplist.Map[int64, int64])
	for _, key := range keys {
		m.Set(key, key)
	}
	return m
}

// degree gives the peer nodes of up to 127 entries, twice its default.
const degree = 64

func btreeFill(keys []int64) *btree.Map[int64, int64] {
	m := btree.NewMap[int64, int64](degree)
	for _, key := range keys {
		m.Set(key, key)
	}
	return m
}

// btreeLoad is the peer's own way to take keys that come in order.
func btreeLoad(keys []int64) *btree.Map[int64, int64] {
	m := btree.NewMap[int64, int64](degree)
	for _, key := range keys {
		m.Load(key, key)
	}
	return m
}

func set(order func(int) []int64) func(int) measure.Round {
	return func(n int) measure.Round {
		keys := order(n)
		return measure.TimedFresh(n, func() func() int { return func() int { return fill(keys).Len() } })
	}
}

func btreeSet(order func(int) []int64, build func([]int64) *btree.Map[int64, int64]) func(int) measure.Round {
	return func(n int) measure.Round {
		keys := order(n)
		return measure.TimedFresh(n, func() func() int { return func() int { return build(keys).Len() } })
	}
}

func get(n int) measure.Round {
	m, keys := fill(random(n)), sample(random(n), probes)
	return measure.Timed(probes, func() (sum int) {
		for _, key := range keys {
			v, _ := m.Get(key)
			sum += int(v)
		}
		return sum
	})
}

func btreeGet(n int) measure.Round {
	m, keys := btreeFill(random(n)), sample(random(n), probes)
	return measure.Timed(probes, func() (sum int) {
		for _, key := range keys {
			v, _ := m.Get(key)
			sum += int(v)
		}
		return sum
	})
}

func remove(n int) measure.Round {
	keys := testkit.Shuffled(random(n))
	return measure.TimedFresh(n, func() func() int {
		m := fill(random(n))
		return func() int {
			for _, key := range keys {
				m.Delete(key)
			}
			return m.Len()
		}
	})
}

func btreeDelete(n int) measure.Round {
	keys := testkit.Shuffled(random(n))
	return measure.TimedFresh(n, func() func() int {
		m := btreeFill(random(n))
		return func() int {
			for _, key := range keys {
				m.Delete(key)
			}
			return m.Len()
		}
	})
}

func at(n int) measure.Round {
	m, ranks := fill(random(n)), picks(probes, n)
	return measure.Timed(probes, func() (sum int) {
		for _, rank := range ranks {
			k, v, _ := m.At(rank)
			sum += int(k + v)
		}
		return sum
	})
}

func btreeAt(n int) measure.Round {
	m, ranks := btreeFill(random(n)), picks(probes, n)
	return measure.Timed(probes, func() (sum int) {
		for _, rank := range ranks {
			k, v, _ := m.GetAt(rank)
			sum += int(k + v)
		}
		return sum
	})
}

func memory[M any](order func(int) []int64, build func([]int64) M) func(int) measure.Round {
	return func(n int) measure.Round {
		keys := order(n)
		return func() float64 { return testkit.Retained(func() M { return build(keys) }) / float64(n) }
	}
}

package cache

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/testkit"
)

type item struct {
	key               string
	value, cost, uses int
	deadline          time.Time
}

// A model is a list in the order of eviction. Under the zero Policy it lets the
// cache choose each victim, and only judges whether one was needed.
type model struct {
	Config
	weighted bool
	period   int

	items    []item
	uses     int
	stats    Stats
	dropped  map[int]int // for each value, how often OnEvict should have been told
	reported []int       // the values of which it has been told, in order
}

// costOf makes costs from -1 to 7, so some count as 1 and some cannot fit.
func costOf(value int) int { return value*5%9 - 1 }

func (m *model) expire() {
	m.items = slices.DeleteFunc(m.items, func(it item) bool {
		expired := !time.Now().Before(it.deadline)
		if expired {
			m.dropped[it.value]++
		}
		return expired
	})
}

func (m *model) index(key string) int {
	m.expire()
	return slices.IndexFunc(m.items, func(it item) bool { return it.key == key })
}

func (m *model) pull(key string) (item, bool) {
	i := m.index(key)
	if i < 0 {
		return item{key: key}, false
	}
	it := m.items[i]
	m.items = slices.Delete(m.items, i, i+1)
	return it, true
}

func (m *model) push(it item) {
	m.items = append(m.items, it)
	if m.Policy == LFU {
		slices.SortStableFunc(m.items, func(a, b item) int { return a.uses - b.uses })
	}
}

func (m *model) use(it item) {
	it.uses = min(it.uses+1, 255)
	m.push(it)
	m.uses++
	if m.Policy == LFU && m.uses%m.period == 0 {
		for i := range m.items {
			m.items[i].uses /= 2
		}
	}
}

func (m *model) get(key string) (int, bool) {
	it, ok := m.pull(key)
	if ok {
		m.use(it)
	}
	return it.value, ok
}

// set is called after the cache's, whose victims it may need.
func (m *model) set(key string, value int, ttl time.Duration) {
	it, present := m.pull(key)
	cost := 1
	if m.weighted {
		cost = max(costOf(value), 1)
	}
	switch {
	case ttl <= 0:
		return
	case cost > m.Capacity:
		m.stats.Evictions++
		m.dropped[value]++
		return
	}
	oldCost := it.cost
	it.value, it.cost, it.deadline = value, cost, time.Now().Add(ttl)
	if !present {
		m.makeRoom(cost)
		m.use(it)
		return
	}
	m.use(it)
	if cost != oldCost {
		it, _ = m.pull(key)
		m.makeRoom(cost)
		m.push(it)
	}
}

func (m *model) makeRoom(cost int) {
	for _, it := range m.items {
		cost += it.cost
	}
	for cost > m.Capacity {
		victim := 0
		if m.Policy == s3FIFO {
			victim = m.firstReported()
		}
		cost -= m.items[victim].cost
		m.dropped[m.items[victim].value]++
		m.stats.Evictions++
		m.items = slices.Delete(m.items, victim, victim+1)
	}
}

func (m *model) firstReported() int {
	for _, value := range m.reported {
		if i := slices.IndexFunc(m.items, func(it item) bool { return it.value == value }); i >= 0 {
			return i
		}
	}
	return 0 // the cache has evicted too little, and its entries will differ
}

type step struct {
	Op, Key int
	Span    time.Duration
}

var anyStep = rapid.Custom(func(t *rapid.T) step {
	return step{
		rapid.IntRange(0, 99).Draw(t, "op"), rapid.IntRange(0, 15).Draw(t, "key"),
		rapid.SampledFrom([]time.Duration{1, 2, 5, 20, 100, 0, -1, never}).Draw(t, "span"),
	}
})

// keyOf gives keys on both sides of each length at which their storage changes.
func keyOf(n int) string {
	lengths := []int{0, 1, 2, 8, 15, 16, 16, 17, 18, 30, 47, 48, 49, 50, 100, 100, 3}
	return strings.Repeat(string(rune('a'+n)), lengths[n])
}

// A codec stands the model's numbers in for values of a type.
type codec[V any] struct {
	encode func(int) V
	decode func(V) int
}

func TestModel(t *testing.T) {
	t.Run("numbers", func(t *testing.T) {
		testModel(t, codec[int]{func(n int) int { return n }, func(n int) int { return n }})
	})
	t.Run("pointers", func(t *testing.T) {
		testModel(t, codec[*int]{func(n int) *int { return &n }, func(p *int) int { return *p }})
	})
	t.Run("strings", func(t *testing.T) {
		testModel(t, codec[string]{strconv.Itoa, func(s string) int { return testkit.Must(strconv.Atoi(s)) }})
	})
}

func testModel[V any](outer *testing.T, values codec[V]) {
	testkit.Check(outer, func(t *rapid.T) {
		m := &model{
			Config: Config{
				Capacity: rapid.IntRange(1, 14).Draw(t, "capacity"), Policy: rapid.SampledFrom(policies).Draw(t, "policy"),
				TTL: rapid.SampledFrom([]time.Duration{0, 5, 50}).Draw(t, "ttl"),
			},
			weighted: rapid.Bool().Draw(t, "weighted"), period: rapid.IntRange(3, 60).Draw(t, "period"),
			dropped: map[int]int{},
		}
		steps := rapid.SliceOfN(anyStep, testkit.Size(200, 60), testkit.Size(300, 100)).Draw(t, "steps")
		var err error
		synctest.Test(outer, func(*testing.T) { err = play(m, values, steps) })
		if err != nil {
			t.Fatal(err)
		}
	})
}

// A subject is a cache beside its model.
type subject[V any] struct {
	codec[V]
	c *Cache[string, V]
	m *model
}

// play returns the first way in which a cache departs from m.
func play[V any](m *model, values codec[V], steps []step) error {
	hooks := Hooks[string, V]{OnEvict: func(_ string, v V) { m.reported = append(m.reported, values.decode(v)) }}
	if m.weighted {
		hooks.Cost = func(_ string, v V) int { return costOf(values.decode(v)) }
	}
	s := &subject[V]{values, testkit.Must(NewWith(m.Config, hooks)), m}
	for i, st := range steps {
		if err := errors.Join(s.apply(st, i+1), s.compare(), s.c.check()); err != nil {
			return fmt.Errorf("step %d: %w", i, err)
		}
	}
	s.c.Len()
	told := map[int]int{}
	for _, value := range m.reported {
		told[value]++
	}
	if stats := s.c.Stats(); !maps.Equal(told, m.dropped) || int(stats.Evictions+stats.Expirations) != len(m.reported) {
		return fmt.Errorf("OnEvict was told %v, want %v; %+v", told, m.dropped, stats)
	}
	return nil
}

func same[T comparable](call string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s gave %v, want %v", call, got, want)
	}
	return nil
}

func (s *subject[V]) sameValue(call string, got V, ok bool, want int, present bool) error {
	if ok && present {
		return same(call, s.decode(got), want)
	}
	return same(call, ok, present)
}

func (s *subject[V]) apply(st step, value int) error {
	c, m, key := s.c, s.m, keyOf(st.Key)
	if m.Policy == LFU {
		c.shards[0].ranking.period = int64(m.period)
		// A new slot may lengthen the period, which this test has made far too short.
		c.shards[0].ranking.counts = append(c.shards[0].ranking.counts, make([]useCount, 16-len(c.shards[0].ranking.counts))...)
	}
	switch op := st.Op % 14; {
	case st.Op == 97:
		c.Len()
		c.Clear()
		m.items, m.uses = nil, 0
	case st.Op > 90:
		s.c = c.Clone()
		told := len(m.reported)
		c.Set(key, s.encode(-1))
		c.Delete(keyOf(st.Key + 1))
		m.reported = m.reported[:told]
	case st.Op > 85:
		return same("Len", c.Len(), len(m.items))
	case op < 4:
		c.Set(key, s.encode(value))
		m.set(key, value, c.ttl)
	case op < 8:
		got, ok := c.Get(key)
		want, present := m.get(key)
		if present {
			m.stats.Hits++
		} else {
			m.stats.Misses++
		}
		return s.sameValue("Get", got, ok, want, present)
	case op < 10:
		c.SetWithTTL(key, s.encode(value), st.Span)
		m.set(key, value, st.Span)
	case op == 10:
		time.Sleep(min(st.Span, 10))
	case op == 11:
		got, ok := c.SetIfAbsent(key, s.encode(value))
		want, present := m.get(key)
		if !present {
			m.set(key, value, c.ttl)
		}
		return s.sameValue("SetIfAbsent", got, ok, want, present)
	case op == 12:
		var want time.Duration
		if i := m.index(key); i >= 0 {
			want = time.Until(m.items[i].deadline)
		}
		if want > never/2 {
			want = never
		}
		got, ok := c.TTL(key)
		return errors.Join(same("TTL", got, want), same("TTL", ok, want > 0))
	default:
		_, present := m.pull(key)
		return same("Delete", c.Delete(key), present)
	}
	return nil
}

func (s *subject[V]) compare() error {
	s.m.expire()
	got, want := map[string]int{}, map[string]int{}
	for key, value := range s.c.All() {
		got[key] = s.decode(value)
	}
	for _, it := range s.m.items {
		want[it.key] = it.value
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("the cache holds %v, want %v", got, want)
	}
	stats := s.c.Stats()
	stats.Expirations = 0 // when an expired entry is freed is not specified
	return same("Stats", stats, s.m.stats)
}

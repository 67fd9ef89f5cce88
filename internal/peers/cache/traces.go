package cache

import (
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/maypok86/otter/v2"

	"github.com/marrow/marrow/dict/cache"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
)

// A trace is the keys of a run of requests. A negative key is part of a scan: it is
// never seen again, so it must miss, and is not counted.
type trace []int

// A realTrace is a file in the cache folder of MARROW_DATA, and the capacities at
// which the table shows it. The traces are by headissue GmbH (Jens Wilke), CC BY 4.0.
type realTrace struct {
	name, about string
	capacities  []int
}

var realTraces = []realTrace{
	{"web07", "a shop's pages", []int{300, 3000}},
	{"orm-busy", "a shop's database", []int{625, 5000}},
}

func (r realTrace) file() string { return "cache/" + r.name + ".u32.gz" }

// readTrace reads a gzipped run of big-endian 32-bit keys.
func readTrace(path string) (trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	data, err := io.ReadAll(unzipped)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	keys := make(trace, len(data)/4)
	for i := range keys {
		keys[i] = int(binary.BigEndian.Uint32(data[4*i:]))
	}
	return keys, nil
}

// zipfTrace makes 100 requests for each entry of capacity, among as many keys. With
// scans, after every 10 for each entry comes a scan of twice the capacity.
func zipfTrace(capacity int, scans bool) trace {
	var keys trace
	next := zipf(testkit.Rand(3), 100*capacity)
	for i := range testkit.Size(100, 10) * capacity {
		keys = append(keys, next())
		if scans && i%(10*capacity) == 5*capacity {
			for range 2 * capacity {
				keys = append(keys, -len(keys))
			}
		}
	}
	return keys
}

// replay gets each key from an empty cache and sets it on a miss. It returns the per
// cent that missed, or an error if a hit had the wrong value.
func (t trace) replay(s store) (float64, error) {
	counted, missed := 0, 0
	for _, number := range t {
		key := strconv.Itoa(number)
		value, ok := s.get(key)
		switch {
		case !ok:
			s.set(key, number)
		case value != number:
			return 0, fmt.Errorf("key %s has the value %d", key, value)
		}
		if number < 0 {
			continue
		}
		counted++
		if !ok {
			missed++
		}
	}
	return 100 * float64(missed) / float64(counted), nil
}

func withPolicy(p cache.Policy) builder {
	return func(n int) store { return ours(cache.Config{Capacity: n, Policy: p}) }
}

// steadyOtter runs otter's upkeep in the caller. Left to its goroutine it lags behind
// a replay, which both loses reads and lets the cache outgrow its size.
func steadyOtter(n int) store {
	return ofOtter(&otter.Options[string, int]{MaximumSize: n, Executor: func(upkeep func()) { upkeep() }})
}

// missRows compares the share of requests that miss. The real traces are there only
// if MARROW_DATA is set.
func missRows() (rows []measure.Row) {
	if dir := os.Getenv("MARROW_DATA"); dir != "" {
		for _, r := range realTraces {
			read := func(int) trace { return testkit.Must(readTrace(filepath.Join(dir, r.file()))) }
			for _, capacity := range r.capacities {
				work := fmt.Sprintf("misses; %s (%s), %d entries", r.name, r.about, capacity)
				rows = append(rows, missRow(work, capacity, read, withPolicy(0), "otter", steadyOtter))
			}
		}
	}
	plain := func(n int) trace { return zipfTrace(n, false) }
	scanned := func(n int) trace { return zipfTrace(n, true) }
	const made = "10k entries, Zipf over 1M keys"
	return append(rows,
		missRow("misses; "+made, 10_000, plain, withPolicy(0), "otter", steadyOtter),
		missRow("misses; "+made+" and scans", 10_000, scanned, withPolicy(0), "otter", steadyOtter),
		missRow("misses; LRU, "+made+" and scans", 10_000, scanned, withPolicy(cache.LRU), "golang-lru", ofLRU),
		missRow("misses; LFU, "+made+" and scans", 10_000, scanned, withPolicy(cache.LFU), "otter", steadyOtter),
	)
}

func missRow(work string, capacity int, requests func(capacity int) trace, ours builder, peer string, theirs builder) measure.Row {
	side := func(build builder) func(int) measure.Round {
		return func(n int) measure.Round {
			t := requests(n)
			return func() float64 { return testkit.Must(t.replay(build(n))) }
		}
	}
	return measure.Row{
		Package: "cache", Work: work, Peer: peer, Unit: "%", Size: capacity, Rounds: 1,
		Ours: side(ours), Theirs: side(theirs),
		// The sides miss different keys. What must hold is that each hit is right, and
		// that neither gains by holding more than it may.
		Agree: func(n int) error {
			t := requests(n)
			for _, s := range []store{ours(n), theirs(n)} {
				if _, err := t[:min(len(t), 10*n)].replay(s); err != nil {
					return err
				}
				if held := s.len(); held > n {
					return fmt.Errorf("a cache of %d holds %d", n, held)
				}
			}
			return nil
		},
	}
}

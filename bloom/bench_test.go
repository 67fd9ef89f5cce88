package bloom

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

const benchBatch = 1024

// benchKeys times work on runs of keys, for filters inside and beyond the cache.
func benchKeys(b *testing.B, work func(f filter, results []bool, keys []string)) {
	keys, results := testkit.MixedKeys(1, testkit.Size(1<<20, benchBatch)), make([]bool, benchBatch)
	for _, n := range []int{100_000, testkit.Size(100_000_000, 1000)} {
		for _, v := range variants() {
			b.Run(fmt.Sprintf("n=%d/%v", n, v), func(b *testing.B) {
				best := isa.Best
				defer func() { isa.Best = best }()
				isa.Best = v.set
				f, at := v.new(n, 0.001), 0
				f.AddStringBatch(nil, keys[:min(n, len(keys))/2])
				b.ReportAllocs()
				for b.Loop() {
					work(f, results, keys[at:at+benchBatch])
					at = (at + benchBatch) % len(keys)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/benchBatch, "ns/key")
			})
		}
	}
}

func BenchmarkAdd(b *testing.B) {
	benchKeys(b, func(f filter, added []bool, keys []string) {
		for i, key := range keys {
			added[i] = f.AddString(key)
		}
	})
}

func BenchmarkContains(b *testing.B) {
	benchKeys(b, func(f filter, found []bool, keys []string) {
		for i, key := range keys {
			found[i] = f.ContainsString(key)
		}
	})
}

func BenchmarkAddBatch(b *testing.B) { benchKeys(b, filter.AddStringBatch) }

func BenchmarkContainsBatch(b *testing.B) { benchKeys(b, filter.ContainsStringBatch) }

func BenchmarkKeyLength(b *testing.B) {
	for _, size := range []int{7, 16, 36, 100, 1000} {
		for _, v := range variants() {
			if v.concurrent {
				continue
			}
			b.Run(fmt.Sprintf("bytes=%d/%v", size, v), func(b *testing.B) {
				f, key := inner(v.new(1000, 0.01)), make([]byte, size)
				for b.Loop() {
					f.Contains(key)
				}
			})
		}
	}
}

func BenchmarkConcurrentInParallel(b *testing.B) {
	c, keys := testkit.Must(NewConcurrent(1<<16, 0.01)), testkit.Keys(1, 1<<16)
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			if key := keys[i%len(keys)]; i%10 == 0 {
				c.AddString(key)
			} else {
				c.ContainsString(key)
			}
		}
	})
}

func BenchmarkWindow(b *testing.B) {
	keys, results := testkit.MixedKeys(1, 16*benchBatch), make([]bool, 16*benchBatch)
	w := testkit.Must(NewWindow(100_000, 0.01, time.Second))
	run := func(name string, work func()) {
		b.Run("op="+name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				work()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(len(keys)), "ns/key")
		})
	}
	run("add", func() {
		for i, key := range keys {
			results[i] = w.AddString(key)
		}
	})
	run("addBatch", func() { w.AddStringBatch(results, keys) })
	run("containsBatch", func() { w.ContainsStringBatch(results, keys) })
}

func BenchmarkWholeFilter(b *testing.B) {
	f := testkit.Must(New(testkit.Size(10_000_000, 1000), 0.01))
	other, data := f.Clone(), testkit.Must(f.MarshalBinary())
	run := func(name string, op func() error) {
		b.Run("op="+name, func(b *testing.B) {
			b.SetBytes(int64(f.Size()))
			b.ReportAllocs()
			for b.Loop() {
				if err := op(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("merge", func() error { return f.Merge(other) })
	run("estimate", func() error { f.Estimate(); return nil })
	run("write", func() error { _, err := f.WriteTo(io.Discard); return err })
	run("read", func() error { _, err := other.ReadFrom(bytes.NewReader(data)); return err })
}

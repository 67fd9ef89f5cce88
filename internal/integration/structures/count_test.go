package structures

import (
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/marrow/marrow/hll"
	"github.com/marrow/marrow/internal/redistest"
	"github.com/marrow/marrow/internal/testkit"
)

// BenchmarkCount times three ways of getting 10M keys counted in the last of
// the installed servers. All must end in the same estimate.
func BenchmarkCount(b *testing.B) {
	programs := redistest.Programs(b)
	s, keys := start(b, programs[len(programs)-1]), testkit.Keys(1, testkit.Size(10_000_000, 10_000))
	var want hll.Sketch
	want.AddStringBatch(keys)

	pipelined := func(perCommand, commands int) func(*testing.B) {
		return func(b *testing.B) {
			for batch := range slices.Chunk(keys, perCommand*commands) {
				_, err := s.Pipelined(b.Context(), func(p redis.Pipeliner) error {
					for part := range slices.Chunk(batch, perCommand) {
						p.PFAdd(b.Context(), key, part)
					}
					return nil
				})
				must(b, err)
			}
		}
	}
	for _, way := range []struct {
		name  string
		count func(*testing.B)
	}{
		{"marrow+SET", func(b *testing.B) {
			var sketch hll.Sketch
			sketch.AddStringBatch(keys)
			must(b, s.Set(b.Context(), key, &sketch, 0).Err())
		}},
		{"PFADD-of-1000", pipelined(1000, 100)},
		{"PFADD-of-1", pipelined(1, 10_000)},
	} {
		b.Run(s.program.String()+"/impl="+way.name, func(b *testing.B) {
			for b.Loop() {
				s.ask(b, "DEL", key)
				way.count(b)
			}
			s.expect(b, want.Estimate(), "PFCOUNT", key)
		})
	}
}

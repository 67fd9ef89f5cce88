package recommend

import (
	"testing"

	"github.com/marrow/marrow/internal/peers/measure"
)

func BenchmarkRows(b *testing.B) { measure.Benchmark(b, Rows) }

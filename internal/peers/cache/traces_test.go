package cache

import (
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

// The default policy is two points ahead of otter on average, and never more than
// one behind. Otter's own rate varies a little from run to run.
func TestHitRatesOnRealTraces(t *testing.T) {
	var leads []float64
	for _, r := range realTraces {
		requests := testkit.Must(readTrace(testkit.Data(t, r.file())))
		requests = requests[:min(len(requests), 300_000)]
		for _, capacity := range slices.Concat([]int{10, 60, 100, 1200}, r.capacities) {
			ours := 100 - testkit.Must(requests.replay(withPolicy(0)(capacity)))
			theirs := 100 - testkit.Must(requests.replay(steadyOtter(capacity)))
			t.Logf("%s, %d entries: %.1f%% hit, and with otter %.1f%%", r.name, capacity, ours, theirs)
			if ours < theirs-1 {
				t.Errorf("%s, %d entries: %.1f points behind otter", r.name, capacity, theirs-ours)
			}
			leads = append(leads, ours-theirs)
		}
	}
	var mean float64
	for _, lead := range leads {
		mean += lead / float64(len(leads))
	}
	if mean < 2 {
		t.Errorf("%.1f points ahead of otter on average", mean)
	}
}

package memlimit

import (
	"runtime"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

const mebibyte = 1 << 20

func TestNoLimitAllowsAnySize(t *testing.T) {
	if !Allows(1 << 60) {
		t.Error("refused")
	}
}

func TestLiveMemoryCountsAndGarbageDoesNot(t *testing.T) {
	testkit.LimitMemory(t, 256*mebibyte)
	if Allows(257 * mebibyte) {
		t.Error("allowed more than the limit")
	}
	live := make([]byte, 150*mebibyte)
	if Allows(150*mebibyte) || !Allows(50*mebibyte) {
		t.Error("beside 150 MiB of 256, want 50 more to fit and 150 not to")
	}
	runtime.KeepAlive(live)
	collector.restUntil = time.Time{}
	if !Allows(150 * mebibyte) {
		t.Error("counted garbage")
	}
}

package scalable

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/marrow/marrow/bloom"
	"github.com/marrow/marrow/internal/testkit"
)

// limitAddressSpace does what ulimit -v does, until the test ends. It leaves spare
// bytes more than the process has mapped. An allocation past them is fatal.
func limitAddressSpace(t *testing.T, spare uint64) {
	var pages uint64
	testkit.Must(fmt.Sscan(string(testkit.Must(os.ReadFile("/proc/self/statm"))), &pages))
	var old syscall.Rlimit
	testkit.Must(0, syscall.Getrlimit(syscall.RLIMIT_AS, &old))
	limit := syscall.Rlimit{Cur: min(old.Cur, pages*uint64(os.Getpagesize())+spare), Max: old.Max}
	testkit.Must(0, syscall.Setrlimit(syscall.RLIMIT_AS, &limit))
	t.Cleanup(func() { testkit.Must(0, syscall.Setrlimit(syscall.RLIMIT_AS, &old)) })
}

func TestMemoryLimitUnderUlimit(t *testing.T) {
	f := nextLayerIsHuge()
	testkit.LimitMemory(t, 128<<20)
	limitAddressSpace(t, 1<<30)

	_, addErr := f.AddString("one more")
	_, newErr := New(1<<30, 0.001, 2)
	_, blockedErr := bloom.New(1<<30, 0.001)
	for i, err := range []error{addErr, newErr} {
		if !errors.Is(err, ErrTooLarge) {
			t.Errorf("case %d: error %v", i, err)
		}
	}
	if !errors.Is(blockedErr, bloom.ErrTooLarge) {
		t.Errorf("package bloom: error %v", blockedErr)
	}
}

package table

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/marrow/marrow/internal/testkit"
)

// hasAdvice asks the kernel whether the address is to get huge pages.
func hasAdvice(address uintptr) bool {
	inside := false
	for line := range strings.Lines(string(testkit.Must(os.ReadFile("/proc/self/smaps")))) {
		var start, end uintptr
		if n, _ := fmt.Sscanf(line, "%x-%x", &start, &end); n == 2 {
			inside = start <= address && address < end
		}
		if inside && strings.HasPrefix(line, "VmFlags:") {
			return strings.Contains(line, " hg")
		}
	}
	return false
}

func middle(s []byte) uintptr { return uintptr(unsafe.Pointer(&s[len(s)/2])) }

// needAdvice skips the test unless the kernel takes advice, which an emulator may
// not pass on.
func needAdvice(t *testing.T) {
	page := middle(testkit.Guarded(t, 4*hugePage)) &^ (hugePage - 1)
	madvise(page, hugePage, syscall.MADV_HUGEPAGE)
	if !adviceHelps() || !hasAdvice(page) {
		t.Skip("this system does not give huge pages on request")
	}
}

func TestAdviceEndsWithTheArray(t *testing.T) {
	needAdvice(t)
	s := MustMake[byte](16 << 20)
	address := middle(s)
	runtime.GC()
	if !hasAdvice(address) {
		t.Fatal("a live array has no advice")
	}
	runtime.KeepAlive(s)
	for start := time.Now(); hasAdvice(address); time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("the advice outlives the array")
		}
		runtime.GC()
	}
}

func TestLateCleanupSparesTheNextArray(t *testing.T) {
	needAdvice(t)
	start := middle(testkit.Guarded(t, 8*hugePage)) &^ (hugePage - 1)
	freed, next := pageRange{start, start + 2*hugePage}, pageRange{start + hugePage, start + 3*hugePage}
	freed.advise()
	next.advise()
	defer next.withdraw()
	freed.withdraw()
	if hasAdvice(freed.start) || !hasAdvice(next.start) {
		t.Errorf("advice: %v for the freed array, %v for the next", hasAdvice(freed.start), hasAdvice(next.start))
	}
}

func TestAdviceCanBeDisabled(t *testing.T) {
	needAdvice(t)
	t.Setenv("GODEBUG", "disablethp=1")
	memory := testkit.Guarded(t, 16<<20)
	Advise(memory)
	if hasAdvice(middle(memory)) {
		t.Error("GODEBUG was ignored")
	}
}

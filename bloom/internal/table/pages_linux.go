package table

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"unsafe"
)

// The kernel attaches advice to addresses, and Go's heap uses those again once an
// array is collected. Advice left behind would make each byte touched there commit
// a whole huge page, so a cleanup withdraws it.

const hugePage = 2 << 20

// adviceHelps reports whether the kernel gives huge pages on request only. In its
// other modes advice gains nothing, and withdrawing it would not restore the
// default.
var adviceHelps = sync.OnceValue(func() bool {
	mode, err := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled")
	return err == nil && strings.Contains(string(mode), "[madvise]")
})

// advised counts, for the address of each huge page, the arrays whose advice has not
// been withdrawn. A cleanup runs some time after its array is freed, when a new
// array may already lie there; the count keeps it from withdrawing that one's advice.
var advised = struct {
	sync.Mutex
	arrays map[uintptr]int
}{arrays: map[uintptr]int{}}

// A pageRange is a half-open range of addresses, both multiples of hugePage. They
// are not pointers, which would keep the array alive.
type pageRange struct{ start, end uintptr }

func adviseHugePages(memory []byte) {
	if !adviceHelps() || strings.Contains(os.Getenv("GODEBUG"), "disablethp=1") {
		return
	}
	address := uintptr(unsafe.Pointer(&memory[0]))
	pages := pageRange{ // only those that lie wholly inside the array
		start: (address + hugePage - 1) &^ (hugePage - 1),
		end:   (address + uintptr(len(memory))) &^ (hugePage - 1),
	}
	pages.advise()
	runtime.AddCleanup(&memory[0], pageRange.withdraw, pages)
}

func (r pageRange) advise() {
	advised.Lock()
	defer advised.Unlock()
	for page := r.start; page < r.end; page += hugePage {
		advised.arrays[page]++
	}
	madvise(r.start, r.end-r.start, syscall.MADV_HUGEPAGE)
}

func (r pageRange) withdraw() {
	advised.Lock()
	defer advised.Unlock()
	for page := r.start; page < r.end; page += hugePage {
		advised.arrays[page]--
		if advised.arrays[page] == 0 {
			delete(advised.arrays, page)
			madvise(page, hugePage, syscall.MADV_NOHUGEPAGE)
		}
	}
}

func madvise(address, size, advice uintptr) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, address, size, advice) // a refusal costs only speed
}

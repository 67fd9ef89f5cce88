package fingerprint

import (
	"crypto/sha256"
	"fmt"
	"math"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

type pair struct{ a, b string }

func of[K comparable](key K) Print {
	p, _ := Of(key)
	return p
}

func TestStoredPrintsDifferAsKeysDo(t *testing.T) {
	prints := []Print{
		of(false), of(true), of(0), of(1), of(-1), of(uint64(math.MaxUint64)), of(1.0), of(1i), of(""), of("1"), of("\xff"), of("\xfe"),
		of([2]int{1, 2}), of([2]int{2, 1}), of(pair{"ab", "c"}), of(pair{"a", "bc"}), of(struct{ b, a string }{"ab", "c"}),
		of[any](nil), of[any](1), of[any](int64(1)), of[any]("1"),
	}
	var listing []byte
	seen := map[Print]int{}
	for i, p := range prints {
		if j, repeated := seen[p]; repeated {
			t.Errorf("keys %d and %d have one print", j, i)
		}
		seen[p] = i
		listing = fmt.Appendf(listing, "%x\n", p)
	}
	testkit.Golden(t, "prints.txt", listing)
	if sum := sha256.Sum256([]byte("s\x02\x00\x00\x00\x00\x00\x00\x00hi")); of("hi") != Print(sum[:Size]) {
		t.Error("a string's form is not as documented")
	}
}

func TestEqualKeysHaveOnePrint(t *testing.T) {
	if of(0.0) != of(math.Copysign(0, -1)) || of(int32(7)) != of(uint64(7)) {
		t.Error("equal numbers differ")
	}
}

func TestAddressesAreNotPortable(t *testing.T) {
	for key, want := range map[any]bool{1: true, pair{}: true, new(int): false, [1]any{make(chan int)}: false} {
		if _, portable := Of(key); portable != want {
			t.Errorf("%T: portable is %v", key, portable)
		}
	}
}

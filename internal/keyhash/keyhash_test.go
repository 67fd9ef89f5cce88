package keyhash

import (
	"strings"
	"testing"
)

// Package dict tests how evenly keys spread.

// seeded fails unless two hashers disagree on key, and each agrees with itself.
func seeded[K comparable](t *testing.T, key K) {
	t.Helper()
	a, b := New[K](), New[K]()
	copied := a
	a.Prefetch(key)
	if a.Sum(key) == b.Sum(key) || a.Sum(key) != copied.Sum(key) {
		t.Errorf("%T %v: hashes %#x, %#x from a copy, and %#x from another hasher", key, key, a.Sum(key), copied.Sum(key), b.Sum(key))
	}
}

func TestEveryKindOfKeyIsSeeded(t *testing.T) {
	type id uint32
	seeded(t, 0)
	seeded(t, int64(7))
	seeded(t, id(7))
	seeded(t, int16(7))
	seeded(t, 1.5)
	seeded(t, [2]int{1, 2})
	for n := range 20 {
		seeded(t, strings.Repeat("x", n))
	}
}

// A seed that is mixed in too late changes every hash, and yet lets the same keys
// collide in every table. So each word of the secret must count by itself.
func TestBothWordsOfTheSecretCount(t *testing.T) {
	a, b := New[int](), New[int]()
	for i := range a.secret {
		mixed := a
		mixed.secret[i] = b.secret[i]
		if mixed.Sum(1)^mixed.Sum(2) == a.Sum(1)^a.Sum(2) || mixed.text("a")^mixed.text("b") == a.text("a")^a.text("b") {
			t.Errorf("word %d is not random, or does not change how keys differ", i)
		}
	}
}

func TestEveryByteAndTheLengthOfAStringCount(t *testing.T) {
	h := New[string]()
	seen := map[uint64]string{}
	add := func(key string) {
		if other, collides := seen[h.Sum(key)]; collides {
			t.Errorf("%q and %q collide", key, other)
		}
		seen[h.Sum(key)] = key
	}
	for n := range 20 {
		plain := strings.Repeat("x", n)
		add(plain)
		for i := range n {
			add(plain[:i] + "y" + plain[i+1:])
		}
	}
}

func TestEveryBitOfAnIntegerCounts(t *testing.T) {
	wide, narrow := New[uint64](), New[uint32]()
	for bit := range 64 {
		if wide.Sum(1<<bit) == wide.Sum(0) || narrow.Sum(1<<(bit%32)) == narrow.Sum(0) {
			t.Errorf("bit %d is ignored", bit)
		}
	}
}

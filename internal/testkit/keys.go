package testkit

import (
	"encoding/hex"
	"math/rand/v2"
)

// Rand returns a generator that yields the same numbers for the same seed.
func Rand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// Keys returns n random keys of 16 hex digits, the same for the same seed.
// They share one allocation, so that a long list costs little to build.
func Keys(seed uint64, n int) []string {
	const size = 16
	raw := make([]byte, n*size/2)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16), byte(seed >> 24)}).Read(raw) // never fails
	text := hex.EncodeToString(raw)
	keys := make([]string, n)
	for i := range keys {
		keys[i] = text[i*size : (i+1)*size]
	}
	return keys
}

// MixedKeys is [Keys] with lengths from 4 to 32 bytes, at random. Real keys vary
// in length, which costs a hash function a mispredicted branch. Among many keys, a
// few of the shortest repeat.
func MixedKeys(seed uint64, n int) []string {
	const shortest, longest = 4, 32
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	random := Rand(seed)
	var text []byte
	ends := make([]int, n)
	for i := range ends {
		for range shortest + random.IntN(longest-shortest+1) {
			text = append(text, letters[random.IntN(len(letters))])
		}
		ends[i] = len(text)
	}
	all := string(text)
	keys := make([]string, n)
	start := 0
	for i, end := range ends {
		keys[i] = all[start:end]
		start = end
	}
	return keys
}

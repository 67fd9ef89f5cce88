// Package keyhash hashes the keys of tables that live in memory.
//
// It hashes integers and short strings itself. The call through hash/maphash costs
// more than the rest of a lookup that stays in the cache, and under the purego tag
// it allocates.
package keyhash

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"github.com/marrow/marrow/internal/prefetch"
	"github.com/marrow/marrow/internal/view"
)

// A method is how a Hasher treats its keys.
type method uint8

const (
	unchosen  method = iota
	byInteger        // K is an integer type of 4 or 8 bytes
	byString         // K is a string type
	byRuntime        // any other K
	byCaller         // a function from NewFunc
)

// A Hasher comes from [New] or [NewFunc], and may be copied.
type Hasher[K comparable] struct {
	method method
	seeds
	custom func(K) uint64
}

type seeds struct {
	secret [2]uint64    // for integers and short strings
	seed   maphash.Seed // for all else
}

// New returns a hasher with a random seed.
func New[K comparable]() Hasher[K] {
	h := Hasher[K]{method: byRuntime}
	h.secret = [2]uint64{rand.Uint64(), rand.Uint64()}
	h.seed = maphash.MakeSeed()
	switch reflect.TypeFor[K]().Kind() {
	case reflect.Int, reflect.Int32, reflect.Int64, reflect.Uint, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		h.method = byInteger
	case reflect.String:
		h.method = byString
	}
	return h
}

// NewFunc returns a hasher that scrambles the results of hash, with no seed.
func NewFunc[K comparable](hash func(K) uint64) Hasher[K] {
	return Hasher[K]{method: byCaller, custom: hash}
}

// IsZero reports whether h has yet to be made.
func (h *Hasher[K]) IsZero() bool { return h.method == unchosen }

// ReadsStrings reports whether K is a string type whose bytes Sum reads.
func (h *Hasher[K]) ReadsStrings() bool { return h.method == byString }

// Prefetch starts loading the bytes of a key, if ReadsStrings is true. Doing so for
// several keys before hashing any lets their cache misses overlap.
func (h *Hasher[K]) Prefetch(key K) {
	if unsafe.Sizeof(key) == unsafe.Sizeof("") && h.method == byString {
		prefetch.Value(unsafe.StringData(*(*string)(unsafe.Pointer(&key))))
	}
}

// Sum returns the hash of key.
//
// It reads key as the type that it is built on, which a type switch cannot do
// for named types. The sizes are constants in each instantiation, so the cases
// that cannot apply cost nothing.
func (h *Hasher[K]) Sum(key K) uint64 {
	switch size := unsafe.Sizeof(key); {
	case size == 8 && h.method == byInteger:
		return h.Scramble(*(*uint64)(unsafe.Pointer(&key)))
	case size == 4 && h.method == byInteger:
		return h.Scramble(uint64(*(*uint32)(unsafe.Pointer(&key))))
	case size == unsafe.Sizeof("") && h.method == byString:
		return h.text(*(*string)(unsafe.Pointer(&key)))
	case h.method == byCaller:
		return h.Scramble(h.custom(key))
	}
	return maphash.Comparable(h.seed, key)
}

// text hashes a string. One of up to 16 bytes is read as two words, which overlap if
// it is shorter; the length tells apart strings that give the same words.
func (h *seeds) text(key string) uint64 {
	s := view.Bytes(key)
	var front, back uint64 // between them, every byte of s
	switch n := len(s); {
	case n > 16:
		return maphash.String(h.seed, key)
	case n >= 8:
		front, back = binary.LittleEndian.Uint64(s), binary.LittleEndian.Uint64(s[n-8:])
	case n >= 4:
		front, back = uint64(binary.LittleEndian.Uint32(s)), uint64(binary.LittleEndian.Uint32(s[n-4:]))
	case n > 0:
		front, back = uint64(s[0])<<8|uint64(s[n/2]), uint64(s[n-1])
	}
	return fold(fold(front^h.secret[0], back^h.secret[1])^uint64(len(s)), oddPi)
}

// The fractional bits of the golden ratio and of pi, made odd.
const (
	oddPhi = 0x9e3779b97f4a7c15
	oddPi  = 0x243f6a8885a308d3
)

// Scramble lets every bit of x affect every bit of the result. One round is not
// enough for keys that differ only in their high bits.
func (h *Hasher[K]) Scramble(x uint64) uint64 {
	return fold(fold(x^h.secret[0], oddPhi)^h.secret[1], oddPi)
}

// fold multiplies to 128 bits and combines the halves. It is generic only so that it
// is inlined in packages that do not import this one.
func fold[W ~uint64](a, b W) uint64 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return hi ^ lo
}

// Package isa says which instruction sets the assembly kernels may use.
//
// A package with kernels gives each a dispatch function whose first parameter is
// a [Set]. It calls the fastest assembly that the set allows, and otherwise the
// kernel's twin in Go. The library passes [Best], and tests pass each of
// [Variants], so one test binary runs every kernel that the processor can.
package isa

// A Set holds groups of processor features, one a bit. A set that has one of the
// amd64 groups also has those listed before it.
type Set uint8

// Portable allows no assembly.
const Portable Set = 0

// The groups follow generations of processors, so that there are few
// combinations to test.
const (
	AVX2    Set = 1 << iota // with BMI1, BMI2, FMA and POPCNT: from Haswell and Zen 1
	AVX512                  // its F, BW, CD, DQ and VL parts: from Skylake's Xeons
	IceLake                 // AVX-512's VPOPCNTDQ, VBMI and VBMI2: from Ice Lake and Zen 4
	NEON                    // arm64's Advanced SIMD
)

// Best is all that this processor has. It is Portable under the purego tag.
// Only tests change it.
var Best = detect()

// Has reports whether s includes the group.
func (s Set) Has(group Set) bool { return s&group != 0 }

// Variants returns each set that this processor can run, from Portable to the best.
func Variants() []Set {
	detected := detect()
	variants := []Set{Portable}
	for group := AVX2; group <= NEON; group <<= 1 {
		if detected.Has(group) {
			variants = append(variants, variants[len(variants)-1]|group)
		}
	}
	return variants
}

// String names the newest group in s.
func (s Set) String() string {
	switch {
	case s.Has(NEON):
		return "neon"
	case s.Has(IceLake):
		return "icelake"
	case s.Has(AVX512):
		return "avx512"
	case s.Has(AVX2):
		return "avx2"
	}
	return "go"
}

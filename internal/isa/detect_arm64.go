//go:build !purego

package isa

// Go requires Advanced SIMD of every arm64 processor.
func detect() Set { return NEON }

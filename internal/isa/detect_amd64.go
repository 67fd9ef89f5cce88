//go:build !purego

package isa

import "golang.org/x/sys/cpu"

func detect() Set {
	x := &cpu.X86
	avx2 := x.HasAVX2 && x.HasBMI1 && x.HasBMI2 && x.HasFMA && x.HasPOPCNT
	avx512 := x.HasAVX512F && x.HasAVX512BW && x.HasAVX512CD && x.HasAVX512DQ && x.HasAVX512VL
	iceLake := x.HasAVX512VPOPCNTDQ && x.HasAVX512VBMI && x.HasAVX512VBMI2
	switch {
	case !avx2:
		return Portable
	case !avx512:
		return AVX2
	case !iceLake:
		return AVX2 | AVX512
	}
	return AVX2 | AVX512 | IceLake
}

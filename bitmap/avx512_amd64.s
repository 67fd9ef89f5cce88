//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "kernel_amd64.h"

// These follow avx2_amd64.s, with four vectors to a block in place of eight.
// They use AVX512F. The two that count also need VPOPCNTDQ, and the last VBMI2.

// COUNT leaves in AX the number of bits in all that TALLY counts.
#define COUNT(TALLY) \
	VPXORQ        Z0, Z0, Z0 \
	PCALIGN       $32        \
loop:                        \
	TALLY(0, Z1)             \
	TALLY(64, Z2)            \
	TALLY(128, Z3)           \
	TALLY(192, Z4)           \
	VPADDQ        Z2, Z1, Z1 \
	VPADDQ        Z4, Z3, Z3 \
	VPADDQ        Z3, Z1, Z1 \
	VPADDQ        Z1, Z0, Z0 \
	NEXT(loop)               \
	TOTAL512                 \
	VZEROUPPER

#define TALLY_A(offset, v) VPOPCNTQ offset(pa), v

#define TALLY_BOTH(offset, v) \
	VMOVDQU64 offset(pa), v    \
	VPANDQ    offset(pb), v, v \
	VPOPCNTQ  v, v

// func countVPOPCNT(a []byte) uint64
TEXT ·countVPOPCNT(SB), NOSPLIT, $0-32
	MOVQ a_base+0(FP), pa
	MOVQ a_len+8(FP), end
	ADDQ pa, end
	COUNT(TALLY_A)
	MOVQ AX, ret+24(FP)
	RET

// func andCountVPOPCNT(a, b []byte) uint64
TEXT ·andCountVPOPCNT(SB), NOSPLIT, $0-56
	MOVQ a_base+0(FP), pa
	MOVQ a_len+8(FP), end
	MOVQ b_base+24(FP), pb
	ADDQ pa, end
	COUNT(TALLY_BOTH)
	MOVQ AX, ret+48(FP)
	RET

// APPLY sets a vector of a to a OP b. VPANDNQ negates the operand that holds b.
#define APPLY(OP, offset) \
	VMOVDQU64 offset(pb), Z0     \
	OP        offset(pa), Z0, Z0 \
	VMOVDQU64 Z0, offset(pa)

// FLIP sets a vector of a to b OP Z1.
#define FLIP(OP, offset) \
	OP        offset(pb), Z1, Z0 \
	VMOVDQU64 Z0, offset(pa)

#define COMBINE(label, STEP, OP) \
	PCALIGN $32   \
label:            \
	STEP(OP, 0)   \
	STEP(OP, 64)  \
	STEP(OP, 128) \
	STEP(OP, 192) \
	NEXT(label)   \
	VZEROUPPER    \
	RET

// func combineAVX512(op operation, a, b []byte)
TEXT ·combineAVX512(SB), NOSPLIT, $0-56
	MOVQ       op+0(FP), AX
	MOVQ       a_base+8(FP), pa
	MOVQ       a_len+16(FP), end
	MOVQ       b_base+32(FP), pb
	ADDQ       pa, end
	VPTERNLOGQ $0xff, Z1, Z1, Z1 // all ones
	DISPATCH
	COMBINE(and, APPLY, VPANDQ)
	COMBINE(or, APPLY, VPORQ)
	COMBINE(xor, APPLY, VPXORQ)
	COMBINE(andNot, APPLY, VPANDNQ)
	COMBINE(not, FLIP, VPXORQ)

// func skipAVX512(a []byte, pattern uint64) int
TEXT ·skipAVX512(SB), NOSPLIT, $0-40
	MOVQ         a_base+0(FP), pa
	MOVQ         a_len+8(FP), end
	ADDQ         pa, end
	MOVQ         pattern+24(FP), AX
	VPBROADCASTQ AX, Z0

	PCALIGN $32
loop:
	VPXORQ   0(pa), Z0, Z1
	VPXORQ   64(pa), Z0, Z2
	VPXORQ   128(pa), Z0, Z3
	VPXORQ   192(pa), Z0, Z4
	VPORQ    Z2, Z1, Z1
	VPORQ    Z4, Z3, Z3
	VPORQ    Z3, Z1, Z1
	VPTESTMQ Z1, Z1, K1
	KORTESTW K1, K1
	JNE      done
	NEXT(loop)

done:
	SUBQ a_base+0(FP), pa
	MOVQ pa, ret+32(FP)
	VZEROUPPER
	RET

// The numbers 0 to 63, one a byte.
DATA laneNumbers<>+0(SB)/8, $0x0706050403020100
DATA laneNumbers<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA laneNumbers<>+16(SB)/8, $0x1716151413121110
DATA laneNumbers<>+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA laneNumbers<>+32(SB)/8, $0x2726252423222120
DATA laneNumbers<>+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA laneNumbers<>+48(SB)/8, $0x3736353433323130
DATA laneNumbers<>+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL laneNumbers<>(SB), RODATA|NOPTR, $64

// listVBMI2 takes a word at a time, with a byte lane for each of its bits. It spreads
// the word so that lane i holds byte i/8, tests bit i there, packs the numbers of the
// lanes that pass, and widens them to 16 bits. Packing straight to memory would be
// slow on Zen 4.

#define numbers Z10
#define spread  Z11 // i/8 in lane i
#define masks   Z12 // 0x80 >> i%8 in lane i
#define base    Z13 // the offset of the word's first bit
#define step    Z14 // 64

// func listVBMI2(found *offsets, a *[stride]byte) int
TEXT ·listVBMI2(SB), NOSPLIT, $0-24
	MOVQ         found+0(FP), out
	MOVQ         a+8(FP), pa
	LEAQ         const_stride(pa), end
	XORL         n, n
	VMOVDQU64    laneNumbers<>(SB), numbers
	MOVL         $7, AX
	VPBROADCASTB AX, Z0
	VPSRLW       $3, numbers, spread
	VPANDQ       Z0, spread, spread
	MOVQ         $0x0102040810204080, AX
	VPBROADCASTQ AX, masks
	VPXORQ       base, base, base
	MOVL         $64, AX
	VPBROADCASTW AX, step

	PCALIGN $32
loop:
	VPBROADCASTQ  (pa), Z0
	VPSHUFB       spread, Z0, Z0
	VPTESTMB      masks, Z0, K1
	VPCOMPRESSB   numbers, K1, Z0
	VPMOVZXBW     Y0, Z1
	VPADDW        base, Z1, Z1
	VMOVDQU64     Z1, (out)(n*2)
	VEXTRACTI64X4 $1, Z0, Y0
	VPMOVZXBW     Y0, Z1
	VPADDW        base, Z1, Z1
	VMOVDQU64     Z1, 64(out)(n*2)
	POPCNTQ       (pa), AX
	ADDQ          AX, n
	VPADDW        step, base, base
	ADVANCE(8, loop)
	MOVQ n, ret+16(FP)
	VZEROUPPER
	RET

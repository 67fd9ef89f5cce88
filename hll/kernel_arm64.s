//go:build !purego

#include "textflag.h"

// Both kernels take a whole number of 64-byte blocks, and at least one.

#define src  R0
#define dst  R1
#define left R2

// func maximumNEON(dst, src []byte)
TEXT ·maximumNEON(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), dst
	MOVD dst_len+8(FP), left
	MOVD src_base+24(FP), src

loop:
	VLD1   (dst), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1   (src), [V4.B16, V5.B16, V6.B16, V7.B16]
	VUMAX  V4.B16, V0.B16, V0.B16
	VUMAX  V5.B16, V1.B16, V1.B16
	VUMAX  V6.B16, V2.B16, V2.B16
	VUMAX  V7.B16, V3.B16, V3.B16
	VST1   [V0.B16, V1.B16, V2.B16, V3.B16], (dst)
	ADD    $64, src // apart from the load and store, which then need not wait for each other
	ADD    $64, dst
	SUBS   $64, left
	BNE    loop
	RET

// weighNEON sums 2^(31-rank), a 32-bit number with one bit set, a byte of it at a
// time. VTBL looks up that byte for 16 registers at once, and gives zero for an index
// past its table's 16 bytes. UADALP adds the results, in pairs, into 16-bit lanes:
//
//	ranks       0..7     8..15    16..23   24..31
//	byte        3        2        1        0
//	index       rank     rank     rank-16  rank-16
//	table       upper    lower    upper    lower
//	summed in   V19      V18      V17      V16
//
// A lane gains at most 256 for every 16 registers, and a lane of empty at most 1, so
// 2,048 registers overflow neither.

#define empty   V20 // zero registers so far, in bytes
#define seen    V21 // the OR of every register
#define upper   V22
#define lower   V23
#define sixteen V24
#define zero    V25

// UADALP Vsum.8H, Vbytes.16B, by register number. Go's assembler lacks it.
#define UADALP(bytes, sum) WORD $(0x6e206800 | bytes<<5 | sum)

#define WEIGH(ranks) \
	VORR  ranks.B16, seen.B16, seen.B16  \
	VCMEQ zero.B16, ranks.B16, V4.B16    \
	VSUB  V4.B16, empty.B16, empty.B16   \
	VSUB  sixteen.B16, ranks.B16, V5.B16 \
	VTBL  ranks.B16, [upper.B16], V6.B16 \
	VTBL  ranks.B16, [lower.B16], V7.B16 \
	VTBL  V5.B16, [upper.B16], V8.B16    \
	VTBL  V5.B16, [lower.B16], V9.B16    \
	UADALP(6, 19)                        \
	UADALP(7, 18)                        \
	UADALP(8, 17)                        \
	UADALP(9, 16)

// TOTAL shifts R3 up by a byte, and adds the lanes of sum.
#define TOTAL(sum) \
	VUADDLV sum.H8, V0  \
	VMOV    V0.S[0], R4 \
	ADD     R3<<8, R4, R3

// func weighNEON(registers []byte) (weight, zeros uint64, low bool)
TEXT ·weighNEON(SB), NOSPLIT, $0-41
	MOVD registers_base+0(FP), src
	MOVD registers_len+8(FP), left

	VMOVI $0, zero.B16
	VMOVI $0, V16.B16
	VMOVI $0, V17.B16
	VMOVI $0, V18.B16
	VMOVI $0, V19.B16
	VMOVI $0, empty.B16
	VMOVI $0, seen.B16
	VMOVI $16, sixteen.B16
	VMOVI $0, upper.B16
	VMOVI $0, lower.B16
	MOVD  $0x0102040810204080, R3
	VMOV  R3, upper.D[0]
	VMOV  R3, lower.D[1]

loop:
	VLD1.P 64(src), [V0.B16, V1.B16, V2.B16, V3.B16]
	WEIGH(V0)
	WEIGH(V1)
	WEIGH(V2)
	WEIGH(V3)
	SUBS   $64, left
	BNE    loop

	MOVD ZR, R3
	TOTAL(V19)
	TOTAL(V18)
	TOTAL(V17)
	TOTAL(V16)
	MOVD R3, weight+24(FP)

	VUADDLV empty.B16, V0
	VMOV    V0.H[0], R3
	MOVD    R3, zeros+32(FP)

	VMOV seen.D[0], R3
	VMOV seen.D[1], R4
	ORR  R4, R3
	TST  $0x2020202020202020, R3 // the bit that every rank above 31 has
	CSET EQ, R3
	MOVB R3, low+40(FP)
	RET

//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "kernel_amd64.h"

// AVX2 has no population count. VPSHUFB can look up the counts of 32 nibbles at
// once, but that takes seven instructions a vector. So the eight vectors of a
// block first pass through a tree of carry-save adders, which keep a running
// count for each of the 256 bit columns, and only the carries worth eight are
// looked up (Muła, Kurz and Lemire, "Faster Population Counts Using AVX2
// Instructions", 2018).
//
//	v0 v1   v2 v3   v4 v5   v6 v7
//	 \ /     \ /     \ /     \ /       into ones
//	  +---+---+       +---+---+        into twos
//	      +-------+-------+            into fours
//	            eights

DATA ·nibbleCounts+0(SB)/8, $0x0302020102010100
DATA ·nibbleCounts+8(SB)/8, $0x0403030203020201
GLOBL ·nibbleCounts(SB), RODATA|NOPTR, $16

#define table   Y15
#define nibbles Y14 // 0x0f in every byte
#define zero    Y13
#define ones    Y12
#define twos    Y11
#define fours   Y10

// ADD3 adds x and y to sum, column by column, and leaves the carries in x.
// Only two of its steps wait for sum.
#define ADD3(sum, x, y) \
	VPXOR x, y, Y9     \
	VPAND x, y, x      \
	VPAND sum, Y9, y   \
	VPXOR sum, Y9, sum \
	VPOR  x, y, x

// TALLY adds the bits of v, which it destroys, to the 64-bit lanes of Y0.
#define TALLY(v) \
	VPSRLW  $4, v, Y9       \
	VPAND   nibbles, v, v   \
	VPAND   nibbles, Y9, Y9 \
	VPSHUFB v, table, v     \
	VPSHUFB Y9, table, Y9   \
	VPADDB  Y9, v, v        \
	VPSADBW zero, v, v      \
	VPADDQ  v, Y0, Y0

// FOUR adds the four vectors at offset, and leaves the carries worth four in v.
#define FOUR(LOAD, offset, v) \
	LOAD(offset, v)     \
	LOAD(offset+32, Y3) \
	ADD3(ones, v, Y3)   \
	LOAD(offset+64, Y4) \
	LOAD(offset+96, Y5) \
	ADD3(ones, Y4, Y5)  \
	ADD3(twos, v, Y4)

// COUNT leaves in AX the number of bits in all that LOAD fetches.
#define COUNT(LOAD) \
	VBROADCASTI128 ·nibbleCounts(SB), table \
	MOVL         $0x0f, AX           \
	VMOVD        AX, X0              \
	VPBROADCASTB X0, nibbles         \
	VPXOR        zero, zero, zero    \
	VPXOR        ones, ones, ones    \
	VPXOR        twos, twos, twos    \
	VPXOR        fours, fours, fours \
	VPXOR        Y0, Y0, Y0          \
	PCALIGN      $32                 \
loop:                                \
	FOUR(LOAD, 0, Y1)                \
	FOUR(LOAD, 128, Y2)              \
	ADD3(fours, Y1, Y2)              \
	TALLY(Y1)                        \
	NEXT(loop)                       \
	VPADDQ       Y0, Y0, Y0          \
	TALLY(fours)                     \
	VPADDQ       Y0, Y0, Y0          \
	TALLY(twos)                      \
	VPADDQ       Y0, Y0, Y0          \
	TALLY(ones)                      \
	TOTAL                            \
	VZEROUPPER

#define LOAD_A(offset, v) VMOVDQU (offset)(pa), v

#define LOAD_BOTH(offset, v) \
	VMOVDQU (offset)(pa), v \
	VPAND   (offset)(pb), v, v

// func countAVX2(a []byte) uint64
TEXT ·countAVX2(SB), NOSPLIT, $0-32
	MOVQ a_base+0(FP), pa
	MOVQ a_len+8(FP), end
	ADDQ pa, end
	COUNT(LOAD_A)
	MOVQ AX, ret+24(FP)
	RET

// func andCountAVX2(a, b []byte) uint64
TEXT ·andCountAVX2(SB), NOSPLIT, $0-56
	MOVQ a_base+0(FP), pa
	MOVQ a_len+8(FP), end
	MOVQ b_base+24(FP), pb
	ADDQ pa, end
	COUNT(LOAD_BOTH)
	MOVQ AX, ret+48(FP)
	RET

// APPLY sets a vector of a to a OP b. VPANDN negates the operand that holds b.
#define APPLY(OP, offset) \
	VMOVDQU offset(pb), Y0     \
	OP      offset(pa), Y0, Y0 \
	VMOVDQU Y0, offset(pa)

// FLIP sets a vector of a to b OP Y1.
#define FLIP(OP, offset) \
	OP      offset(pb), Y1, Y0 \
	VMOVDQU Y0, offset(pa)

#define COMBINE(label, STEP, OP) \
	PCALIGN $32   \
label:            \
	STEP(OP, 0)   \
	STEP(OP, 32)  \
	STEP(OP, 64)  \
	STEP(OP, 96)  \
	STEP(OP, 128) \
	STEP(OP, 160) \
	STEP(OP, 192) \
	STEP(OP, 224) \
	NEXT(label)   \
	VZEROUPPER    \
	RET

// func combineAVX2(op operation, a, b []byte)
TEXT ·combineAVX2(SB), NOSPLIT, $0-56
	MOVQ     op+0(FP), AX
	MOVQ     a_base+8(FP), pa
	MOVQ     a_len+16(FP), end
	MOVQ     b_base+32(FP), pb
	ADDQ     pa, end
	VPCMPEQB Y1, Y1, Y1 // all ones
	DISPATCH
	COMBINE(and, APPLY, VPAND)
	COMBINE(or, APPLY, VPOR)
	COMBINE(xor, APPLY, VPXOR)
	COMBINE(andNot, APPLY, VPANDN)
	COMBINE(not, FLIP, VPXOR)

// DIFFER leaves in v the bits in which two vectors differ from Y0.
#define DIFFER(offset, v) \
	VPXOR (offset)(pa), Y0, v     \
	VPXOR (offset+32)(pa), Y0, Y5 \
	VPOR  Y5, v, v

// func skipAVX2(a []byte, pattern uint64) int
TEXT ·skipAVX2(SB), NOSPLIT, $0-40
	MOVQ         a_base+0(FP), pa
	MOVQ         a_len+8(FP), end
	ADDQ         pa, end
	MOVQ         pattern+24(FP), AX
	VMOVQ        AX, X0
	VPBROADCASTQ X0, Y0

	PCALIGN $32
loop:
	DIFFER(0, Y1)
	DIFFER(64, Y2)
	DIFFER(128, Y3)
	DIFFER(192, Y4)
	VPOR   Y2, Y1, Y1
	VPOR   Y4, Y3, Y3
	VPOR   Y3, Y1, Y1
	VPTEST Y1, Y1
	JNE    done
	NEXT(loop)

done:
	SUBQ a_base+0(FP), pa
	MOVQ pa, ret+32(FP)
	VZEROUPPER
	RET

// LIST stores eight offsets for a byte, whatever its bits, and keeps as many as
// are on. X0 holds the offset of the byte's first bit in every lane, X1 holds 8,
// and R8 points to the table, whose rows take 16 bytes.
#define LIST(offset) \
	MOVBLZX offset(pa), AX     \
	ADDL    AX, AX             \
	VPADDW  (R8)(AX*8), X0, X2 \
	VMOVDQU X2, (out)(n*2)     \
	POPCNTL AX, AX             \
	ADDQ    AX, n              \
	VPADDW  X1, X0, X0

// func listAVX2(found *offsets, a *[stride]byte, rows *byteTable) int
TEXT ·listAVX2(SB), NOSPLIT, $0-32
	MOVQ         found+0(FP), out
	MOVQ         a+8(FP), pa
	LEAQ         const_stride(pa), end
	MOVQ         rows+16(FP), R8
	XORL         n, n
	VPXOR        X0, X0, X0
	MOVL         $8, AX
	VMOVD        AX, X1
	VPBROADCASTW X1, X1

	PCALIGN $32
loop:
	LIST(0)
	LIST(1)
	LIST(2)
	LIST(3)
	LIST(4)
	LIST(5)
	LIST(6)
	LIST(7)
	ADVANCE(8, loop)
	MOVQ n, ret+24(FP)
	RET

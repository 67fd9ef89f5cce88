//go:build !purego

#include "textflag.h"

// A merge in blocks of eight. Each step compares a block of a with every member of a
// block of b, and then moves past the block whose last member is smaller, or past
// both. No branch depends on the members.

#define out   DX  // a byte of marks for each block of a
#define pa    SI
#define pb    DI
#define ia    AX  // the index of the current block of a
#define ib    BX
#define lastA R8  // the highest index at which a whole block starts
#define lastB R9
#define nextA R10
#define nextB R11

// EQUAL sets the lanes of v in which the block of a, in Y0, equals member k of b's.
#define EQUAL(k, v) \
	VPBROADCASTD (4*k)(pb)(ib*4), v \
	VPCMPEQD     Y0, v, v

#define EITHER(k, v) \
	EQUAL(k, v)    \
	EQUAL((k+1), Y5) \
	VPOR Y5, v, v

// func markCommonAVX2(found *marks, a, b []int32) (i, j int)
TEXT ·markCommonAVX2(SB), NOSPLIT, $0-72
	MOVQ found+0(FP), out
	MOVQ a_base+8(FP), pa
	MOVQ a_len+16(FP), lastA
	MOVQ b_base+32(FP), pb
	MOVQ b_len+40(FP), lastB
	SUBQ $8, lastA
	SUBQ $8, lastB
	XORL ia, ia
	XORL ib, ib
	JMP  test

	PCALIGN $32
loop:
	VMOVDQU (pa)(ia*4), Y0
	EITHER(0, Y1)
	EITHER(2, Y2)
	EITHER(4, Y3)
	EITHER(6, Y4)
	VPOR      Y2, Y1, Y1
	VPOR      Y4, Y3, Y3
	VPOR      Y3, Y1, Y1
	VMOVMSKPS Y1, R12
	MOVQ      ia, CX
	SHRQ      $3, CX
	ORB       R12, (out)(CX*1)

	LEAQ    8(ia), nextA
	LEAQ    8(ib), nextB
	MOVL    28(pa)(ia*4), CX
	CMPL    CX, 28(pb)(ib*4)
	CMOVQLE nextA, ia
	CMOVQGE nextB, ib

test:
	CMPQ ia, lastA
	JGT  done
	CMPQ ib, lastB
	JLE  loop

done:
	MOVQ ia, i+56(FP)
	MOVQ ib, j+64(FP)
	VZEROUPPER
	RET

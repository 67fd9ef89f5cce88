//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// walkLanesAMD64 is walkLanesGo with all eight states in registers, which the
// compiler does not manage, and no bounds checks.
//
// DI, SI  the state and the byte of lane 0 for this round
// BX      table
// DX      class
// CX      rounds left
// R8-R15  the state of each lane
#define STEP(n, s) \
	MOVBLZX (n*const_lane)(SI), AX \
	MOVBLZX (DX)(AX*1), AX         \
	ADDL    s, AX                  \
	MOVL    (BX)(AX*4), s          \
	MOVL    s, (4*n*const_lane)(DI)

// func walkLanesAMD64(states *[tile]state, text *[tile]byte, table *state, class *[256]uint8)
TEXT ·walkLanesAMD64(SB), NOSPLIT, $0-32
	MOVQ states+0(FP), DI
	MOVQ text+8(FP), SI
	MOVQ table+16(FP), BX
	MOVQ class+24(FP), DX
	MOVL $const_lane, CX
	ADDQ CX, SI
	LEAQ (DI)(CX*4), DI
	XORL R8, R8
	XORL R9, R9
	XORL R10, R10
	XORL R11, R11
	XORL R12, R12
	XORL R13, R13
	XORL R14, R14
	XORL R15, R15
	PCALIGN $32

round:
	DECQ SI
	SUBQ $4, DI
	STEP(0, R8)
	STEP(1, R9)
	STEP(2, R10)
	STEP(3, R11)
	STEP(4, R12)
	STEP(5, R13)
	STEP(6, R14)
	STEP(7, R15)
	DECL CX
	JNZ  round
	RET

// markOddAVX2 narrows the low bits of 32 states to 32 bytes and collects those.
// Packing works within each half of a register, so a permutation restores the order.
//
// DI  marks    SI  states    CX  marks left
// Y4  1 in each state        Y5  the permutation
#define ODD(offset, bits) \
	VPAND     (offset+0)(SI), Y4, Y0  \
	VPAND     (offset+32)(SI), Y4, Y1 \
	VPAND     (offset+64)(SI), Y4, Y2 \
	VPAND     (offset+96)(SI), Y4, Y3 \
	VPACKUSDW Y1, Y0, Y0              \
	VPACKUSDW Y3, Y2, Y2              \
	VPACKUSWB Y2, Y0, Y0              \
	VPERMD    Y0, Y5, Y0              \
	VPSLLW    $7, Y0, Y0              \
	VPMOVMSKB Y0, bits

// func markOddAVX2(marks []uint64, states []state)
TEXT ·markOddAVX2(SB), NOSPLIT, $0-48
	MOVQ      marks_base+0(FP), DI
	MOVQ      marks_len+8(FP), CX
	MOVQ      states_base+24(FP), SI
	VPCMPEQD  Y4, Y4, Y4
	VPSRLD    $31, Y4, Y4
	MOVQ      $0x0703060205010400, AX
	VMOVQ     AX, X5
	VPMOVZXBD X5, Y5

mark:
	ODD(0, AX)
	ODD(128, BX)
	MOVL AX, (DI)
	MOVL BX, 4(DI)
	ADDQ $256, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  mark
	VZEROUPPER
	RET

// markCandidatesAVX2 tries 32 offsets at a time. For each of the four places it loads
// the text shifted by that place, looks up both halves of every byte, and keeps in
// Y0 the buckets that have accepted everything so far.
//
// DI  marks    SI  text    CX  32-bit marks left
// Y6  zero     Y7  15 in each byte    Y8-Y15  accepts
#define PLACE(place, low, high, buckets) \
	VMOVDQU place(SI), Y1 \
	VPSRLW  $4, Y1, Y2    \
	VPAND   Y7, Y1, Y1    \
	VPAND   Y7, Y2, Y2    \
	VPSHUFB Y1, low, Y1   \
	VPSHUFB Y2, high, Y2  \
	VPAND   Y1, Y2, buckets

// func markCandidatesAVX2(marks []uint64, text []byte, accepts *[probe][32]uint8)
TEXT ·markCandidatesAVX2(SB), NOSPLIT, $0-56
	MOVQ           marks_base+0(FP), DI
	MOVQ           marks_len+8(FP), CX
	MOVQ           text_base+24(FP), SI
	MOVQ           accepts+48(FP), AX
	ADDQ           CX, CX
	VBROADCASTI128 (AX), Y8
	VBROADCASTI128 16(AX), Y9
	VBROADCASTI128 32(AX), Y10
	VBROADCASTI128 48(AX), Y11
	VBROADCASTI128 64(AX), Y12
	VBROADCASTI128 80(AX), Y13
	VBROADCASTI128 96(AX), Y14
	VBROADCASTI128 112(AX), Y15
	MOVL           $15, AX
	VMOVD          AX, X7
	VPBROADCASTB   X7, Y7
	VPXOR          Y6, Y6, Y6
	PCALIGN        $32

try:
	PLACE(0, Y8, Y9, Y0)
	PLACE(1, Y10, Y11, Y3)
	PLACE(2, Y12, Y13, Y4)
	PLACE(3, Y14, Y15, Y5)
	VPAND     Y3, Y0, Y0
	VPAND     Y5, Y4, Y4
	VPAND     Y4, Y0, Y0
	VPCMPEQB  Y6, Y0, Y0
	VPMOVMSKB Y0, AX
	NOTL      AX
	MOVL      AX, (DI)
	ADDQ      $32, SI
	ADDQ      $4, DI
	DECQ      CX
	JNZ       try
	VZEROUPPER
	RET

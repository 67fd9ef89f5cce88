//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Every width is a positive multiple of 32 elements, so no loop has a tail.

#define X    R0
#define Y    R1
#define LEFT R2 // elements still to do

// Go's assembler has no names for these, on four floats a register.
#define FADD4(m, n, d)  WORD $(0x4E20D400 | m<<16 | n<<5 | d) // Vd = Vn + Vm
#define FADDP4(m, n, d) WORD $(0x6E20D400 | m<<16 | n<<5 | d) // the sums of adjacent pairs

// DOT leaves the dot product of X and Y in F0.
#define DOT \
	VMOVI $0, V0.B16;                             \
	VMOVI $0, V1.B16;                             \
	VMOVI $0, V2.B16;                             \
	VMOVI $0, V3.B16;                             \
multiply:                                         \
	VLD1.P 64(X), [V4.S4, V5.S4, V6.S4, V7.S4];   \
	VLD1.P 64(Y), [V8.S4, V9.S4, V10.S4, V11.S4]; \
	VFMLA  V4.S4, V8.S4, V0.S4;                   \
	VFMLA  V5.S4, V9.S4, V1.S4;                   \
	VFMLA  V6.S4, V10.S4, V2.S4;                  \
	VFMLA  V7.S4, V11.S4, V3.S4;                  \
	SUBS   $16, LEFT;                             \
	BGT    multiply;                              \
	FADD4(1, 0, 0);                               \
	FADD4(3, 2, 2);                               \
	FADD4(2, 0, 0);                               \
	FADDP4(0, 0, 0);                              \
	FADDP4(0, 0, 0)

// func dotNEON(x, y *float32, width int) float32
TEXT ·dotNEON(SB), NOSPLIT, $0-28
	MOVD  x+0(FP), X
	MOVD  y+8(FP), Y
	MOVD  width+16(FP), LEFT
	DOT
	FMOVS F0, ret+24(FP)
	RET

// Nor for these, which act on the low or (2) the high half of their operands.
#define SXTL(n, d)      WORD $(0x0F08A400 | n<<5 | d)         // widens bytes to 16 bits
#define SXTL2(n, d)     WORD $(0x4F08A400 | n<<5 | d)
#define SMLAL(m, n, d)  WORD $(0x0E608000 | m<<16 | n<<5 | d) // Vd += Vn * Vm, from 16 bits to 32
#define SMLAL2(m, n, d) WORD $(0x4E608000 | m<<16 | n<<5 | d)

#define OUT   R3
#define IDS   R4
#define N     R5 // rows, or terms, still to do
#define TABLE R6

// func byteDotsNEON(out *int32, x *int16, table *int8, ids *uint32, n, width int)
TEXT ·byteDotsNEON(SB), NOSPLIT, $0-48
	MOVD out+0(FP), OUT
	MOVD table+16(FP), TABLE
	MOVD ids+24(FP), IDS
	MOVD n+32(FP), N

row:
	MOVD    x+8(FP), X
	MOVD    width+40(FP), LEFT
	MOVWU.P 4(IDS), Y
	MUL     LEFT, Y
	ADD     TABLE, Y
	VMOVI   $0, V0.B16
	VMOVI   $0, V1.B16
	VMOVI   $0, V2.B16
	VMOVI   $0, V3.B16

loop:
	VLD1.P 32(X), [V4.H8, V5.H8]
	VLD1.P 16(Y), [V6.B16]
	SXTL(6, 7)
	SXTL2(6, 8)
	SMLAL(4, 7, 0)
	SMLAL2(4, 7, 1)
	SMLAL(5, 8, 2)
	SMLAL2(5, 8, 3)
	SUBS   $16, LEFT
	BGT    loop

	VADD    V1.S4, V0.S4, V0.S4
	VADD    V3.S4, V2.S4, V2.S4
	VADD    V2.S4, V0.S4, V0.S4
	VADDV   V0.S4, V0
	FMOVS.P F0, 4(OUT)
	SUBS    $1, N
	BGT     row
	RET

// AXPY adds X times V0 to Y.
#define AXPY \
add:                                            \
	VLD1.P 64(X), [V4.S4, V5.S4, V6.S4, V7.S4]; \
	VLD1   (Y), [V8.S4, V9.S4, V10.S4, V11.S4]; \
	VFMLA  V0.S4, V4.S4, V8.S4;                 \
	VFMLA  V0.S4, V5.S4, V9.S4;                 \
	VFMLA  V0.S4, V6.S4, V10.S4;                \
	VFMLA  V0.S4, V7.S4, V11.S4;                \
	VST1   [V8.S4, V9.S4, V10.S4, V11.S4], (Y); \
	ADD    $64, Y;                              \
	SUBS   $16, LEFT;                           \
	BGT    add

// func axpyNEON(a float32, x, y *float32, width int)
TEXT ·axpyNEON(SB), NOSPLIT, $0-32
	FMOVS a+0(FP), F0
	VDUP  V0.S[0], V0.S4
	MOVD  x+8(FP), X
	MOVD  y+16(FP), Y
	MOVD  width+24(FP), LEFT
	AXPY
	RET

#define TERM R3

// addTerms is a dot product and an axpy for each term. With no calls between them, the
// processor works on several terms at once.
//
// func addTermsNEON(sum, p *float32, terms *Term, n, width int, share float32)
TEXT ·addTermsNEON(SB), NOSPLIT, $0-44
	MOVD  terms+16(FP), TERM
	MOVD  n+24(FP), N
	FMOVS share+40(FP), F16

term:
	MOVD Term_Vector(TERM), X
	MOVD p+8(FP), Y
	MOVD width+32(FP), LEFT
	DOT

	FMOVS Term_Weight(TERM), F1
	FMOVS Term_Target(TERM), F2
	FMULS F1, F0
	FMULS F16, F2
	FSUBS F2, F0
	VDUP  V0.S[0], V0.S4

	MOVD Term_Vector(TERM), X
	MOVD sum+0(FP), Y
	MOVD width+32(FP), LEFT
	AXPY

	ADD  $Term__size, TERM
	SUBS $1, N
	BGT  term
	RET

// mulAdd goes across four rows of c in strips of 16 floats. A strip stays in V0 to V15
// while the inner loop runs down the same strip of b: each row of that is multiplied by
// four elements of a, one for each row of c.

#define C0     R0 // the strip's four rows
#define C1     R1
#define C2     R3
#define C3     R4
#define BTOP   R5 // the top of b's strip
#define A      R6
#define ROW    R7 // a's steps, in bytes
#define COLUMN R8
#define STRIDE R9 // from one row of b or c to the next, in bytes
#define A0     R10 // column k of a's four rows
#define A1     R11
#define A2     R12
#define A3     R13
#define BK     R14 // row k of b's strip
#define K      R15 // rows of b still to do

#define MUL_ROW(element, temp, c0, c1, c2, c3) \
	VLD1R (element), [temp.S4];   \
	ADD   COLUMN, element;        \
	VFMLA V16.S4, temp.S4, c0.S4; \
	VFMLA V17.S4, temp.S4, c1.S4; \
	VFMLA V18.S4, temp.S4, c2.S4; \
	VFMLA V19.S4, temp.S4, c3.S4

// func mulAddNEON(c, a, b *float32, rowStep, columnStep, depth, width int)
TEXT ·mulAddNEON(SB), NOSPLIT, $0-56
	MOVD c+0(FP), C0
	MOVD a+8(FP), A
	MOVD b+16(FP), BTOP
	MOVD rowStep+24(FP), ROW
	MOVD columnStep+32(FP), COLUMN
	MOVD width+48(FP), LEFT
	LSL  $2, ROW
	LSL  $2, COLUMN
	LSL  $2, LEFT, STRIDE
	ADD  STRIDE, C0, C1
	ADD  STRIDE, C1, C2
	ADD  STRIDE, C2, C3

strip:
	VLD1 (C0), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1 (C1), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1 (C2), [V8.S4, V9.S4, V10.S4, V11.S4]
	VLD1 (C3), [V12.S4, V13.S4, V14.S4, V15.S4]
	MOVD A, A0
	ADD  ROW, A0, A1
	ADD  ROW, A1, A2
	ADD  ROW, A2, A3
	MOVD BTOP, BK
	MOVD depth+40(FP), K

down:
	VLD1 (BK), [V16.S4, V17.S4, V18.S4, V19.S4]
	ADD  STRIDE, BK
	MUL_ROW(A0, V20, V0, V1, V2, V3)
	MUL_ROW(A1, V21, V4, V5, V6, V7)
	MUL_ROW(A2, V22, V8, V9, V10, V11)
	MUL_ROW(A3, V23, V12, V13, V14, V15)
	SUBS $1, K
	BGT  down

	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(C0)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(C1)
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], 64(C2)
	VST1.P [V12.S4, V13.S4, V14.S4, V15.S4], 64(C3)
	ADD    $64, BTOP
	SUBS   $16, LEFT
	BGT    strip
	RET

//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Every width is a positive multiple of 32 elements, so no loop has a tail.

#define X    SI
#define Y    DI
#define LEFT CX // elements still to do

// SUM8 adds up the eight floats of Y0 in the lowest one.
#define SUM8 \
	VEXTRACTF128 $1, Y0, X1; \
	VADDPS       X1, X0, X0; \
	VMOVHLPS     X0, X0, X1; \
	VADDPS       X1, X0, X0; \
	VMOVSHDUP    X0, X1;     \
	VADDSS       X1, X0, X0

// NEXT32 moves on by 32 floats, and jumps to the label if any are left.
#define NEXT32(label) \
	ADDQ $128, X;   \
	ADDQ $128, Y;   \
	SUBQ $32, LEFT; \
	JG   label

// DOT_AVX512 leaves the dot product of X and Y in X0.
#define DOT_AVX512 \
	VXORPS X0, X0, X0;         \
	VXORPS X1, X1, X1;         \
multiply:                      \
	VMOVUPS     (X), Z2;       \
	VMOVUPS     64(X), Z3;     \
	VFMADD231PS (Y), Z2, Z0;   \
	VFMADD231PS 64(Y), Z3, Z1; \
	NEXT32(multiply);          \
	VADDPS        Z1, Z0, Z0;  \
	VEXTRACTF64X4 $1, Z0, Y1;  \
	VADDPS        Y1, Y0, Y0;  \
	SUM8

// func dotAVX512(x, y *float32, width int) float32
TEXT ·dotAVX512(SB), NOSPLIT, $0-28
	MOVQ   x+0(FP), X
	MOVQ   y+8(FP), Y
	MOVQ   width+16(FP), LEFT
	DOT_AVX512
	VZEROUPPER
	MOVSS X0, ret+24(FP)
	RET

// DOT_AVX2 leaves the dot product of X and Y in X0.
#define DOT_AVX2 \
	VXORPS X0, X0, X0;         \
	VXORPS X1, X1, X1;         \
	VXORPS X2, X2, X2;         \
	VXORPS X3, X3, X3;         \
multiply:                      \
	VMOVUPS     (X), Y4;       \
	VMOVUPS     32(X), Y5;     \
	VMOVUPS     64(X), Y6;     \
	VMOVUPS     96(X), Y7;     \
	VFMADD231PS (Y), Y4, Y0;   \
	VFMADD231PS 32(Y), Y5, Y1; \
	VFMADD231PS 64(Y), Y6, Y2; \
	VFMADD231PS 96(Y), Y7, Y3; \
	NEXT32(multiply);          \
	VADDPS Y1, Y0, Y0;         \
	VADDPS Y3, Y2, Y2;         \
	VADDPS Y2, Y0, Y0;         \
	SUM8

// func dotAVX2(x, y *float32, width int) float32
TEXT ·dotAVX2(SB), NOSPLIT, $0-28
	MOVQ   x+0(FP), X
	MOVQ   y+8(FP), Y
	MOVQ   width+16(FP), LEFT
	DOT_AVX2
	VZEROUPPER
	MOVSS X0, ret+24(FP)
	RET

#define OUT R8
#define IDS R9
#define N   R10 // rows, or terms, still to do

// byteDots widens a row's bytes to 16 bits, and VPMADDWD multiplies them by x and adds
// each pair of products. It waits for memory, so wider registers have little to gain.
//
// func byteDotsAVX2(out *int32, x *int16, table *int8, ids *uint32, n, width int)
TEXT ·byteDotsAVX2(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), OUT
	MOVQ ids+24(FP), IDS
	MOVQ n+32(FP), N

row:
	MOVQ  x+8(FP), X
	MOVQ  width+40(FP), LEFT
	MOVL  (IDS), Y
	IMULQ LEFT, Y
	ADDQ  table+16(FP), Y
	VPXOR X0, X0, X0

loop:
	VPMOVSXBW (Y), Y1
	VPMOVSXBW 16(Y), Y2
	VPMADDWD  (X), Y1, Y1
	VPMADDWD  32(X), Y2, Y2
	VPADDD    Y2, Y1, Y1
	VPADDD    Y1, Y0, Y0
	ADDQ      $64, X
	ADDQ      $32, Y
	SUBQ      $32, LEFT
	JG        loop

	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VPSHUFD      $0x4E, X0, X1
	VPADDD       X1, X0, X0
	VPSHUFD      $0xB1, X0, X1
	VPADDD       X1, X0, X0
	VMOVD        X0, (OUT)
	ADDQ         $4, OUT
	ADDQ         $4, IDS
	DECQ         N
	JG           row
	VZEROUPPER
	RET

// AXPY does one register's worth, at an offset in bytes. The factor is in a.
#define AXPY(offset, a, temp) \
	VMOVUPS     offset(Y), temp;    \
	VFMADD231PS offset(X), a, temp; \
	VMOVUPS     temp, offset(Y)

// AXPY_AVX512 adds X times Z0 to Y.
#define AXPY_AVX512 \
add:                  \
	AXPY(0, Z0, Z1);  \
	AXPY(64, Z0, Z2); \
	NEXT32(add)

// func axpyAVX512(a float32, x, y *float32, width int)
TEXT ·axpyAVX512(SB), NOSPLIT, $0-32
	VBROADCASTSS a+0(FP), Z0
	MOVQ         x+8(FP), X
	MOVQ         y+16(FP), Y
	MOVQ         width+24(FP), LEFT
	AXPY_AVX512
	VZEROUPPER
	RET

// AXPY_AVX2 adds X times Y0 to Y.
#define AXPY_AVX2 \
add:                  \
	AXPY(0, Y0, Y1);  \
	AXPY(32, Y0, Y2); \
	AXPY(64, Y0, Y3); \
	AXPY(96, Y0, Y4); \
	NEXT32(add)

// func axpyAVX2(a float32, x, y *float32, width int)
TEXT ·axpyAVX2(SB), NOSPLIT, $0-32
	VBROADCASTSS a+0(FP), Y0
	MOVQ         x+8(FP), X
	MOVQ         y+16(FP), Y
	MOVQ         width+24(FP), LEFT
	AXPY_AVX2
	VZEROUPPER
	RET

// addTerms is a dot product and an axpy for each term. With no calls between them, the
// processor works on several terms at once.

#define TERM R8

// func addTermsAVX512(sum, p *float32, terms *Term, n, width int, share float32)
TEXT ·addTermsAVX512(SB), NOSPLIT, $0-44
	MOVQ   terms+16(FP), TERM
	MOVQ   n+24(FP), N
	VMOVSS share+40(FP), X8

term:
	MOVQ Term_Vector(TERM), X
	MOVQ p+8(FP), Y
	MOVQ width+32(FP), LEFT
	DOT_AVX512

	VMULSS       Term_Weight(TERM), X0, X0
	VFNMADD231SS Term_Target(TERM), X8, X0
	VBROADCASTSS X0, Z0

	MOVQ Term_Vector(TERM), X
	MOVQ sum+0(FP), Y
	MOVQ width+32(FP), LEFT
	AXPY_AVX512

	ADDQ $Term__size, TERM
	DECQ N
	JG   term
	VZEROUPPER
	RET

// func addTermsAVX2(sum, p *float32, terms *Term, n, width int, share float32)
TEXT ·addTermsAVX2(SB), NOSPLIT, $0-44
	MOVQ   terms+16(FP), TERM
	MOVQ   n+24(FP), N
	VMOVSS share+40(FP), X8

term:
	MOVQ Term_Vector(TERM), X
	MOVQ p+8(FP), Y
	MOVQ width+32(FP), LEFT
	DOT_AVX2

	VMULSS       Term_Weight(TERM), X0, X0
	VFNMADD231SS Term_Target(TERM), X8, X0
	VBROADCASTSS X0, Y0

	MOVQ Term_Vector(TERM), X
	MOVQ sum+0(FP), Y
	MOVQ width+32(FP), LEFT
	AXPY_AVX2

	ADDQ $Term__size, TERM
	DECQ N
	JG   term
	VZEROUPPER
	RET

// mulAdd goes across four rows of c in strips that are two registers wide. A strip
// stays in registers 0 to 7 while the inner loop runs down the same strip of b: each row
// of that is multiplied by four elements of a, one for each row of c.

#define C       DI  // the strip's first row
#define B       SI  // the top of b's strip
#define A       R8
#define ROW     R9  // a's steps, in bytes
#define ROW3    R10 // three times ROW
#define COLUMN  R11
#define STRIDE  R12 // from one row of b or c to the next, in bytes
#define STRIDE3 R13
#define AK      AX  // column k of a
#define BK      BX  // row k of b's strip
#define K       DX  // rows of b still to do

#define TO_BYTES \
	SHLQ $2, ROW;            \
	SHLQ $2, COLUMN;         \
	LEAQ (ROW)(ROW*2), ROW3; \
	LEAQ (LEFT*4), STRIDE;   \
	LEAQ (STRIDE)(STRIDE*2), STRIDE3

// EACH_OF_STRIP applies op to each place in c's strip and its register.
#define EACH_OF_STRIP(op, size, r0, r1, r2, r3, r4, r5, r6, r7) \
	op((C), r0);               \
	op(size(C), r1);           \
	op((C)(STRIDE*1), r2);     \
	op(size(C)(STRIDE*1), r3); \
	op((C)(STRIDE*2), r4);     \
	op(size(C)(STRIDE*2), r5); \
	op((C)(STRIDE3*1), r6);    \
	op(size(C)(STRIDE3*1), r7)

#define LOAD(place, r)  VMOVUPS place, r
#define STORE(place, r) VMOVUPS r, place

#define MUL_ROW(element, temp, b0, b1, c0, c1) \
	VBROADCASTSS element, temp; \
	VFMADD231PS  b0, temp, c0;  \
	VFMADD231PS  b1, temp, c1

// func mulAddAVX512(c, a, b *float32, rowStep, columnStep, depth, width int)
TEXT ·mulAddAVX512(SB), NOSPLIT, $0-56
	MOVQ c+0(FP), C
	MOVQ a+8(FP), A
	MOVQ b+16(FP), B
	MOVQ rowStep+24(FP), ROW
	MOVQ columnStep+32(FP), COLUMN
	MOVQ width+48(FP), LEFT
	TO_BYTES

strip:
	EACH_OF_STRIP(LOAD, 64, Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7)
	MOVQ A, AK
	MOVQ B, BK
	MOVQ depth+40(FP), K

down:
	VMOVUPS (BK), Z8
	VMOVUPS 64(BK), Z9
	MUL_ROW((AK), Z10, Z8, Z9, Z0, Z1)
	MUL_ROW((AK)(ROW*1), Z11, Z8, Z9, Z2, Z3)
	MUL_ROW((AK)(ROW*2), Z12, Z8, Z9, Z4, Z5)
	MUL_ROW((AK)(ROW3*1), Z13, Z8, Z9, Z6, Z7)
	ADDQ    COLUMN, AK
	ADDQ    STRIDE, BK
	DECQ    K
	JG      down

	EACH_OF_STRIP(STORE, 64, Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7)
	ADDQ $128, C
	ADDQ $128, B
	SUBQ $32, LEFT
	JG   strip
	VZEROUPPER
	RET

// func mulAddAVX2(c, a, b *float32, rowStep, columnStep, depth, width int)
TEXT ·mulAddAVX2(SB), NOSPLIT, $0-56
	MOVQ c+0(FP), C
	MOVQ a+8(FP), A
	MOVQ b+16(FP), B
	MOVQ rowStep+24(FP), ROW
	MOVQ columnStep+32(FP), COLUMN
	MOVQ width+48(FP), LEFT
	TO_BYTES

strip:
	EACH_OF_STRIP(LOAD, 32, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7)
	MOVQ A, AK
	MOVQ B, BK
	MOVQ depth+40(FP), K

down:
	VMOVUPS (BK), Y8
	VMOVUPS 32(BK), Y9
	MUL_ROW((AK), Y10, Y8, Y9, Y0, Y1)
	MUL_ROW((AK)(ROW*1), Y11, Y8, Y9, Y2, Y3)
	MUL_ROW((AK)(ROW*2), Y12, Y8, Y9, Y4, Y5)
	MUL_ROW((AK)(ROW3*1), Y13, Y8, Y9, Y6, Y7)
	ADDQ    COLUMN, AK
	ADDQ    STRIDE, BK
	DECQ    K
	JG      down

	EACH_OF_STRIP(STORE, 32, Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7)
	ADDQ $64, C
	ADDQ $64, B
	SUBQ $16, LEFT
	JG   strip
	VZEROUPPER
	RET

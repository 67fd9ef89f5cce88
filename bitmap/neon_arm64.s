//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// A block is sixteen vectors, which these kernels take in four quarters of 64 bytes.

#define pa    R0 // the current block of a
#define pb    R1 // and of b
#define end   R2 // of a
#define total V31

#define START(base, size) \
	MOVD base, pa  \
	MOVD size, end \
	ADD  pa, end

// NEXT moves on one block, and goes back to label unless that was the last.
#define NEXT(label) \
	ADD $const_block, pa \
	CMP end, pa          \
	BLO label

#define NEXT_BOTH(label) \
	ADD $const_block, pb \
	NEXT(label)

// LOAD_A fills V0 to V3 with a quarter of a, and LOAD_B fills V4 to V7 from b.
#define LOAD_A(offset) \
	FLDPQ (offset)(pa), (F0, F1) \
	FLDPQ (offset+32)(pa), (F2, F3)

#define LOAD_B(offset) \
	FLDPQ (offset)(pb), (F4, F5) \
	FLDPQ (offset+32)(pb), (F6, F7)

// WITH_B sets each of V0 to V3 to itself OP its partner among V4 to V7.
#define WITH_B(OP) \
	OP(V4.B16, V0.B16) \
	OP(V5.B16, V1.B16) \
	OP(V6.B16, V2.B16) \
	OP(V7.B16, V3.B16)

// FOLD combines four vectors into the last argument, and overwrites w and y.
#define FOLD(OP, w, x, y, z, into) \
	OP x.B16, w.B16, w.B16 \
	OP z.B16, y.B16, y.B16 \
	OP y.B16, w.B16, into.B16

// Each of these sets a to a OP b. Go's assembler lacks BIC and NOT for vectors. VBIT
// stands in for the first: where b has a one, it inserts a zero.
#define zeroes V29
#define ones   V30

#define OP_AND(b, a)     VAND b, a, a
#define OP_OR(b, a)      VORR b, a, a
#define OP_XOR(b, a)     VEOR b, a, a
#define OP_AND_NOT(b, a) VBIT b, zeroes.B16, a
#define OP_NOT(b, a)     VEOR b, ones.B16, a

// VCNT counts the bits of each byte. A byte lane can hold the sum of sixteen such
// counts, so the slow sum across lanes is taken once a block.
#define TALLY(into) \
	VCNT V0.B16, V0.B16 \
	VCNT V1.B16, V1.B16 \
	VCNT V2.B16, V2.B16 \
	VCNT V3.B16, V3.B16 \
	FOLD(VADD, V0, V1, V2, V3, into)

#define TALLY_A(offset, into) \
	LOAD_A(offset) \
	TALLY(into)

#define TALLY_BOTH(offset, into) \
	LOAD_A(offset) \
	LOAD_B(offset) \
	WITH_B(OP_AND) \
	TALLY(into)

#define COUNT_BLOCK(QUARTER) \
	QUARTER(0, V16)                     \
	QUARTER(64, V17)                    \
	QUARTER(128, V18)                   \
	QUARTER(192, V19)                   \
	FOLD(VADD, V16, V17, V18, V19, V16) \
	VUADDLV V16.B16, V16                \
	VADD    V16, total

// func countNEON(a []byte) uint64
TEXT ·countNEON(SB), NOSPLIT, $0-32
	START(a_base+0(FP), a_len+8(FP))
	VMOVI $0, total.B16

loop:
	COUNT_BLOCK(TALLY_A)
	NEXT(loop)
	VMOV total.D[0], R3
	MOVD R3, ret+24(FP)
	RET

// func andCountNEON(a, b []byte) uint64
TEXT ·andCountNEON(SB), NOSPLIT, $0-56
	START(a_base+0(FP), a_len+8(FP))
	MOVD  b_base+24(FP), pb
	VMOVI $0, total.B16

loop:
	COUNT_BLOCK(TALLY_BOTH)
	NEXT_BOTH(loop)
	VMOV total.D[0], R3
	MOVD R3, ret+48(FP)
	RET

#define APPLY(OP, offset) \
	LOAD_A(offset)               \
	LOAD_B(offset)               \
	WITH_B(OP)                   \
	FSTPQ (F0, F1), (offset)(pa) \
	FSTPQ (F2, F3), (offset+32)(pa)

#define COMBINE(label, OP) \
label:               \
	APPLY(OP, 0)     \
	APPLY(OP, 64)    \
	APPLY(OP, 128)   \
	APPLY(OP, 192)   \
	NEXT_BOTH(label) \
	RET

// func combineNEON(op operation, a, b []byte)
TEXT ·combineNEON(SB), NOSPLIT, $0-56
	MOVD  op+0(FP), R3
	START(a_base+8(FP), a_len+16(FP))
	MOVD  b_base+32(FP), pb
	VMOVI $0, zeroes.B16
	VMOVI $0xff, ones.B16
	CMP   $const_opOr, R3
	BEQ   or
	CMP   $const_opXor, R3
	BEQ   xor
	CMP   $const_opAndNot, R3
	BEQ   andNot
	CMP   $const_opNot, R3
	BEQ   not
	COMBINE(and, OP_AND)
	COMBINE(or, OP_OR)
	COMBINE(xor, OP_XOR)
	COMBINE(andNot, OP_AND_NOT)
	COMBINE(not, OP_NOT)

#define FOLD_QUARTER(OP, offset, into) \
	LOAD_A(offset) \
	FOLD(OP, V0, V1, V2, V3, into)

// FOLD_BLOCK combines the whole block with OP, and leaves the two halves of the
// result in R3 and R4.
#define FOLD_BLOCK(OP) \
	FOLD_QUARTER(OP, 0, V16)          \
	FOLD_QUARTER(OP, 64, V17)         \
	FOLD_QUARTER(OP, 128, V18)        \
	FOLD_QUARTER(OP, 192, V19)        \
	FOLD(OP, V16, V17, V18, V19, V16) \
	VMOV V16.D[0], R3                 \
	VMOV V16.D[1], R4

// func skipOffNEON(a []byte) int
TEXT ·skipOffNEON(SB), NOSPLIT, $0-32
	START(a_base+0(FP), a_len+8(FP))

loop:
	FOLD_BLOCK(VORR)
	ORR  R4, R3
	CBNZ R3, done
	NEXT(loop)

done:
	MOVD a_base+0(FP), R3
	SUB  R3, pa
	MOVD pa, ret+24(FP)
	RET

// func skipOnNEON(a []byte) int
TEXT ·skipOnNEON(SB), NOSPLIT, $0-32
	START(a_base+0(FP), a_len+8(FP))

loop:
	FOLD_BLOCK(VAND)
	AND R4, R3
	CMN $1, R3
	BNE done
	NEXT(loop)

done:
	MOVD a_base+0(FP), R3
	SUB  R3, pa
	MOVD pa, ret+24(FP)
	RET

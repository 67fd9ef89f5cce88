//go:build !purego

// The AVX2 forms of rows.go. A vector holds the hash states of eight rows, so that eight
// rows cost what one does. Scalar code then visits the counters: a gather is slower on many
// processors, and AVX2 cannot scatter.

#include "go_asm.h"
#include "textflag.h"

#define SKETCH DI
#define KEY    SI
#define LEN    R8
#define ROW    R9  // the address of the next row
#define STRIDE R10 // the bytes in a row
#define LEFT   R11 // rows still to visit
#define LEAST  R12
#define AMOUNT R13

#define HASHES Y0
#define SEEDS  Y5
#define FACTOR Y6

DATA seeds<>+0(SB)/8, $0x0000000100000000
DATA seeds<>+8(SB)/8, $0x0000000300000002
DATA seeds<>+16(SB)/8, $0x0000000500000004
DATA seeds<>+24(SB)/8, $0x0000000700000006
GLOBL seeds<>(SB), RODATA|NOPTR, $32

DATA factor<>(SB)/4, $const_murmurFactor
GLOBL factor<>(SB), RODATA|NOPTR, $4

DATA eight<>(SB)/4, $8
GLOBL eight<>(SB), RODATA|NOPTR, $4

#define START \
	MOVQ         sketchState_counters(SKETCH), ROW \
	MOVQ         sketchState_width(SKETCH), STRIDE \
	SHLQ         $2, STRIDE                        \
	MOVQ         sketchState_depth(SKETCH), LEFT   \
	MOVL         $-1, LEAST                        \
	VMOVDQU      seeds<>(SB), SEEDS                \
	VPBROADCASTD factor<>(SB), FACTOR

// FOLD is v ^= v >> by, in each lane.
#define FOLD(by, v) \
	VPSRLD by, v, Y2 \
	VPXOR  Y2, v, v

// HASH_WORDS starts HASHES from SEEDS, and takes in the key's whole words.
#define HASH_WORDS \
	VMOVD        LEN, X0                \
	VPBROADCASTD X0, HASHES             \
	VPXOR        SEEDS, HASHES, HASHES  \
	MOVL         $4, AX                 \
	CMPQ         AX, LEN                \
	JA           shortKey               \
word:                                   \
	VPBROADCASTD -4(KEY)(AX*1), Y1      \
	VPMULLD      FACTOR, Y1, Y1         \
	FOLD($24, Y1)                       \
	VPMULLD      FACTOR, Y1, Y1         \
	VPMULLD      FACTOR, HASHES, HASHES \
	VPXOR        Y1, HASHES, HASHES     \
	ADDQ         $4, AX                 \
	CMPQ         AX, LEN                \
	JBE          word

// HASH_TAIL takes in the last LEN mod 4 bytes, and finishes HASHES. Whether there are any
// would be a branch to mispredict. So it shifts them down from the key's last four bytes,
// which leaves 0 if there are none, and in that case multiplies by 1.
#define HASH_TAIL \
	MOVL         -4(KEY)(LEN*1), DX      \
	LEAL         (LEN*8), CX             \
	ANDL         $24, CX                 \
	SHLXQ        CX, DX, DX              \
	SHRQ         $32, DX                 \
tail:                                    \
	MOVL         $const_murmurFactor, AX \
	MOVL         $1, CX                  \
	TESTL        $3, LEN                 \
	CMOVLEQ      CX, AX                  \
	VMOVD        DX, X1                  \
	VPBROADCASTD X1, Y1                  \
	VMOVD        AX, X3                  \
	VPBROADCASTD X3, Y3                  \
	VPXOR        Y1, HASHES, HASHES      \
	VPMULLD      Y3, HASHES, HASHES      \
	FOLD($13, HASHES)                    \
	VPMULLD      FACTOR, HASHES, HASHES  \
	FOLD($15, HASHES)

// SHORT_KEY gathers a key of under four bytes for HASH_TAIL, off the main path.
#define SHORT_KEY \
shortKey:                  \
	XORL DX, DX            \
	MOVQ LEN, CX           \
shortByte:                 \
	SUBQ $1, CX            \
	JB   tail              \
	SHLL $8, DX            \
	ORB  (KEY)(CX*1), DX   \
	JMP  shortByte

// COLUMNS leaves HASHES modulo the width in X1 and X2, four lanes in each.
//
// The method of column needs 64-bit multiplications, which AVX2 lacks. So this takes the high
// half of the reciprocal, with which a quotient comes out right or 1 too low. In the second
// case the remainder is a width too high; in the first, subtracting a width wraps it around.
// Either way the lesser of the two is the answer. A widening multiplication takes only every
// other lane, so the quotients need two.
#define COLUMNS \
	VPBROADCASTD sketchState_reciprocal+4(SKETCH), Y3 \
	VPBROADCASTD sketchState_width(SKETCH), Y4      \
	VPMULUDQ     Y3, HASHES, Y1                     \
	VPSRLQ       $32, Y1, Y1                        \
	VPSRLQ       $32, HASHES, Y2                    \
	VPMULUDQ     Y3, Y2, Y2                         \
	VPBLENDD     $0xaa, Y2, Y1, Y1                  \
	VPMULLD      Y4, Y1, Y1                         \
	VPSUBD       Y1, HASHES, Y1                     \
	VPSUBD       Y4, Y1, Y2                         \
	VPMINUD      Y2, Y1, Y1                         \
	VEXTRACTI128 $1, Y1, X2

// EIGHT_ROWS applies visit to each row's column, and jumps to done after the last row.
#define EIGHT_ROWS(visit) \
	TWO_ROWS(visit, $0, X1)       \
	TWO_ROWS(visit, $1, X1)       \
	TWO_ROWS(visit, $0, X2)       \
	TWO_ROWS(visit, $1, X2)       \
	VPBROADCASTD eight<>(SB), Y1  \
	VPADDD       Y1, SEEDS, SEEDS

#define TWO_ROWS(visit, half, columns) \
	VPEXTRQ half, columns, BX \
	MOVL    BX, DX            \
	SHRQ    $32, BX           \
	ONE_ROW(visit, DX)        \
	ONE_ROW(visit, BX)

#define ONE_ROW(visit, column) \
	visit((ROW)(column*4)) \
	ADDQ STRIDE, ROW       \
	DECQ LEFT              \
	JZ   done

// These three are the visits. The SBB makes CX all ones if the sum overflowed, and the XOR
// keeps it from waiting for the row before.
#define INCREASE(counter) \
	XORL    CX, CX      \
	MOVL    counter, AX \
	ADDL    AMOUNT, AX  \
	SBBL    CX, CX      \
	ORL     CX, AX      \
	MOVL    AX, counter \
	CMPL    AX, LEAST   \
	CMOVLCS AX, LEAST

#define READ(counter) \
	MOVL    counter, AX \
	CMPL    AX, LEAST   \
	CMOVLCS AX, LEAST

#define PREFETCH(counter) PREFETCHT0 counter

// ALL_ROWS is the body of each kernel.
#define ALL_ROWS(visit) \
	START             \
group:                \
	HASH_WORDS        \
	HASH_TAIL         \
	COLUMNS           \
	EIGHT_ROWS(visit) \
	JMP group         \
	SHORT_KEY         \
done:                 \
	VZEROUPPER

// func addAVX2(s *sketchState, key string, n uint32) uint32
TEXT ·addAVX2(SB), NOSPLIT, $0-36
	MOVQ s+0(FP), SKETCH
	MOVQ key_base+8(FP), KEY
	MOVQ key_len+16(FP), LEN
	MOVL n+24(FP), AMOUNT
	ALL_ROWS(INCREASE)
	MOVL LEAST, ret+32(FP)
	RET

// func estimateAVX2(s *sketchState, key string) uint32
TEXT ·estimateAVX2(SB), NOSPLIT, $0-28
	MOVQ s+0(FP), SKETCH
	MOVQ key_base+8(FP), KEY
	MOVQ key_len+16(FP), LEN
	ALL_ROWS(READ)
	MOVL LEAST, ret+24(FP)
	RET

// func prefetchAVX2(s *sketchState, key string)
TEXT ·prefetchAVX2(SB), NOSPLIT, $0-24
	MOVQ s+0(FP), SKETCH
	MOVQ key_base+8(FP), KEY
	MOVQ key_len+16(FP), LEN
	ALL_ROWS(PREFETCH)
	RET

//go:build !purego

// The AVX2 form of hashGroup and countOnce, for 1 to 7 rows and a key of at least four
// bytes. One vector holds the hashes of all rows, and the fingerprint in its last lane.
// The hashes and the rows' draws go to the frame, and a scalar loop visits the cells.

#include "go_asm.h"
#include "textflag.h"

#define STATE  DI
#define KEY    SI
#define LENGTH R8

#define HASHES Y0
#define INPUT  Y1
#define FACTOR Y2

// The loop over the rows. It reuses the key's registers.
#define ROW         SI // the address of the row
#define LANE        R8
#define CELL        BX // the address of the key's cell
#define HOLDER      CX
#define RAISED      R9
#define WORN        R10
#define ODDS        R11
#define FINGERPRINT R12
#define HIGHEST     R13

DATA seeds<>+0(SB)/8, $0x0000000100000000
DATA seeds<>+8(SB)/8, $0x0000000300000002
DATA seeds<>+16(SB)/8, $0x0000000500000004
DATA seeds<>+24(SB)/4, $6
DATA seeds<>+28(SB)/4, $const_fingerprintSeed
GLOBL seeds<>(SB), RODATA|NOPTR, $32

// What the step for the key's tail multiplies by, for each length of the tail.
DATA factors<>+0(SB)/4, $1
DATA factors<>+4(SB)/4, $const_murmurFactor
DATA factors<>+8(SB)/4, $const_murmurFactor
DATA factors<>+12(SB)/4, $const_murmurFactor
GLOBL factors<>(SB), RODATA|NOPTR, $16

#define SPREAD(r, to) \
	VMOVD        r, X3 \
	VPBROADCASTD X3, to

// XORSHIFT is v ^= v >> bits, in each lane.
#define XORSHIFT(bits, v) \
	VPSRLD bits, v, Y3 \
	VPXOR  Y3, v, v

// func countOnceAVX2(s *sketchState, key []byte) (fingerprint, highest uint32)
TEXT ·countOnceAVX2(SB), NOSPLIT, $64-40
	MOVQ         s+0(FP), STATE
	MOVQ         key_base+8(FP), KEY
	MOVQ         key_len+16(FP), LENGTH
	VPBROADCASTD factors<>+4(SB), FACTOR
	SPREAD(LENGTH, HASHES)
	VPXOR        seeds<>(SB), HASHES, HASHES
	LEAQ         -4(KEY)(LENGTH*1), BX       // the key's last four bytes

word:
	VPBROADCASTD (KEY), INPUT
	VPMULLD      FACTOR, INPUT, INPUT
	XORSHIFT($24, INPUT)
	VPMULLD      FACTOR, INPUT, INPUT
	VPMULLD      FACTOR, HASHES, HASHES
	VPXOR        INPUT, HASHES, HASHES
	ADDQ         $4, KEY
	CMPQ         KEY, BX
	JBE          word

	// The tail is the last four bytes, less those that the loop took.
	SUBQ         BX, KEY
	SHLL         $3, KEY
	MOVL         (BX), AX
	SHRXQ        KEY, AX, AX
	SPREAD(AX, INPUT)
	VPXOR        INPUT, HASHES, HASHES
	ANDL         $3, LENGTH
	LEAQ         factors<>(SB), AX
	VPBROADCASTD (AX)(LENGTH*4), INPUT
	VPMULLD      INPUT, HASHES, HASHES
	XORSHIFT($13, HASHES)
	VPMULLD      FACTOR, HASHES, HASHES
	XORSHIFT($15, HASHES)
	VMOVDQU      HASHES, (SP)

	// One step of the generator, and a draw for each row.
	MOVQ    $const_generatorFactor, AX
	IMULQ   sketchState_random(STATE), AX
	INCQ    AX
	MOVQ    AX, sketchState_random(STATE)
	SHRQ    $32, AX
	SPREAD(AX, INPUT)
	VPXOR   HASHES, INPUT, INPUT
	VPMULLD FACTOR, INPUT, INPUT
	VMOVDQU INPUT, 32(SP)
	VZEROUPPER

	MOVL 28(SP), FINGERPRINT
	MOVQ sketchState_cells(STATE), ROW
	MOVQ (sketchState_decay+decay_odds)(STATE), ODDS
	XORL HIGHEST, HIGHEST
	XORL LANE, LANE

row:
	MOVL  (SP)(LANE*4), DX
	IMULQ (sketchState_columns+modulus_inverse)(STATE), DX
	MOVL  (sketchState_columns+modulus_divisor)(STATE), CX
	MULXQ CX, DX, AX                                       // the column is the high half, in AX
	LEAQ  (ROW)(AX*8), CELL
	LEAQ  (ROW)(CX*8), ROW

	MOVL    cell_count(CELL), WORN
	MOVL    $(const_oddsCounts-1), AX
	CMPL    WORN, AX
	CMOVLCS WORN, AX
	MOVL    WORN, RAISED
	MOVL    32(SP)(LANE*4), DX
	CMPL    DX, (ODDS)(AX*4)          // sets the carry if the draw is below the odds
	SBBL    $0, WORN
	ADDL    $1, RAISED
	SBBL    $0, RAISED                // it stops at the maximum

	MOVL    cell_fingerprint(CELL), HOLDER
	MOVL    $1, AX
	CMPL    HOLDER, FINGERPRINT
	CMOVLNE AX, RAISED
	TESTL   WORN, WORN
	CMOVLEQ FINGERPRINT, HOLDER
	CMPL    HOLDER, FINGERPRINT
	CMOVLEQ RAISED, WORN
	CMOVLNE HIGHEST, RAISED                // another key's count has no say in HIGHEST
	MOVL    HOLDER, cell_fingerprint(CELL)
	MOVL    WORN, cell_count(CELL)
	CMPL    HIGHEST, RAISED
	CMOVLCS RAISED, HIGHEST

	INCL LANE
	CMPL LANE, sketchState_depth(STATE)
	JB   row

	MOVL FINGERPRINT, fingerprint+32(FP)
	MOVL HIGHEST, highest+36(FP)
	RET

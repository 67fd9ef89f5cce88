//go:build !purego

// The NEON forms of probe.go, for a run of hashes. A block is four vectors of two
// lanes, V0 to V3.

#include "go_asm.h"
#include "textflag.h"

#define RESULTS     R0
#define HASHES      R1
#define COUNT       R2 // hashes still to take
#define BLOCKS      R3
#define BLOCK_COUNT R4
#define PROBES      R5
#define LEFT        R6 // probes still to make
#define HASH        R7
#define BLOCK       R8 // the address of the block for HASH
#define PATTERN     R9
#define MISSING     R10 // not zero if a bit was clear

#define PATTERN_FACTOR R11
#define REHASH_FACTOR  R12

#define ONES V16

// USHL Vd.16B or Vd.2D, Vn, Vm, by register number: Vn shifted left by the signed low
// byte of each element of Vm. Go's assembler lacks it.
#define USHL_BYTES(m, n, d) WORD $(0x6e204400 | m<<16 | n<<5 | d)
#define USHL_LANES(m, n, d) WORD $(0x6ee04400 | m<<16 | n<<5 | d)

#define SET_UP \
	MOVD f+0(FP), R13                                                \
	MOVD (Filter_filterState+filterState_blocks)(R13), BLOCKS        \
	MOVD (Filter_filterState+filterState_blocks+8)(R13), BLOCK_COUNT \
	MOVD (Filter_filterState+filterState_probes)(R13), PROBES        \
	MOVD results_base+8(FP), RESULTS                                 \
	MOVD hashes_base+32(FP), HASHES                                  \
	MOVD hashes_len+40(FP), COUNT                                    \
	MOVD $const_patternFactor, PATTERN_FACTOR                        \
	MOVD $const_rehashFactor, REHASH_FACTOR

#define NEXT_HASH \
	MOVD.P 8(HASHES), HASH \
	MOVD   PROBES, LEFT

// LOAD sets BLOCK and PATTERN, and reads the block.
#define LOAD \
	UMULH BLOCK_COUNT, HASH, BLOCK      \
	ADD   BLOCK<<6, BLOCKS, BLOCK       \
	MUL   PATTERN_FACTOR, HASH, PATTERN \
	AND   $0x3f3f3f3f3f3f3f3f, PATTERN  \
	VLD1  (BLOCK), [V0.B16, V1.B16, V2.B16, V3.B16]

#define REHASH \
	EOR HASH>>32, HASH \
	MUL REHASH_FACTOR, HASH

// DELIVER stores whether MISSING is zero (EQ) or not (NE), and goes on to the next hash.
#define DELIVER(condition) \
	CMP    $0, MISSING     \
	CSET   condition, R13  \
	MOVB.P R13, 1(RESULTS) \
	SUBS   $1, COUNT       \
	BNE    next            \
	RET

// addHashesNEON makes each vector's two bits with a shift. Only the low byte of a lane
// counts, so the pattern, once in each lane and turned by a byte in the second, serves
// for V0. Turned by two more bytes each time, it serves for V1, V2 and V3.

// func addHashesNEON(f *Filter, results []bool, hashes []uint64)
TEXT ·addHashesNEON(SB), NOSPLIT, $0-56
	SET_UP
	MOVD $1, R13
	VDUP R13, ONES.D2
	MOVD $0x0706050403020100, R13
	VMOV R13, V17.D[0]
	LSR  $8, R13
	VMOV R13, V17.D[1]

next:
	NEXT_HASH
	MOVD ZR, MISSING

probe:
	LOAD
	FMOVD PATTERN, F4
	VTBL  V17.B16, [V4.B16], V4.B16
	VEXT  $2, V4.B16, V4.B16, V5.B16
	VEXT  $4, V4.B16, V4.B16, V6.B16
	VEXT  $6, V4.B16, V4.B16, V7.B16
	USHL_LANES(4, 16, 4)
	USHL_LANES(5, 16, 5)
	USHL_LANES(6, 16, 6)
	USHL_LANES(7, 16, 7)

	VCMTST V0.D2, V4.D2, V20.D2
	VCMTST V1.D2, V5.D2, V21.D2
	VCMTST V2.D2, V6.D2, V22.D2
	VCMTST V3.D2, V7.D2, V23.D2
	VORR   V4.B16, V0.B16, V0.B16
	VORR   V5.B16, V1.B16, V1.B16
	VORR   V6.B16, V2.B16, V2.B16
	VORR   V7.B16, V3.B16, V3.B16
	VST1   [V0.B16, V1.B16, V2.B16, V3.B16], (BLOCK)

	// Half of each lane, all ones if the lane had its bit, fits in one register.
	VAND  V21.B16, V20.B16, V20.B16
	VAND  V23.B16, V22.B16, V22.B16
	VAND  V22.B16, V20.B16, V20.B16
	VUZP1 V20.S4, V20.S4, V20.S4
	FMOVD F20, R13
	ORN   R13, MISSING
	SUBS  $1, LEFT
	BNE   further
	DELIVER(NE)

further:
	REHASH
	B probe

// containsHashesNEON takes the block for a table of 64 bytes. One lookup fetches from
// each lane the byte that holds its bit.

// func containsHashesNEON(f *Filter, results []bool, hashes []uint64)
TEXT ·containsHashesNEON(SB), NOSPLIT, $0-56
	SET_UP
	VMOVI $1, ONES.B16
	VMOVI $7, V17.B16
	MOVD  $0x3830282018100800, R13
	FMOVD R13, F18 // where each lane starts

next:
	NEXT_HASH

probe:
	LOAD
	FMOVD  PATTERN, F4
	VUSHR  $3, V4.B8, V5.B8
	VORR   V18.B8, V5.B8, V5.B8
	VTBL   V5.B8, [V0.B16, V1.B16, V2.B16, V3.B16], V5.B8
	VAND   V17.B8, V4.B8, V4.B8
	USHL_BYTES(4, 16, 4)
	VCMTST V4.B8, V5.B8, V4.B8
	FMOVD  F4, MISSING
	MVN    MISSING, MISSING
	SUBS   $1, LEFT
	BNE    further

looked:
	DELIVER(EQ)

further:
	CBNZ MISSING, looked
	REHASH
	B    probe

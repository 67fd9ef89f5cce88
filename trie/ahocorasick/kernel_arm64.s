//go:build !purego

#include "textflag.h"

// NEON has no instruction that collects a bit from each byte. So both kernels turn each
// of 64 bytes, in V0 to V3, into 0 or its weight in V30, which is 1, 2, 4 ... 128 twice
// over. Three rounds of pairwise sums then add each eight into one byte of the mark.
#define WEIGHTS \
	MOVD $0x8040201008040201, R4 \
	VDUP R4, V30.D2

#define STORE_MARK \
	VAND    V30.B16, V0.B16, V0.B16 \
	VAND    V30.B16, V1.B16, V1.B16 \
	VAND    V30.B16, V2.B16, V2.B16 \
	VAND    V30.B16, V3.B16, V3.B16 \
	VADDP   V1.B16, V0.B16, V0.B16  \
	VADDP   V3.B16, V2.B16, V2.B16  \
	VADDP   V2.B16, V0.B16, V0.B16  \
	VADDP   V0.B16, V0.B16, V0.B16  \
	FMOVD.P F0, 8(R0)

// markOddNEON narrows 16 states at a time to their low bytes, and tests those.
//
// R0  marks    R1  marks left    R2  states    V29  1 in each byte
#define ODD(offset, odd) \
	FLDPQ  (offset+0)(R2), (F4, F5)  \
	FLDPQ  (offset+32)(R2), (F6, F7) \
	VUZP1  V5.H8, V4.H8, V4.H8       \
	VUZP1  V7.H8, V6.H8, V6.H8       \
	VUZP1  V6.B16, V4.B16, V4.B16    \
	VCMTST V29.B16, V4.B16, odd

// func markOddNEON(marks []uint64, states []state)
TEXT ·markOddNEON(SB), NOSPLIT, $0-48
	MOVD  marks_base+0(FP), R0
	MOVD  marks_len+8(FP), R1
	MOVD  states_base+24(FP), R2
	VMOVI $1, V29.B16
	WEIGHTS

mark:
	ODD(0, V0.B16)
	ODD(64, V1.B16)
	ODD(128, V2.B16)
	ODD(192, V3.B16)
	STORE_MARK
	ADD  $256, R2
	SUBS $1, R1
	BNE  mark
	RET

// markCandidatesNEON tries 16 offsets at a time. For each of the four places it loads the
// text shifted by that place, looks up the low five bits of every byte, and keeps the
// buckets that have accepted everything.
//
// R0  marks    R1  marks left    R2  text
// V16-V23  accepts    V29  31 in each byte
#define PLACE(offset, table0, table1, buckets) \
	FMOVQ (offset)(R2), F4        \
	VAND  V29.B16, V4.B16, V4.B16 \
	VTBL  V4.B16, [table0, table1], buckets

#define TRY(offset, passed) \
	PLACE(offset+0, V16.B16, V17.B16, V6.B16)  \
	PLACE(offset+1, V18.B16, V19.B16, V7.B16)  \
	PLACE(offset+2, V20.B16, V21.B16, V24.B16) \
	PLACE(offset+3, V22.B16, V23.B16, V25.B16) \
	VAND   V6.B16, V7.B16, V6.B16              \
	VAND   V24.B16, V25.B16, V24.B16           \
	VCMTST V6.B16, V24.B16, passed

// func markCandidatesNEON(marks []uint64, text []byte, accepts *[probe][32]uint8)
TEXT ·markCandidatesNEON(SB), NOSPLIT, $0-56
	MOVD   marks_base+0(FP), R0
	MOVD   marks_len+8(FP), R1
	MOVD   text_base+24(FP), R2
	MOVD   accepts+48(FP), R3
	VLD1.P 64(R3), [V16.B16, V17.B16, V18.B16, V19.B16]
	VLD1   (R3), [V20.B16, V21.B16, V22.B16, V23.B16]
	VMOVI  $31, V29.B16
	WEIGHTS

try:
	TRY(0, V0.B16)
	TRY(16, V1.B16)
	TRY(32, V2.B16)
	TRY(48, V3.B16)
	STORE_MARK
	ADD  $64, R2
	SUBS $1, R1
	BNE  try
	RET

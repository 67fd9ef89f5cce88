//go:build !purego

// The AVX2 forms of probe.go. Each scales a hash to a block, and holds that block in
// two vectors of four lanes. A byte shuffle turns the pattern into one shift count for
// each lane, so that a variable shift makes, or tests, four bits at a time. One vector
// of AVX-512 for the whole block is no faster.

#include "go_asm.h"
#include "textflag.h"
#include "xxh64_amd64.h"

#define FILTER R10
#define BLOCK  DX // the address of the block for HASH
#define LEFT   BX // probes still to make

#define SET         (Filter_filterState+filterState_set)(FILTER)
#define BLOCKS      (Filter_filterState+filterState_blocks)(FILTER)
#define BLOCK_COUNT (Filter_filterState+filterState_blocks+8)(FILTER)
#define PROBES      (Filter_filterState+filterState_probes)(FILTER)

DATA factors<>+0(SB)/8, $const_patternFactor
DATA factors<>+8(SB)/8, $const_rehashFactor
DATA factors<>+16(SB)/8, $0x3f3f3f3f3f3f3f3f
GLOBL factors<>(SB), RODATA|NOPTR, $24

#define PATTERN_FACTOR factors<>+0(SB)
#define REHASH_FACTOR  factors<>+8(SB)
#define SIX_BITS_EACH  factors<>+16(SB)

// Shuffles that widen byte i to lane i (0x80 selects zero), then four ones.
DATA vectors<>+0(SB)/8, $0x8080808080808000
DATA vectors<>+8(SB)/8, $0x8080808080808001
DATA vectors<>+16(SB)/8, $0x8080808080808002
DATA vectors<>+24(SB)/8, $0x8080808080808003
DATA vectors<>+32(SB)/8, $0x8080808080808004
DATA vectors<>+40(SB)/8, $0x8080808080808005
DATA vectors<>+48(SB)/8, $0x8080808080808006
DATA vectors<>+56(SB)/8, $0x8080808080808007
DATA vectors<>+64(SB)/8, $1
DATA vectors<>+72(SB)/8, $1
DATA vectors<>+80(SB)/8, $1
DATA vectors<>+88(SB)/8, $1
GLOBL vectors<>(SB), RODATA|NOPTR, $96

#define LOW_LANES  vectors<>+0(SB)
#define HIGH_LANES vectors<>+32(SB)
#define ONES       vectors<>+64(SB)

// LOCATE sets BLOCK from the high half of HASH times the number of blocks.
#define LOCATE \
	MOVQ BLOCK_COUNT, AX \
	MULQ HASH            \
	SHLQ $6, BLOCK       \
	ADDQ BLOCKS, BLOCK

#define REHASH \
	FOLD($32) \
	IMULQ REHASH_FACTOR, HASH

// SPREAD sets BLOCK, and puts the bit numbers for HASH in Y0 and Y1.
#define SPREAD \
	LOCATE                          \
	MOVQ         PATTERN_FACTOR, AX \
	IMULQ        HASH, AX           \
	ANDQ         SIX_BITS_EACH, AX  \
	VMOVQ        AX, X1             \
	VPBROADCASTQ X1, Y1             \
	VPSHUFB      LOW_LANES, Y1, Y0  \
	VPSHUFB      HIGH_LANES, Y1, Y1

// LOOK_ONCE sets the carry flag if one probe finds all its bits set. It shifts each
// down to bit 0 of its lane.
#define LOOK_ONCE \
	SPREAD                \
	VMOVDQU (BLOCK), Y2   \
	VMOVDQU 32(BLOCK), Y3 \
	VPSRLVQ Y0, Y2, Y2    \
	VPSRLVQ Y1, Y3, Y3    \
	VPAND   Y2, Y3, Y2    \
	VPTEST  ONES, Y2

// LOOK sets the carry flag if all bits for HASH are set. DECQ leaves the carry alone,
// so the last probe, often the only one, needs no branch on its outcome. A function
// that uses it also has LOOK_FURTHER somewhere off its main path.
#define LOOK \
	MOVQ PROBES, LEFT \
look:                 \
	LOOK_ONCE         \
	DECQ LEFT         \
	JNZ  lookFurther  \
looked:

#define LOOK_FURTHER \
lookFurther:   \
	JCC looked \
	REHASH     \
	JMP look

// INSERT_ONCE sets the bits of one probe, and leaves in fresh those that were clear.
#define INSERT_ONCE(fresh) \
	SPREAD                \
	VMOVDQU ONES, Y2      \
	VPSLLVQ Y0, Y2, Y0    \
	VPSLLVQ Y1, Y2, Y1    \
	VMOVDQU (BLOCK), Y2   \
	VMOVDQU 32(BLOCK), Y3 \
	VPOR    Y2, Y0, Y6    \
	VPOR    Y3, Y1, Y7    \
	VMOVDQU Y6, (BLOCK)   \
	VMOVDQU Y7, 32(BLOCK) \
	VPANDN  Y0, Y2, Y2    \
	VPANDN  Y1, Y3, Y3    \
	VPOR    Y2, Y3, fresh

// INSERT sets all bits for HASH, and clears the zero flag if any was clear. A function
// that uses it also has INSERT_FURTHER somewhere off its main path.
#define INSERT \
	MOVQ   PROBES, LEFT  \
	INSERT_ONCE(Y4)      \
inserted:                \
	DECQ   LEFT          \
	JNZ    insertFurther \
	VPTEST Y4, Y4

#define INSERT_FURTHER \
insertFurther:      \
	REHASH          \
	INSERT_ONCE(Y5) \
	VPOR Y5, Y4, Y4 \
	JMP  inserted

#define RESULTS DI
#define HASHES  SI
#define COUNT   R9
#define INDEX   CX

// FOR_EACH runs a probe for each hash, stores the flag that it leaves, and returns.
#define FOR_EACH(probe, setResult) \
	MOVQ      f+0(FP), FILTER             \
	MOVQ      results_base+8(FP), RESULTS \
	MOVQ      hashes_base+32(FP), HASHES  \
	MOVQ      hashes_len+40(FP), COUNT    \
	XORL      INDEX, INDEX                \
next:                                     \
	MOVQ      (HASHES)(INDEX*8), HASH     \
	probe                                 \
	setResult (RESULTS)(INDEX*1)          \
	INCQ      INDEX                       \
	CMPQ      INDEX, COUNT                \
	JLT       next                        \
	VZEROUPPER                            \
	RET

// The kernels for one key do their own dispatch, and jump to their twin unless the
// filter may use AVX2. The exported methods are then small enough to inline, and a key
// costs one call from Go in all.
#define TWIN_UNLESS_AVX2 \
	MOVQ  f+0(FP), FILTER  \
	TESTB $const_avx2, SET \
	JZ    twin

// func add(f *Filter, key string) bool
TEXT ·add(SB), NOSPLIT|NOFRAME, $0-25
	TWIN_UNLESS_AVX2
	MOVQ  key_base+8(FP), KEY
	MOVQ  key_len+16(FP), LEN
	XXH64
	INSERT
	SETNE ret+24(FP)
	VZEROUPPER
	RET

	INSERT_FURTHER
	XXH64_OTHER_LENGTHS

twin:
	JMP ·addGo(SB)

// func contains(f *Filter, key string) bool
TEXT ·contains(SB), NOSPLIT|NOFRAME, $0-25
	TWIN_UNLESS_AVX2
	MOVQ  key_base+8(FP), KEY
	MOVQ  key_len+16(FP), LEN
	XXH64
	LOOK
	SETCS ret+24(FP)
	VZEROUPPER
	RET

	LOOK_FURTHER
	XXH64_OTHER_LENGTHS

twin:
	JMP ·containsGo(SB)

// func addHash(f *Filter, h uint64) bool
TEXT ·addHash(SB), NOSPLIT, $0-17
	TWIN_UNLESS_AVX2
	MOVQ  h+8(FP), HASH
	INSERT
	SETNE ret+16(FP)
	VZEROUPPER
	RET

	INSERT_FURTHER

twin:
	JMP ·addHashGo(SB)

// func containsHash(f *Filter, h uint64) bool
TEXT ·containsHash(SB), NOSPLIT, $0-17
	TWIN_UNLESS_AVX2
	MOVQ  h+8(FP), HASH
	LOOK
	SETCS ret+16(FP)
	VZEROUPPER
	RET

	LOOK_FURTHER

twin:
	JMP ·containsHashGo(SB)

// func addHashesAVX2(f *Filter, results []bool, hashes []uint64)
TEXT ·addHashesAVX2(SB), NOSPLIT, $0-56
	FOR_EACH(INSERT, SETNE)
	INSERT_FURTHER

// func containsHashesAVX2(f *Filter, results []bool, hashes []uint64)
TEXT ·containsHashesAVX2(SB), NOSPLIT, $0-56
	FOR_EACH(LOOK, SETCS)
	LOOK_FURTHER

#define ORDER R10
#define END   R11
#define WHICH R12 // the key's index

// func hashInOrder(hashes []uint64, keys unsafe.Pointer, stride uintptr, order []uint8)
TEXT ·hashInOrder(SB), NOSPLIT|NOFRAME, $0-64
	MOVQ order_base+40(FP), ORDER
	MOVQ order_len+48(FP), END
	ADDQ ORDER, END

next:
	MOVBLZX (ORDER), WHICH
	MOVQ    stride+32(FP), AX
	IMULQ   WHICH, AX
	ADDQ    keys+24(FP), AX
	MOVQ    (AX), KEY
	MOVQ    8(AX), LEN

	// Ask for the next run's headers and, if they follow in memory, its keys.
	PREFETCHT1 (24*const_runKeys)(AX)
	PREFETCHT1 (16*const_runKeys)(KEY)

	XXH64
	MOVQ    hashes_base+0(FP), AX
	MOVQ    HASH, (AX)(WHICH*8)
	INCQ    ORDER
	CMPQ    ORDER, END
	JB      next
	RET

	XXH64_OTHER_LENGTHS

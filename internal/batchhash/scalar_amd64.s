//go:build !purego

// MurmurHash64A of one key after another, for the keys that no vector kernel takes.
// Unlike its twin, murmurInOrderGo, it checks no bounds and keeps its state in registers.

#include "textflag.h"

#define HASHES DI
#define KEYS   SI
#define ORDER  R8
#define END    R9  // of the order
#define SEEDS  R10
#define FACTOR R11
#define SHIFT  R12 // 47, since SHRX takes no constant
#define WHICH  R13 // the key's index
#define KEY    BX  // the bytes not yet hashed
#define LEN    CX  // the whole key's length
#define LAST   R14 // the key's last eight bytes
#define HASH   R15

#define FOLD(word) \
	SHRXQ SHIFT, word, DX \
	XORQ  DX, word

// ABSORB takes AX into the hash.
#define ABSORB \
	XORQ  AX, HASH \
	IMULQ FACTOR, HASH

// func murmurBMI2(hashes []uint64, keys unsafe.Pointer, stride uintptr, order []uint8, seed uint64, seeds *uint64)
TEXT ·murmurBMI2(SB), NOSPLIT, $0-80
	MOVQ hashes_base+0(FP), HASHES
	MOVQ keys+24(FP), KEYS
	MOVQ order_base+40(FP), ORDER
	MOVQ order_len+48(FP), END
	ADDQ ORDER, END
	MOVQ seeds+72(FP), SEEDS
	MOVQ $0xc6a4a7935bd1e995, FACTOR
	MOVL $47, SHIFT

nextKey:
	MOVBLZX (ORDER), WHICH
	MOVQ    stride+32(FP), AX
	IMULQ   WHICH, AX
	MOVQ    (KEYS)(AX*1), KEY
	MOVQ    8(KEYS)(AX*1), LEN
	MOVQ    seed+64(FP), HASH
	TESTQ   SEEDS, SEEDS
	JZ      seeded
	MOVQ    (SEEDS)(WHICH*8), HASH

seeded:
	MOVQ  LEN, AX
	IMULQ FACTOR, AX
	XORQ  AX, HASH
	CMPQ  LEN, $8
	JB    underEight
	LEAQ  -8(KEY)(LEN*1), LAST

nextWord:
	MOVQ  (KEY), AX
	IMULQ FACTOR, AX
	FOLD(AX)
	IMULQ FACTOR, AX
	ABSORB
	ADDQ  $8, KEY
	CMPQ  KEY, LAST
	JBE   nextWord

	// The tail is the last eight bytes, less those that belong to a whole word.
	// A shift's count is taken modulo 64.
	TESTB $7, LEN
	JZ    finish
	SHLL  $3, LEN
	NEGL  LEN
	SHRXQ LEN, (LAST), AX

tail:
	ABSORB

finish:
	FOLD(HASH)
	IMULQ FACTOR, HASH
	FOLD(HASH)
	MOVQ  HASH, (HASHES)(WHICH*8)
	INCQ  ORDER
	CMPQ  ORDER, END
	JB    nextKey
	RET

underEight:
	// The first four bytes and the last four overlap, and agree where they do.
	CMPQ  LEN, $4
	JB    underFour
	MOVL  (KEY), AX
	MOVL  -4(KEY)(LEN*1), DX
	LEAL  -32(LEN*8), LEN
	SHLXQ LEN, DX, DX
	ORQ   DX, AX
	JMP   tail

underFour:
	TESTQ LEN, LEN
	JZ    finish
	XORL  AX, AX

previousByte:
	SHLL    $8, AX
	MOVBLZX -1(KEY)(LEN*1), DX
	ORL     DX, AX
	DECQ    LEN
	JNZ     previousByte
	JMP     tail

// XXH64 with seed 0, as a macro: a call to a hash function would cost the
// kernels about as much as the probe itself.

DATA primes<>+0(SB)/8, $0x9e3779b185ebca87
DATA primes<>+8(SB)/8, $0xc2b2ae3d27d4eb4f
DATA primes<>+16(SB)/8, $0x165667b19e3779f9
DATA primes<>+24(SB)/8, $0x85ebca77c2b2ae63
DATA primes<>+32(SB)/8, $0x27d4eb2f165667c5
GLOBL primes<>(SB), RODATA|NOPTR, $40

#define PRIME1 primes<>+0(SB)
#define PRIME2 primes<>+8(SB)
#define PRIME3 primes<>+16(SB)
#define PRIME4 primes<>+24(SB)
#define PRIME5 primes<>+32(SB)

#define KEY  SI // the bytes not yet hashed
#define LEN  CX // the whole key's length
#define HASH R8

// SCRAMBLE mixes one 8-byte word in place.
#define SCRAMBLE(word) \
	IMULQ PRIME2, word \
	ROLQ  $31, word    \
	IMULQ PRIME1, word

// ACCUMULATE takes one word of a 32-byte stripe into its accumulator.
#define ACCUMULATE(offset, acc) \
	MOVQ  offset(KEY), HASH \
	IMULQ PRIME2, HASH      \
	ADDQ  HASH, acc         \
	ROLQ  $31, acc          \
	IMULQ PRIME1, acc

// GATHER adds an accumulator, rotated, to the hash.
#define GATHER(acc, by) \
	MOVQ acc, DI \
	ROLQ by, DI  \
	ADDQ DI, HASH

// MERGE mixes an accumulator into the hash.
#define MERGE(acc) \
	SCRAMBLE(acc)      \
	XORQ  acc, HASH    \
	IMULQ PRIME1, HASH \
	ADDQ  PRIME4, HASH

// TAKE8, TAKE4 and TAKE1 hash that many bytes of the key's tail.
#define TAKE8(offset) \
	MOVQ  offset(KEY), AX \
	SCRAMBLE(AX)          \
	XORQ  AX, HASH        \
	ROLQ  $27, HASH       \
	IMULQ PRIME1, HASH    \
	ADDQ  PRIME4, HASH

#define TAKE4(offset) \
	MOVL  offset(KEY), AX \
	IMULQ PRIME1, AX      \
	XORQ  AX, HASH        \
	ROLQ  $23, HASH       \
	IMULQ PRIME2, HASH    \
	ADDQ  PRIME3, HASH

#define TAKE1(offset) \
	MOVBLZX offset(KEY), AX \
	IMULQ   PRIME5, AX      \
	XORQ    AX, HASH        \
	ROLQ    $11, HASH       \
	IMULQ   PRIME1, HASH

// Each length of tail has a routine without branches, found through a table. When
// keys vary in length, that one indirect call is mispredicted, where a branch before
// each step would be mispredicted two or three times a key.
#define TAIL(routine, length) \
	DATA tails<>+(8*length)(SB)/8, $routine(SB) \
	TEXT routine(SB), NOSPLIT, $0

TAIL(tail0<>, 0); RET
TAIL(tail1<>, 1); TAKE1(0); RET
TAIL(tail2<>, 2); TAKE1(0); TAKE1(1); RET
TAIL(tail3<>, 3); TAKE1(0); TAKE1(1); TAKE1(2); RET
TAIL(tail4<>, 4); TAKE4(0); RET
TAIL(tail5<>, 5); TAKE4(0); TAKE1(4); RET
TAIL(tail6<>, 6); TAKE4(0); TAKE1(4); TAKE1(5); RET
TAIL(tail7<>, 7); TAKE4(0); TAKE1(4); TAKE1(5); TAKE1(6); RET
TAIL(tail8<>, 8); TAKE8(0); RET
TAIL(tail9<>, 9); TAKE8(0); TAKE1(8); RET
TAIL(tail10<>, 10); TAKE8(0); TAKE1(8); TAKE1(9); RET
TAIL(tail11<>, 11); TAKE8(0); TAKE1(8); TAKE1(9); TAKE1(10); RET
TAIL(tail12<>, 12); TAKE8(0); TAKE4(8); RET
TAIL(tail13<>, 13); TAKE8(0); TAKE4(8); TAKE1(12); RET
TAIL(tail14<>, 14); TAKE8(0); TAKE4(8); TAKE1(12); TAKE1(13); RET
TAIL(tail15<>, 15); TAKE8(0); TAKE4(8); TAKE1(12); TAKE1(13); TAKE1(14); RET
TAIL(tail16<>, 16); TAKE8(0); TAKE8(8); RET
TAIL(tail17<>, 17); TAKE8(0); TAKE8(8); TAKE1(16); RET
TAIL(tail18<>, 18); TAKE8(0); TAKE8(8); TAKE1(16); TAKE1(17); RET
TAIL(tail19<>, 19); TAKE8(0); TAKE8(8); TAKE1(16); TAKE1(17); TAKE1(18); RET
TAIL(tail20<>, 20); TAKE8(0); TAKE8(8); TAKE4(16); RET
TAIL(tail21<>, 21); TAKE8(0); TAKE8(8); TAKE4(16); TAKE1(20); RET
TAIL(tail22<>, 22); TAKE8(0); TAKE8(8); TAKE4(16); TAKE1(20); TAKE1(21); RET
TAIL(tail23<>, 23); TAKE8(0); TAKE8(8); TAKE4(16); TAKE1(20); TAKE1(21); TAKE1(22); RET
TAIL(tail24<>, 24); TAKE8(0); TAKE8(8); TAKE8(16); RET
TAIL(tail25<>, 25); TAKE8(0); TAKE8(8); TAKE8(16); TAKE1(24); RET
TAIL(tail26<>, 26); TAKE8(0); TAKE8(8); TAKE8(16); TAKE1(24); TAKE1(25); RET
TAIL(tail27<>, 27); TAKE8(0); TAKE8(8); TAKE8(16); TAKE1(24); TAKE1(25); TAKE1(26); RET
TAIL(tail28<>, 28); TAKE8(0); TAKE8(8); TAKE8(16); TAKE4(24); RET
TAIL(tail29<>, 29); TAKE8(0); TAKE8(8); TAKE8(16); TAKE4(24); TAKE1(28); RET
TAIL(tail30<>, 30); TAKE8(0); TAKE8(8); TAKE8(16); TAKE4(24); TAKE1(28); TAKE1(29); RET
TAIL(tail31<>, 31); TAKE8(0); TAKE8(8); TAKE8(16); TAKE4(24); TAKE1(28); TAKE1(29); TAKE1(30); RET
GLOBL tails<>(SB), RODATA, $256

#define FOLD(by) \
	MOVQ HASH, AX \
	SHRQ by, AX   \
	XORQ AX, HASH

// XXH64 leaves in HASH the hash of the LEN bytes at KEY, and reads no others. It
// overwrites KEY, LEN, AX, BX, DX, DI and R9. Its main path is for 16 bytes, the size
// of a UUID, an MD5 digest and an IPv6 address. A function that uses it also has
// XXH64_OTHER_LENGTHS somewhere off that path.
#define XXH64 \
	MOVQ  PRIME5, HASH \
	CMPQ  LEN, $16     \
	JNE   otherLength  \
	ADDQ  LEN, HASH    \
	TAKE8(0)           \
	TAKE8(8)           \
avalanche:             \
	FOLD($33)          \
	IMULQ PRIME2, HASH \
	FOLD($29)          \
	IMULQ PRIME3, HASH \
	FOLD($32)

// XXH64_OTHER_LENGTHS runs a key's whole 32-byte stripes through the accumulators AX,
// BX, DX and R9, with DI counting them, and then calls the routine for its tail.
#define XXH64_OTHER_LENGTHS \
otherLength:             \
	CMPQ LEN, $32        \
	JAE  stripes         \
tail:                    \
	ADDQ LEN, HASH       \
	ANDL $31, LEN        \
	LEAQ tails<>(SB), AX \
	MOVQ (AX)(LEN*8), AX \
	CALL AX              \
	JMP  avalanche       \
stripes:                 \
	MOVQ PRIME2, BX      \
	MOVQ PRIME1, R9      \
	LEAQ (BX)(R9*1), AX  \
	XORL DX, DX          \
	NEGQ R9              \
	MOVQ LEN, DI         \
	SHRQ $5, DI          \
nextStripe:              \
	ACCUMULATE(0, AX)    \
	ACCUMULATE(8, BX)    \
	ACCUMULATE(16, DX)   \
	ACCUMULATE(24, R9)   \
	ADDQ $32, KEY        \
	DECQ DI              \
	JNZ  nextStripe      \
	XORL HASH, HASH      \
	GATHER(AX, $1)       \
	GATHER(BX, $7)       \
	GATHER(DX, $12)      \
	GATHER(R9, $18)      \
	MERGE(AX)            \
	MERGE(BX)            \
	MERGE(DX)            \
	MERGE(R9)            \
	JMP  tail

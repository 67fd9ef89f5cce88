//go:build !purego

// Both kernels hash eight keys at a time, one in each 64-bit lane.
//
// They read a stripe of up to 32 bytes from each key, under a byte mask. The bytes
// past a key's end are thus never touched, and arrive as zeros. A transposition then
// turns the eight stripes into four vectors, each with the same word of every key:
//
//	key a   a0 a1 a2 a3          WORD0   a0 b0 c0 ... h0
//	key b   b0 b1 b2 b3    =>    WORD1   a1 b1 c1 ... h1
//	...                          WORD2   a2 b2 c2 ... h2
//	key h   h0 h1 h2 h3          WORD3   a3 b3 c3 ... h3
//
// Every step of the scalar hash then runs once, under a mask of the lanes whose keys
// are long enough to need it.

#include "go_asm.h"
#include "textflag.h"

#define OUT     DI  // the next eight hashes
#define END     R8  // of the hashes
#define HEADERS SI  // of the next eight keys
#define STRIDE  DX  // the size of a header: 16 or 24
#define SCRATCH R9  // 128 aligned bytes of the frame
#define SEEDS   R10

#define WORD0 Z0
#define WORD1 Z1
#define WORD2 Z2
#define WORD3 Z3
#define TEMP  Z4 // Z5 to Z7 are temporary too
#define HASH  Z8
#define AT    Z9  // the address of the bytes still to hash
#define LEFT  Z10 // how many they are

#define POINTER_INDEXES Z16 // where each key's pointer lies, in words from HEADERS
#define LENGTH_INDEXES  Z17
#define ALL_ONES        Z18
#define LONGEST         Z19
#define THIRTY_TWO      Z20

#define LATE_POINTERS K4 // the lanes whose index is past the first two vectors
#define LATE_LENGTHS  K5
#define SKIPPED       K6 // the lanes that have had too long a key

DATA numbers<>+0(SB)/8, $0x0706050403020100
GLOBL numbers<>(SB), RODATA|NOPTR, $8

#define SPLAT(value, v) \
	MOVQ         value, AX \
	VPBROADCASTQ AX, v

// SET_UP needs OUT, STRIDE, and the number of hashes in END.
#define SET_UP \
	LEAQ       (OUT)(END*8), END                         \
	LEAQ       63(SP), SCRATCH                           \
	ANDQ       $-64, SCRATCH                             \
	VPTERNLOGQ $0xff, ALL_ONES, ALL_ONES, ALL_ONES       \
	SPLAT($const_maxVectorKey, LONGEST)                  \
	SPLAT($32, THIRTY_TWO)                               \
	VPMOVZXBQ  numbers<>(SB), POINTER_INDEXES            \
	SPLAT(STRIDE, TEMP)                                  \
	VPMULUDQ   TEMP, POINTER_INDEXES, POINTER_INDEXES    \
	VPSRLQ     $3, POINTER_INDEXES, POINTER_INDEXES      \
	VPSUBQ     ALL_ONES, POINTER_INDEXES, LENGTH_INDEXES \
	SPLAT($16, TEMP)                                     \
	VPTESTMQ   TEMP, POINTER_INDEXES, LATE_POINTERS      \
	VPTESTMQ   TEMP, LENGTH_INDEXES, LATE_LENGTHS        \
	KXORB      SKIPPED, SKIPPED, SKIPPED

// PREFETCH_LATER_KEYS asks for the headers that the next call is likely to get, and for
// the bytes of their keys if, as is usual, keys were laid out in order. The caller
// spends a long time between calls, in which the processor's own prefetching stops.
// These are hints, which cannot fault.
#define PREFETCH_LATER_KEYS \
	PREFETCHT1 (24*const_MaxKeys)(HEADERS)     \
	PREFETCHT1 (24*const_MaxKeys+64)(HEADERS)  \
	PREFETCHT1 (24*const_MaxKeys+128)(HEADERS) \
	MOVQ       (HEADERS), AX                   \
	PREFETCHT1 (16*const_MaxKeys)(AX)          \
	PREFETCHT1 (16*const_MaxKeys+64)(AX)

// TAKE_HEADERS fills AT and LEFT from the next eight headers, which take two vectors
// if they are strings and three if they are slices. Too long a key counts as empty.
#define TAKE_HEADERS \
	PREFETCH_LATER_KEYS                              \
	VMOVDQU64 (HEADERS), AT                          \
	VMOVDQA64 AT, LEFT                               \
	VMOVDQU64 64(HEADERS), Z5                        \
	LEAQ      (HEADERS)(STRIDE*8), HEADERS           \
	VMOVDQU64 -64(HEADERS), Z6                       \
	VPERMT2Q  Z5, POINTER_INDEXES, AT                \
	VPERMT2Q  Z5, LENGTH_INDEXES, LEFT               \
	VPERMQ    Z6, POINTER_INDEXES, LATE_POINTERS, AT \
	VPERMQ    Z6, LENGTH_INDEXES, LATE_LENGTHS, LEFT \
	VPCMPUQ   $6, LONGEST, LEFT, K1                  \
	KORB      K1, SKIPPED, SKIPPED                   \
	VPXORQ    LEFT, LEFT, K1, LEFT

// AT_LEAST and MORE_THAN set K2 to the lanes with so many bytes left.
#define AT_LEAST(bytes)  VPCMPUQ $5, bytes, LEFT, K2
#define MORE_THAN(bytes) VPCMPUQ $6, bytes, LEFT, K2

// IF_NONE jumps if K2 is empty. That is easy to predict: with keys of one length it
// always goes the same way, and with mixed keys some lane nearly always needs a step.
#define IF_NONE(label) \
	KORTESTB K2, K2 \
	JZ       label

#define LOAD_KEY(lane, v) \
	MOVQ       (8*lane)(SCRATCH), AX    \
	KMOVD      (64+8*lane)(SCRATCH), K1 \
	VMOVDQU8.Z (AX), K1, v

#define LOAD_PAIR(low, high, y, z) \
	LOAD_KEY(low, y)   \
	LOAD_KEY(high, Y0) \
	VINSERTI64X4 $1, Y0, z, z

// LOAD_STRIPE fills WORD0 to WORD3. A key's mask is LEFT one bits, of which the load
// uses 32 at most. Addresses and masks pass through memory, since that is the cheap
// way from a lane to a register of its own.
#define LOAD_STRIPE \
	VPSLLVQ     LEFT, ALL_ONES, TEMP \
	VPXORQ      ALL_ONES, TEMP, TEMP \
	VMOVDQA64   AT, (SCRATCH)        \
	VMOVDQA64   TEMP, 64(SCRATCH)    \
	LOAD_PAIR(0, 2, Y1, Z1)          \
	LOAD_PAIR(1, 3, Y5, Z5)          \
	LOAD_PAIR(4, 6, Y2, Z2)          \
	LOAD_PAIR(5, 7, Y7, Z7)          \
	VPUNPCKLQDQ Z5, Z1, Z4           \ // a0 b0 a2 b2 c0 d0 c2 d2
	VPUNPCKHQDQ Z5, Z1, Z5           \ // a1 b1 a3 b3 c1 d1 c3 d3
	VPUNPCKLQDQ Z7, Z2, Z6           \ // the same for e to h
	VPUNPCKHQDQ Z7, Z2, Z7           \
	VSHUFI64X2  $0x88, Z6, Z4, WORD0 \
	VSHUFI64X2  $0x88, Z7, Z5, WORD1 \
	VSHUFI64X2  $0xdd, Z6, Z4, WORD2 \
	VSHUFI64X2  $0xdd, Z7, Z5, WORD3

// PASS_STRIPE moves the lanes of K2 on to their next stripe.
#define PASS_STRIPE \
	VPADDQ THIRTY_TWO, AT, K2, AT \
	VPSUBQ THIRTY_TWO, LEFT, K2, LEFT

#define FOLD(by, v) \
	VPSRLQ by, v, TEMP \
	VPXORQ TEMP, v, v

// Comparing LEFT with these tells which words of the last stripe are whole.
#define EIGHT       Z21
#define SIXTEEN     Z22
#define TWENTY_FOUR Z23

#define SET_UP_WORDS \
	SPLAT($8, EIGHT)    \
	SPLAT($16, SIXTEEN) \
	SPLAT($24, TWENTY_FOUR)

// MurmurHash64A mixes each whole word and takes it into the hash. It takes the bytes
// that are left over in the same way, but unmixed.

#define FACTOR Z24
#define SEED   Z25

// TIMES_FACTOR clears its destination first: on some Intel processors VPMULLQ waits
// for the value that it overwrites.
#define TIMES_FACTOR(from, to) \
	VPXORQ  to, to, to \
	VPMULLQ FACTOR, from, to

// MURMUR_WORD handles the word that ends the given number of bytes into the stripe,
// in the lanes of K2, which have at least one byte of it. It sets K2 for the next word.
#define MURMUR_WORD(word, end) \
	VPCMPUQ $5, end, LEFT, K3      \
	TIMES_FACTOR(word, Z5)         \
	FOLD($47, Z5)                  \
	VPMULLQ FACTOR, Z5, K3, word   \
	VPXORQ  word, HASH, word       \
	VPMULLQ FACTOR, word, K2, HASH \
	MORE_THAN(end)

// func murmurAVX512(hashes []uint64, keys unsafe.Pointer, stride uintptr, seed uint64, seeds *uint64) (skipped bool)
TEXT ·murmurAVX512(SB), NOSPLIT, $192-57
	MOVQ hashes_base+0(FP), OUT
	MOVQ hashes_len+8(FP), END
	MOVQ keys+24(FP), HEADERS
	MOVQ stride+32(FP), STRIDE
	MOVQ seeds+48(FP), SEEDS
	SET_UP
	SET_UP_WORDS
	SPLAT($0xc6a4a7935bd1e995, FACTOR)
	MOVQ         seed+40(FP), AX
	VPBROADCASTQ AX, SEED

nextKeys:
	TESTQ     SEEDS, SEEDS
	JZ        seeded
	VMOVDQU64 (SEEDS), SEED
	ADDQ      $64, SEEDS

seeded:
	TAKE_HEADERS
	TIMES_FACTOR(LEFT, TEMP)
	VPXORQ   SEED, TEMP, HASH
	VPTESTMQ LEFT, LEFT, K2

nextStripe:
	LOAD_STRIPE
	MURMUR_WORD(WORD0, EIGHT)
	MURMUR_WORD(WORD1, SIXTEEN)
	IF_NONE(finish)
	MURMUR_WORD(WORD2, TWENTY_FOUR)
	MURMUR_WORD(WORD3, THIRTY_TWO)
	IF_NONE(finish)
	VPADDQ   THIRTY_TWO, AT, K2, AT
	VPSUBQ.Z THIRTY_TWO, LEFT, K2, LEFT // the other lanes are finished
	JMP      nextStripe

finish:
	FOLD($47, HASH)
	VPMULLQ   FACTOR, HASH, HASH
	FOLD($47, HASH)
	VMOVDQU64 HASH, (OUT)
	ADDQ      $64, OUT
	CMPQ      OUT, END
	JB        nextKeys

	KORTESTB SKIPPED, SKIPPED
	SETNE    skipped+56(FP)
	VZEROUPPER
	RET

// XXH64 runs a key's whole stripes through four accumulators. Of what is left, it
// takes up to three words, then four bytes, then up to three single bytes.
//
// That is one long chain of multiplications, too long for the processor to look past
// it to the next eight keys. So the kernel makes three passes over the batch, each of
// which has a short chain. Between them, the hashes wait in place, and the rest of
// each eight keys' state in a record in the frame.

#define RECORD R11

#define SAVED_LEFT  0(RECORD)
#define SAVED_WORD0 64(RECORD)
#define SAVED_WORD1 128(RECORD)
#define SAVED_WORD2 192(RECORD)
#define SAVED_WORD3 256(RECORD)
#define SAVED_REST  SAVED_WORD0

#define START_PASS \
	MOVQ hashes_base+0(FP), OUT \
	LEAQ 128(SCRATCH), RECORD

#define REPEAT(label) \
	VMOVDQU64 HASH, (OUT)  \
	ADDQ      $64, OUT     \
	ADDQ      $320, RECORD \
	CMPQ      OUT, END     \
	JB        label

#define PRIME1 Z24
#define PRIME2 Z25
#define PRIME3 Z26
#define PRIME4 Z27
#define PRIME5 Z28

#define LOW_BYTE Z29

#define LENGTH Z11 // of the whole key
#define ACC0   Z12
#define ACC1   Z13
#define ACC2   Z14
#define ACC3   Z15
#define REST   Z12 // the bytes after the last whole word

#define STRIPED K7 // the lanes whose keys have a whole stripe

#define SCRAMBLE(v) \
	VPMULLQ PRIME2, v, v \
	VPROLQ  $31, v, v    \
	VPMULLQ PRIME1, v, v

#define ACCUMULATE(word, acc) \
	VPMULLQ PRIME2, word, word \
	VPADDQ  acc, word, word    \
	VPROLQ  $31, word, word    \
	VPMULLQ PRIME1, word, K2, acc

#define GATHER(by, acc) \
	VPROLQ by, acc, TEMP \
	VPADDQ TEMP, Z5, Z5

#define MERGE(acc) \
	SCRAMBLE(acc)          \
	VPXORQ  acc, Z5, Z5    \
	VPMULLQ PRIME1, Z5, Z5 \
	VPADDQ  PRIME4, Z5, Z5

// TAKE8 hashes a word in the lanes of K2, and there makes the next word the REST.
#define TAKE8(word, next) \
	VMOVDQA64 word, Z5       \
	VMOVDQA64 next, K2, REST \
	SCRAMBLE(Z5)             \
	VPXORQ    HASH, Z5, Z5   \
	VPROLQ    $27, Z5, Z5    \
	VPMULLQ   PRIME1, Z5, Z5 \
	VPADDQ    PRIME4, Z5, K2, HASH

// TAKE1 hashes the lowest byte of REST in the lanes of K2.
#define TAKE1 \
	VPANDQ  LOW_BYTE, REST, TEMP \
	VPSRLQ  $8, REST, K2, REST   \
	VPMULLQ PRIME5, TEMP, TEMP   \
	VPXORQ  HASH, TEMP, TEMP     \
	VPROLQ  $11, TEMP, TEMP      \
	VPMULLQ PRIME1, TEMP, K2, HASH

// HAS_BIT sets K2 to the lanes where the given bit of LEFT is set.
#define HAS_BIT(bit) \
	VPSLLQ   $(63-bit), LEFT, TEMP \
	VPMOVQ2M TEMP, K2

// The frame holds SCRATCH, a record for every eight of MaxKeys keys, and 64 bytes to
// align them.

// func xxh64AVX512(hashes []uint64, keys unsafe.Pointer, stride uintptr) (skipped bool)
TEXT ·xxh64AVX512(SB), 0, $10432-41
	MOVQ hashes_base+0(FP), OUT
	MOVQ hashes_len+8(FP), END
	MOVQ keys+24(FP), HEADERS
	MOVQ stride+32(FP), STRIDE
	SET_UP
	SET_UP_WORDS
	SPLAT($0x9e3779b185ebca87, PRIME1)
	SPLAT($0xc2b2ae3d27d4eb4f, PRIME2)
	SPLAT($0x165667b19e3779f9, PRIME3)
	SPLAT($0x85ebca77c2b2ae63, PRIME4)
	SPLAT($0x27d4eb2f165667c5, PRIME5)
	SPLAT($0xff, LOW_BYTE)

	START_PASS

load:
	TAKE_HEADERS
	VPADDQ   PRIME5, LEFT, HASH
	AT_LEAST(THIRTY_TWO)
	KORTESTB K2, K2
	JNZ      stripes

loadTail:
	LOAD_STRIPE
	VMOVDQA64 LEFT, SAVED_LEFT
	VMOVDQA64 WORD0, SAVED_WORD0
	VMOVDQA64 WORD1, SAVED_WORD1
	VMOVDQA64 WORD2, SAVED_WORD2
	VMOVDQA64 WORD3, SAVED_WORD3
	REPEAT(load)

	START_PASS

words:
	VMOVDQU64 (OUT), HASH
	VMOVDQA64 SAVED_LEFT, LEFT
	VMOVDQA64 SAVED_WORD0, REST
	AT_LEAST(EIGHT)
	IF_NONE(wordsTaken)
	TAKE8(SAVED_WORD0, SAVED_WORD1)
	AT_LEAST(SIXTEEN)
	IF_NONE(wordsTaken)
	TAKE8(SAVED_WORD1, SAVED_WORD2)
	MORE_THAN(SIXTEEN) // a test for 24 would often be mispredicted
	IF_NONE(wordsTaken)
	AT_LEAST(TWENTY_FOUR)
	TAKE8(SAVED_WORD2, SAVED_WORD3)

wordsTaken:
	VMOVDQA64 REST, SAVED_REST
	REPEAT(words)

	START_PASS

fourBytes:
	VMOVDQU64 (OUT), HASH
	VMOVDQA64 SAVED_LEFT, LEFT
	VMOVDQA64 SAVED_REST, REST
	HAS_BIT(2)
	IF_NONE(twoBytes)
	VPSLLQ    $32, REST, Z5
	VPSRLQ    $32, Z5, Z5
	VPSRLQ    $32, REST, K2, REST
	VPMULLQ   PRIME1, Z5, Z5
	VPXORQ    HASH, Z5, Z5
	VPROLQ    $23, Z5, Z5
	VPMULLQ   PRIME2, Z5, Z5
	VPADDQ    PRIME3, Z5, K2, HASH

twoBytes:
	HAS_BIT(1)
	IF_NONE(oneByte)
	TAKE1
	TAKE1

oneByte:
	HAS_BIT(0)
	IF_NONE(avalanche)
	TAKE1

avalanche:
	FOLD($33, HASH)
	VPMULLQ PRIME2, HASH, HASH
	FOLD($29, HASH)
	VPMULLQ PRIME3, HASH, HASH
	FOLD($32, HASH)
	REPEAT(fourBytes)

	KORTESTB SKIPPED, SKIPPED
	SETNE    skipped+40(FP)
	VZEROUPPER
	RET

stripes:
	KMOVB     K2, STRIPED
	VMOVDQA64 LEFT, LENGTH
	VPADDQ    PRIME1, PRIME2, ACC0
	VMOVDQA64 PRIME2, ACC1
	VPXORQ    ACC2, ACC2, ACC2
	VPSUBQ    PRIME1, ACC2, ACC3

nextStripe:
	LOAD_STRIPE
	ACCUMULATE(WORD0, ACC0)
	ACCUMULATE(WORD1, ACC1)
	ACCUMULATE(WORD2, ACC2)
	ACCUMULATE(WORD3, ACC3)
	PASS_STRIPE
	AT_LEAST(THIRTY_TWO)
	KORTESTB K2, K2
	JNZ      nextStripe

	VPROLQ $1, ACC0, Z5
	GATHER($7, ACC1)
	GATHER($12, ACC2)
	GATHER($18, ACC3)
	MERGE(ACC0)
	MERGE(ACC1)
	MERGE(ACC2)
	MERGE(ACC3)
	VPADDQ LENGTH, Z5, STRIPED, HASH
	JMP    loadTail

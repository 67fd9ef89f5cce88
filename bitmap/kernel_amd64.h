// What the AVX2 and AVX-512 kernels share: their registers, the step from one
// block to the next, and the choice of operation.

#define pa  SI // the current block of a
#define pb  DI // and of b
#define end CX // of a
#define out DX // the list of offsets
#define n   BX // and its length

// ADVANCE moves on one block, and goes back to label unless that was the last.
#define ADVANCE(size, label) \
	ADDQ $size, pa \
	ADDQ $size, pb \
	CMPQ pa, end   \
	JB   label

#define NEXT(label) ADVANCE(const_block, label)

// DISPATCH jumps to the label of the operation in AX, or falls through for opAnd.
#define DISPATCH \
	CMPQ AX, $const_opOr     \
	JEQ  or                  \
	CMPQ AX, $const_opXor    \
	JEQ  xor                 \
	CMPQ AX, $const_opAndNot \
	JEQ  andNot              \
	CMPQ AX, $const_opNot    \
	JEQ  not

// TOTAL adds the four 64-bit lanes of Y0 into AX.
#define TOTAL \
	VEXTRACTI128 $1, Y0, X1    \
	VPADDQ       X1, X0, X0    \
	VPSHUFD      $0x4e, X0, X1 \
	VPADDQ       X1, X0, X0    \
	VMOVQ        X0, AX

// TOTAL512 adds the eight of Z0.
#define TOTAL512 \
	VEXTRACTI64X4 $1, Z0, Y1 \
	VPADDQ        Y1, Y0, Y0 \
	TOTAL

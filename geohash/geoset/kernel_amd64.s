//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Four points a step. The last step starts four points before the end, so it may take
// some points again, and sets the same bits for them.

#define base         SI
#define index        CX // of the step's first point
#define lastIndex    DX
#define sureBits     R8
#define possibleBits R9
#define centerLat    Y10
#define centerLon    Y11
#define innerSqueeze Y12
#define innerLimit   Y13
#define outerSqueeze Y14
#define outerLimit   Y9

// TEST takes dLat² in Y2 and dLon² in Y3, and adds the points that pass to bits. The
// comparison is "less or equal", which a NaN fails.
#define TEST(squeeze, limit, bits) \
	VMULPD    squeeze, Y3, Y4    \
	VADDPD    Y2, Y4, Y4         \
	VCMPPD    $2, limit, Y4, Y4  \
	VMOVMSKPD Y4, AX             \
	SHLXQ     index, AX, AX      \
	ORQ       AX, bits

// STEP loads points 0 and 2 into one vector and 1 and 3 into another, from which
// unpacking gives the latitudes and the longitudes in order.
#define STEP \
	LEAQ        (index)(index*1), BX       \
	VMOVUPD     (base)(BX*8), X0           \
	VMOVUPD     16(base)(BX*8), X1         \
	VINSERTF128 $1, 32(base)(BX*8), Y0, Y0 \
	VINSERTF128 $1, 48(base)(BX*8), Y1, Y1 \
	VUNPCKLPD   Y1, Y0, Y2                 \
	VUNPCKHPD   Y1, Y0, Y3                 \
	VSUBPD      centerLat, Y2, Y2          \
	VSUBPD      centerLon, Y3, Y3          \
	VMULPD      Y2, Y2, Y2                 \
	VMULPD      Y3, Y3, Y3                 \
	TEST(innerSqueeze, innerLimit, sureBits) \
	TEST(outerSqueeze, outerLimit, possibleBits)

// func inEllipsesAVX2(center *geohash.Point, inner, outer *ellipse, points []geohash.Point) (sure, possible uint64)
TEXT ·inEllipsesAVX2(SB), NOSPLIT, $0-64
	MOVQ         center+0(FP), AX
	VBROADCASTSD (AX), centerLat
	VBROADCASTSD 8(AX), centerLon
	MOVQ         inner+8(FP), AX
	VBROADCASTSD ellipse_squeeze(AX), innerSqueeze
	VBROADCASTSD ellipse_limit(AX), innerLimit
	MOVQ         outer+16(FP), AX
	VBROADCASTSD ellipse_squeeze(AX), outerSqueeze
	VBROADCASTSD ellipse_limit(AX), outerLimit
	MOVQ         points_base+24(FP), base
	MOVQ         points_len+32(FP), lastIndex
	SUBQ         $4, lastIndex
	XORL         index, index
	XORL         sureBits, sureBits
	XORL         possibleBits, possibleBits

loop:
	STEP
	ADDQ $4, index
	CMPQ index, lastIndex
	JLT  loop

	MOVQ lastIndex, index
	STEP
	MOVQ sureBits, sure+48(FP)
	MOVQ possibleBits, possible+56(FP)
	VZEROUPPER
	RET

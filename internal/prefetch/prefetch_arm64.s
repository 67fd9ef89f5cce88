//go:build !purego

#include "textflag.h"

#define LINE    R0 // the address to ask for
#define END     R1
#define BASE    R2
#define SIZE    R3 // of an element
#define INDEXES R4
#define LEFT    R5 // how many indexes remain

// func bytes(p unsafe.Pointer, n uintptr)
TEXT ·bytes(SB), NOSPLIT, $0-16
	MOVD p+0(FP), LINE
	MOVD n+8(FP), END
	ADD  LINE, END
	AND  $-64, LINE // or steps from the middle of a line could miss the last one

loop:
	PRFM (LINE), PLDL2KEEP
	ADD  $64, LINE
	CMP  END, LINE
	BLO  loop
	RET

// func elements(p unsafe.Pointer, size uintptr, indexes []uint64)
TEXT ·elements(SB), NOSPLIT, $0-40
	MOVD p+0(FP), BASE
	MOVD size+8(FP), SIZE
	MOVD indexes_base+16(FP), INDEXES
	MOVD indexes_len+24(FP), LEFT
	CBZ  LEFT, done

loop:
	MOVD.P 8(INDEXES), LINE
	MUL    SIZE, LINE
	ADD    BASE, LINE
	PRFM   (LINE), PLDL1KEEP
	SUB    $1, LEFT
	CBNZ   LEFT, loop

done:
	RET

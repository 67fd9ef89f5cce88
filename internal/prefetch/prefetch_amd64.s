//go:build !purego

#include "textflag.h"

#define LINE    SI // the address to ask for
#define END     CX
#define BASE    DI
#define SIZE    DX // of an element
#define INDEXES BX
#define LEFT    AX // how many indexes remain

// One hint for each cache line. They ask for the second-level cache, which takes
// more of them at a time than the first.

// func bytes(p unsafe.Pointer, n uintptr)
TEXT ·bytes(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), LINE
	MOVQ n+8(FP), END
	ADDQ LINE, END
	ANDQ $-64, LINE // or steps from the middle of a line could miss the last one

loop:
	PREFETCHT1 (LINE)
	ADDQ       $64, LINE
	CMPQ       LINE, END
	JB         loop
	RET

// func elements(p unsafe.Pointer, size uintptr, indexes []uint64)
TEXT ·elements(SB), NOSPLIT, $0-40
	MOVQ  p+0(FP), BASE
	MOVQ  size+8(FP), SIZE
	MOVQ  indexes_base+16(FP), INDEXES
	MOVQ  indexes_len+24(FP), LEFT
	TESTQ LEFT, LEFT
	JZ    done

loop:
	MOVQ       (INDEXES), LINE
	IMULQ      SIZE, LINE
	PREFETCHT0 (BASE)(LINE*1)
	ADDQ       $8, INDEXES
	DECQ       LEFT
	JNZ        loop

done:
	RET

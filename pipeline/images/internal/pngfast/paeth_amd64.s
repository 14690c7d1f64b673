//go:build !purego

#include "textflag.h"

// func paethVector(row, above, in *byte, pixels, step int, fill uint32)
//
// This is paeth in unfilter.go on a pixel's four samples at once, one to a word.
// Each pixel waits for the one to its left, so the speed is set by the five
// instructions between one value of X0 and the next.
TEXT ·paethVector(SB), NOSPLIT, $0-44
	MOVQ  row+0(FP), DI
	MOVQ  above+8(FP), DX
	MOVQ  in+16(FP), SI
	MOVQ  pixels+24(FP), CX
	MOVQ  step+32(FP), R8
	MOVL  fill+40(FP), AX
	VMOVD AX, X9
	VPXOR X0, X0, X0        // left
	VPXOR X2, X2, X2        // corner

pixel:
	VMOVD     (DX), X1
	VPMOVZXBW X1, X1     // up
	VMOVD     (SI), X3
	VPMOVZXBW X3, X3     // the filtered pixel
	VPADDW    X2, X2, X4
	VPADDW    X2, X4, X4
	VPSUBW    X1, X4, X4 // 3×corner - up

	VPSUBW    X0, X4, X4     // pivot
	VPMINSW   X0, X1, X5     // low
	VPMAXSW   X0, X1, X6     // high
	VPCMPGTW  X4, X6, X7     // high > pivot
	VPCMPGTW  X5, X4, X8     // pivot > low
	VPBLENDVB X7, X2, X5, X7 // corner if high > pivot, else low
	VPBLENDVB X8, X7, X6, X7 // that if pivot > low, else high
	VPADDB    X3, X7, X0     // adding bytes wraps at 256 and keeps the upper ones zero

	VPACKUSWB X0, X0, X3
	VPOR      X9, X3, X3
	VMOVD     X3, (DI)
	VMOVDQA   X1, X2
	ADDQ      $4, DI
	ADDQ      $4, DX
	ADDQ      R8, SI
	DECQ      CX
	JNZ       pixel
	RET

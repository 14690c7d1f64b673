//go:build !purego

#include "textflag.h"

// Go's assembler lacks these NEON instructions. Operands are numbers of V registers, with the destination last.
#define OP(code, m, n, d) WORD $(code | (m<<16) | (n<<5) | d)
#define CMGT(m, n, d)     OP(0x0e603400, m, n, d) // d.4H = all ones where n.4H > m.4H, signed
#define XTN(n, d)         OP(0x0e212800, 0, n, d) // d.8B = the low bytes of n.8H

// func paethVector(row, above, in *byte, pixels, step int, fill uint32)
//
// This is paeth in unfilter.go on a pixel's four samples at once, each in 16 bits.
TEXT ·paethVector(SB), NOSPLIT, $0-44
	MOVD  row+0(FP), R0
	MOVD  above+8(FP), R1
	MOVD  in+16(FP), R2
	MOVD  pixels+24(FP), R3
	MOVD  step+32(FP), R4
	FMOVS fill+40(FP), F9
	VMOVI $0, V0.B16        // left
	VMOVI $0, V2.B16        // corner

pixel:
	FMOVS.P 4(R1), F1
	VUXTL   V1.B8, V1.H8        // up
	FMOVS   (R2), F3
	VUXTL   V3.B8, V3.H8        // the filtered pixel
	VADD    V2.H4, V2.H4, V4.H4
	VADD    V2.H4, V4.H4, V4.H4
	VSUB    V1.H4, V4.H4, V4.H4 // 3×corner - up

	VSUB  V0.H4, V4.H4, V4.H4 // pivot
	VUMIN V0.H4, V1.H4, V5.H4 // low
	VUMAX V0.H4, V1.H4, V6.H4 // high
	CMGT(4, 6, 7)             // high > pivot
	CMGT(5, 4, 8)             // pivot > low
	VBSL  V5.B8, V2.B8, V7.B8 // corner if high > pivot, else low
	VBSL  V6.B8, V7.B8, V8.B8 // that if pivot > low, else high
	VADD  V3.B8, V8.B8, V0.B8 // adding bytes wraps at 256 and keeps the upper ones zero

	XTN(0, 3)
	VORR    V9.B8, V3.B8, V3.B8
	FMOVS.P F3, 4(R0)
	VMOV    V1.B8, V2.B8
	ADD     R4, R2
	SUBS    $1, R3
	BNE     pixel
	RET

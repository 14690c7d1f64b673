//go:build !purego

#include "textflag.h"

// Both routines work in square blocks that are 16 bytes wide, with a row to a register. Interleaving the first half
// of the rows with the second half, once for each bit of a row's number, transposes a block. They use
//
//	R0  where the band's output starts  R1  the output stride
//	R2  the band of source rows         R3  the source stride
//	R4  the width                       R5  rows left
//	R6  the offset in the band          R7  the next source row
//	R8  the next output row

#define LOAD_ARGS \
	MOVD dst+0(FP), R0        \
	MOVD dstStride+8(FP), R1  \
	MOVD src+16(FP), R2       \
	MOVD srcStride+24(FP), R3 \
	MOVD width+32(FP), R4     \
	MOVD height+40(FP), R5

#define LOAD(a, b, c, d) \
	VLD1.P (R7)(R3), [a.B16] \
	VLD1.P (R7)(R3), [b.B16] \
	VLD1.P (R7)(R3), [c.B16] \
	VLD1.P (R7)(R3), [d.B16]

#define STORE(a, b, c, d) \
	VST1.P [a.B16], (R8)(R1) \
	VST1.P [b.B16], (R8)(R1) \
	VST1.P [c.B16], (R8)(R1) \
	VST1.P [d.B16], (R8)(R1)

// ZIP interleaves a and b into low and high.
#define ZIP(a, b, low, high) \
	VZIP1 b, a, low \
	VZIP2 b, a, high

// END_BLOCK goes on to the next block or band, if there is one. A block has 1<<rowBits rows.
#define END_BLOCK(rowBits, nextBlock, nextBand) \
	ADD  $16, R6           \
	CMP  R4, R6            \
	BLT  nextBlock         \
	ADD  R3<<rowBits, R2   \
	ADD  $16, R0           \
	SUBS $(1<<rowBits), R5 \
	BGT  nextBand

// func transposePixels(dst *byte, dstStride int, src *byte, srcStride, width, height int)
TEXT ·transposePixels(SB), NOSPLIT, $0-48
	LOAD_ARGS

band:
	MOVD R0, R8
	MOVD ZR, R6

block:
	ADD R6, R2, R7
	LOAD(V0, V1, V2, V3)
	ZIP(V0.S4, V2.S4, V4.S4, V5.S4)
	ZIP(V1.S4, V3.S4, V6.S4, V7.S4)
	ZIP(V4.S4, V6.S4, V0.S4, V1.S4)
	ZIP(V5.S4, V7.S4, V2.S4, V3.S4)
	STORE(V0, V1, V2, V3)
	END_BLOCK(2, block, band)
	RET

// ZIP_TWICE interleaves the rows in V0 to V15 into V16 to V31, and those back again.
#define ZIP_TWICE \
	ZIP(V0.B16, V8.B16, V16.B16, V17.B16) \
	ZIP(V1.B16, V9.B16, V18.B16, V19.B16) \
	ZIP(V2.B16, V10.B16, V20.B16, V21.B16) \
	ZIP(V3.B16, V11.B16, V22.B16, V23.B16) \
	ZIP(V4.B16, V12.B16, V24.B16, V25.B16) \
	ZIP(V5.B16, V13.B16, V26.B16, V27.B16) \
	ZIP(V6.B16, V14.B16, V28.B16, V29.B16) \
	ZIP(V7.B16, V15.B16, V30.B16, V31.B16) \
	ZIP(V16.B16, V24.B16, V0.B16, V1.B16) \
	ZIP(V17.B16, V25.B16, V2.B16, V3.B16) \
	ZIP(V18.B16, V26.B16, V4.B16, V5.B16) \
	ZIP(V19.B16, V27.B16, V6.B16, V7.B16) \
	ZIP(V20.B16, V28.B16, V8.B16, V9.B16) \
	ZIP(V21.B16, V29.B16, V10.B16, V11.B16) \
	ZIP(V22.B16, V30.B16, V12.B16, V13.B16) \
	ZIP(V23.B16, V31.B16, V14.B16, V15.B16)

// func transposeBytes(dst *byte, dstStride int, src *byte, srcStride, width, height int)
TEXT ·transposeBytes(SB), NOSPLIT, $0-48
	LOAD_ARGS

band:
	MOVD R0, R8
	MOVD ZR, R6

block:
	ADD R6, R2, R7
	LOAD(V0, V1, V2, V3)
	LOAD(V4, V5, V6, V7)
	LOAD(V8, V9, V10, V11)
	LOAD(V12, V13, V14, V15)
	ZIP_TWICE
	ZIP_TWICE
	STORE(V0, V1, V2, V3)
	STORE(V4, V5, V6, V7)
	STORE(V8, V9, V10, V11)
	STORE(V12, V13, V14, V15)
	END_BLOCK(4, block, band)
	RET

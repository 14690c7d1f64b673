//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Go's assembler lacks these NEON instructions, so they are spelled out. Operands are numbers of V registers, with the
// destination last. A name that ends in 2 reads the upper halves of its sources if it widens, and writes the upper
// half of its destination if it narrows.
#define OP(code, m, n, d) WORD $(code | (m<<16) | (n<<5) | d)
#define SMLAL(m, n, d)    OP(0x0e608000, m, n, d) // d.4S += n.4H × m.4H
#define SMLAL2(m, n, d)   OP(0x4e608000, m, n, d)
#define SMULL(m, n, d)    OP(0x0e60c000, m, n, d) // d.4S = n.4H × m.4H
#define SMULL2(m, n, d)   OP(0x4e60c000, m, n, d)
#define MLA(m, n, d)      OP(0x4ea09400, m, n, d) // d.4S += n.4S × m.4S
#define FDIV(m, n, d)     OP(0x6e20fc00, m, n, d) // d.4S = n.4S ÷ m.4S
#define SCVTF(n, d)       OP(0x4e21d800, 0, n, d) // integers to floats
#define FCVTNS(n, d)      OP(0x4e21a800, 0, n, d) // floats to the nearest integers
#define SQXTUN(n, d)      OP(0x2e612800, 0, n, d) // d.4H = n.4S, clamped to 0..65535
#define SQXTUN2(n, d)     OP(0x6e612800, 0, n, d)
#define UQXTN(n, d)       OP(0x2e214800, 0, n, d) // d.8B = n.8H, clamped to 255
#define UQXTN2(n, d)      OP(0x6e214800, 0, n, d)

// UNWEIGHT is SQRSHRUN: it rounds away the weights' fraction bits in low.4S and high.4S, and clamps them into d.8H.
#define UNWEIGHT(low, high, d) \
	OP(0x2f008c00, (32-const_weightBits), low, d) \
	OP(0x6f008c00, (32-const_weightBits), high, d)

// Both routines are three nested loops: over output lines, over the vectors of a line, and over taps. The macros are
// the outer two. They use
//
//	R0  *mixArgs                 R6   the source stride
//	R1  the output line          R7   this line's entry in starts
//	R2  its first source line    R8   this line's first weight
//	R3  the offset in the line   R9   the end of its weights
//	R4  the tap's source vector  R10  lines left
//	R5  the tap's weight         R11  the width, R12 the output stride, R13 the bytes of a line's weights
//	R14 where source line 0 would be

#define LOAD_ARGS \
	MOVD args+0(FP), R0             \
	MOVD mixArgs_dst(R0), R1        \
	MOVD mixArgs_srcStride(R0), R6  \
	MOVD mixArgs_starts(R0), R7     \
	MOVD mixArgs_weights(R0), R8    \
	MOVD mixArgs_count(R0), R10     \
	MOVD mixArgs_width(R0), R11     \
	MOVD mixArgs_dstStride(R0), R12 \
	MOVD mixArgs_taps(R0), R13      \
	LSL  $1, R13                    \
	MOVD mixArgs_src(R0), R14       \
	MOVD mixArgs_srcFirst(R0), R2   \
	MSUB R6, R14, R2, R14

#define BEGIN_LINE \
	MOVW.P 4(R7), R2       \
	MADD   R6, R14, R2, R2 \
	ADD    R13, R8, R9     \
	MOVD   ZR, R3

// BEGIN_VECTOR also clears the sums, V16 to V23.
#define BEGIN_VECTOR \
	ADD   R3, R2, R4  \
	MOVD  R8, R5      \
	VMOVI $0, V16.B16 \
	VMOVI $0, V17.B16 \
	VMOVI $0, V18.B16 \
	VMOVI $0, V19.B16 \
	VMOVI $0, V20.B16 \
	VMOVI $0, V21.B16 \
	VMOVI $0, V22.B16 \
	VMOVI $0, V23.B16

// END_VECTOR goes on to the next vector or line, if there is one.
#define END_VECTOR(nextVector, nextLine) \
	ADD  $32, R3    \
	CMP  R11, R3    \
	BLT  nextVector \
	ADD  R12, R1    \
	MOVD R9, R8     \
	SUBS $1, R10    \
	BNE  nextLine

// ADD_TAP adds the next source vector, times its weight, to the sums.
#define ADD_TAP \
	VLD1.P  (R4)(R6), [V0.B16, V1.B16] \
	VLD1R.P 2(R5), [V8.H8]             \
	VUXTL   V0.B8, V4.H8               \
	VUXTL2  V0.B16, V5.H8              \
	VUXTL   V1.B8, V6.H8               \
	VUXTL2  V1.B16, V7.H8              \
	SMLAL(8, 4, 16)                    \
	SMLAL2(8, 4, 17)                   \
	SMLAL(8, 5, 18)                    \
	SMLAL2(8, 5, 19)                   \
	SMLAL(8, 6, 20)                    \
	SMLAL2(8, 6, 21)                   \
	SMLAL(8, 7, 22)                    \
	SMLAL2(8, 7, 23)

// func mixBytes(args *mixArgs)
//
// Every byte is mixed on its own.
TEXT ·mixBytes(SB), NOSPLIT, $0-8
	LOAD_ARGS

line:
	BEGIN_LINE

vector:
	BEGIN_VECTOR

twoTaps:
	ADD_TAP
	ADD_TAP
	CMP R9, R5
	BLO twoTaps

	UNWEIGHT(16, 17, 4)
	UNWEIGHT(18, 19, 5)
	UNWEIGHT(20, 21, 6)
	UNWEIGHT(22, 23, 7)
	UQXTN(4, 0)
	UQXTN2(5, 0)
	UQXTN(6, 1)
	UQXTN2(7, 1)
	ADD  R3, R1, R4
	VST1 [V0.B16, V1.B16], (R4)
	END_VECTOR(vector, line)
	RET

// ADD_COLOUR adds eight samples, times V9 and V10, to the sums low and high.
#define ADD_COLOUR(samples, low, high) \
	VUXTL  samples, V4.H8 \
	VUXTL  V4.H4, V5.S4   \
	VUXTL2 V4.H8, V6.S4   \
	MLA(9, 5, low)        \
	MLA(10, 6, high)

// DIVIDE divides the sums low and high by the floats in V9 and V10, and rounds and clamps them into d.8B.
#define DIVIDE(low, high, d) \
	SCVTF(low, low)      \
	SCVTF(high, high)    \
	FDIV(9, low, low)    \
	FDIV(10, high, high) \
	FCVTNS(low, low)     \
	FCVTNS(high, high)   \
	SQXTUN(low, d)       \
	SQXTUN2(high, d)     \
	UQXTN(d, d)

// func mixAlpha(args *mixArgs)
//
// A vector is eight RGBA pixels, whose colours count in proportion to their opacity. See mix_amd64.s.
TEXT ·mixAlpha(SB), NOSPLIT, $0-8
	LOAD_ARGS

line:
	BEGIN_LINE

vector:
	BEGIN_VECTOR

tap:
	VLD4.P  (R4)(R6), [V0.B8, V1.B8, V2.B8, V3.B8] // red, green, blue, opacity
	VLD1R.P 2(R5), [V8.H8]
	VUXTL   V3.B8, V3.H8
	SMULL(8, 3, 9)                                 // opacity × weight
	SMULL2(8, 3, 10)
	VADD    V9.S4, V22.S4, V22.S4
	VADD    V10.S4, V23.S4, V23.S4
	ADD_COLOUR(V0.B8, 16, 17)
	ADD_COLOUR(V1.B8, 18, 19)
	ADD_COLOUR(V2.B8, 20, 21)
	CMP     R9, R5
	BLO     tap

	SCVTF(22, 9)
	SCVTF(23, 10)
	DIVIDE(16, 17, 0)
	DIVIDE(18, 19, 1)
	DIVIDE(20, 21, 2)
	UNWEIGHT(22, 23, 3)
	UQXTN(3, 3)
	ADD  R3, R1, R4
	VST4 [V0.B8, V1.B8, V2.B8, V3.B8], (R4)
	END_VECTOR(vector, line)
	RET

//go:build !purego

#include "textflag.h"

// The factors of inverse4 at its four points, as pairs of words: for frequencies 0 and 1, and for 2 and 3.
DATA factors<>+0(SB)/8, $0x0088010001480100  // 256, 328; 256, 136
DATA factors<>+8(SB)/8, $0xfeb80100ff780100  // 256, -136; 256, -328
DATA factors<>+16(SB)/8, $0xfeeaff13007300ed // 237, 115; -237, -278
DATA factors<>+24(SB)/8, $0xff8d00ed0116ff13 // -237, 278; 237, -115
GLOBL factors<>(SB), RODATA|NOPTR, $32

// Byte shuffles that pick the coefficients named beside them. 0x80 gives zero.
DATA order<>+0(SB)/8, $0x0908030205040100 // 0 2 1 4
DATA order<>+8(SB)/8, $0x80800d0c0f0e0b0a // 5 7 6 -
DATA order<>+16(SB)/8, $0x8080808080808080 // - - - -
DATA order<>+24(SB)/8, $0x0b0a808080808080 // - - - 13
DATA order<>+32(SB)/8, $0x8080808080800706 // 3 - - -
DATA order<>+40(SB)/8, $0x8080808080808080 // - - - -
DATA order<>+48(SB)/8, $0x0706010003028080 // - 9 8 11
DATA order<>+56(SB)/8, $0x8080808080800908 // 12 - - -
DATA order<>+64(SB)/8, $0x8080808080808080 // - - - -
DATA order<>+72(SB)/8, $0x0f0e010003028080 // - 18 17 24
GLOBL order<>(SB), RODATA|NOPTR, $80

// func inverseHalfVector(dst *byte, stride int, block *coefficients, q *quanta)
//
// This is inverseHalfPortable on four points at once. It keeps three fraction bits between the passes.
TEXT ·inverseHalfVector(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ stride+8(FP), CX
	MOVQ block+16(FP), SI
	MOVQ q+24(FP), DX

// LOAD multiplies eight coefficients by their quanta.
#define LOAD(offset, x) \
	VMOVDQU offset(SI), x; \
	VPMULLW offset(DX), x, x

	LOAD(0, X0)  // coefficients 0 to 7
	LOAD(16, X1) // 8 to 15
	LOAD(34, X2) // 17 to 24

	// Undo the zigzag. X4 gets each column's frequencies 0 and 1, and X5 its frequencies 2 and 3.
	VPSHUFB order<>+0(SB), X0, X4
	VPSHUFB order<>+16(SB), X1, X3
	VPOR    X3, X4, X4
	VPSHUFB order<>+32(SB), X0, X5
	VPSHUFB order<>+48(SB), X1, X3
	VPOR    X3, X5, X5
	VPSHUFB order<>+64(SB), X2, X3
	VPOR    X3, X5, X5

	MOVL         $16, AX // a half, to round the first pass
	VMOVD        AX, X14
	VPBROADCASTD X14, X14
	MOVL         $(257<<13), AX // 128 and a half, after the second
	VMOVD        AX, X15
	VPBROADCASTD X15, X15

// ROW transforms all four columns for the row at offset in the factors, and then that row, which it stores.
#define ROW(offset) \
	VPBROADCASTD factors<>+offset(SB), X0;      \
	VPBROADCASTD factors<>+(16+offset)(SB), X1; \
	VPMADDWD     X4, X0, X0;                    \
	VPMADDWD     X5, X1, X1;                    \
	VPADDD       X14, X0, X0;                   \
	VPADDD       X1, X0, X0;                    \
	VPSRAD       $5, X0, X0;                    \
	VPACKSSDW    X0, X0, X0;                    \
	VPSHUFD      $0x55, X0, X1;                 \
	VPSHUFD      $0x00, X0, X0;                 \
	VPMADDWD     factors<>+0(SB), X0, X0;       \
	VPMADDWD     factors<>+16(SB), X1, X1;      \
	VPADDD       X15, X0, X0;                   \
	VPADDD       X1, X0, X0;                    \
	VPSRAD       $14, X0, X0;                   \
	VPACKSSDW    X0, X0, X0;                    \
	VPACKUSWB    X0, X0, X0;                    \
	VMOVD        X0, (DI);                      \
	ADDQ         CX, DI

	ROW(0)
	ROW(4)
	ROW(8)
	ROW(12)
	RET

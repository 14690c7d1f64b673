package jpegdc

// The inverse cosine transforms here give each pixel the mean of those that it stands for, as libjpeg-turbo's do. They
// leave out the frequencies that the smaller picture cannot show.

// lowCount is how many coefficients in zigzag order hold the 4 × 4 lowest frequencies.
const lowCount = 25

// quanta is the start of a quantization table, in zigzag order.
type quanta [32]int16

// inverseQuarter writes a block as 2 × 2 pixels.
func inverseQuarter(dst []byte, stride int, block *coefficients, q *quanta) {
	value := func(k int) int { return int(block[k] * q[k]) }
	// The mean of half a block holds 0.906 of the first wave.
	mean, across, down, both := value(0)<<8+(257<<10), value(1)*232, value(2)*232, value(4)*210
	dst[0], dst[1] = clamp((mean+down+across+both)>>11), clamp((mean+down-across-both)>>11)
	dst[stride], dst[stride+1] = clamp((mean-down+across-both)>>11), clamp((mean-down-across+both)>>11)
}

// inverseHalfPortable writes a block as 4 × 4 pixels.
func inverseHalfPortable(dst []byte, stride int, block *coefficients, q *quanta) {
	value := func(k int) int { return int(block[k] * q[k]) }
	var low [16]int
	low[0], low[4], low[8], low[12] = inverse4(value(0), value(2), value(3), value(9))
	low[1], low[5], low[9], low[13] = inverse4(value(1), value(4), value(8), value(11))
	low[2], low[6], low[10], low[14] = inverse4(value(5), value(7), value(12), value(18))
	low[3], low[7], low[11], low[15] = inverse4(value(6), value(13), value(17), value(24))
	const middle = 257 << 18 // 128 and a half, at the scale of two passes and of a block's 8 pixels
	for y := range 4 {
		a, b, c, d := inverse4(low[4*y], low[4*y+1], low[4*y+2], low[4*y+3])
		*(*[4]byte)(dst[y*stride:]) = [4]byte{
			clamp((a + middle) >> 19), clamp((b + middle) >> 19), clamp((c + middle) >> 19), clamp((d + middle) >> 19),
		}
	}
}

// inverse4 is the inverse transform of four points, times 256. The factor of frequency f at point x is
// 256·√2·cos((2x+1)fπ/8), times the cos(fπ/16) that is left of it in the mean of two pixels.
func inverse4(f0, f1, f2, f3 int) (int, int, int, int) {
	outer, inner := 256*f0+237*f2, 256*f0-237*f2
	outerOdd, innerOdd := 328*f1+115*f3, 136*f1-278*f3
	return outer + outerOdd, inner + innerOdd, inner - innerOdd, outer - outerOdd
}

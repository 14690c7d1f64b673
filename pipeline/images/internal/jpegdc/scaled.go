package jpegdc

// lowPlaces maps the zigzag order to the 4 × 4 lowest frequencies, row by row. Place 16 takes the higher ones.
const lowPlaces = "\x00\x01\x04\x08\x05\x02\x03\x06\x09\x0c\x10\x0d\x0a\x07\x10\x10" +
	"\x10\x0b\x0e\x10\x10\x10\x10\x10\x0f"

// scaledBlock reads a block's lowest frequencies, skips the others, and writes 2 × 2 or 4 × 4 pixels.
func (r *reader) scaledBlock(c *component, dst []byte, stride int) {
	needed := uint(len(lowPlaces)) // coefficients, up to the last that is low
	if r.side == 2 {
		needed = 5
	}
	var low [17]int
	low[0] = c.mean * int(c.quanta[0])
	k, position := uint(1), r.position
	for k < needed {
		bits := peek(r.buffer, position)
		e := c.symbols.next(bits)
		if e.bits == 0 {
			r.damaged = true
			return
		}
		k, position = k+uint(e.advance), position+uint(e.bits)
		if k <= needed {
			value := signedValue(bits<<((e.bits-e.valueBits)&63), e.valueBits)
			low[lowPlaces[k-1]] = value * int(c.quanta[k-1])
		}
	}
	r.position = position
	r.skipAC(c.ac, k)

	if r.side == 2 {
		// The mean of half a block holds 0.906 of the first wave.
		mean, across, down, both := low[0]<<8+(257<<10), low[1]*232, low[4]*232, low[5]*210
		dst[0], dst[1] = clamp((mean+down+across+both)>>11), clamp((mean+down-across-both)>>11)
		dst[stride], dst[stride+1] = clamp((mean-down+across-both)>>11), clamp((mean-down-across+both)>>11)
		return
	}
	for x := range 4 {
		low[x], low[4+x], low[8+x], low[12+x] = inverse4(low[x], low[4+x], low[8+x], low[12+x])
	}
	const middle = 257 << 18 // 128 and a half, at the scale of two passes and of a block's 8 pixels
	for y := range 4 {
		p, q, s, t := inverse4(low[4*y], low[4*y+1], low[4*y+2], low[4*y+3])
		*(*[4]byte)(dst[y*stride:]) = [4]byte{
			clamp((p + middle) >> 19), clamp((q + middle) >> 19), clamp((s + middle) >> 19), clamp((t + middle) >> 19),
		}
	}
}

// inverse4 is the inverse cosine transform of four points, times 256.
func inverse4(f0, f1, f2, f3 int) (int, int, int, int) {
	const near, far = 334, 139 // 256·√2·cos(π/8) and 256·√2·cos(3π/8)
	outer, inner := (f0+f2)<<8, (f0-f2)<<8
	outerOdd, innerOdd := near*f1+far*f3, far*f1-near*f3
	return outer + outerOdd, inner + innerOdd, inner - innerOdd, outer - outerOdd
}

// lookupBits is how many bits a symbolTable sees at once.
const lookupBits = 11

// symbolTable reads the symbols of one Huffman table.
type symbolTable struct {
	code    *code
	entries [1 << lookupBits]symbolEntry // zero where the code is longer
}

type symbolEntry struct {
	bits, valueBits uint8 // of the code and its value together, and of the value
	advance         uint8 // how many coefficients it covers; blockLen for the end of a block
}

func newSymbolTable(c *code) *symbolTable {
	t := &symbolTable{code: c}
	for i := 0; i < len(t.entries); {
		e := t.entry(uint64(i) << (64 - lookupBits))
		length := e.bits - e.valueBits
		if length == 0 || length > lookupBits {
			break // codes are in order of length
		}
		for range 1 << (lookupBits - length) {
			t.entries[i] = e
			i++
		}
	}
	return t
}

func (t *symbolTable) entry(bits uint64) symbolEntry {
	e := t.code.decode(bits)
	if e.symbol&15 == 0 && e.symbol != 0xf0 {
		return symbolEntry{bits: e.length, advance: blockLen}
	}
	return symbolEntry{e.length + e.symbol&15, e.symbol & 15, e.symbol>>4 + 1}
}

// next reads the symbol at the top of bits.
func (t *symbolTable) next(bits uint64) symbolEntry {
	if e := t.entries[bits>>(64-lookupBits)]; e.bits != 0 {
		return e
	}
	return t.entry(bits)
}

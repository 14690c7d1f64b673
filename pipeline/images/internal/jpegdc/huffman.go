package jpegdc

// window is how many bits one table look-up sees. Two tables of this size fit the first-level cache.
const window = 13

// shortBits is the length of the longest code that is found by one look-up.
const shortBits = 10

// code is a Huffman table (T.81, annex C).
type code struct {
	short   [1 << shortBits]entry // by the next bits; no length if the code is longer
	limit   [17]int               // by length: one past the last code
	offset  [17]int               // by length: from a code to its place in symbols
	symbols []byte
}

type entry struct{ symbol, length uint8 }

// newCode reads 16 counts and their symbols. It returns nil if there are none, or more than fit.
func newCode(table []byte) *code {
	if len(table) <= 16 {
		return nil
	}
	c := &code{symbols: table[16:]}
	next, index := 0, 0
	for length := 1; length <= 16; length++ {
		count := int(table[length-1])
		if next+count > 1<<length {
			return nil
		}
		c.limit[length], c.offset[length] = next+count, index-next
		if length <= shortBits {
			for i := range count << (shortBits - length) {
				c.short[next<<(shortBits-length)+i] = entry{c.symbols[index+i>>(shortBits-length)], uint8(length)}
			}
		}
		next, index = (next+count)<<1, index+count
	}
	return c
}

// decode reads the symbol at the top of bits. The length is zero if there is none.
func (c *code) decode(bits uint64) entry {
	if e := c.short[bits>>(64-shortBits)]; e.length != 0 {
		return e
	}
	for length := shortBits + 1; length <= 16; length++ {
		if prefix := int(bits >> (64 - length)); prefix < c.limit[length] {
			return entry{c.symbols[prefix+c.offset[length]], uint8(length)}
		}
	}
	return entry{}
}

// A step covers one or more AC symbols with their value bits.
type step struct {
	bits    uint8
	advance uint8 // how many coefficients, plus endOfBlock if the last symbol says so
}

const (
	blockLen   = 64
	endOfBlock = 128
)

// stepOver turns an AC symbol into a step.
func stepOver(e entry) step {
	zeros, valueBits := e.symbol>>4, e.symbol&15
	if valueBits == 0 && zeros != 15 {
		return step{e.length, endOfBlock}
	}
	return step{e.length + valueBits, zeros + 1}
}

// skipper steps over as many AC symbols as a window of bits shows.
type skipper struct {
	steps [1 << window]step // where the window holds no whole code, a step that no block has room for
	code  *code
}

func newSkipper(c *code) *skipper {
	s := &skipper{code: c}
	for i := range s.steps {
		var sum step
		for sum.advance < endOfBlock {
			e := c.decode(uint64(i) << (64 - window) << sum.bits)
			next := stepOver(e)
			if e.length == 0 || sum.bits+e.length > window || sum.advance+next.advance%endOfBlock >= blockLen {
				break
			}
			sum = step{sum.bits + next.bits, sum.advance + next.advance}
		}
		if sum.bits == 0 {
			sum.advance = blockLen
		}
		s.steps[i] = sum
	}
	return s
}

package jpegdc

// A token is a piece of a scan: a key in its upper half, and in its lower half the bits of value that the key leaves
// out. Most keys stand for a group of AC symbols, so that reading and writing take half as many steps.
type token uint32

// A key below firstSingleKey is the number of an AC table, followed by groupBits of the scan. From there on it is the
// number of any table, in the order of tableIDs, followed by one symbol.
const (
	groupBits      = 11
	firstSingleKey = 2 << groupBits
	keyCount       = firstSingleKey + len(tableIDs)<<8
)

func singleKey(table int, symbol uint8) int { return firstSingleKey + table<<8 + int(symbol) }

// AC symbols with a meaning of their own.
const symbolEnd, symbolSixteenZeros = 0x00, 0xf0

// group is the symbols that start within groupBits of a scan.
type group struct {
	step
	spill uint8 // how many bits of the last value lie beyond groupBits
	count uint8
}

// tokenReader reads the blocks of luma, or those of chroma.
type tokenReader struct {
	number  int // 0 for luma, 1 for chroma
	dc, ac  *code
	mayTrim bool
	groups  [1 << groupBits]group // an empty group has a step that no block has room for
}

func newTokenReader(number int, dc, ac *code, mayTrim bool) *tokenReader {
	t := &tokenReader{number: number, dc: dc, ac: ac, mayTrim: mayTrim}
	for i := range t.groups {
		var g group
		// With these bounds a group fits 56 bits in any other code.
		const maxSymbols, maxValueBits = 3, 8
		for valueBits := uint8(0); g.count < maxSymbols && g.advance < endOfBlock; g.count++ {
			e := ac.decode(uint64(i) << (64 - groupBits) << g.bits)
			next := stepOver(e)
			valueBits += e.symbol & 15
			if e.length == 0 || g.bits+e.length > groupBits || valueBits > maxValueBits || mayStartTail(e.symbol) {
				break
			}
			g.step = step{g.bits + next.bits, g.advance + next.advance}
		}
		if g.count == 0 {
			g.advance = blockLen
		}
		g.spill = max(g.bits, groupBits) - groupBits
		t.groups[i] = g
	}
	return t
}

// symbolsOf yields each symbol in a group with its value, less the bits that spill.
func (t *tokenReader) symbolsOf(index int) func(yield func(symbol uint8, value uint64) bool) {
	return func(yield func(uint8, uint64) bool) {
		bits := uint64(index) << (64 - groupBits)
		for range t.groups[index].count {
			e := t.ac.decode(bits)
			bits <<= e.length
			if !yield(e.symbol, bits>>(64-e.symbol&15)) {
				return
			}
			bits <<= e.symbol & 15
		}
	}
}

func singleToken(table int, e entry, bits uint64) token {
	return token(singleKey(table, e.symbol))<<16 | token(bits<<(e.length&63)>>48>>(16-e.symbol&15))
}

// readBlock reads the block at a position into tokens. It returns their number and the position after them.
func (t *tokenReader) readBlock(tokens *[blockLen]token, buffer []byte, position uint) (uint, uint) {
	bits := peek(buffer, position)
	e := t.dc.decode(bits)
	tokens[0] = singleToken(2*t.number, e, bits)
	used := e.length + e.symbol&15
	n, firstKey := uint(1), token(t.number<<groupBits)
	for k := uint8(1); k < blockLen; n++ {
		// bits always holds enough for a group. The next ones load while the group is looked up.
		index := bits << (used & 63) >> (64 - groupBits)
		position += uint(used)
		g := t.groups[index]
		bits = peek(buffer, position)
		if k+g.advance%endOfBlock < blockLen {
			tokens[n%blockLen] = (firstKey|token(index))<<16 | token(bits>>((64-g.bits)&63))&(1<<(g.spill&15)-1)
			k, used = k+g.advance, g.bits
			continue
		}
		e = t.ac.decode(bits)
		if t.mayTrim && mayStartTail(e.symbol) {
			position = t.skipTail(buffer, position, k)
			bits = peek(buffer, position)
			e = t.ac.decode(bits)
		}
		tokens[n%blockLen] = singleToken(2*t.number+1, e, bits)
		s := stepOver(e)
		k, used = k+s.advance, s.bits
	}
	return n, position + uint(used)
}

// minTailRun is the least number of zeros before a coefficient that is trimmed.
const minTailRun = 9

func mayStartTail(symbol uint8) bool {
	return symbol == symbolSixteenZeros || symbol&15 == 1 && symbol>>4 >= minTailRun
}

// skipTail returns the position of the block's end symbol if all that comes before it, from coefficient k, is a long
// run of zeros and a coefficient of one. That is costly to code, and was nearly always rounded up from just over a
// half. Otherwise it returns position.
func (t *tokenReader) skipTail(buffer []byte, position uint, k uint8) uint {
	end := position
	for {
		e := t.ac.decode(peek(buffer, end))
		s := stepOver(e)
		k, end = k+s.advance, end+uint(s.bits)
		switch {
		case k >= blockLen:
			return position
		case e.symbol == symbolSixteenZeros:
		case e.symbol&15 == 1 && t.ac.decode(peek(buffer, end)).symbol == symbolEnd:
			return end
		default:
			return position
		}
	}
}

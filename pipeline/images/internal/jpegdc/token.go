package jpegdc

// token is a symbol with the bits that follow it: the table in its top byte, then the symbol, then 16 bits of value.
type token uint32

// lookupBits is how many bits a tokenTable sees at once.
const lookupBits = 11

// tokenTable reads the symbols of one Huffman table.
type tokenTable struct {
	code    *code
	table   token
	entries [1 << lookupBits]tokenEntry // zero where the code is longer
}

type tokenEntry struct {
	bits, valueBits uint8 // of the code and its value together, and of the value
	advance         uint8 // how many coefficients it covers; blockLen for the end of a block
	symbol          uint8
}

func newTokenTable(c *code, table token) *tokenTable {
	t := &tokenTable{code: c, table: table}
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

func (t *tokenTable) entry(bits uint64) tokenEntry {
	e := t.code.decode(bits)
	if e.symbol&15 == 0 && e.symbol != 0xf0 {
		return tokenEntry{bits: e.length, advance: blockLen}
	}
	return tokenEntry{e.length + e.symbol&15, e.symbol & 15, e.symbol>>4 + 1, e.symbol}
}

// next reads the token at the top of bits.
func (t *tokenTable) next(bits uint64) tokenEntry {
	if e := t.entries[bits>>(64-lookupBits)]; e.bits != 0 {
		return e
	}
	return t.entry(bits)
}

func (e tokenEntry) token(table token, bits uint64) token {
	return table<<24 | token(e.symbol)<<16 | token(bits>>((64-e.bits)&63))&(1<<(e.valueBits&15)-1)
}

// readBlock reads the block at a position into tokens. It returns their number and the position after them.
func readBlock(tokens *[blockLen]token, buffer []byte, position uint, dc, ac *tokenTable) (int, uint) {
	bits := peek(buffer, position)
	e := dc.next(bits)
	tokens[0] = e.token(dc.table, bits)
	position += uint(e.bits)
	n, table := 1, ac.table
	for k := uint8(1); k < blockLen; {
		// Two tokens for each load of bits: one takes at most 26 of them.
		bits = peek(buffer, position)
		e = ac.next(bits)
		tokens[n%blockLen] = e.token(table, bits)
		n, k, position, bits = n+1, k+e.advance, position+uint(e.bits), bits<<(e.bits&63)
		if k >= blockLen {
			break
		}
		e = ac.next(bits)
		tokens[n%blockLen] = e.token(table, bits)
		n, k, position = n+1, k+e.advance, position+uint(e.bits)
	}
	return n, position
}

// minTrimmedRun is the number of zeros after which a last coefficient of one is dropped.
const minTrimmedRun = 13

// trim drops a block's last coefficient if it is the least there can be and follows a long run of zeros. Such a
// coefficient is costly to code, and was nearly always rounded up from just over a half.
func trim(block []token) []token {
	const endOfBlock, sixteenZeros = 0x00, 0xf0
	symbol := func(i int) byte { return byte(block[i] >> 16) }
	last := len(block) - 2
	if last < 1 || symbol(last+1) != endOfBlock || symbol(last)&15 != 1 {
		return block
	}
	first := last
	for first > 1 && symbol(first-1) == sixteenZeros {
		first--
	}
	if first == last && symbol(last)>>4 < minTrimmedRun {
		return block
	}
	block[first] = block[last+1]
	return block[:first+1]
}

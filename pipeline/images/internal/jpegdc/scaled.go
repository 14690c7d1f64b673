package jpegdc

// coefficients holds the start of a block in zigzag order, with room for a run that begins at the last low frequency.
type coefficients [lowCount + 15 + runLen]int16

// scaledBlock reads a block's lowest frequencies, skips the others, and writes 2 × 2 or 4 × 4 pixels.
func (r *reader) scaledBlock(c *component, dst []byte, stride int) {
	needed := uint(lowCount)
	if r.side == 2 {
		needed = 5
	}
	block := coefficients{int16(c.mean)}
	r.skipAC(c.ac, r.readAC(c.runs, &block, needed))
	if r.side == 2 {
		inverseQuarter(dst, stride, &block, &c.quanta)
	} else {
		inverseHalf(dst, stride, &block, &c.quanta)
	}
}

// readAC reads at least the coefficients before the needed one. It returns the number of the next.
func (r *reader) readAC(t *runTable, block *coefficients, needed uint) uint {
	buffer, position := r.buffer, r.position
	bits := peek(buffer, position)
	k, used := uint(1), uint8(0)
	for k < needed {
		// bits always holds enough for a look-up. The next ones load meanwhile.
		index := bits << (used & 63) >> (64 - runBits)
		position += uint(used)
		s := t.steps[index]
		bits = peek(buffer, position)
		if s.bits != 0 {
			*(*[runLen]int16)(block[k+uint(s.zeros):]) = t.values[index]
			k, used = k+uint(s.advance), s.bits
			continue
		}
		e := t.code.decode(bits)
		if e.length == 0 {
			r.damaged = true
			return blockLen
		}
		block[k+uint(e.symbol>>4)] = int16(signedValue(bits<<(e.length&63), e.symbol&15))
		next := stepOver(e)
		k, used = k+uint(next.advance), next.bits
	}
	r.position = position + uint(used)
	return k
}

const (
	// runBits is how many bits a runTable sees at once.
	runBits = 11
	// runLen is the most coefficients that it gives for them.
	runLen = 8
)

// runTable reads several AC symbols with one look-up, as a run of neighbouring coefficients.
type runTable struct {
	code   *code
	steps  [1 << runBits]runStep // zero where the first symbol and its value are longer than runBits
	values [1 << runBits][runLen]int16
}

type runStep struct {
	step
	zeros uint8 // how many coefficients come before the run
	_     uint8 // makes it one word
}

func newRunTable(c *code) *runTable {
	t := &runTable{code: c}
	for i := range t.steps {
		bits, s := uint64(i)<<(64-runBits), &t.steps[i]
		for s.advance < endOfBlock {
			e := c.decode(bits)
			next := stepOver(e)
			if e.length == 0 || s.bits+next.bits > runBits {
				break
			}
			if next.advance != endOfBlock {
				if s.bits == 0 {
					s.zeros = next.advance - 1
				}
				place := s.advance + next.advance - 1 - s.zeros
				if place >= runLen {
					break
				}
				t.values[i][place] = int16(signedValue(bits<<e.length, e.symbol&15))
			}
			s.step = step{s.bits + next.bits, s.advance + next.advance}
			bits <<= next.bits
		}
	}
	return t
}

package jpegdc

import (
	"bytes"
	"encoding/binary"

	"example.com/crawl/pipeline/images/internal/resample"
)

// overrun is more than the longest MCU, six blocks of 64 values of 31 bits, so that the end of the
// data needs checking only between MCUs.
const overrun = 2048

// reader reads the coded data of a scan, one restart interval at a time.
type reader struct {
	rest             []byte // of the file, from the marker after this interval
	buffer           []byte // this interval without its stuffed bytes
	position, length uint   // in bits
	side             int    // of a decoded block: 1, 2 or 4
	damaged          bool
}

// nextInterval moves to the interval of that number. It reports false if its marker is not next.
func (r *reader) nextInterval(number int) bool {
	if number > 0 {
		rest, ok := bytes.CutPrefix(r.rest, []byte{0xff, markerRST0 + byte(number-1)%8})
		if !ok {
			return false
		}
		r.rest = rest
	}
	n := 0
	for {
		i := bytes.IndexByte(r.rest, 0xff)
		if i < 0 || i+1 == len(r.rest) {
			return false
		}
		n += copy(r.buffer[n:], r.rest[:i+1])
		if r.rest[i+1] != 0 {
			r.rest, r.position, r.length = r.rest[i:], 0, 8*uint(n-1)
			return true
		}
		r.rest = r.rest[i+2:]
	}
}

// peek returns at least 57 bits from a position, at the top of a word.
func peek(buffer []byte, position uint) uint64 {
	at := position / 8
	return binary.BigEndian.Uint64(buffer[at:at+8:at+8]) << (position % 8)
}

// block reads one block into a plane, where x and y count blocks.
func (r *reader) block(c *component, dst *resample.Plane, x, y int) {
	bits := peek(r.buffer, r.position)
	e := c.dc.decode(bits)
	if e.length == 0 || e.symbol > 15 {
		r.damaged = true
		return
	}
	c.mean += signedValue(bits<<(e.length&63), e.symbol)
	r.position += uint(e.length + e.symbol)
	if r.side > 1 {
		r.scaledBlock(c, dst.Pix[r.side*(y*dst.Stride+x):], dst.Stride)
		return
	}
	r.skipAC(c.ac, 1)
	dst.Pix[y*dst.Stride+x] = clamp((c.mean*int(c.quanta[0])+4)>>3 + 128)
}

// signedValue reads a value of that many bits from the top. One with a leading zero is negative (T.81, F.2.2.1).
func signedValue(bits uint64, length uint8) int {
	return int(bits>>1>>((63-length)&63)) - int(^bits>>63)*(1<<(length&15)-1)
}

func clamp(v int) byte { return byte(min(max(v, 0), 255)) }

// skipAC steps over the rest of a block, from coefficient k.
func (r *reader) skipAC(ac *skipper, k uint) {
	buffer, position := r.buffer, r.position
	for k < blockLen {
		// Two steps for each load of bits: a step takes at most window+15 of them.
		bits := peek(buffer, position)
		s := ac.steps[bits>>(64-window)]
		if k+uint(s.advance) < blockLen {
			k, position, bits = k+uint(s.advance), position+uint(s.bits), bits<<(s.bits&63)
			s = ac.steps[bits>>(64-window)]
		}
		// A full block has no end symbol, so a step that reaches its end may have read into the next one.
		if k+uint(s.advance%endOfBlock) >= blockLen {
			e := ac.code.decode(bits)
			if e.length == 0 {
				r.damaged = true
				return
			}
			s = stepOver(e)
		}
		k, position = k+uint(s.advance), position+uint(s.bits)
	}
	r.position = position
}

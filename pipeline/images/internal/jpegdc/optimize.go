package jpegdc

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"example.com/crawl/pipeline/images/internal/container"
)

// Optimizer makes a JPEG a few percent lighter, with Huffman tables of its own. libjpeg-turbo 2 does that only by an
// environment variable, and Go's encoder not at all. The zero value is ready, and safe for concurrent use.
type Optimizer struct{ scratch sync.Pool }

// tableIDs lists the Huffman tables of a file: DC and AC for luma, then for chroma.
const tableIDs = "\x00\x10\x01\x11"

type recoder struct {
	tokens []token
	counts [len(tableIDs) << 8]uint32 // by table and symbol
	buffer []byte
}

// Optimize takes a file as the encoders here write it: baseline, grey or with full-size luma and two chroma blocks to
// an MCU, without restart markers. It returns any other file as it is.
//
// No pixel changes, unless mayTrim lets it drop the few coefficients that cost the most and show the least.
func (o *Optimizer) Optimize(data []byte, mayTrim bool) []byte {
	h, ok := readHeader(data)
	if !ok || h.restart != 0 {
		return data
	}
	r, ok := o.scratch.Get().(*recoder)
	if !ok {
		r = new(recoder)
	}
	defer o.scratch.Put(r)
	if !r.readTokens(h, mayTrim) {
		return data
	}
	out := append(make([]byte, 0, len(data)), data[:2]...)
	for s := range container.Segments(data) {
		if s.Marker == markerSOS {
			return r.appendScan(out, data[s.Start:s.End])
		}
		if s.Marker != markerDHT {
			out = append(out, data[s.Start:s.End]...)
		}
	}
	return data
}

func (r *recoder) readTokens(h *header, mayTrim bool) bool {
	var blocks [][2]*tokenTable // the DC and AC tables for each block of an MCU
	var tables [2]*tokenTable
	for i := range (len(h.scan) - 4) / 2 {
		sampling, id := h.frame[7+3*i], byte(min(i, 1))
		dc, ac := newCode(h.tables[id]), newCode(h.tables[0x10|id])
		if dc == nil || ac == nil || h.scan[2+2*i] != 0x11*id {
			return false
		}
		if i < 2 {
			tables = [2]*tokenTable{newTokenTable(dc, token(2*id)), newTokenTable(ac, token(2*id+1))}
		}
		for range int(sampling>>4) * int(sampling&15) {
			blocks = append(blocks, tables)
		}
	}
	height, width := int(binary.BigEndian.Uint16(h.frame[1:])), int(binary.BigEndian.Uint16(h.frame[3:]))
	mcuWidth, mcuHeight := 8*int(h.frame[7]>>4), 8*int(h.frame[7]&15)

	r.buffer = slices.Grow(r.buffer[:0], len(h.coded)+overrun)[:len(h.coded)+overrun]
	in := reader{rest: h.coded, buffer: r.buffer}
	if !in.nextInterval(0) {
		return false
	}
	r.tokens = r.tokens[:0]
	for range ((width + mcuWidth - 1) / mcuWidth) * ((height + mcuHeight - 1) / mcuHeight) {
		for _, b := range blocks {
			r.tokens = slices.Grow(r.tokens, blockLen)
			block := r.tokens[len(r.tokens):][:blockLen]
			n, end := readBlock((*[blockLen]token)(block), in.buffer, in.position, b[0], b[1])
			if mayTrim {
				n = len(trim(block[:n]))
			}
			r.tokens, in.position = r.tokens[:len(r.tokens)+n], end
		}
		if in.position > in.length {
			return false
		}
	}
	return true
}

// appendScan appends the new tables, the scan's header, the tokens and the end of the file.
func (r *recoder) appendScan(out, scanHeader []byte) []byte {
	var codes [len(r.counts)]struct{ bits, length uint32 } // with room for the value
	clear(r.counts[:])
	for _, t := range r.tokens {
		r.counts[t>>16%token(len(r.counts))]++
	}
	var tables []byte
	for table, id := range []byte(tableIDs) {
		lengthCounts, symbols := optimalCode(r.counts[table<<8:][:256])
		if len(symbols) == 0 {
			continue
		}
		tables = slices.Concat(tables, []byte{id}, lengthCounts[:], symbols)
		next := uint32(0)
		for i, count := range lengthCounts {
			for _, symbol := range symbols[:count] {
				c := &codes[table<<8|int(symbol)]
				c.bits, c.length = next<<(symbol&15), uint32(i+1)+uint32(symbol&15)
				next++
			}
			symbols, next = symbols[count:], next<<1
		}
	}
	out = binary.BigEndian.AppendUint16(append(out, 0xff, markerDHT), uint16(2+len(tables)))
	out = append(append(out, tables...), scanHeader...)

	buffer := slices.Grow(r.buffer[:0], 4*len(r.tokens)+8)
	r.buffer = buffer
	var pending uint64 // bits that do not yet fill a byte, at the low end
	var at, count uint32
	for _, t := range r.tokens {
		c := codes[t>>16%token(len(codes))]
		pending, count = pending<<(c.length&63)|uint64(c.bits|uint32(t&0xffff)), count+c.length
		binary.BigEndian.PutUint64(buffer[at:at+8], pending<<((64-count)&63))
		at, count = at+count/8, count%8
	}
	coded := buffer[:at]
	if count > 0 {
		coded = append(coded, byte(pending<<(8-count))|0xff>>count)
	}
	return append(append(out, bytes.ReplaceAll(coded, []byte{0xff}, []byte{0xff, 0})...), 0xff, markerEOI)
}

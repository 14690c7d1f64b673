package jpegdc

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"example.com/crawl/pipeline/images/internal/container"
)

// Optimizer makes a JPEG a few percent lighter, with Huffman tables of its own. libjpeg-turbo takes three times as long
// over that, and Go's encoder cannot do it. The zero value is ready, and safe for concurrent use.
type Optimizer struct{ scratch sync.Pool }

// tableIDs lists the Huffman tables of a file: DC and AC for luma, then for chroma.
const tableIDs = "\x00\x10\x01\x11"

type recoder struct {
	readers []*tokenReader // of luma, and of any chroma
	tokens  []token
	buffer  []byte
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
	var blocks []*tokenReader // for each block of an MCU
	r.readers = nil
	for i := range (len(h.scan) - 4) / 2 {
		sampling, number := h.frame[7+3*i], min(i, 1)
		dc, ac := newCode(h.tables[number]), newCode(h.tables[0x10|number])
		if dc == nil || ac == nil || int(h.scan[2+2*i]) != 0x11*number {
			return false
		}
		if number == len(r.readers) {
			r.readers = append(r.readers, newTokenReader(number, dc, ac, mayTrim))
		}
		for range int(sampling>>4) * int(sampling&15) {
			blocks = append(blocks, r.readers[number])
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
			n, end := b.readBlock((*[blockLen]token)(r.tokens[len(r.tokens):][:blockLen]), in.buffer, in.position)
			r.tokens, in.position = r.tokens[:uint(len(r.tokens))+n], end
		}
		if in.position > in.length {
			return false
		}
	}
	return true
}

// codeword holds the bits that a key is written as, with room for its token's value, above 8 bits of length.
type codeword uint64

// countKeys returns how often each key occurs. The symbols in groups also count under their single keys.
func (r *recoder) countKeys() *[keyCount]uint32 {
	counts := new([keyCount]uint32)
	for _, t := range r.tokens {
		counts[t>>16]++
	}
	for key, count := range counts[:firstSingleKey] {
		if count == 0 {
			continue
		}
		reader := r.readers[key>>groupBits]
		for symbol := range reader.symbolsOf(key % len(reader.groups)) {
			counts[singleKey(2*reader.number+1, symbol)] += count
		}
	}
	return counts
}

// chooseCodes returns the body of a DHT segment with the best tables for the tokens, and each key's codeword in them.
func (r *recoder) chooseCodes() (tables []byte, codes *[keyCount]codeword) {
	counts, codes := r.countKeys(), new([keyCount]codeword)
	for table, id := range []byte(tableIDs[:2*len(r.readers)]) {
		lengthCounts, symbols := optimalCode(counts[singleKey(table, 0):][:256])
		tables = slices.Concat(tables, []byte{id}, lengthCounts[:], symbols)
		next := codeword(0)
		for i, count := range lengthCounts {
			for _, symbol := range symbols[:count] {
				codes[singleKey(table, symbol)] = next<<(8+symbol&15) | codeword(i+1) + codeword(symbol&15)
				next++
			}
			symbols, next = symbols[count:], next<<1
		}
	}
	for key, count := range counts[:firstSingleKey] {
		if count == 0 {
			continue
		}
		reader := r.readers[key>>groupBits]
		var bits, length codeword
		for symbol, value := range reader.symbolsOf(key % len(reader.groups)) {
			c := codes[singleKey(2*reader.number+1, symbol)]
			bits, length = bits<<(c&63)|c>>8|codeword(value), length+c&63
		}
		codes[key] = bits<<8 | length
	}
	return tables, codes
}

// appendScan appends the new tables, the scan's header, the tokens and the end of the file.
func (r *recoder) appendScan(out, scanHeader []byte) []byte {
	tables, codes := r.chooseCodes()
	out = binary.BigEndian.AppendUint16(append(out, 0xff, markerDHT), uint16(2+len(tables)))
	out = append(append(out, tables...), scanHeader...)

	r.buffer = slices.Grow(r.buffer[:0], 7*len(r.tokens)+8)
	buffer := r.buffer
	var pending uint64 // bits that do not yet fill a byte, at the low end
	var at, count uint
	for _, t := range r.tokens {
		c := codes[t>>16]
		pending, count = pending<<(c&63)|uint64(c>>8)|uint64(t&0xffff), count+uint(c&63)
		binary.BigEndian.PutUint64(buffer[at:at+8:at+8], pending<<((64-count)&63))
		at, count = at+count/8, count%8
	}
	coded := buffer[:at]
	if count > 0 {
		coded = append(coded, byte(pending<<(8-count))|0xff>>count)
	}
	return append(append(out, bytes.ReplaceAll(coded, []byte{0xff}, []byte{0xff, 0})...), 0xff, markerEOI)
}

// Package jpegdc decodes a baseline JPEG at an eighth of its size, where each pixel is the mean of a
// block: its DC coefficient. Nearly all of the file is other coefficients, which a general decoder
// reads one by one even at this scale. This one steps over several at a time. It also decodes at a half
// and a quarter, from the lowest frequencies alone, which Go's decoders cannot do.
//
// [Optimizer] uses the same reader to give an encoded file the Huffman tables that suit it best.
package jpegdc

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"image"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// minScaledBytes is the size of file from which a half or a quarter wins back the time that its tables take to build.
const minScaledBytes = 64 << 10

// IsFastest reports whether [Decode] does a file sooner than libjpeg-turbo.
func IsFastest(f *container.File, shrink int) bool {
	isLarge := len(f.Still) >= minScaledBytes
	return shrink == 8 || shrink == 4 && isLarge || shrink == 2 && isLarge && hasVectors()
}

// Markers of ITU-T T.81.
const (
	markerSOF0  = 0xc0
	markerDHT   = 0xc4
	markerRST0  = 0xd0
	markerEOI   = 0xd9
	markerSOS   = 0xda
	markerDQT   = 0xdb
	markerDRI   = 0xdd
	markerAdobe = 0xee
)

// header is what the segments before the scan say.
type header struct {
	frame, scan []byte
	quanta      [16][]byte  // quantization tables by number, in zigzag order
	tables      [256][]byte // Huffman tables by class and number
	restart     int         // MCUs between restart markers, or zero
	coded       []byte      // the rest of the file
}

// component is the state of Y, Cb or Cr.
type component struct {
	dc     *code
	ac     *skipper
	runs   *runTable // of the AC table; nil at an eighth
	quanta quanta
	mean   int // of the last block, in quanta
}

// Decode returns f as YCbCr at 1/shrink of its size, where shrink is 2, 4 or 8. It reports false for a file that is
// damaged or not of the usual kind, both of which are left to a general decoder.
func (d Decoder) Decode(a *raster.Arena, f *container.File, shrink int) (raster.Image, bool) {
	if f.Chroma == (image.Point{}) {
		return raster.Image{}, false
	}
	h, ok := readHeader(f.Still)
	if !ok || len(h.frame) != 15 {
		return raster.Image{}, false
	}
	side := 8 / shrink // of a decoded block
	components, ok := d.components(h, side)
	if !ok {
		return raster.Image{}, false
	}
	across, down := (f.Width-1)/(8*f.Chroma.X)+1, (f.Height-1)/(8*f.Chroma.Y)+1 // MCUs
	m := raster.New(a, raster.YCbCr, image.Pt(across*f.Chroma.X, down*f.Chroma.Y).Mul(side), f.Chroma)

	r := reader{rest: h.coded, buffer: a.Bytes(len(h.coded) + overrun), side: side}
	luma, cb, cr := &m.Planes[0], &m.Planes[1], &m.Planes[2]
	interval := cmp.Or(h.restart, across*down)
	for mcu := range across * down {
		if mcu%interval == 0 {
			if !r.nextInterval(mcu / interval) {
				return m, false
			}
			components[0].mean, components[1].mean, components[2].mean = 0, 0, 0
		}
		x, y := mcu%across, mcu/across
		for row := range f.Chroma.Y {
			for column := range f.Chroma.X {
				r.block(&components[0], luma, x*f.Chroma.X+column, y*f.Chroma.Y+row)
			}
		}
		r.block(&components[1], cb, x, y)
		r.block(&components[2], cr, x, y)
		if r.damaged || r.position > r.length {
			return m, false
		}
	}
	luma.Width, luma.Height = (f.Width-1)/shrink+1, (f.Height-1)/shrink+1
	cb.Width, cb.Height = (luma.Width-1)/f.Chroma.X+1, (luma.Height-1)/f.Chroma.Y+1
	cr.Width, cr.Height = cb.Width, cb.Height
	m.SpanX, m.SpanY = float64(f.Width)/float64(shrink), float64(f.Height)/float64(shrink)
	return m, true
}

func readHeader(data []byte) (*header, bool) {
	h := new(header)
	for s := range container.Segments(data) {
		switch body := s.Body; s.Marker {
		case markerSOF0:
			h.frame = body
		case markerDQT:
			for ; len(body) >= 65 && body[0] < 16; body = body[65:] { // baseline tables have 8-bit entries
				h.quanta[body[0]] = body[1:65]
			}
		case markerDHT:
			for len(body) > 17 {
				end := 17
				for _, count := range body[1:17] {
					end += int(count)
				}
				if end > len(body) {
					return nil, false
				}
				h.tables[body[0]], body = body[1:end], body[end:]
			}
		case markerDRI:
			if len(body) != 2 {
				return nil, false
			}
			h.restart = int(binary.BigEndian.Uint16(body))
		case markerAdobe:
			if len(body) >= 12 && bytes.HasPrefix(body, []byte("Adobe")) && body[11] != 1 { // not YCbCr
				return nil, false
			}
		case markerSOS:
			h.scan, h.coded = body, data[s.End:]
			count := (len(h.frame) - 6) / 3
			return h, count > 0 && h.frame[0] == 8 && len(h.scan) == 4+2*count
		}
	}
	return nil, false
}

// components prepares the three components, which must be numbered as JFIF numbers Y, Cb and Cr.
func (d Decoder) components(h *header, side int) (c [3]component, ok bool) {
	for i := range c {
		frame, scan := h.frame[6+3*i:], h.scan[1+2*i:]
		dc, ac, quanta := newCode(h.tables[scan[1]>>4]), d.acTable(h.tables[0x10|scan[1]&15]), h.quanta[frame[2]&15]
		if int(frame[0]) != i+1 || scan[0] != frame[0] || dc == nil || ac == nil || quanta == nil || quanta[0] == 0 {
			return c, false
		}
		c[i] = component{dc: dc, ac: ac.skipper}
		for k := range c[i].quanta {
			c[i].quanta[k] = int16(quanta[k])
		}
		if side > 1 {
			c[i].runs = ac.runs()
		}
	}
	return c, true
}

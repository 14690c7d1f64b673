// Package jpegdc decodes a baseline JPEG at an eighth of its size, where each pixel is the mean of a
// block: its DC coefficient. Nearly all of the file is other coefficients, which a general decoder
// reads one by one even at this scale. This one steps over several at a time.
//
// [Optimizer] uses the same reader to give an encoded file the Huffman tables that suit it best.
package jpegdc

import (
	"bytes"
	"encoding/binary"
	"image"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// Shrink is the factor by which [Decode] scales down.
const Shrink = 8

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
	dcQuantum   [16]int
	tables      [256][]byte // Huffman tables by class and number
	restart     int         // MCUs between restart markers, or zero
	coded       []byte      // the rest of the file
}

// component is the state of Y, Cb or Cr.
type component struct {
	dc      *code
	ac      *skipper
	quantum int
	mean    int // of the last block, in quanta
}

// Decode returns f as YCbCr. It reports false for a file that is damaged or not of the usual kind,
// both of which are left to a general decoder.
func Decode(a *raster.Arena, f *container.File) (raster.Image, bool) {
	if f.Chroma == (image.Point{}) {
		return raster.Image{}, false
	}
	h, ok := readHeader(f.Still)
	if !ok || len(h.frame) != 15 {
		return raster.Image{}, false
	}
	components, ok := h.components()
	if !ok {
		return raster.Image{}, false
	}
	size := image.Pt(f.Width+Shrink-1, f.Height+Shrink-1).Div(Shrink)
	m := raster.New(a, raster.YCbCr, size, f.Chroma)
	m.SpanX, m.SpanY = float64(f.Width)/Shrink, float64(f.Height)/Shrink

	r := reader{rest: h.coded, buffer: a.Bytes(len(h.coded) + overrun)}
	luma, cb, cr := m.Planes[0], m.Planes[1], m.Planes[2]
	interval := h.restart
	if interval == 0 {
		interval = cb.Width * cb.Height
	}
	for mcu := range cb.Width * cb.Height {
		if mcu%interval == 0 {
			if !r.nextInterval(mcu / interval) {
				return m, false
			}
			components[0].mean, components[1].mean, components[2].mean = 0, 0, 0
		}
		x, y := mcu%cb.Width, mcu/cb.Width
		for row := range f.Chroma.Y {
			for column := range f.Chroma.X { // an arena's planes have room for a last odd block
				luma.Pix[(y*f.Chroma.Y+row)*luma.Stride+x*f.Chroma.X+column] = r.block(&components[0])
			}
		}
		cb.Pix[y*cb.Stride+x] = r.block(&components[1])
		cr.Pix[y*cr.Stride+x] = r.block(&components[2])
		if r.damaged || r.position > r.length {
			return m, false
		}
	}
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
				h.dcQuantum[body[0]] = int(body[1])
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
func (h *header) components() (c [3]component, ok bool) {
	for i := range c {
		frame, scan := h.frame[6+3*i:], h.scan[1+2*i:]
		dc, ac := newCode(h.tables[scan[1]>>4]), newCode(h.tables[0x10|scan[1]&15])
		c[i] = component{dc: dc, quantum: h.dcQuantum[frame[2]&15]}
		if int(frame[0]) != i+1 || scan[0] != frame[0] || dc == nil || ac == nil || c[i].quantum == 0 {
			return c, false
		}
		if i > 0 && scan[1] == h.scan[2*i] {
			c[i].ac = c[i-1].ac
		} else {
			c[i].ac = newSkipper(ac)
		}
	}
	return c, true
}

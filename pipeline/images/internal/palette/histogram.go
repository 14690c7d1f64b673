// Package palette reduces a picture to at most 256 colours, with their opacity. It does not dither, which would make
// files heavier and animations flicker.
package palette

import (
	"encoding/binary"
	"image"

	"example.com/crawl/pipeline/images/internal/resample"
)

// MaxColours is the size of the largest palette.
const MaxColours = 256

// maxCells bounds the work of choosing a palette. Pictures with more colours have close ones counted together.
const maxCells = 1 << 15

// cellSet numbers colours in the order that they are met.
type cellSet struct {
	slots []uint16 // an open-addressed table of numbers plus one, with twice as many slots as colours can be added
	keys  []uint32
}

func newCellSet(limit int) *cellSet { return &cellSet{slots: make([]uint16, 2*limit)} }

// number returns the key's number, and false if it is new and the set is full. The limit is a power of two.
func (s *cellSet) number(key uint32) (int, bool) {
	const goldenRatio = 0x9e3779b1
	mask := uint32(len(s.slots) - 1)
	for slot := key * goldenRatio >> 16 & mask; ; slot = (slot + 1) & mask {
		switch n := int(s.slots[slot]); {
		case n != 0 && s.keys[n-1] == key:
			return n - 1, true
		case n != 0:
		case 2*len(s.keys) == len(s.slots):
			return 0, false
		default:
			s.keys = append(s.keys, key)
			s.slots[slot] = uint16(len(s.keys))
			return len(s.keys) - 1, true
		}
	}
}

// pixelAt returns a pixel of a row with red in the low byte. All fully transparent pixels are zero.
func pixelAt(row []byte, x, channels int) uint32 {
	if channels == 1 {
		return uint32(row[x])*0x010101 | 0xff<<24
	}
	pixel := binary.LittleEndian.Uint32(row[4*x:])
	if pixel>>24 == 0 {
		return 0
	}
	return pixel
}

// Count returns the number of colours in p, or MaxColours+1 if there are more than MaxColours.
func Count(p resample.Plane) int {
	set := newCellSet(MaxColours)
	for y := range p.Height {
		row, last := p.Row(y), uint32(1) // which is no pixel's value
		for x := range p.Width {
			pixel := pixelAt(row, x, p.Channels)
			if pixel == last {
				continue
			}
			last = pixel
			if _, ok := set.number(pixel); !ok {
				return MaxColours + 1
			}
		}
	}
	return len(set.keys)
}

// Histogram holds the colours of a picture, from which palettes of any size can be made.
type Histogram struct {
	size   image.Point
	cellOf []uint16 // for each pixel
	// sums holds red, green, blue and opacity added up, and the number of pixels, for each cell.
	// Cell 0 is for the fully transparent pixels.
	sums [][5]int
}

// NewHistogram counts the colours of p.
func NewHistogram(p resample.Plane) *Histogram {
	h := &Histogram{size: image.Pt(p.Width, p.Height), cellOf: make([]uint16, p.Width*p.Height)}
	droppedBits := 0
	for !h.fill(p, droppedBits) {
		droppedBits++
	}
	return h
}

// fill counts colours less their lowest bits, and reports false if they are too many.
func (h *Histogram) fill(p resample.Plane, droppedBits int) bool {
	dropped := uint32(1<<droppedBits-1) * 0x01010101
	set := newCellSet(maxCells)
	set.number(0)
	h.sums = append(h.sums[:0], [5]int{})
	for y := range p.Height {
		row, cells := p.Row(y), h.cellOf[y*p.Width:][:p.Width]
		for x := 0; x < len(cells); {
			pixel := pixelAt(row, x, p.Channels)
			key := pixel
			if pixel != 0 {
				key |= dropped
			}
			cell, ok := set.number(key)
			if !ok {
				return false
			}
			if cell == len(h.sums) {
				h.sums = append(h.sums, [5]int{})
			}
			run := 0
			for ; x < len(cells) && pixelAt(row, x, p.Channels) == pixel; x, run = x+1, run+1 {
				cells[x] = uint16(cell)
			}
			sum := &h.sums[cell]
			sum[0] += run * int(pixel&0xff)
			sum[1] += run * int(pixel>>8&0xff)
			sum[2] += run * int(pixel>>16&0xff)
			sum[3] += run * int(pixel>>24)
			sum[4] += run
		}
	}
	return true
}

package pngfast

import (
	"encoding/binary"
	"errors"
	"slices"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/resample"
)

// file is a PNG that this package can decode.
type file struct {
	width, height int
	depth         int
	colour        container.PNGColourType
	mayHaveAlpha  bool
	palette       [256][4]byte
	compressed    []byte // the IDAT chunks, joined
}

// step is the distance in bytes at which the row filters find the pixel to the
// left. It is 0 for an unknown colour type.
func (f *file) step() int {
	switch f.colour {
	case container.PNGGrey, container.PNGIndexed:
		return 1
	case container.PNGGreyAlpha:
		return 2
	case container.PNGRGB:
		return 3
	case container.PNGRGBA:
		return 4
	}
	return 0
}

// rowBytes is the length of a row without its filter byte.
func (f *file) rowBytes() int { return (f.width*f.step()*f.depth + 7) / 8 }

// Supports reports whether the PNG is of a kind that this package decodes.
func Supports(source *container.File) bool {
	png := source.PNG
	isIndexed := png.ColourType == container.PNGIndexed
	knownDepth := png.Depth == 8 || isIndexed && (png.Depth == 1 || png.Depth == 2 || png.Depth == 4)
	hasColourKey := png.Transparency != nil && !isIndexed
	return knownDepth && !hasColourKey && !png.Interlaced && (&file{colour: png.ColourType}).step() != 0 &&
		max(source.Width, source.Height) <= resample.MaxSide
}

// load makes f describe source, reusing f's memory. It keeps no reference to source.
func (f *file) load(source *container.File) error {
	png := source.PNG
	*f = file{
		width: source.Width, height: source.Height, depth: png.Depth, colour: png.ColourType, compressed: f.compressed[:0],
	}
	f.mayHaveAlpha = f.colour == container.PNGGreyAlpha || f.colour == container.PNGRGBA || png.Transparency != nil
	size := 0
	for _, part := range png.Data {
		size += len(part)
	}
	f.compressed = slices.Grow(f.compressed, size)
	for _, part := range png.Data {
		f.compressed = append(f.compressed, part...)
	}
	if f.colour != container.PNGIndexed {
		return nil
	}
	if len(png.Palette) == 0 || len(png.Palette)%3 != 0 || len(png.Palette)/3 > len(f.palette) {
		return errors.New("the palette is missing or malformed")
	}
	for i := range f.palette {
		f.palette[i][3] = 0xff // an index past the palette's end is opaque black, as in browsers
		if 3*i < len(png.Palette) {
			copy(f.palette[i][:3], png.Palette[3*i:])
		}
		if i < len(png.Transparency) {
			f.palette[i][3] = png.Transparency[i]
		}
	}
	return nil
}

// convert turns an unfiltered row, which has four bytes for each step, into
// pixels. RGB and RGBA rows are pixels already.
func (f *file) convert(out, wide []byte) {
	switch f.colour {
	case container.PNGGrey:
		for x := range out {
			out[x] = wide[4*x]
		}
	case container.PNGGreyAlpha:
		for i := 0; i < len(out); i += 4 {
			binary.LittleEndian.PutUint32(out[i:], uint32(wide[i])*0x010101|uint32(wide[i+1])<<24)
		}
	case container.PNGIndexed:
		depth := uint(f.depth)
		for x := range uint(f.width) {
			bit := x * depth
			*(*[4]byte)(out[4*x:]) = f.palette[wide[bit/8*4]<<(bit%8)>>(8-depth)]
		}
	}
}

func opaque(pixels []byte) bool {
	for i := 3; i < len(pixels); i += 4 {
		if pixels[i] != 0xff {
			return false
		}
	}
	return true
}

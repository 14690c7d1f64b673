package container

import (
	"cmp"
	"image"
	"slices"
	"time"
)

// pngFrames yields as many frames as the acTL chunk announced.
func (f *File) pngFrames(yield func(Frame) bool) {
	var header, control, pixels []byte
	left := f.FrameCount
	for c := range pngChunks(f.Data) {
		switch c.name {
		case "IHDR":
			header = c.body
		case "IDAT":
			pixels = append(pixels, c.body...)
		case "fdAT":
			pixels = append(pixels, from(c.body, 4)...)
		case "fcTL":
			if control != nil {
				left--
				if !yield(f.pngFrame(header, control, pixels)) || left == 0 {
					return
				}
			}
			control, pixels = c.body, nil
		}
	}
	yield(f.pngFrame(header, control, pixels))
}

// pngFrame takes the bodies of the IHDR chunk and of the frame's fcTL chunk, and its compressed rows.
func (f *File) pngFrame(header, control, pixels []byte) Frame {
	var size [8]byte
	copy(size[:], from(control, 4))
	still := appendPNGChunk([]byte(pngSignature), "IHDR", slices.Concat(size[:], header[8:]))
	if f.PNG.Palette != nil {
		still = appendPNGChunk(still, "PLTE", f.PNG.Palette)
	}
	if f.PNG.Transparency != nil {
		still = appendPNGChunk(still, "tRNS", f.PNG.Transparency)
	}
	ticks, ticksPerSecond := bigEndian(control, 20, 2), cmp.Or(bigEndian(control, 22, 2), 100)
	return Frame{
		Still:    appendPNGChunk(appendPNGChunk(still, "IDAT", pixels), "IEND", nil),
		Origin:   image.Pt(bigEndian(control, 12, 4), bigEndian(control, 16, 4)),
		Duration: time.Duration(ticks) * time.Second / time.Duration(ticksPerSecond),
		Disposal: Disposal(bigEndian(control, 24, 1)),
		Blend:    bigEndian(control, 25, 1) == 1,
	}
}

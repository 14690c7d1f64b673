package codec

import (
	"errors"
	"math/bits"

	"golang.org/x/image/bmp"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
	"example.com/crawl/pipeline/images/internal/resample"
)

// decodeBMP leaves plain pixels to x/image/bmp, which reads neither runs nor bit fields.
func decodeBMP(a *raster.Arena, f *container.File) (raster.Image, error) {
	var m raster.Image
	var err error
	if f.BMP.RunLength || f.BMP.Masks != [4]uint32{} {
		m, err = decodePackedBMP(a, f)
	} else {
		m, err = decodeChecked(a, f, bmp.DecodeConfig, bmp.Decode)
	}
	if errors.Is(err, bmp.ErrUnsupported) {
		return m, container.UnsupportedError("it has an unusual header or compression")
	}
	if err == nil && m.Transparent() {
		ignoreUnusedAlpha(&m.Planes[0])
	}
	return m, err
}

// ignoreUnusedAlpha makes p opaque if it is transparent throughout, as browsers do: many programs leave alpha zero.
func ignoreUnusedAlpha(p *resample.Plane) {
	for i := 3; i < len(p.Pix); i += 4 {
		if p.Pix[i] != 0 {
			return
		}
	}
	for i := 3; i < len(p.Pix); i += 4 {
		p.Pix[i] = 255
	}
	p.Alpha = false
}

func decodePackedBMP(a *raster.Arena, f *container.File) (raster.Image, error) {
	p := resample.NewPlane(nil, f.Width, f.Height, 4)
	storedRow := func(y int) []byte {
		if f.BMP.TopDown {
			return p.Row(y)
		}
		return p.Row(p.Height - 1 - y)
	}
	read := readBitFields
	if f.BMP.RunLength {
		read = readRuns
	}
	if err := read(f, storedRow); err != nil {
		return raster.Image{}, err
	}
	return raster.FromImage(a, p.Image()), nil
}

func readBitFields(f *container.File, storedRow func(y int) []byte) error {
	step := f.BMP.Depth / 8
	stride := (f.Width*step + 3) &^ 3
	if len(f.BMP.Rows) < stride*f.Height {
		return container.ErrCutShort
	}
	for y := range f.Height {
		src, dst := f.BMP.Rows[y*stride:], storedRow(y)
		for x := range f.Width {
			var pixel uint32
			for i, b := range src[x*step:][:step] {
				pixel |= uint32(b) << (8 * i)
			}
			for channel, mask := range f.BMP.Masks {
				dst[4*x+channel] = 255
				if shift := bits.TrailingZeros32(mask); mask != 0 {
					dst[4*x+channel] = byte(uint64(pixel&mask>>shift) * 255 / uint64(mask>>shift))
				}
			}
		}
	}
	return nil
}

// readRuns leaves transparent the pixels that the runs step over.
func readRuns(f *container.File, storedRow func(y int) []byte) error {
	const endOfRow, endOfPicture, jump = 0, 1, 2
	var x, y int
	// draw takes the indexes of count pixels from packed, which it repeats if it is one byte.
	draw := func(count int, packed []byte) {
		for i := range min(count, f.Width-x) {
			index := int(packed[i*f.BMP.Depth/8%len(packed)])
			if f.BMP.Depth == 4 {
				index = index >> (4 - 4*(i%2)) & 15
			}
			var entry [4]byte
			copy(entry[:], f.BMP.Palette[min(4*index, len(f.BMP.Palette)):])
			copy(storedRow(y)[4*(x+i):], []byte{entry[2], entry[1], entry[0], 255})
		}
		x += count
	}
	for rest := f.BMP.Rows; y < f.Height; {
		if len(rest) < 2 {
			return container.ErrCutShort
		}
		count, code, length := int(rest[0]), int(rest[1]), 2
		if count == 0 && code == jump {
			length = 4
		} else if count == 0 && code > jump {
			length += (code*f.BMP.Depth + 15) / 16 * 2
		}
		switch {
		case len(rest) < length:
			return container.ErrCutShort
		case count > 0:
			draw(count, rest[1:2])
		case code == endOfRow:
			x, y = 0, y+1
		case code == endOfPicture:
			return nil
		case code == jump:
			x, y = x+int(rest[2]), y+int(rest[3])
		default:
			draw(code, rest[2:length])
		}
		rest = rest[length:]
	}
	return nil
}

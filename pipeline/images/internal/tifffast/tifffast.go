// Package tifffast decodes TIFF files of 8 or 16 bits a sample: grey, RGB or CMYK, in strips or tiles.
// x/image/tiff reads no CMYK, JPEG compression or separate planes, and is several times slower on LZW.
package tifffast

import (
	"encoding/binary"
	"errors"
	"image"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/native"
	"example.com/crawl/pipeline/images/internal/raster"
	"example.com/crawl/pipeline/images/internal/resample"
)

// Supports reports whether the TIFF is of a kind that this package decodes.
func Supports(f *container.File) bool {
	t := f.TIFF
	if t.Depth != 8 && t.Depth != 16 || t.Samples < f.Components || t.Predictor > predictorHorizontal {
		return false
	}
	if t.IsJPEG() {
		knownColours := t.Photometric == container.TIFFGrey || t.Photometric == container.TIFFRGB ||
			t.Photometric == container.TIFFYCbCr
		return knownColours && t.Samples == f.Components && (!t.Planar || t.Samples == 1)
	}
	switch t.Compression {
	case compressionNone, compressionLZW, compressionDeflate, compressionOldDeflate, compressionPackBits:
		return t.Photometric <= container.TIFFRGB || t.Photometric == container.TIFFCMYK
	default:
		return false
	}
}

// Codecs are the decoders that a TIFF's blocks may need.
type Codecs struct {
	// Deflate may be nil.
	Deflate *native.Deflate
	// JPEG decodes a file at full size.
	JPEG func(a *raster.Arena, f *container.File) (raster.Image, error)
}

type decoder struct {
	container.TIFFImage
	codecs     Codecs
	components int // samples that are colours
	hasAlpha   bool
	out        resample.Plane
	buffer     []byte       // a decompressed block
	jpegArena  raster.Arena // for one block at a time
}

// Decode decodes the first page of a file that this package [Supports].
func Decode(a *raster.Arena, f *container.File, codecs Codecs) (raster.Image, error) {
	d := &decoder{TIFFImage: f.TIFF, codecs: codecs, components: f.Components}
	d.hasAlpha = d.Samples > f.Components && f.Components != 4 && d.ExtraSample != 0
	channels := 4
	if f.Components == 1 && !d.hasAlpha {
		channels = 1
	}
	d.out = a.Plane(f.Width, f.Height, channels)
	d.buffer = a.Bytes(lzwRoom + d.rowBytes()*d.Block.Y)
	if err := d.readBlocks(f.Data); err != nil {
		return raster.Image{}, err
	}
	switch {
	case f.Components == 4:
		return raster.SplitCMYK(a, d.out, 255), nil
	case d.hasAlpha && d.ExtraSample == container.TIFFPremultipliedAlpha:
		return raster.FromImage(a, (*image.RGBA)(d.out.Image().(*image.NRGBA))), nil
	case d.hasAlpha:
		return raster.FromImage(a, d.out.Image()), nil // finds out whether it is opaque
	default:
		return raster.FromPlane(d.out), nil
	}
}

// blockSamples is the number of samples that a block holds for each pixel.
func (d *decoder) blockSamples() int {
	if d.Planar {
		return 1
	}
	return d.Samples
}

func (d *decoder) rowBytes() int { return d.Block.X * d.blockSamples() * d.Depth / 8 }

func (d *decoder) readBlocks(file []byte) error {
	index, allowance := 0, 64*len(file) // blocks may share their data, but not so often that it takes hours
	for sample := 0; sample < d.Samples; sample += d.blockSamples() {
		for y := 0; y < d.out.Height; y += d.Block.Y {
			for x := 0; x < d.out.Width; x += d.Block.X {
				start, length := d.Offsets.At(index), d.Lengths.At(index)
				index++
				allowance -= length
				if length == 0 || start+length > len(file) {
					return container.ErrCutShort
				}
				if allowance < 0 {
					return errors.New("its strips or tiles overlap")
				}
				area := image.Rect(x, y, min(x+d.Block.X, d.out.Width), min(y+d.Block.Y, d.out.Height))
				if err := d.readBlock(d.out.Crop(area), file[start:start+length], sample); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// readBlock decodes a block whose samples start with the one numbered first.
func (d *decoder) readBlock(dst resample.Plane, packed []byte, first int) error {
	if d.IsJPEG() {
		return d.readJPEGBlock(dst, packed)
	}
	rows, err := d.decompress(packed, d.rowBytes()*dst.Height)
	if err != nil {
		return err
	}
	predicted := d.Predictor == predictorHorizontal && d.Compression != compressionNone &&
		d.Compression != compressionPackBits
	for y := range dst.Height {
		row := rows[y*d.rowBytes():]
		if d.Depth == 8 && d.blockSamples() == 3 && d.components == 3 {
			copyRGB(dst.Row(y), row, predicted)
			continue
		}
		for i := range d.blockSamples() {
			d.copySample(dst.Row(y), row[i*d.Depth/8:], first+i, predicted)
		}
		if first == 0 {
			d.completeRow(dst.Row(y))
		}
	}
	return nil
}

// copyRGB is the fast way for the commonest kind of row. If predicted, src holds differences from the pixel before.
func copyRGB(dst, src []byte, predicted bool) {
	var r, g, b, carry byte
	if predicted {
		carry = 0xff
	}
	for ; len(dst) >= 4 && len(src) >= 3; dst, src = dst[4:], src[3:] {
		r, g, b = r&carry+src[0], g&carry+src[1], b&carry+src[2]
		binary.LittleEndian.PutUint32(dst, uint32(r)|uint32(g)<<8|uint32(b)<<16|0xff<<24)
	}
}

// copySample copies one sample of each pixel in a row to its channel, if it has one.
func (d *decoder) copySample(dst, src []byte, sample int, predicted bool) {
	channel := sample
	if d.hasAlpha && sample == d.components {
		channel = 3
	} else if sample >= d.components {
		return
	}
	step := d.blockSamples() * d.Depth / 8
	var value, carry uint16
	if predicted {
		carry = 0xffff
	}
	for to, at := channel, 0; to < len(dst); to, at = to+d.out.Channels, at+step {
		stored := uint16(src[at]) << 8
		if d.Depth == 16 && d.BigEndian {
			stored = binary.BigEndian.Uint16(src[at:])
		} else if d.Depth == 16 {
			stored = binary.LittleEndian.Uint16(src[at:])
		}
		value = value&carry + stored
		dst[to] = byte(value >> 8)
	}
}

// completeRow sets what follows from a row's first sample: grey in every colour, or the opacity of RGB.
func (d *decoder) completeRow(row []byte) {
	for x := 0; x < len(row); x += d.out.Channels {
		if d.Photometric == container.TIFFWhiteIsZero {
			row[x] = ^row[x]
		}
		if d.components == 1 && d.hasAlpha {
			row[x+1], row[x+2] = row[x], row[x]
		} else if d.components == 3 && !d.hasAlpha {
			row[x+3] = 0xff
		}
	}
}

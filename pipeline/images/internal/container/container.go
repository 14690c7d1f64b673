// Package container reads what image files say about themselves, and rewrites them without their
// metadata. It decodes no pixels.
package container

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
)

// Format is an image file format.
type Format string

// The formats that [Read] understands.
const (
	JPEG Format = "jpeg"
	PNG  Format = "png"
	GIF  Format = "gif"
	WebP Format = "webp"
	AVIF Format = "avif"
)

// File is an image file and the facts in its headers.
type File struct {
	Format        Format
	Data          []byte
	Width, Height int // as stored, before Orientation applies
	Orientation   Orientation
	Colour        Colour
	Components    int // 1 for grey, 3 for colour, 4 for CMYK
	Animated      bool

	// Still is a file for a decoder: the first frame, with the faults that browsers tolerate repaired.
	Still []byte
	// PNG is set for that format.
	PNG PNGImage
	// Frame is where a WebP's Still lies on the canvas.
	Frame image.Rectangle
	// Progressive is set for a JPEG whose decoder holds every coefficient, whatever the scale.
	Progressive bool
	// Chroma is how many pixels share a colour sample in a JPEG of the usual layouts, and zero in others.
	Chroma image.Point
	// LossyOpaque is set for a WebP that is lossy and has no alpha. Its pixels are limited-range YCbCr.
	LossyOpaque bool
	// Alpha is set for an AVIF with an auxiliary image.
	Alpha bool
}

// Colour is a file's colour space. The zero value is sRGB.
type Colour struct {
	ICC []byte // overrides the other fields
	// Gamma is the exponent from stored values to light. Zero means sRGB's curve.
	Gamma float64
	// Primaries holds x and y of white, red, green and blue. Zero means sRGB's.
	Primaries [8]float64
}

// ErrWrongSize is for a decoder that finds another size than [Read] did. Limits were checked against the latter.
var ErrWrongSize = errors.New("the picture is not of the size in its header")

// ErrCutShort means that a file ends before its last pixel.
var ErrCutShort = errors.New("the file is cut short")

// Sniff recognises a format by a file's first bytes.
func Sniff(head []byte) (Format, bool) {
	switch {
	case hasPrefix(head, "\xff\xd8\xff"):
		return JPEG, true
	case hasPrefix(head, pngSignature):
		return PNG, true
	case hasPrefix(head, "GIF87a"), hasPrefix(head, "GIF89a"):
		return GIF, true
	case hasPrefix(head, "RIFF") && hasPrefix(from(head, 8), "WEBP"):
		return WebP, true
	case HasBrand(head, "avif", "avis"):
		return AVIF, true
	}
	return "", false
}

// Read reads the headers of data, which [Sniff] found to be of the given format.
func Read(format Format, data []byte) (*File, error) {
	f := &File{Format: format, Data: data, Still: data, Components: 3}
	var err error
	switch format {
	case JPEG:
		err = f.readJPEG()
	case PNG:
		err = f.readPNG()
	case GIF:
		err = f.readGIF()
	case WebP:
		err = f.readWebP()
	case AVIF:
		f.readAVIF()
	}
	if err == nil && (f.Width <= 0 || f.Height <= 0) {
		err = errors.New("the header gives no size")
	}
	return f, err
}

// Stripped returns a copy of the file with only what draws it: pixels, colour space and animation.
// EXIF goes, and Orientation with it. It returns nil if the metadata cannot be taken out.
func (f *File) Stripped() []byte {
	switch f.Format {
	case JPEG:
		return stripJPEG(f.Still)
	case PNG:
		return stripPNG(f.Data)
	case GIF:
		return stripGIF(f.Data)
	case WebP:
		return stripWebP(f.Data)
	default:
		return stripAVIF(f.Data)
	}
}

// codedPrimaries returns the wide gamuts among the colour primaries of ITU-T H.273.
func codedPrimaries(code int) [8]float64 {
	switch code {
	case 9: // BT.2020
		return [8]float64{0.3127, 0.3290, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046}
	case 12: // Display P3
		return [8]float64{0.3127, 0.3290, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}
	default:
		return [8]float64{}
	}
}

func hasPrefix(b []byte, prefix string) bool { return bytes.HasPrefix(b, []byte(prefix)) }

// from is b[at:], and empty past the end.
func from(b []byte, at int) []byte { return b[min(at, len(b)):] }

// bigEndian reads an n-byte number at an offset. Bytes past the end read as zero, so a header that
// is cut short yields no size instead of a panic.
func bigEndian(b []byte, at, n int) int {
	var word [4]byte
	copy(word[4-n:], from(b, at))
	return int(binary.BigEndian.Uint32(word[:]))
}

// littleEndian is [bigEndian] for the other byte order.
func littleEndian(b []byte, at, n int) int {
	var word [4]byte
	copy(word[:n], from(b, at))
	return int(binary.LittleEndian.Uint32(word[:]))
}

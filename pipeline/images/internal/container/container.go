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
	HEIC Format = "heic"
	TIFF Format = "tiff"
	BMP  Format = "bmp"
	SVG  Format = "svg"
)

// File is an image file and the facts in its headers.
type File struct {
	Format        Format
	Data          []byte
	Width, Height int // as stored, before Orientation applies
	Orientation   Orientation
	Colour        Colour
	Components    int // 1 for grey, 3 for colour, 4 for CMYK
	// FrameCount is above one for an animation. Plays is how often that is shown, or zero for ever.
	FrameCount, Plays int

	// Still is a file for a decoder: the first frame, with the faults that browsers tolerate repaired.
	Still []byte
	// PNG, TIFF and BMP are set for those formats.
	BMP  BMPImage
	PNG  PNGImage
	TIFF TIFFImage
	// Frame is where a WebP's Still lies on the canvas.
	Frame image.Rectangle
	// Progressive and Lossless are set for a JPEG of those kinds. MultiScan is set for any JPEG whose first scan is
	// not the whole picture: its decoder holds every coefficient, whatever the scale.
	Progressive, Lossless, MultiScan bool
	// Chroma is how many pixels share a colour sample in a JPEG of the usual layouts, and zero in others.
	Chroma image.Point
	// LossyOpaque is set for a WebP that is lossy and has no alpha. Its pixels are limited-range YCbCr.
	LossyOpaque bool
	// Alpha is set for an AVIF or HEIC with an alpha image.
	Alpha bool
	// HighDepth is set for an AVIF with more than 8 bits a sample.
	HighDepth bool
	// Video describes the YCbCr of an AVIF or HEIC.
	Video VideoCoding
}

// Animated reports whether the file has more than one frame.
func (f *File) Animated() bool { return f.FrameCount > 1 }

// MayBeTransparent reports false if the header rules out transparency.
func (f *File) MayBeTransparent() bool {
	switch f.Format {
	case JPEG:
		return false
	case AVIF, HEIC:
		return f.Alpha
	case PNG:
		return f.PNG.ColourType >= PNGGreyAlpha || f.PNG.Transparency != nil
	case TIFF:
		return f.TIFF.ExtraSample != 0
	default:
		return true
	}
}

// Pixels returns the number of pixels in the picture, or in one frame of an animation.
func (f *File) Pixels() int64 { return int64(f.Width) * int64(f.Height) }

// UnsupportedError names a valid feature of a format that cannot be read here.
type UnsupportedError string

func (e UnsupportedError) Error() string { return string(e) }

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
	case hasBrand(head, "avif", "avis"):
		return AVIF, true
	case hasBrand(head, "heic", "heix", "heim", "heis", "hevc", "hevx"):
		return HEIC, true
	case hasPrefix(head, "II*\x00"), hasPrefix(head, "MM\x00*"):
		return TIFF, true
	case isBMP(head):
		return BMP, true
	case isSVG(head):
		return SVG, true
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
	case AVIF, HEIC:
		f.readHEIF()
	case TIFF:
		err = f.readTIFF()
	case BMP:
		f.readBMP()
	case SVG:
		return f, f.readSVG()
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
	case AVIF:
		return stripAVIF(f.Data)
	default:
		return nil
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

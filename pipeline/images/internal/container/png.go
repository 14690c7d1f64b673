package container

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"math"
	"slices"
)

const (
	pngSignature = "\x89PNG\r\n\x1a\n"
	// maxProfileBytes bounds an inflated ICC profile. Printer profiles, the largest, take a few megabytes.
	maxProfileBytes = 8 << 20
)

// chunk is a part of a PNG, WebP or AVIF file.
type chunk struct {
	name        string
	whole, body []byte
}

// PNGColourType is the header's field of that name.
type PNGColourType byte

// The colour types.
const (
	PNGGrey      PNGColourType = 0
	PNGRGB       PNGColourType = 2
	PNGIndexed   PNGColourType = 3
	PNGGreyAlpha PNGColourType = 4
	PNGRGBA      PNGColourType = 6
)

// PNGImage holds the chunks of a PNG file that make up its pixels.
type PNGImage struct {
	Depth      int // bits in a sample
	ColourType PNGColourType
	Interlaced bool
	// Palette and Transparency are the bodies of the PLTE and tRNS chunks, and Data those of the IDAT chunks.
	Palette, Transparency []byte
	Data                  [][]byte
}

// pngChunks yields the chunks before IEND, each with whether its checksum is right.
func pngChunks(data []byte) iter.Seq2[chunk, bool] {
	return func(yield func(chunk, bool) bool) {
		for rest := from(data, len(pngSignature)); ; {
			end := 8 + bigEndian(rest, 0, 4)
			if end+4 > len(rest) {
				return
			}
			c := chunk{string(rest[4:8]), rest[:end+4], rest[8:end]}
			intact := int(crc32.ChecksumIEEE(rest[4:end])) == bigEndian(rest, end, 4)
			if c.name == "IEND" || !yield(c, intact) {
				return
			}
			rest = rest[end+4:]
		}
	}
}

func (f *File) readPNG() error {
	var optional []chunk
	frames, awaitsPixels := 0, false // of an animation
	size := len(pngSignature) + 12   // with IEND
	for c, intact := range pngChunks(f.Data) {
		isOptional := c.name[0] >= 'a'
		switch {
		case !intact && isOptional:
			continue
		case !intact:
			return fmt.Errorf("chunk %q has a bad checksum", c.name)
		case (c.name == "IHDR") != (f.Width == 0):
			return fmt.Errorf("chunk %q is out of place", c.name)
		case c.name == "IHDR":
			if len(c.body) != 13 || c.body[10] != 0 || c.body[11] != 0 {
				return errors.New("the header is malformed")
			}
			f.Width, f.Height = bigEndian(c.body, 0, 4), bigEndian(c.body, 4, 4)
			f.PNG = PNGImage{Depth: int(c.body[8]), ColourType: PNGColourType(c.body[9]), Interlaced: c.body[12] != 0}
			f.Components = 1 + int(f.PNG.ColourType&PNGRGB)
		case c.name == "IDAT":
			f.PNG.Data = append(f.PNG.Data, c.body)
			awaitsPixels = false
		case c.name == "fcTL":
			frames++
			awaitsPixels = true
		case c.name == "fdAT":
			awaitsPixels = false
		case f.PNG.Data != nil: // browsers draw as they read, so they heed only what comes before the pixels
		case c.name == "PLTE":
			f.PNG.Palette = c.body
		case c.name == "tRNS":
			f.PNG.Transparency = c.body
		default:
			optional = append(optional, c)
		}
		size += len(c.whole)
	}
	if f.PNG.Data == nil {
		return ErrCutShort
	}
	f.readPNGOptions(optional)
	if frames < f.FrameCount || awaitsPixels {
		return ErrCutShort
	}
	if size != len(f.Data) { // a damaged optional chunk, or an irregular end
		f.Still = stripPNG(f.Data)
	}
	return nil
}

func (f *File) readPNGOptions(chunks []chunk) {
	var coded, tagged *Colour // cICP comes before iCCP and sRGB, and these before gAMA and cHRM
	for _, c := range chunks {
		switch c.name {
		case "acTL":
			f.FrameCount, f.Plays = bigEndian(c.body, 0, 4), bigEndian(c.body, 4, 4)
		case "eXIf":
			f.Orientation = exifOrientation(c.body)
		case "cICP":
			coded = &Colour{Primaries: codedPrimaries(bigEndian(c.body, 0, 1))}
		case "iCCP":
			tagged = &Colour{ICC: inflateProfile(c.body)}
		case "sRGB":
			if tagged == nil {
				tagged = &Colour{}
			}
		case "gAMA":
			// Programs write 1/2.2 to mean sRGB.
			if gamma := 1e5 / float64(bigEndian(c.body, 0, 4)); gamma < 100 && math.Abs(gamma/2.2-1) > 0.05 {
				f.Colour.Gamma = gamma
			}
		case "cHRM":
			for i := range f.Colour.Primaries {
				f.Colour.Primaries[i] = float64(bigEndian(c.body, 4*i, 4)) / 1e5
			}
		}
	}
	if coded != nil {
		f.Colour = *coded
	} else if tagged != nil {
		f.Colour = *tagged
	}
}

// inflateProfile unpacks an iCCP chunk. A damaged profile counts as none.
func inflateProfile(body []byte) []byte {
	_, packed, _ := bytes.Cut(body, []byte{0, 0})
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil
	}
	profile, err := io.ReadAll(io.LimitReader(r, maxProfileBytes))
	if err != nil {
		return nil
	}
	return profile
}

func stripPNG(data []byte) []byte {
	out := append(make([]byte, 0, len(data)), pngSignature...)
	kept := []string{"IHDR", "PLTE", "tRNS", "IDAT", "gAMA", "cHRM", "sRGB", "iCCP", "cICP", "acTL", "fcTL", "fdAT"}
	for c, intact := range pngChunks(data) {
		if intact && slices.Contains(kept, c.name) {
			out = append(out, c.whole...)
		}
	}
	return appendPNGChunk(out, "IEND", nil)
}

// WrapPNG makes a PNG file of 8-bit samples from its filtered and compressed rows.
func WrapPNG(width, height int, colourType PNGColourType, rows []byte) []byte {
	header := binary.BigEndian.AppendUint32(nil, uint32(width))
	header = binary.BigEndian.AppendUint32(header, uint32(height))
	out := append(make([]byte, 0, len(rows)+64), pngSignature...)
	out = appendPNGChunk(out, "IHDR", append(header, 8, byte(colourType), 0, 0, 0))
	out = appendPNGChunk(out, "IDAT", rows)
	return appendPNGChunk(out, "IEND", nil)
}

func appendPNGChunk(out []byte, name string, body []byte) []byte {
	out = binary.BigEndian.AppendUint32(out, uint32(len(body)))
	start := len(out)
	out = append(append(out, name...), body...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[start:]))
}

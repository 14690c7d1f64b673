package container

import (
	"bytes"
	"iter"
	"slices"
	"time"
)

// hasBrand reports whether head starts an ISO base media file that lists one of the brands.
func hasBrand(head []byte, brands ...string) bool {
	if !hasPrefix(from(head, 4), "ftyp") {
		return false
	}
	for brand := range slices.Chunk(from(head[:min(bigEndian(head, 0, 4), len(head))], 8), 4) {
		if slices.Contains(brands, string(brand)) {
			return true
		}
	}
	return false
}

func boxes(rest []byte) iter.Seq[chunk] {
	return func(yield func(chunk) bool) {
		for {
			start, end := 8, bigEndian(rest, 0, 4)
			switch end {
			case 0:
				end = len(rest)
			case 1:
				start, end = 16, bigEndian(rest, 12, 4)
			}
			if end < start || end > len(rest) || !yield(chunk{string(rest[4:8]), rest[:end], rest[start:end]}) {
				return
			}
			rest = rest[end:]
		}
	}
}

// box returns the body of the first box with the name, or nil.
func box(data []byte, name string) []byte {
	for b := range boxes(data) {
		if b.name == name {
			return b.body
		}
	}
	return nil
}

// VideoCoding says how an AVIF or HEIC stores colours as YCbCr. The zero value is JPEG's way.
type VideoCoding struct {
	// Matrix is the matrix coefficients of ITU-T H.273, or zero if the file gives none.
	Matrix int
	// LimitedRange means that black is 16 and white 235.
	LimitedRange bool
}

// readHEIF reads the properties of the primary item of an AVIF or HEIC (ISO/IEC 23008-12). EXIF turns neither.
func (f *File) readHEIF() {
	meta := from(box(f.Data, "meta"), 4)
	properties := slices.Collect(boxes(box(box(meta, "iprp"), "ipco")))
	f.Alpha = slices.ContainsFunc(properties, isAlphaProperty)
	f.HighDepth = slices.ContainsFunc(properties, func(p chunk) bool {
		return p.name == "av1C" && bigEndian(p.body, 2, 1)&0x40 != 0
	})
	for _, index := range primaryProperties(meta) {
		if index >= 1 && index <= len(properties) {
			f.readHEIFProperty(properties[index-1])
		}
	}
	if f.Format == HEIC { // its decoders return the picture upright
		f.Width, f.Height = f.Orientation.Upright(f.Width, f.Height)
		f.Orientation = Orientation{}
		return
	}
	for entry := range slices.Chunk(avifTimes(f.Data), 8) {
		f.FrameCount += bigEndian(entry, 0, 4)
	}
}

// isAlphaProperty tells alpha from the other auxiliary images, such as a phone's depth map.
func isAlphaProperty(p chunk) bool {
	return p.name == "auxC" &&
		(bytes.Contains(p.body, []byte(":auxiliary:alpha")) || bytes.Contains(p.body, []byte("hevc:2015:auxid:1")))
}

func (f *File) readHEIFProperty(p chunk) {
	switch p.name {
	case "ispe":
		f.Width, f.Height = bigEndian(p.body, 4, 4), bigEndian(p.body, 8, 4)
	case "clap":
		if f.Format == HEIC { // libavif does not crop
			fraction := func(at int) int { return bigEndian(p.body, at, 4) / max(bigEndian(p.body, at+4, 4), 1) }
			f.Width, f.Height = f.Orientation.Upright(fraction(0), fraction(8))
		}
	case "irot":
		for range bigEndian(p.body, 0, 1) & 3 {
			f.Orientation = f.Orientation.turnedLeft()
		}
	case "imir":
		f.Orientation = f.Orientation.mirrored(bigEndian(p.body, 0, 1)&1 == 1)
	case "colr":
		if !hasPrefix(p.body, "nclx") {
			f.Colour.ICC = from(p.body, 4)
			return
		}
		f.Colour.Primaries = codedPrimaries(bigEndian(p.body, 4, 2))
		f.Video = VideoCoding{Matrix: bigEndian(p.body, 8, 2), LimitedRange: bigEndian(p.body, 10, 1)&0x80 == 0}
	}
}

// HasCroppedSize reports whether a decoded HEIC is of the size in its header. A crop is given in fractions, which
// decoders round in different ways.
func (f *File) HasCroppedSize(width, height int) bool {
	return min(width, height) > 0 && max(width-f.Width, f.Width-width, height-f.Height, f.Height-height) <= 1
}

// avifMedia returns the media box of an animation's first track.
func avifMedia(data []byte) []byte { return box(box(box(data, "moov"), "trak"), "mdia") }

// avifTimes returns an animation's timing: pairs of a number of frames and the ticks that each lasts.
func avifTimes(data []byte) []byte {
	return from(box(box(box(avifMedia(data), "minf"), "stbl"), "stts"), 8)
}

// avifFrames yields only the frames' durations, since the decoder composes the frames itself.
func (f *File) avifFrames(yield func(Frame) bool) {
	header := box(avifMedia(f.Data), "mdhd")
	ticksPerSecond := max(bigEndian(header, 12+8*bigEndian(header, 0, 1), 4), 1)
	for entry := range slices.Chunk(avifTimes(f.Data), 8) {
		duration := time.Duration(bigEndian(entry, 4, 4)) * time.Second / time.Duration(ticksPerSecond)
		for range bigEndian(entry, 0, 4) {
			if !yield(Frame{Duration: duration}) {
				return
			}
		}
	}
}

// primaryProperties lists the primary item's properties in the order that they apply, counting from 1.
func primaryProperties(meta []byte) []int {
	idLen := func(fullBox []byte) int { return 2 + 2*min(bigEndian(fullBox, 0, 1), 1) }
	pitm, ipma := box(meta, "pitm"), box(box(meta, "iprp"), "ipma")
	primary := bigEndian(pitm, 4, idLen(pitm))
	indexLen := 1 + bigEndian(ipma, 3, 1)&1
	for entry := from(ipma, 8); len(entry) > 0; {
		count, list := bigEndian(entry, idLen(ipma), 1), from(entry, idLen(ipma)+1)
		if bigEndian(entry, 0, idLen(ipma)) == primary {
			indexes := make([]int, count)
			for i := range indexes {
				indexes[i] = bigEndian(list, i*indexLen, indexLen) &^ (1 << (8*indexLen - 1)) // less the "essential" bit
			}
			return indexes
		}
		entry = from(list, count*indexLen)
	}
	return nil
}

// stripAVIF returns nil for a file with metadata, since taking an item out would move every offset in the file.
func stripAVIF(data []byte) []byte {
	for _, sign := range []string{"Exif", "application/rdf+xml", "xmpmeta", "udta"} {
		if bytes.Contains(data, []byte(sign)) {
			return nil
		}
	}
	return bytes.Clone(data)
}

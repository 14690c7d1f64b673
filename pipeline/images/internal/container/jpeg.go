package container

import (
	"bytes"
	"image"
	"image/jpeg"
	"iter"
	"slices"
)

// JPEG markers (ITU-T T.81, table B.1).
const (
	markerSOF0  = 0xc0
	markerDHT   = 0xc4
	markerDAC   = 0xcc
	markerSOF15 = 0xcf
	markerRST0  = 0xd0
	markerSOI   = 0xd8
	markerEOI   = 0xd9
	markerSOS   = 0xda
	markerAPP0  = 0xe0
	markerAPP1  = 0xe1
	markerAPP2  = 0xe2
	markerAPP14 = 0xee

	jpegStart = "\xff\xd8"
	jpegEnd   = "\xff\xd9"
	iccPrefix = "ICC_PROFILE\x00"
)

// Segment is a JPEG marker with its length and body.
type Segment struct {
	Marker     byte
	Start, End int // in the file
	Body       []byte
}

// Segments yields a JPEG's segments up to the end of the first image. Like a browser it steps over stray bytes.
func Segments(data []byte) iter.Seq[Segment] {
	return func(yield func(Segment) bool) {
		for at := nextMarker(data, min(len(jpegStart), len(data))); at+4 <= len(data) && data[at+1] != markerEOI; {
			end := at + 2 + max(bigEndian(data, at+2, 2), 2)
			if end > len(data) || !yield(Segment{data[at+1], at, end, data[at+4 : end]}) {
				return
			}
			at = nextMarker(data, end)
		}
	}
}

// nextMarker finds the next marker that is no part of a scan's coded data, or else the end of data.
func nextMarker(data []byte, at int) int {
	for {
		i := bytes.IndexByte(data[at:], 0xff)
		if i < 0 || at+i+1 == len(data) {
			return len(data)
		}
		at += i + 1
		if m := data[at]; m >= markerSOF0 && m != 0xff && (m < markerRST0 || m > markerSOI) {
			return at - 1
		}
	}
}

func (f *File) readJPEG() error {
	var profile [][]byte // each part starts with its number and the count of parts
	var hasExif, hasTables, hasGaps bool
	end := len(jpegStart)
	for s := range Segments(f.Data) {
		hasGaps, end = hasGaps || s.Start != end, s.End
		switch {
		case s.Marker == markerAPP1 && hasPrefix(s.Body, exifPrefix) && !hasExif:
			f.Orientation, hasExif = exifOrientation(s.Body), true
		case s.Marker == markerAPP2 && hasPrefix(s.Body, iccPrefix) && len(s.Body) > len(iccPrefix)+2:
			profile = append(profile, s.Body[len(iccPrefix):])
		case s.Marker == markerDHT || s.Marker == markerDAC:
			hasTables = true
		case s.Marker <= markerSOF15 && f.Width == 0:
			f.readJPEGFrame(s)
		case s.Marker == markerSOS:
			f.MultiScan = f.Progressive || bigEndian(s.Body, 0, 1) < f.Components
			slices.SortFunc(profile, bytes.Compare)
			for _, part := range profile {
				f.Colour.ICC = append(f.Colour.ICC, part[2:]...)
			}
			if !hasTables { // a frame of Motion JPEG, as webcams serve them
				f.Still = slices.Concat(f.Data[:s.Start], standardHuffmanTables(), f.Data[s.Start:])
			}
			if hasGaps { // libjpeg reports only its first warning, and one about stray bytes would hide damage
				f.Still = stripJPEG(f.Still)
			}
			return f.endJPEG()
		}
	}
	return ErrCutShort
}

// endJPEG adds an end marker if the file lacks one. Decoders then complain of a scan that is cut short, but not of
// whole scans that are missing, so those are looked for here.
func (f *File) endJPEG() error {
	if bytes.HasSuffix(f.Still, []byte(jpegEnd)) {
		return nil
	}
	finished := map[byte]bool{} // the components whose last coefficient has its last bit
	end := 0
	for s := range Segments(f.Still) {
		end = s.End
		count := bigEndian(s.Body, 0, 1)
		if s.Marker != markerSOS || len(s.Body) != 4+2*count {
			continue
		}
		lastCoefficient, lowestBit := s.Body[2+2*count], s.Body[3+2*count]&15
		if !f.Progressive || lastCoefficient == 63 && lowestBit == 0 {
			for i := range count {
				finished[s.Body[1+2*i]] = true
			}
		}
	}
	if hasPrefix(f.Still[nextMarker(f.Still, end):], jpegEnd) {
		return nil // other data follows the image
	}
	if len(finished) < f.Components {
		return ErrCutShort
	}
	f.Still = slices.Concat(f.Still, []byte(jpegEnd))
	return nil
}

// Scans counts the scans of a JPEG.
func (f *File) Scans() int {
	scans := 0
	for s := range Segments(f.Still) {
		if s.Marker == markerSOS {
			scans++
		}
	}
	return scans
}

func (f *File) readJPEGFrame(s Segment) {
	f.Height, f.Width, f.Components = bigEndian(s.Body, 1, 2), bigEndian(s.Body, 3, 2), bigEndian(s.Body, 5, 1)
	f.Progressive, f.Lossless = s.Marker&3 == 2, s.Marker&3 == 3
	sampling := func(component int) int { return bigEndian(s.Body, 7+3*component, 1) }
	if f.Components == 3 && slices.Contains([]int{0x11, 0x12, 0x21, 0x22}, sampling(0)) && sampling(1) == 0x11 &&
		sampling(2) == 0x11 {
		f.Chroma = image.Pt(sampling(0)>>4, sampling(0)&15)
	}
}

// standardHuffmanTables returns a segment with the tables of T.81 annex K, which Go's encoder always writes.
func standardHuffmanTables() []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a Buffer takes every write
	for s := range Segments(file.Bytes()) {
		if s.Marker == markerDHT {
			return file.Bytes()[s.Start:s.End]
		}
	}
	return nil
}

// stripJPEG also drops what follows the image, where phones put further pictures with EXIF of their own.
func stripJPEG(data []byte) []byte {
	out := append(make([]byte, 0, len(data)), jpegStart...)
	for s := range Segments(data) {
		switch {
		case s.Marker == markerSOS:
			out = append(out, data[s.Start:nextMarker(data, s.End)]...)
		case s.Marker < markerAPP0,
			s.Marker == markerAPP0 && hasPrefix(s.Body, "JFIF\x00"),
			s.Marker == markerAPP2 && hasPrefix(s.Body, iccPrefix),
			s.Marker == markerAPP14 && hasPrefix(s.Body, "Adobe"):
			out = append(out, data[s.Start:s.End]...)
		}
	}
	return append(out, jpegEnd...)
}

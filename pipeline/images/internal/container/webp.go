package container

import (
	"encoding/binary"
	"errors"
	"image"
	"iter"
	"slices"
)

const (
	riffHeaderLen = 12
	// Flags of the VP8X chunk (RFC 9649, section 2.7).
	webpHasXMP   = 1 << 2
	webpHasExif  = 1 << 3
	webpHasAlpha = 1 << 4
)

func riffChunks(rest []byte) iter.Seq[chunk] {
	return func(yield func(chunk) bool) {
		for {
			end := 8 + littleEndian(rest, 4, 4)
			padded := min(end+end&1, len(rest))
			if end > len(rest) || !yield(chunk{string(rest[:4]), rest[:padded], rest[8:end]}) {
				return
			}
			rest = rest[padded:]
		}
	}
}

func (f *File) readWebP() error {
	frames := 0
	frame := from(f.Data, riffHeaderLen) // the chunks that hold the first picture
	var origin image.Point
	for c := range riffChunks(frame) {
		switch c.name {
		case "VP8X":
			f.Width, f.Height = 1+littleEndian(c.body, 4, 3), 1+littleEndian(c.body, 7, 3)
		case "ICCP":
			f.Colour.ICC = c.body
		case "EXIF":
			f.Orientation = exifOrientation(c.body)
		case "ANMF":
			frames++
			if frames == 1 {
				frame, origin = from(c.body, 16), image.Pt(littleEndian(c.body, 0, 3), littleEndian(c.body, 3, 3)).Mul(2)
			}
		}
	}
	f.Animated = frames > 1
	if err := f.readWebPFrame(frame); err != nil {
		return err
	}
	f.Frame = f.Frame.Add(origin)
	if f.Width == 0 {
		f.Width, f.Height = f.Frame.Max.X, f.Frame.Max.Y
	}
	if f.Frame.Empty() || !f.Frame.In(image.Rect(0, 0, f.Width, f.Height)) {
		return errors.New("the picture lies outside its canvas")
	}
	return nil
}

// readWebPFrame makes a file of one picture's chunks.
func (f *File) readWebPFrame(chunks []byte) error {
	var alpha []byte
	for c := range riffChunks(chunks) {
		switch c.name {
		case "ALPH":
			alpha = c.whole
		case "VP8L":
			bits := littleEndian(c.body, 1, 4)
			f.Frame.Max = image.Pt(1+bits&0x3fff, 1+bits>>14&0x3fff)
			f.Still = wrapWebP(c.whole)
			return nil
		case "VP8 ":
			f.Frame.Max = image.Pt(littleEndian(c.body, 6, 2)&0x3fff, littleEndian(c.body, 8, 2)&0x3fff)
			var header []byte
			f.LossyOpaque = alpha == nil
			if alpha != nil {
				w, h := f.Frame.Dx()-1, f.Frame.Dy()-1
				header = append([]byte("VP8X\x0a\x00\x00\x00"), webpHasAlpha, 0, 0, 0, byte(w), byte(w>>8), 0, byte(h), byte(h>>8),
					0)
			}
			f.Still = wrapWebP(header, alpha, c.whole)
			return nil
		}
	}
	return ErrCutShort
}

func wrapWebP(chunks ...[]byte) []byte {
	out := slices.Concat(slices.Insert(chunks, 0, []byte("RIFF\x00\x00\x00\x00WEBP"))...)
	if len(out)%2 == 1 {
		out = append(out, 0)
	}
	binary.LittleEndian.PutUint32(out[4:], uint32(len(out)-8))
	return out
}

func stripWebP(data []byte) []byte {
	var kept [][]byte
	for c := range riffChunks(from(data, riffHeaderLen)) {
		switch c.name {
		case "VP8X":
			header := slices.Clone(c.whole)
			if len(c.body) > 0 {
				header[8] &^= webpHasExif | webpHasXMP
			}
			kept = append(kept, header)
		case "ICCP", "ANIM", "ANMF", "ALPH", "VP8 ", "VP8L":
			kept = append(kept, c.whole)
		}
	}
	return wrapWebP(kept...)
}

package container

import (
	"encoding/binary"
	"errors"
	"image"
	"iter"
	"math"
	"slices"
	"time"
)

const (
	riffHeaderLen = 12
	// Flags of the VP8X chunk (RFC 9649, section 2.7).
	webpIsAnimated = 1 << 1
	webpHasXMP     = 1 << 2
	webpHasExif    = 1 << 3
	webpHasAlpha   = 1 << 4
	// Flags of the ANMF chunk.
	webpClears   = 1 << 0
	webpReplaces = 1 << 1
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
		case "ANIM":
			f.Plays = littleEndian(c.body, 4, 2)
		case "ANMF":
			f.FrameCount++
			if f.FrameCount == 1 {
				frame, origin = from(c.body, 16), image.Pt(littleEndian(c.body, 0, 3), littleEndian(c.body, 3, 3)).Mul(2)
			}
		}
	}
	if f.FrameCount > 0 && 8+littleEndian(f.Data, 4, 4) > len(f.Data)+1 { // a last byte of padding may be missing
		return ErrCutShort
	}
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
				header = webpHeader(webpHasAlpha, f.Frame.Size())
			}
			f.Still = wrapWebP(header, alpha, c.whole)
			return nil
		}
	}
	return ErrCutShort
}

func (f *File) webpFrames(yield func(Frame) bool) {
	for c := range riffChunks(from(f.Data, riffHeaderLen)) {
		if c.name != "ANMF" {
			continue
		}
		var picture File
		_ = picture.readWebPFrame(from(c.body, 16)) // on failure Still is empty, which no decoder accepts
		flags := littleEndian(c.body, 15, 1)
		frame := Frame{
			Still:    picture.Still,
			Origin:   image.Pt(littleEndian(c.body, 0, 3), littleEndian(c.body, 3, 3)).Mul(2),
			Duration: time.Duration(littleEndian(c.body, 12, 3)) * time.Millisecond,
			Blend:    flags&webpReplaces == 0,
		}
		if flags&webpClears != 0 {
			frame.Disposal = DisposeClear
		}
		if !yield(frame) {
			return
		}
	}
}

// AnimateWebP makes an animation of frames that replace what they cover. Their origins are even.
func AnimateWebP(size image.Point, plays int, transparent bool, frames []Frame) ([]byte, error) {
	flags := byte(webpIsAnimated)
	if transparent {
		flags |= webpHasAlpha
	}
	const noBackground = "\x00\x00\x00\x00"
	options := binary.LittleEndian.AppendUint16([]byte(noBackground), uint16(min(plays, math.MaxUint16)))
	chunks := [][]byte{webpHeader(flags, size), riffChunk("ANIM", options)}
	for _, frame := range frames {
		picture, err := Read(WebP, frame.Still)
		if err != nil {
			return nil, err
		}
		milliseconds := int(min(frame.Duration.Round(time.Millisecond).Milliseconds(), 1<<24-1))
		body := append24(nil, frame.Origin.X/2, frame.Origin.Y/2, picture.Width-1, picture.Height-1, milliseconds)
		body = append(body, webpReplaces)
		for c := range riffChunks(frame.Still[riffHeaderLen:]) {
			if c.name != "VP8X" {
				body = append(body, c.whole...)
			}
		}
		chunks = append(chunks, riffChunk("ANMF", body))
	}
	return wrapWebP(chunks...), nil
}

func webpHeader(flags byte, size image.Point) []byte {
	return riffChunk("VP8X", append24([]byte{flags, 0, 0, 0}, size.X-1, size.Y-1))
}

// riffChunk takes a body of even length.
func riffChunk(name string, body []byte) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte(name), uint32(len(body))), body...)
}

func append24(out []byte, numbers ...int) []byte {
	for _, n := range numbers {
		out = append(out, byte(n), byte(n>>8), byte(n>>16))
	}
	return out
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

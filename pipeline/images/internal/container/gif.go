package container

import (
	"encoding/binary"
	"image"
	"image/gif"
	"iter"
	"slices"
	"time"
)

// The first bytes of GIF blocks.
const (
	gifImage     = ","
	gifExtension = "!"
	gifControl   = "!\xf9"
	gifLoop      = "!\xff\x0bNETSCAPE2.0"
	gifTrailer   = ";"
)

// gifPaletteLen is the size of the colour table that a flags byte announces.
func gifPaletteLen(flags int) int { return flags >> 7 * 3 << (flags&7 + 1) }

func gifHeaderLen(data []byte) int { return 13 + gifPaletteLen(bigEndian(data, 10, 1)) }

// gifBlocks yields each whole image and extension.
func gifBlocks(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := from(data, gifHeaderLen(data)); hasPrefix(rest, gifImage) || hasPrefix(rest, gifExtension); {
			end := 2
			if hasPrefix(rest, gifImage) {
				end = 11 + gifPaletteLen(bigEndian(rest, 9, 1))
			}
			for end < len(rest) && rest[end] != 0 {
				end += 1 + int(rest[end])
			}
			if end >= len(rest) || !yield(rest[:end+1]) {
				return
			}
			rest = rest[end+1:]
		}
	}
}

func (f *File) readGIF() error {
	var control, first []byte
	f.Plays = 1
	end := gifHeaderLen(f.Data)
	for block := range gifBlocks(f.Data) {
		end += len(block)
		switch {
		case hasPrefix(block, gifImage):
			f.FrameCount++
			if first == nil {
				first = block
			}
		case hasPrefix(block, gifControl) && first == nil:
			control = block
		case hasPrefix(block, gifLoop):
			f.Plays = 0
			if repeats := littleEndian(block, len(gifLoop)+2, 2); repeats > 0 {
				f.Plays = repeats + 1
			}
		}
	}
	if first == nil || hasPrefix(from(f.Data, end), gifImage) {
		return ErrCutShort
	}
	// Browsers widen the canvas to hold the first frame.
	f.Width = max(littleEndian(f.Data, 6, 2), littleEndian(first, 1, 2)+littleEndian(first, 5, 2))
	f.Height = max(littleEndian(f.Data, 8, 2), littleEndian(first, 3, 2)+littleEndian(first, 7, 2))
	f.Still = slices.Concat(f.Data[:gifHeaderLen(f.Data)], control, first, []byte(gifTrailer))
	binary.LittleEndian.PutUint16(f.Still[6:], uint16(f.Width))
	binary.LittleEndian.PutUint16(f.Still[8:], uint16(f.Height))
	return nil
}

func (f *File) gifFrames(yield func(Frame) bool) {
	header := f.Data[:gifHeaderLen(f.Data)]
	var control []byte
	for block := range gifBlocks(f.Data) {
		if hasPrefix(block, gifControl) {
			control = block
		}
		if !hasPrefix(block, gifImage) {
			continue
		}
		position, size := block[1:5], block[5:9]
		frame := Frame{
			Still: slices.Concat(header[:6], size, header[10:], control,
				[]byte(gifImage+"\x00\x00\x00\x00"), block[5:], []byte(gifTrailer)),
			Origin:   image.Pt(littleEndian(position, 0, 2), littleEndian(position, 2, 2)),
			Duration: time.Duration(littleEndian(control, 4, 2)) * 10 * time.Millisecond,
			Blend:    true,
		}
		switch bigEndian(control, 3, 1) >> 2 & 7 {
		case gif.DisposalBackground:
			frame.Disposal = DisposeClear
		case gif.DisposalPrevious:
			frame.Disposal = DisposeRestore
		}
		if !yield(frame) {
			return
		}
		control = nil
	}
}

func stripGIF(data []byte) []byte {
	out := append(make([]byte, 0, len(data)), data[:gifHeaderLen(data)]...)
	for block := range gifBlocks(data) {
		if hasPrefix(block, gifImage) || hasPrefix(block, gifControl) || hasPrefix(block, gifLoop) {
			out = append(out, block...)
		}
	}
	return append(out, gifTrailer...)
}

package container

import (
	"encoding/binary"
	"iter"
	"slices"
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
	for block := range gifBlocks(f.Data) {
		if hasPrefix(block, gifImage) {
			if first != nil {
				f.Animated = true
				break
			}
			first = block
		} else if hasPrefix(block, gifControl) && first == nil {
			control = block
		}
	}
	if first == nil {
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

func stripGIF(data []byte) []byte {
	out := append(make([]byte, 0, len(data)), data[:gifHeaderLen(data)]...)
	for block := range gifBlocks(data) {
		if hasPrefix(block, gifImage) || hasPrefix(block, gifControl) || hasPrefix(block, gifLoop) {
			out = append(out, block...)
		}
	}
	return append(out, gifTrailer...)
}

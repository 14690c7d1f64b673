package container

import "slices"

// bmpCoreHeaderLen is the length of the oldest header, whose sides have 16 bits.
const bmpCoreHeaderLen = 12

// isBMP also checks the header's length, since text can start with "BM".
func isBMP(head []byte) bool {
	headerLens := []int{bmpCoreHeaderLen, 40, 52, 56, 64, 108, 124}
	return hasPrefix(head, "BM") && slices.Contains(headerLens, littleEndian(head, 14, 4))
}

func (f *File) readBMP() {
	if littleEndian(f.Data, 14, 4) == bmpCoreHeaderLen {
		f.Width, f.Height = littleEndian(f.Data, 18, 2), littleEndian(f.Data, 20, 2)
		return
	}
	height := int(int32(littleEndian(f.Data, 22, 4))) // negative if the top row comes first
	f.Width, f.Height = littleEndian(f.Data, 18, 4), max(height, -height)
}

package container

import "slices"

// bmpCoreHeaderLen is the length of the oldest header, whose sides have 16 bits.
const bmpCoreHeaderLen = 12

// BMPImage says how a BMP's pixels are stored.
type BMPImage struct {
	Depth   int // bits in a pixel
	TopDown bool
	// RunLength is set for run-length coding. Masks is set for pixels made of bit fields: red, green, blue and alpha.
	RunLength bool
	Masks     [4]uint32
	// Palette has four bytes for each colour: blue, green, red and a filler.
	Palette, Rows []byte
}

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
	const plain, runs8, runs4, bitFields, masksAt = 0, 1, 2, 3, 54
	headerEnd, rowsAt := 14+littleEndian(f.Data, 14, 4), min(littleEndian(f.Data, 10, 4), len(f.Data))
	depth, compression := littleEndian(f.Data, 28, 2), littleEndian(f.Data, 30, 4)
	f.BMP = BMPImage{
		Depth: depth, TopDown: height < 0, Palette: from(f.Data[:rowsAt], headerEnd), Rows: f.Data[rowsAt:],
		RunLength: compression == runs8 && depth == 8 || compression == runs4 && depth == 4,
	}
	switch {
	case compression == plain && depth == 16:
		f.BMP.Masks = [4]uint32{0x7c00, 0x03e0, 0x001f}
	case compression == bitFields && (depth == 16 || depth == 32):
		for i := range f.BMP.Masks {
			if i < 3 || headerEnd >= masksAt+16 { // only the longer headers have alpha
				f.BMP.Masks[i] = uint32(littleEndian(f.Data, masksAt+4*i, 4))
			}
		}
	}
}

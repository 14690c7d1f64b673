package container

import (
	"cmp"
	"image"
	"slices"
)

// Tags of TIFF 6.0 and its supplements.
const (
	tagSubfileType  = 254
	tagWidth        = 256
	tagHeight       = 257
	tagDepth        = 258
	tagCompression  = 259
	tagPhotometric  = 262
	tagStripOffsets = 273
	tagOrientation  = 274
	tagSamples      = 277
	tagStripHeight  = 278
	tagStripLengths = 279
	tagPlanar       = 284
	tagPredictor    = 317
	tagTileWidth    = 322
	tagTileHeight   = 323
	tagTileOffsets  = 324
	tagTileLengths  = 325
	tagExtraSamples = 338
	tagSampleFormat = 339
	tagJPEGTables   = 347
	tagICC          = 34675
)

// Values of [TIFFImage.Photometric].
const (
	TIFFWhiteIsZero = 0
	TIFFGrey        = 1
	TIFFRGB         = 2
	TIFFCMYK        = 5
	TIFFYCbCr       = 6
)

// Values of [TIFFImage.ExtraSample].
const (
	TIFFPremultipliedAlpha = 1
	TIFFStraightAlpha      = 2
)

// TIFFImage says how the pixels of a TIFF's first page are stored. Numbers are those of the specification.
type TIFFImage struct {
	BigEndian                           bool
	Depth, Samples                      int // bits in a sample, and samples in a pixel
	Photometric, Compression, Predictor int
	ExtraSample                         int  // the meaning of the first sample after the colours
	Planar                              bool // each sample has blocks of its own
	// Block is the size of a strip or tile. Offsets and Lengths place each block in the file.
	Block            image.Point
	Offsets, Lengths TIFFField
	JPEGTables       []byte
	MorePages        bool
}

// IsJPEG reports whether each block is a JPEG file, less the JPEGTables.
func (t *TIFFImage) IsJPEG() bool { return t.Compression == 7 }

// IsFax reports whether the compression is CCITT's Group 3 or 4.
func (t *TIFFImage) IsFax() bool { return t.Compression == 3 || t.Compression == 4 }

// TIFFField is a list of numbers in a TIFF directory.
type TIFFField struct {
	data   []byte
	size   int // of a number, in bytes
	number func(b []byte, at, n int) int
}

// At returns a number of the list, or zero past its end.
func (f TIFFField) At(i int) int {
	if i*f.size >= len(f.data) {
		return 0
	}
	return f.number(f.data, i*f.size, f.size)
}

// directory is a TIFF image file directory, which is also the form of EXIF.
type directory struct {
	file, entries []byte
	next          int // the offset of the next directory, or zero
	number        func(b []byte, at, n int) int
}

const directoryEntryLen = 12

func firstDirectory(file []byte) directory {
	d := directory{file: file, number: bigEndian}
	if hasPrefix(file, "II") {
		d.number = littleEndian
	}
	start := d.number(file, 4, 4)
	rest, length := from(file, start+2), directoryEntryLen*d.number(file, start, 2)
	d.entries, d.next = rest[:min(length, len(rest))], d.number(rest, length, 4)
	return d
}

// field returns a tag's values, which are none if it is absent or holds no whole numbers.
func (d directory) field(tag int) TIFFField {
	for entry := range slices.Chunk(d.entries, directoryEntryLen) {
		if d.number(entry, 0, 2) != tag {
			continue
		}
		const typeByte, typeShort, typeLong, typeUndefined = 1, 3, 4, 7
		size := map[int]int{typeByte: 1, typeShort: 2, typeLong: 4, typeUndefined: 1}[d.number(entry, 2, 2)]
		length, data := size*d.number(entry, 4, 4), from(entry, 8)
		if length > 4 {
			data = from(d.file, d.number(entry, 8, 4))
		}
		return TIFFField{data[:min(length, len(data))], size, d.number}
	}
	return TIFFField{}
}

func (f *File) readTIFF() error {
	d := firstDirectory(f.Data)
	if len(d.entries) == 0 {
		return ErrCutShort // the directory is usually at the end
	}
	value := func(tag int) int { return d.field(tag).At(0) }
	if isPreview := value(tagSubfileType)&1 != 0; isPreview || hasPrefix(from(f.Data, 8), "CR\x02") {
		return UnsupportedError("it is a camera's raw file, or starts with a preview")
	}
	if value(tagSampleFormat) > 1 {
		return UnsupportedError("its samples are signed or floating-point")
	}
	f.Width, f.Height = value(tagWidth), value(tagHeight)
	f.Orientation, f.Colour.ICC = exifOrientation(f.Data), d.field(tagICC).data
	f.TIFF = TIFFImage{
		BigEndian: hasPrefix(f.Data, "MM"), Depth: cmp.Or(value(tagDepth), 1), Samples: cmp.Or(value(tagSamples), 1),
		Photometric: value(tagPhotometric), Compression: cmp.Or(value(tagCompression), 1), Predictor: value(tagPredictor),
		ExtraSample: value(tagExtraSamples), Planar: value(tagPlanar) == 2,
		Block:   image.Pt(f.Width, min(cmp.Or(value(tagStripHeight), f.Height), f.Height)),
		Offsets: d.field(tagStripOffsets), Lengths: d.field(tagStripLengths),
		JPEGTables: d.field(tagJPEGTables).data, MorePages: d.next != 0,
	}
	if value(tagTileWidth) > 0 && value(tagTileHeight) > 0 {
		f.TIFF.Block = image.Pt(value(tagTileWidth), value(tagTileHeight))
		f.TIFF.Offsets, f.TIFF.Lengths = d.field(tagTileOffsets), d.field(tagTileLengths)
	}
	if max(f.TIFF.Block.X, f.TIFF.Block.Y) > 1<<20 || f.TIFF.Samples > 8 {
		return UnsupportedError("its strips or tiles are too large")
	}
	switch f.TIFF.Photometric {
	case TIFFWhiteIsZero, TIFFGrey:
		f.Components = 1
	case TIFFCMYK:
		f.Components = 4
	}
	return nil
}

package tifffast

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
	"example.com/crawl/pipeline/images/internal/resample"
)

// Values of the Compression and Predictor tags.
const (
	compressionNone       = 1
	compressionLZW        = 5
	compressionDeflate    = 8
	compressionPackBits   = 32773
	compressionOldDeflate = 32946

	predictorHorizontal = 2
)

// decompress returns the first size bytes of a block, valid until the next call.
func (d *decoder) decompress(packed []byte, size int) ([]byte, error) {
	switch d.Compression {
	case compressionLZW:
		return decodeLZW(d.buffer, packed, size)
	case compressionDeflate, compressionOldDeflate:
		return d.buffer[:size], d.inflate(d.buffer[:size], packed)
	case compressionPackBits:
		packed = unpackBits(d.buffer[:0], packed, size)
	}
	if len(packed) < size {
		return nil, container.ErrCutShort
	}
	return packed[:size], nil
}

func (d *decoder) inflate(out, packed []byte) error {
	const zlibHeaderLen = 2
	if d.codecs.Deflate != nil && len(packed) > zlibHeaderLen && d.codecs.Deflate.Inflate(out, packed[zlibHeaderLen:]) {
		return nil
	}
	stream, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	_, err = io.ReadFull(stream, out)
	return err
}

// unpackBits appends runs to out until it has size bytes or packed ends (TIFF 6.0, section 9).
func unpackBits(out, packed []byte, size int) []byte {
	for len(out) < size && len(packed) > 1 {
		switch n := int(int8(packed[0])); {
		case n >= 0:
			end := min(n+2, len(packed))
			out, packed = append(out, packed[1:end]...), packed[end:]
		case n == -128:
			packed = packed[1:]
		default:
			for range 1 - n {
				out = append(out, packed[1])
			}
			packed = packed[2:]
		}
	}
	return out
}

// The codes of LZW (TIFF 6.0, section 13).
const (
	lzwClear, lzwEnd, lzwFirstFree = 256, 257, 258
	lzwCodes                       = 4096
	// lzwRoom is what decodeLZW needs beyond its output: each byte value in front, and the longest string behind.
	lzwRoom = lzwClear + lzwCodes + 16
)

// decodeLZW returns size bytes in buffer. Each string that a code stands for has been written before, so the table
// only says where, and the whole string is copied at once.
func decodeLZW(buffer, packed []byte, size int) ([]byte, error) {
	type span struct{ start, length uint32 }
	var table [lzwCodes]span
	for i := range lzwClear {
		buffer[i], table[i] = byte(i), span{uint32(i), 1}
	}
	var (
		bits, bitCount, in uint
		previous           span
	)
	width, free := uint(9), uint(lzwFirstFree)
	for out, end := uint32(lzwClear), uint32(lzwClear+size); out < end; {
		for ; bitCount < width; bitCount, in = bitCount+8, in+1 {
			if in >= uint(len(packed)) {
				return nil, container.ErrCutShort
			}
			bits = bits<<8 | uint(packed[in])
		}
		bitCount -= width
		code := bits >> (bitCount & 63) & (1<<(width&63) - 1)
		if code == lzwClear {
			width, free, previous = 9, lzwFirstFree, span{}
			continue
		}
		if previous.length > 0 && free < lzwCodes {
			table[free] = span{previous.start, previous.length + 1}
			free++
			if free+1 == 1<<(width&63) && width < 12 {
				width++
			}
		}
		if code == lzwEnd || code >= free {
			return nil, errors.New("the LZW data is damaged or cut short")
		}
		s := table[code%lzwCodes]
		if s.length <= 16 {
			*(*[16]byte)(buffer[out:]) = [16]byte(buffer[s.start:])
		} else {
			copy(buffer[out:], buffer[s.start:s.start+s.length])
		}
		buffer[out+s.length-1] = buffer[s.start+s.length-1] // the newest string ends with a byte that was just written
		previous = span{out, s.length}
		out += s.length
	}
	return buffer[lzwClear : lzwClear+size], nil
}

// readJPEGBlock decodes a block that is a JPEG file, less the tables that all blocks share.
func (d *decoder) readJPEGBlock(dst resample.Plane, packed []byte) error {
	start, end := []byte("\xff\xd8"), []byte("\xff\xd9")
	tables := bytes.TrimSuffix(bytes.TrimPrefix(d.JPEGTables, start), end)
	var colourSpace []byte
	if d.Photometric == container.TIFFRGB {
		colourSpace = []byte("\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00") // says that it is not YCbCr
	}
	f, err := container.Read(container.JPEG, slices.Concat(start, colourSpace, tables, bytes.TrimPrefix(packed, start)))
	if err != nil {
		return err
	}
	fits := f.Width >= dst.Width && f.Height >= dst.Height && f.Width <= d.Block.X && f.Height <= d.Block.Y
	if !fits || f.Components != d.components || f.MultiScan {
		return errors.New("a strip or tile does not match the header")
	}
	defer d.jpegArena.Reset()
	m, err := d.codecs.JPEG(&d.jpegArena, f)
	if err != nil {
		return err
	}
	m, err = m.WithChroma(&d.jpegArena, raster.FullChroma())
	if err != nil {
		return err
	}
	if d.components == 3 {
		m = m.RGBA(&d.jpegArena)
	}
	for y := range dst.Height {
		copy(dst.Row(y), m.Planes[0].Row(y))
	}
	return nil
}

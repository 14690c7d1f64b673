package pngfast

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/native"
)

const (
	// maxRatio is the most that deflate can compress: 258 bytes in two bits.
	maxRatio = 1032
	// maxAtOnce bounds the scratch memory given to libdeflate, which cannot
	// stream. Larger images are inflated a row at a time.
	maxAtOnce = 32 << 20
	// overread is how far past a row's end unfilter may load.
	overread = 3
)

// inflater yields the filtered rows of an image.
type inflater struct {
	rowSize   int
	buffer    []byte // the whole image, or one row when streaming
	offset    int
	streaming bool
	source    bytes.Reader
	stream    io.ReadCloser
}

// start begins on a zlib stream. Its Adler checksum goes unchecked, since the
// chunks' own checksums have covered the same bytes. library may be nil.
func (z *inflater) start(library *native.Deflate, compressed []byte, rowSize, rows int) error {
	if len(compressed)*maxRatio/rowSize < rows {
		return container.ErrCutShort // found before any memory is allocated
	}
	const deflateMethod, presetDictionary = 8, 0x20
	if len(compressed) < 3 || compressed[0]&0x0f != deflateMethod || compressed[1]&presetDictionary != 0 {
		return errors.New("the image data is not a zlib stream")
	}
	compressed = compressed[2:]
	z.rowSize, z.offset = rowSize, 0
	if size := rowSize * rows; library != nil && size <= maxAtOnce {
		z.reserve(size)
		// If the library refuses, streaming decides: it can tell surplus data from damage.
		if library.Inflate(z.buffer[:size], compressed) {
			z.streaming = false
			return nil
		}
	}
	z.streaming = true
	z.reserve(rowSize)
	z.source.Reset(compressed)
	if z.stream == nil {
		z.stream = flate.NewReader(&z.source)
		return nil
	}
	return z.stream.(flate.Resetter).Reset(&z.source, nil)
}

func (z *inflater) reserve(size int) {
	z.buffer = slices.Grow(z.buffer[:0], size+overread)[:size+overread]
}

// nextRow returns a filter byte, a row and overread more bytes, valid until the next call.
func (z *inflater) nextRow() ([]byte, error) {
	if !z.streaming {
		z.offset += z.rowSize
		return z.buffer[z.offset-z.rowSize : z.offset+overread], nil
	}
	_, err := io.ReadFull(z.stream, z.buffer[:z.rowSize])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = container.ErrCutShort
	}
	return z.buffer, err
}

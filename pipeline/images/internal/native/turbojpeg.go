package native

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"runtime"
	"strings"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// Constants of turbojpeg.h.
const (
	tjSampling444, tjSampling422, tjSampling420, tjSamplingGrey, tjSampling440 = 0, 1, 2, 3, 4

	tjPixelGrey, tjPixelRGBA, tjPixelCMYK = 6, 7, 11
	tjSpaceYCbCr                          = 1
	tjParamPrecision, tjParamLossless     = 7, 15

	tjNoRealloc   = 1024
	tjAccurateDCT = 4096
	tjLimitScans  = 32768 // refuses a progressive file of more than 500 scans, which could take hours
)

// ErrHarmlessWarning means that libjpeg-turbo warned of a fault that leaves the pixels whole. It reports only its
// first warning, so the file may still be damaged further on.
var ErrHarmlessWarning = errors.New("libjpeg-turbo's first warning may hide others")

// TurboJPEG is libjpeg-turbo through the API of version 2, which version 3 keeps.
type TurboJPEG struct {
	initDecompress, initCompress func() uintptr
	destroy                      func(h uintptr) int32
	errorText                    func(h uintptr) string
	bufferSize                   func(width, height, sampling int32) uintptr
	parameter                    func(h uintptr, name int32) int32 // nil before version 3

	header           func(h uintptr, data *byte, size uintptr, width, height, sampling, space *int32) int32
	decompress       func(h uintptr, data *byte, size uintptr, dst *byte, width, stride, height, pixel, flags int32) int32
	decompressPlanes func(h uintptr, data *byte, size uintptr, dst *[3]*byte, width int32, strides *[3]int32, height,
		flags int32) int32
	compress func(h uintptr, src *byte, width, stride, height, pixel int32, dst **byte, size *uintptr, sampling,
		quality, flags int32) int32
	compressPlanes func(h uintptr, src *[3]*byte, width int32, strides *[3]int32, height, sampling int32, dst **byte,
		size *uintptr, quality, flags int32) int32
}

// LoadTurboJPEG loads the library.
func LoadTurboJPEG() (*TurboJPEG, error) {
	l, t := open("libturbojpeg", 0), new(TurboJPEG)
	bind(l, &t.initDecompress, "tjInitDecompress")
	bind(l, &t.initCompress, "tjInitCompress")
	bind(l, &t.destroy, "tjDestroy")
	bind(l, &t.errorText, "tjGetErrorStr2")
	bind(l, &t.bufferSize, "tjBufSize")
	bind(l, &t.header, "tjDecompressHeader3")
	bind(l, &t.decompress, "tjDecompress2")
	bind(l, &t.decompressPlanes, "tjDecompressToYUVPlanes")
	bind(l, &t.compress, "tjCompress2")
	bind(l, &t.compressPlanes, "tjCompressFromYUVPlanes")
	if l.err != nil {
		return nil, l.err
	}
	bind(l, &t.parameter, "tj3Get")
	return t, nil
}

// run makes one call on a fresh handle, which costs microseconds and leaves nothing to free later.
func (t *TurboJPEG) run(create func() uintptr, call func(h uintptr) int32) error {
	runtime.LockOSThread() // the library keeps its error text for each thread
	defer runtime.UnlockOSThread()
	h := create()
	if h == 0 {
		return errors.New(t.errorText(0))
	}
	defer t.destroy(h)
	if call(h) == 0 {
		return nil
	}
	return warningOrError(t.errorText(h))
}

// warningOrError sorts the library's complaints, for which it has no codes.
func warningOrError(text string) error {
	if strings.Contains(text, "extraneous bytes before marker 0xd9") {
		return nil // the first warning came at the end marker, after every pixel
	}
	for _, harmless := range []string{
		"extraneous bytes", "unknown JFIF revision", "Unknown Adobe color", "Invalid SOS parameters",
		"Inconsistent progression",
	} {
		if strings.Contains(text, harmless) {
			return ErrHarmlessWarning
		}
	}
	return errors.New(text)
}

// jpegHeader is what the library reads in a file's header. It decides what the library will write.
type jpegHeader struct {
	width, height, sampling, space int32
	precision                      int32
	lossless                       bool
}

func (t *TurboJPEG) readHeader(data []byte) (*jpegHeader, error) {
	header := &jpegHeader{precision: 8}
	err := t.run(t.initDecompress, func(h uintptr) int32 {
		status := t.header(h, &data[0], uintptr(len(data)), &header.width, &header.height, &header.sampling, &header.space)
		if t.parameter != nil {
			header.precision = t.parameter(h, tjParamPrecision)
			header.lossless = t.parameter(h, tjParamLossless) != 0
		}
		return status
	})
	if header.width > 0 {
		return header, nil // it also complains of subsampling that it has no name for, but can decode
	}
	return header, err
}

// chroma returns how many pixels share a colour sample, and false if the file cannot be decoded to YCbCr planes.
func (h *jpegHeader) chroma() (image.Point, bool) {
	chroma, ok := map[int32]image.Point{
		tjSampling444: {1, 1}, tjSampling422: {2, 1}, tjSampling420: {2, 2}, tjSampling440: {1, 2},
	}[h.sampling]
	return chroma, ok && h.space == tjSpaceYCbCr && !h.lossless
}

// Decode decodes f at 1/shrink of its size, where shrink is 1, 2, 4 or 8. A lossless file is decoded at full size.
// If planar is set, a file of the usual kind stays YCbCr.
func (t *TurboJPEG) Decode(a *raster.Arena, f *container.File, shrink int, planar bool) (raster.Image, error) {
	header, err := t.readHeader(f.Still)
	switch {
	case err != nil:
		return raster.Image{}, err
	case int(header.width) != f.Width || int(header.height) != f.Height || header.lossless && !f.Lossless:
		return raster.Image{}, container.ErrWrongSize
	case header.precision != 8:
		return raster.Image{}, container.UnsupportedError(fmt.Sprintf("its samples have %d bits", header.precision))
	case header.lossless:
		shrink = 1 // versions 3.0 to 3.1.2 accept a scaling factor, and then write the full picture
	}
	size := image.Pt(f.Width+shrink-1, f.Height+shrink-1).Div(shrink)
	chroma, hasPlanes := header.chroma()
	model, pixel := raster.RGBA, int32(tjPixelRGBA)
	switch {
	case f.Components == 1:
		model, pixel = raster.Grey, tjPixelGrey
	case f.Components == 4:
		pixel = tjPixelCMYK
	case planar && hasPlanes && chroma == f.Chroma:
		model = raster.YCbCr
	}
	m := raster.New(a, model, size, chroma)
	data, length := &f.Still[0], uintptr(len(f.Still))
	planes, strides := pointers(m)
	err = t.run(t.initDecompress, func(h uintptr) int32 {
		if model == raster.YCbCr {
			return t.decompressPlanes(h, data, length, planes, int32(size.X), strides, int32(size.Y), tjLimitScans)
		}
		return t.decompress(h, data, length, planes[0], int32(size.X), strides[0], int32(size.Y), pixel, tjLimitScans)
	})
	if err != nil {
		return m, err
	}
	if pixel == tjPixelCMYK {
		m = raster.SplitCMYK(a, m.Planes[0], 0)
	}
	m.SpanX, m.SpanY = float64(f.Width)/float64(shrink), float64(f.Height)/float64(shrink)
	return m, nil
}

// Encode encodes m, which is opaque, comes from an arena, and has half chroma if it is YCbCr.
func (t *TurboJPEG) Encode(a *raster.Arena, m raster.Image, quality int) ([]byte, error) {
	width, height := int32(m.Size().X), int32(m.Size().Y)
	pixel, sampling := int32(tjPixelRGBA), int32(tjSampling420)
	switch m.Model {
	case raster.Grey:
		pixel, sampling = tjPixelGrey, tjSamplingGrey
	case raster.YCbCr:
		even := m.Planes[0]
		even.Width, even.Height = 2*m.Planes[1].Width, 2*m.Planes[1].Height
		raster.Extend(even, m.Size().X, m.Size().Y)
	}
	size := t.bufferSize(width, height, sampling)
	buffer := a.Bytes(int(size))
	dst := &buffer[0]
	planes, strides := pointers(m)
	err := t.run(t.initCompress, func(h uintptr) int32 {
		const flags = tjNoRealloc | tjAccurateDCT
		if m.Model == raster.YCbCr {
			return t.compressPlanes(h, planes, width, strides, height, sampling, &dst, &size, int32(quality), flags)
		}
		return t.compress(h, planes[0], width, strides[0], height, pixel, &dst, &size, sampling, int32(quality), flags)
	})
	if err != nil {
		return nil, err
	}
	return bytes.Clone(buffer[:size]), nil
}

// pointers returns the starts and strides of up to three planes.
func pointers(m raster.Image) (*[3]*byte, *[3]int32) {
	planes, strides := new([3]*byte), new([3]int32)
	for i, p := range m.Planes {
		planes[i], strides[i] = &p.Pix[0], int32(p.Stride)
	}
	return planes, strides
}

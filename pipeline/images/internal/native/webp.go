package native

import (
	"errors"
	"fmt"
	"image"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// webpEncoderABI is checked by the library, which refuses a caller whose structures differ from its own.
const webpEncoderABI = 0x020f

// webpConfig is WebPConfig of encode.h.
type webpConfig struct {
	lossless int32
	_        float32
	method   int32
	_        [26]int32
}

// webpPicture is WebPPicture of encode.h.
type webpPicture struct {
	useARGB       int32
	_             int32
	width, height int32
	_             [10]uint64
	writer        uintptr
	output        *webpWriter
	_             [3]uint64
	errorCode     int32
	_             [29]int32
}

// webpWriter is WebPMemoryWriter of encode.h.
type webpWriter struct {
	data *byte
	size uintptr
	_    [2]uintptr
}

// WebP is libwebp.
type WebP struct {
	info       func(data *byte, size uintptr, width, height *int32) int32
	decodeRGBA func(data *byte, size uintptr, dst *byte, dstSize uintptr, stride int32) uintptr
	decodeYUV  func(data *byte, size uintptr, y *byte, ySize uintptr, yStride int32,
		u *byte, uSize uintptr, uStride int32, v *byte, vSize uintptr, vStride int32) uintptr

	initConfig  func(c *webpConfig, preset int32, quality float32, abi int32) int32
	initPicture func(p *webpPicture, abi int32) int32
	importRGBA  func(p *webpPicture, pix *byte, stride int32) int32
	encode      func(c *webpConfig, p *webpPicture) int32
	freePicture func(p *webpPicture)
	freeWriter  func(w *webpWriter)
	write       uintptr
}

// LoadWebP loads the library.
func LoadWebP() (*WebP, error) {
	l, w := open("libwebp", 7), new(WebP)
	bind(l, &w.info, "WebPGetInfo")
	bind(l, &w.decodeRGBA, "WebPDecodeRGBAInto")
	bind(l, &w.decodeYUV, "WebPDecodeYUVInto")
	bind(l, &w.initConfig, "WebPConfigInitInternal")
	bind(l, &w.initPicture, "WebPPictureInitInternal")
	bind(l, &w.importRGBA, "WebPPictureImportRGBA")
	bind(l, &w.encode, "WebPEncode")
	bind(l, &w.freePicture, "WebPPictureFree")
	bind(l, &w.freeWriter, "WebPMemoryWriterClear")
	w.write = l.address("WebPMemoryWrite")
	if l.err == nil && w.initPicture(new(webpPicture), webpEncoderABI) == 0 {
		return nil, errors.New("libwebp has an unknown ABI")
	}
	return w, l.err
}

// Decode decodes f's first frame. If planar is set, a lossy and opaque one stays YCbCr, of limited range.
func (w *WebP) Decode(a *raster.Arena, f *container.File, planar bool) (raster.Image, error) {
	model := raster.RGBA
	if planar && f.LossyOpaque {
		model = raster.YCbCr
	}
	data, size := &f.Still[0], uintptr(len(f.Still))
	var width, height int32
	if w.info(data, size, &width, &height) == 0 || image.Pt(int(width), int(height)) != f.Frame.Size() {
		return raster.Image{}, container.ErrWrongSize
	}
	m := raster.New(a, model, f.Frame.Size(), raster.HalfChroma())
	pix, strides := pointers(m)
	room := func(plane int) uintptr { return uintptr(len(m.Planes[plane].Pix)) }
	var decoded uintptr
	if model == raster.YCbCr {
		decoded = w.decodeYUV(data, size, pix[0], room(0), strides[0], pix[1], room(1), strides[1], pix[2], room(2),
			strides[2])
	} else {
		decoded = w.decodeRGBA(data, size, pix[0], room(0), strides[0])
	}
	if decoded == 0 {
		return m, errors.New("the pixel data is damaged or cut short")
	}
	if !f.LossyOpaque {
		m = raster.FromImage(a, m.Image()) // finds out whether it is opaque
	}
	return m, nil
}

// Encode encodes an RGBA image. If it is lossless, quality is effort too. method is libwebp's effort, from 0 to 6.
func (w *WebP) Encode(m raster.Image, quality, method int, lossless bool) ([]byte, error) {
	config, picture, output := new(webpConfig), new(webpPicture), new(webpWriter)
	w.initConfig(config, 0, float32(quality), webpEncoderABI)
	config.method = int32(method)
	w.initPicture(picture, webpEncoderABI)
	if lossless {
		config.lossless, picture.useARGB = 1, 1
	}
	picture.width, picture.height = int32(m.Size().X), int32(m.Size().Y)
	picture.writer, picture.output = w.write, output
	defer w.freeWriter(output)
	defer w.freePicture(picture)
	if w.importRGBA(picture, &m.Planes[0].Pix[0], int32(m.Planes[0].Stride)) == 0 || w.encode(config, picture) == 0 {
		return nil, fmt.Errorf("libwebp error %d", picture.errorCode)
	}
	return copyOut(output.data, output.size), nil
}

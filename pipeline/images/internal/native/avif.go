package native

import (
	"errors"
	"fmt"
	"iter"
	"runtime"
	"strings"
	"unsafe"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
	"example.com/crawl/pipeline/images/internal/resample"
)

// The structures below mirror avif.h as far as they are used. libavif has no ABI check of its own
// and moved fields in version 1, so only versions whose layout is known are loaded.

type avifImage struct {
	width, height               uint32
	_                           [24]uint32
	primaries, transfer, matrix uint16
}

type avifDecoder struct {
	_           [7]int32
	sizeLimit   uint32
	_           [2]uint32
	strictFlags uint32
	image       *avifImage
}

type avifEncoder struct {
	_     [2]int32
	speed int32
	_     [3]int32
	// Version 0.11 has the least and greatest quantizer here, for colour and then alpha.
	// Version 1 has two other fields, and then the quality of colour and of alpha.
	rate [4]int32
}

type avifRGB struct {
	_           [2]uint32
	depth       uint32
	_           [4]uint32
	ignoreAlpha int32
	_           [2]uint32
	// The address and stride of the pixels come first in version 0.11, and one word later in version 1.
	tail [8]uintptr
}

type avifData struct {
	data *byte
	size uintptr
}

// AVIF is libavif 0.11 or 1.
type AVIF struct {
	old bool // version 0.11

	version        func() string
	resultText     func(result int32) string
	codecName      func(choice, flags int32) string
	createDecoder  func() *avifDecoder
	destroyDecoder func(d *avifDecoder)
	setInput       func(d *avifDecoder, data *byte, size uintptr) int32
	parse, next    func(d *avifDecoder) int32
	initRGB        func(rgb *avifRGB, m *avifImage)
	toRGB, toYUV   func(m *avifImage, rgb *avifRGB) int32
	createImage    func(width, height, depth, format uint32) *avifImage
	destroyImage   func(m *avifImage)
	createEncoder  func() *avifEncoder
	destroyEncoder func(e *avifEncoder)
	write          func(e *avifEncoder, m *avifImage, out *avifData) int32
	freeData       func(d *avifData)
}

// LoadAVIF loads the library, if it is of a known version and can both decode and encode.
func LoadAVIF() (*AVIF, error) {
	l, v := open("libavif", 16, 15), new(AVIF)
	bind(l, &v.version, "avifVersion")
	bind(l, &v.resultText, "avifResultToString")
	bind(l, &v.codecName, "avifCodecName")
	bind(l, &v.createDecoder, "avifDecoderCreate")
	bind(l, &v.destroyDecoder, "avifDecoderDestroy")
	bind(l, &v.setInput, "avifDecoderSetIOMemory")
	bind(l, &v.parse, "avifDecoderParse")
	bind(l, &v.next, "avifDecoderNextImage")
	bind(l, &v.initRGB, "avifRGBImageSetDefaults")
	bind(l, &v.toRGB, "avifImageYUVToRGB")
	bind(l, &v.toYUV, "avifImageRGBToYUV")
	bind(l, &v.createImage, "avifImageCreate")
	bind(l, &v.destroyImage, "avifImageDestroy")
	bind(l, &v.createEncoder, "avifEncoderCreate")
	bind(l, &v.destroyEncoder, "avifEncoderDestroy")
	bind(l, &v.write, "avifEncoderWrite")
	bind(l, &v.freeData, "avifRWDataFree")
	if l.err != nil {
		return nil, l.err
	}
	v.old = strings.HasPrefix(v.version(), "0.11.")
	if !v.old && !strings.HasPrefix(v.version(), "1.") {
		return nil, fmt.Errorf("libavif %s has an unknown ABI", v.version())
	}
	const anyCodec, canDecode, canEncode = 0, 1, 2
	if v.codecName(anyCodec, canDecode) == "" || v.codecName(anyCodec, canEncode) == "" {
		return nil, errors.New("libavif lacks an AV1 decoder or encoder")
	}
	return v, nil
}

func (v *AVIF) check(result int32) error {
	if result != 0 {
		return errors.New(v.resultText(result))
	}
	return nil
}

// convert runs toRGB or toYUV between m and a plane of its size.
func (v *AVIF) convert(fn func(*avifImage, *avifRGB) int32, m *avifImage, p resample.Plane, ignoreAlpha bool) error {
	rgb := new(avifRGB)
	v.initRGB(rgb, m)
	rgb.depth = 8
	if ignoreAlpha {
		rgb.ignoreAlpha = 1
	}
	var pinner runtime.Pinner
	pinner.Pin(&p.Pix[0])
	defer pinner.Unpin()
	tail := rgb.tail[1:]
	if v.old {
		tail = rgb.tail[:]
	}
	tail[0], tail[1] = uintptr(unsafe.Pointer(&p.Pix[0])), uintptr(p.Stride)
	return v.check(fn(m, rgb))
}

// Frames yields f's frames without end, and so an error after the last. It yields nothing after an error.
func (v *AVIF) Frames(a *raster.Arena, f *container.File) iter.Seq2[raster.Image, error] {
	return func(yield func(raster.Image, error) bool) {
		d := v.createDecoder()
		defer runtime.KeepAlive(f) // the decoder reads the file until it is destroyed
		defer v.destroyDecoder(d)
		d.strictFlags = 0
		// Limits the decoder to the size in the header, with room for the tiles of a small grid.
		d.sizeLimit = uint32(min(max(f.Width*f.Height, 1<<22), int(d.sizeLimit)))
		result := v.setInput(d, &f.Still[0], uintptr(len(f.Still)))
		if result == 0 {
			result = v.parse(d)
		}
		if err := v.check(result); err != nil {
			yield(raster.Image{}, err)
			return
		}
		for {
			m, err := v.nextFrame(a, d, f)
			if !yield(m, err) || err != nil {
				return
			}
		}
	}
}

func (v *AVIF) nextFrame(a *raster.Arena, d *avifDecoder, f *container.File) (raster.Image, error) {
	if err := v.check(v.next(d)); err != nil {
		return raster.Image{}, err
	}
	if int(d.image.width) != f.Width || int(d.image.height) != f.Height {
		return raster.Image{}, container.ErrWrongSize
	}
	p := a.Plane(f.Width, f.Height, 4)
	if err := v.convert(v.toRGB, d.image, p, false); err != nil {
		return raster.Image{}, err
	}
	return raster.FromImage(a, p.Image()), nil
}

// Encode encodes an RGBA image as 4:4:4, which is lighter than 4:2:0 at the same error. speed is libavif's, from 0 to
// 10.
func (v *AVIF) Encode(m raster.Image, quality, speed int) ([]byte, error) {
	const yuv444, primariesSRGB, transferSRGB, matrixBT601 = 1, 1, 13, 6
	picture := v.createImage(uint32(m.Size().X), uint32(m.Size().Y), 8, yuv444)
	defer v.destroyImage(picture)
	picture.primaries, picture.transfer, picture.matrix = primariesSRGB, transferSRGB, matrixBT601
	if err := v.convert(v.toYUV, picture, m.Planes[0], !m.Transparent()); err != nil {
		return nil, err
	}
	e := v.createEncoder()
	defer v.destroyEncoder(e)
	e.speed = int32(speed)
	if v.old {
		quantizer := int32((100-quality)*63+50) / 100 // how version 1 maps quality
		e.rate = [4]int32{quantizer, quantizer, quantizer, quantizer}
	} else {
		e.rate[2], e.rate[3] = int32(quality), int32(quality)
	}
	out := new(avifData)
	defer v.freeData(out)
	if err := v.check(v.write(e, picture, out)); err != nil {
		return nil, err
	}
	return copyOut(out.data, out.size), nil
}

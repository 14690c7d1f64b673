// Package codec decodes and encodes pictures with the system's libraries where they are installed,
// and with codecs built into the program where they are not.
package codec

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	wasmavif "github.com/gen2brain/avif"
	wasmheic "github.com/gen2brain/heic"
	wasmwebp "github.com/gen2brain/webp"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/jpegdc"
	"example.com/crawl/pipeline/images/internal/native"
	"example.com/crawl/pipeline/images/internal/pngfast"
	"example.com/crawl/pipeline/images/internal/raster"
)

// Set is the codecs of every format. Each library is loaded when it is first needed.
// A Set is safe for concurrent use.
type Set struct {
	portable   bool
	turbo      func() *native.TurboJPEG // each returns nil without its library
	webp       func() *native.WebP
	avif       func() *native.AVIF
	heif       func() *native.HEIF
	scaledJPEG jpegdc.Decoder
	huffman    jpegdc.Optimizer
	png        pngfast.Decoder
	deflate    sync.Pool   // of *zlib.Writer
	slowJPEG   atomic.Bool // a JPEG went through Go's codec
}

// NewSet returns a set that, if portable, loads no library.
func NewSet(portable bool) *Set {
	return &Set{
		portable:   portable,
		turbo:      lazily(portable, native.LoadTurboJPEG),
		webp:       lazily(portable, native.LoadWebP),
		avif:       lazily(portable, native.LoadAVIF),
		heif:       lazily(portable, native.LoadHEIF),
		scaledJPEG: jpegdc.NewDecoder(),
		png:        pngfast.Decoder{NoSystemLibrary: portable},
	}
}

func lazily[T any](portable bool, load func() (*T, error)) func() *T {
	return sync.OnceValue(func() *T {
		if portable {
			return nil
		}
		library, err := load()
		if err != nil {
			return nil
		}
		return library
	})
}

// Need lets a decoder save work by producing less than the full picture in RGB. A decoder may ignore it.
type Need struct {
	// Scale is the largest fraction of its size at which the picture will be used.
	Scale float64
	// Planar says that the caller accepts YCbCr with its chroma as stored.
	Planar bool
	// BuiltIn rules out libjpeg-turbo. See [ErrUseBuiltIn].
	BuiltIn bool
}

// ErrUseBuiltIn means that a file must be decoded again with [Need.BuiltIn], whose [Cost] is higher. The built-in
// decoder ignores the harmless faults that libjpeg-turbo warns of, and reports the damage that a warning would hide.
var ErrUseBuiltIn = native.ErrHarmlessWarning

// Decode decodes a file's first frame, as stored: neither turned upright nor converted to sRGB.
func (s *Set) Decode(a *raster.Arena, f *container.File, need Need) (m raster.Image, err error) {
	defer recoverAsError(&err)
	switch f.Format {
	case container.JPEG:
		return s.decodeJPEG(a, f, need)
	case container.PNG:
		return s.decodePNG(a, f)
	case container.GIF:
		return decodeGIF(a, f)
	case container.WebP:
		return s.decodeWebP(a, f, need)
	case container.AVIF:
		return s.decodeAVIF(a, f)
	case container.HEIC:
		return s.decodeHEIC(a, f)
	case container.TIFF:
		return s.decodeTIFF(a, f, need)
	case container.BMP:
		return decodeBMP(a, f)
	default:
		return m, errors.ErrUnsupported
	}
}

// recoverAsError, when deferred, makes a damaged file fail alone, whatever it does to a decoder.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the decoder crashed: %v", cause)
	}
}

// decodeChecked runs a Go decoder, once it has read the same size in the header as f holds.
func decodeChecked(
	a *raster.Arena, f *container.File,
	decodeConfig func(io.Reader) (image.Config, error), decode func(io.Reader) (image.Image, error),
) (raster.Image, error) {
	config, err := decodeConfig(bytes.NewReader(f.Still))
	if err != nil {
		return raster.Image{}, err
	}
	if config.Width != f.Width || config.Height != f.Height {
		return raster.Image{}, container.ErrWrongSize
	}
	decoded, err := decode(bytes.NewReader(f.Still))
	if err != nil {
		return raster.Image{}, err
	}
	return raster.FromImage(a, decoded), nil
}

// Encoder encodes one picture at a quality from 1 to 100.
type Encoder func(quality int) ([]byte, error)

// Encoder prepares m, which is not CMYK, for a format other than GIF. For JPEG it must be opaque,
// and for the others of full chroma.
func (s *Set) Encoder(a *raster.Arena, m raster.Image, format container.Format) (Encoder, error) {
	switch format {
	case container.JPEG:
		m, err := m.WithChroma(a, raster.HalfChroma())
		return func(quality int) ([]byte, error) { return s.encodeJPEG(a, m, quality) }, err
	case container.PNG:
		return func(int) ([]byte, error) { return s.encodePNG(a, m) }, nil
	case container.WebP:
		m = m.RGBA(a)
		return func(quality int) ([]byte, error) { return s.encodeWebP(m, quality, false) }, nil
	case container.AVIF:
		m = m.RGBA(a)
		return func(quality int) ([]byte, error) { return s.encodeAVIF(m, quality) }, nil
	default:
		return nil, errors.ErrUnsupported
	}
}

// MaxSide returns the greatest width or height that a format can hold.
func MaxSide(format container.Format) int {
	switch format {
	case container.JPEG:
		return 65500
	case container.GIF:
		return 65535
	case container.WebP:
		return 16383
	case container.AVIF:
		return 32768 // what libavif, and so a browser, will read
	default:
		return 1<<31 - 1
	}
}

// String names the codecs in use. It loads the libraries.
func (s *Set) String() string {
	name := func(loaded bool, library string) string {
		if loaded {
			return library
		}
		return "built in"
	}
	// Unless they are built with the tag nodynamic, the WebAssembly codecs too prefer a library that they find.
	return fmt.Sprintf("JPEG: %s, PNG: %s, WebP: %s, AVIF: %s, HEIC: %s",
		name(s.turbo() != nil, "libjpeg-turbo"), name(s.png.Library() != nil, "libdeflate"),
		name(s.webp() != nil || wasmwebp.Dynamic() == nil, "libwebp"),
		name(s.avif() != nil || wasmavif.Dynamic() == nil, "libavif"),
		name(s.heif() != nil || wasmheic.Dynamic() == nil, "libheif"))
}

// Hint says how to get libjpeg-turbo once a JPEG has had to do without it, and is otherwise empty.
func (s *Set) Hint() string {
	const faster = "JPEG images go several times faster with libjpeg-turbo: "
	switch {
	case s.portable || !native.Loadable || !s.slowJPEG.Load():
		return ""
	case runtime.GOOS == "darwin":
		return faster + "brew install jpeg-turbo"
	case runtime.GOOS == "linux":
		return faster + "apt install libturbojpeg0 (Ubuntu: libturbojpeg; Fedora: turbojpeg)"
	default:
		return ""
	}
}

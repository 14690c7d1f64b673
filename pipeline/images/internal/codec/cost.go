package codec

import (
	"image"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/pngfast"
	"example.com/crawl/pipeline/images/internal/resample"
	"example.com/crawl/pipeline/images/internal/tifffast"
)

// Cost estimates from a file's header what some work on it will take.
type Cost struct {
	// Bytes is the most memory held at once, including what the system's libraries allocate.
	Bytes float64
	// Work is the time taken, as a number of pixels of an ordinary picture.
	Work float64
}

// Add returns the cost of doing both.
func (c Cost) Add(other Cost) Cost { return Cost{c.Bytes + other.Bytes, c.Work + other.Work} }

// DecodeCost is the cost of holding the file, of [Set.Decode], and of resizing what that returns.
func (s *Set) DecodeCost(f *container.File, need Need) Cost {
	pixels := float64(f.Pixels())
	fileBytes := float64(2 * len(f.Data)) // most decoders copy the file once
	var perPixel float64
	switch f.Format {
	case container.JPEG:
		return s.jpegCost(f, need).Add(Cost{Bytes: fileBytes})
	case container.TIFF:
		return tiffCost(f)
	case container.PNG:
		perPixel = pngBytesPerPixel(f)
	case container.GIF:
		perPixel = 2 + 4 + 8 // interlaced indexes, colours, and padding to the canvas
	case container.WebP:
		perPixel = 4
		if !f.LossyOpaque {
			perPixel += 9
		}
		if f.Frame.Size() != image.Pt(f.Width, f.Height) {
			perPixel += 8
		}
	case container.AVIF:
		perPixel = choose(s.avif() != nil, 14, choose(f.HighDepth, 100, 60))
	case container.HEIC:
		perPixel = choose(s.heif() != nil, 11, 24)
	default:
		fileBytes, perPixel = float64(len(f.Data)), 5
	}
	return Cost{Bytes: fileBytes + pixels*(perPixel+resample.ScratchPerPixel()), Work: pixels}
}

func choose(condition bool, ifTrue, ifFalse float64) float64 {
	if condition {
		return ifTrue
	}
	return ifFalse
}

func (s *Set) jpegCost(f *container.File, need Need) Cost {
	pixels, samples := float64(f.Pixels()), float64(f.Components)
	if f.Chroma != (image.Point{}) {
		samples = 1 + 2/float64(f.Chroma.X*f.Chroma.Y)
	}
	cost := Cost{Work: pixels}
	if f.MultiScan {
		const usualScans = 16
		cost.Work *= max(float64(f.Scans())/usualScans, 1)
	}
	decoded := samples // bytes in a decoded pixel
	if f.Components == 4 {
		decoded = 8
	} else if f.Components > 1 && (!need.Planar || f.Lossless || f.Chroma == image.Point{}) {
		decoded = 4
	}
	decoded += resample.ScratchPerPixel()
	switch {
	case s.turbo() == nil || need.BuiltIn:
		cost.Bytes = pixels * (decoded + choose(f.Progressive, 4*samples, 0) + choose(f.Components == 4, 4, 0))
	case f.Lossless:
		cost.Bytes = pixels * (decoded + samples)
	default:
		cost.Bytes = pixels * (decoded/float64(need.shrink()*need.shrink()) + choose(f.MultiScan, 2*samples, 0))
	}
	return cost
}

func pngBytesPerPixel(f *container.File) float64 {
	if pngfast.Supports(f) {
		return float64(pngfast.Channels(f))
	}
	isIndexed := f.PNG.ColourType == container.PNGIndexed
	isGrey := f.PNG.ColourType == container.PNGGrey && f.PNG.Transparency == nil
	decoded := choose(isIndexed || isGrey, 1, 4) * choose(f.PNG.Depth == 16, 2, 1)
	return decoded*choose(f.PNG.Interlaced, 2, 1) + choose(isIndexed, 4, 0)
}

func tiffCost(f *container.File) Cost {
	t := f.TIFF
	blocks := float64((f.Width+t.Block.X-1)/t.Block.X) * float64((f.Height+t.Block.Y-1)/t.Block.Y)
	blockPixels := float64(t.Block.X) * float64(t.Block.Y)
	perPixel, perBlockPixel := 4.0, float64(t.Samples*max(t.Depth/8, 1))
	switch {
	case !tifffast.Supports(f):
		perPixel, perBlockPixel = choose(f.Components == 1, 2, 5), 3*choose(t.Depth == 1, 0.125, 2)
	case f.Components == 4 || t.ExtraSample == container.TIFFPremultipliedAlpha:
		perPixel = 8
	case t.Samples == 1:
		perPixel = 1
	}
	if t.IsJPEG() {
		perBlockPixel += 10
	}
	pixelBytes := float64(f.Pixels()) * (perPixel + resample.ScratchPerPixel())
	return Cost{
		Bytes: float64(len(f.Data)) + pixelBytes + blockPixels*perBlockPixel,
		Work:  blocks * blockPixels * max(float64(t.Samples*t.Depth)/32, 1),
	}
}

// FramesCost is the cost of [Set.Frames].
func (s *Set) FramesCost(f *container.File) Cost {
	// The canvas, a copy to restore, and a decoded frame of each of the two that await the garbage collector.
	cost := Cost{Bytes: float64(f.Pixels()) * (4 + 4 + 2*10), Work: FrameWork(f.Pixels()) * float64(f.FrameCount)}
	if f.Format == container.AVIF && s.avif() == nil {
		cost.Bytes += 32 * float64(f.Pixels()) * float64(f.FrameCount) // the built-in decoder holds them all
	}
	return cost
}

// FrameWork is the [Cost.Work] of one frame, which is never less than that of starting a codec.
func FrameWork(pixels int64) float64 { return float64(max(pixels, 128*128)) }

// EncodeBytesPerPixel estimates the memory that encoding takes, with the attempts to meet a size in bytes.
func (s *Set) EncodeBytesPerPixel(format container.Format) float64 {
	switch format {
	case container.JPEG:
		return 3
	case container.WebP:
		return choose(s.webp() != nil, 10, 48)
	case container.AVIF:
		return choose(s.avif() != nil, 40, 170)
	default:
		return 12
	}
}

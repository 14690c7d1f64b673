package images

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"os"
	"slices"

	"example.com/crawl/pipeline/images/internal/palette"
)

// Fit says how a picture meets the box of a [Size].
type Fit string

// The ways to fit a picture. None of them distorts it.
const (
	FitInside    Fit = "inside"     // the whole picture, no larger than the box
	FitCover     Fit = "cover"      // the middle of the picture, cropped to the box's shape
	FitPad       Fit = "pad"        // the whole picture, centred on a canvas the size of the box
	FitShortSide Fit = "short-side" // the whole picture, no smaller than the box
)

// Size is a box in pixels, applied to the upright picture. A side of zero sets no bound,
// so the zero Size compresses without resizing.
type Size struct{ Width, Height int }

// Target is one output to make.
type Target struct {
	Size Size
	// Format defaults to [Options.Format].
	Format Format
}

// Defaults of [Options].
const (
	DefaultMaxPixels   = 250_000_000
	DefaultPixelBudget = 128_000_000
)

// Options configure a [Processor]. The zero value is ready to use.
type Options struct {
	// Format is the format to write: Keep (the default), JPEG, PNG, WebP, AVIF or GIF.
	Format Format
	// Quality is 1 to 100. Zero means 85 for JPEG, 80 for WebP and 50 for AVIF.
	// For PNG and GIF it sets the number of colours: 256 from 90 up, and for PNG all of them at zero or from 95 up.
	Quality int
	// Fit defaults to FitInside.
	Fit Fit
	// Enlarge lets a picture grow to meet its box.
	Enlarge bool
	// Background fills padding, and shows through transparency in a JPEG. It defaults to white.
	// If it is transparent, so is the padding, except in a JPEG.
	Background color.Color
	// TargetBytes, if positive, lowers the quality of each output until it is no larger.
	TargetBytes int64

	// MinWidth and MinHeight filter out pictures that are smaller when upright.
	MinWidth, MinHeight int
	// MaxAspect, if not zero, filters out pictures whose long side is more than this many times the short one.
	MaxAspect float64

	// MaxPixels refuses a larger source or output before anything is decoded. The frames of an animation that is
	// resized count together. It also bounds the memory for one picture, at three bytes for each of these pixels and at
	// least 750 MB. Zero means DefaultMaxPixels.
	MaxPixels int64
	// PixelBudget bounds the memory that all calls hold at once, at four bytes for each of these pixels. Calls wait
	// their turn, and a picture above the budget runs alone. Zero means DefaultPixelBudget.
	PixelBudget int64
	// FirstFrame makes a still of every animation. By default only JPEG, PNG and AVIF outputs are stills.
	FirstFrame bool
	// Fingerprint asks for [Result.Fingerprint].
	Fingerprint bool
	// Portable uses only the codecs built into the program, which are slower than the system's.
	Portable bool
}

func (o Options) withDefaults() Options {
	o.Format = cmp.Or(o.Format, Keep)
	o.Fit = cmp.Or(o.Fit, FitInside)
	o.MaxPixels = cmp.Or(o.MaxPixels, DefaultMaxPixels)
	o.PixelBudget = cmp.Or(o.PixelBudget, DefaultPixelBudget)
	if o.Background == nil {
		o.Background = color.White
	}
	return o
}

func (o Options) validate() error {
	switch {
	case !slices.Contains([]Fit{FitInside, FitCover, FitPad, FitShortSide}, o.Fit):
		return fmt.Errorf("image fit %q is not one of inside, cover, pad and short-side", o.Fit)
	case o.Quality < 0 || o.Quality > 100:
		return fmt.Errorf("image quality %d is not between 1 and 100", o.Quality)
	case o.MaxAspect != 0 && !(o.MaxAspect >= 1):
		return fmt.Errorf("maximum aspect ratio %g is below 1: it is the long side over the short side", o.MaxAspect)
	case min(o.TargetBytes, o.MaxPixels, o.PixelBudget, int64(o.MinWidth), int64(o.MinHeight)) < 0:
		return errors.New("an image size or pixel limit is negative")
	}
	return o.Format.checkWritable()
}

func (o Options) quality(format Format) int {
	switch format {
	case WebP:
		return cmp.Or(o.Quality, 80)
	case AVIF:
		return cmp.Or(o.Quality, 50)
	default:
		return cmp.Or(o.Quality, 85)
	}
}

// colours returns the size of palette that Quality asks for, or zero if it asks for none.
func (o Options) colours() int {
	if o.Quality == 0 || o.Quality >= 95 {
		return 0
	}
	return min(max(palette.MaxColours*o.Quality*o.Quality/(90*90), 2), palette.MaxColours)
}

// filter reports why an upright picture is not wanted, if it is not.
func (o Options) filter(width, height int) error {
	var reason string
	switch {
	case width < o.MinWidth:
		reason = fmt.Sprintf("narrower than the minimum of %d px", o.MinWidth)
	case height < o.MinHeight:
		reason = fmt.Sprintf("shorter than the minimum of %d px", o.MinHeight)
	case o.MaxAspect != 0 && float64(max(width, height))/float64(min(width, height)) > o.MaxAspect:
		reason = fmt.Sprintf("beyond the maximum aspect ratio of %g", o.MaxAspect)
	default:
		return nil
	}
	return &FilteredError{Width: width, Height: height, Reason: reason}
}

func (o Options) checkPixels(width, height int) error {
	if float64(width)*float64(height) > float64(o.MaxPixels) {
		return &TooManyPixelsError{Width: width, Height: height, Limit: o.MaxPixels}
	}
	return nil
}

// PortableAsked reports whether the environment asks for [Options.Portable], with CRAWL_CODECS=portable.
func PortableAsked() bool { return os.Getenv("CRAWL_CODECS") == "portable" }

// Package images resizes and compresses pictures: bytes in, bytes out.
//
// It reads JPEG, PNG, GIF, WebP, AVIF, HEIC, TIFF and BMP, writes the first five, and passes SVG on as it is. Outputs
// look as the source does in a browser: upright, in sRGB and with their transparency. They carry no EXIF or XMP. The
// system's libjpeg-turbo, libwebp, libavif, libheif and libdeflate are loaded when first needed; without them, slower
// codecs built into the program do the same work. Their outputs look the same, but the bytes differ.
//
// JPEG is written baseline, as 4:2:0 or grey. PNG has 8 bits a sample or a palette. WebP is lossy, unless a flat
// graphic is lighter without loss. AVIF is 4:4:4 with 8 bits a sample.
//
// Colours are converted by the ICC profile (RGB, grey or CMYK), by PNG's gAMA, cHRM and cICP, or by the primaries of
// AVIF and HEIC. A damaged profile is ignored, and CMYK without one looks as in libvips. A PNG or an animation that is
// passed on keeps its colour space. HDR is not tone-mapped, and AVIF's crop property is ignored.
//
// Arithmetic-coded JPEG, and JPEG with chroma subsampled by 3 or vertically by 4, need libjpeg-turbo; lossless JPEG
// needs its version 3. HEIC with transparency or under 97 px wide needs libheif. Not read are BigTIFF, floating-point
// TIFF, cameras' raw files, and the BMP of OS/2.
package images

import (
	"bytes"
	"context"
	"errors"
	"image/color"
	"runtime"
	"strings"

	"golang.org/x/sync/semaphore"

	"example.com/crawl/pipeline/images/internal/codec"
	"example.com/crawl/pipeline/images/internal/colour"
	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// Processor resizes and compresses images. It is safe for concurrent use; share one, so that all
// calls draw on one pixel budget and reuse its memory.
type Processor struct {
	opts       Options
	background color.NRGBA
	codecs     *codec.Set
	colours    *colour.Cache
	budget     *semaphore.Weighted
	arenas     raster.Arenas
}

// New checks the options. It loads nothing, so a Processor that is never used costs nothing.
func New(opts Options) (*Processor, error) {
	opts = opts.withDefaults()
	if err := opts.validate(); err != nil {
		return nil, err
	}
	return &Processor{
		opts:       opts,
		background: color.NRGBAModel.Convert(opts.Background).(color.NRGBA),
		codecs:     codec.NewSet(opts.Portable),
		colours:    colour.NewCache(),
		budget:     semaphore.NewWeighted(opts.PixelBudget),
		arenas:     raster.NewArenas(runtime.GOMAXPROCS(0)),
	}, nil
}

// Codecs describes the codecs in use, on one line. It loads the system's libraries.
func (p *Processor) Codecs() string { return p.codecs.String() }

// Hint says in one line how to get libjpeg-turbo once a JPEG has had to do without it. Until then,
// and with Portable, it is empty.
func (p *Processor) Hint() string { return p.codecs.Hint() }

// Process is [Processor.ProcessTargets] for sizes in the format of the options. No sizes means the zero Size.
func (p *Processor) Process(ctx context.Context, data []byte, sizes []Size) (Result, error) {
	targets := make([]Target, max(len(sizes), 1))
	for i, size := range sizes {
		targets[i].Size = size
	}
	return p.ProcessTargets(ctx, data, targets)
}

// ProcessTargets decodes data once and returns an Output for each target, in order.
//
// The fault of an input is a [*NotImageError], [*FilteredError], [*TooManyPixelsError], [*TooCostlyError] or
// [*CorruptError]. Once the header has been read, the Result describes the source even if there is an error. ctx ends
// the wait for the pixel budget and is checked between steps; a codec that has started runs to its end.
func (p *Processor) ProcessTargets(ctx context.Context, data []byte, targets []Target) (Result, error) {
	format, ok := container.Sniff(data)
	if !ok {
		return Result{}, &NotImageError{Kind: describe(data)}
	}
	result := Result{Format: Format(format)}
	file, err := container.Read(format, data)
	if err != nil {
		return result, &CorruptError{result.Format, err}
	}
	result.Width, result.Height = file.Orientation.Upright(file.Width, file.Height)
	if format == container.SVG {
		result.Outputs, err = p.keepSVG(file, targets)
		return result, err
	}
	if err := p.opts.checkPixels(result.Width, result.Height); err != nil {
		return result, err
	}
	if err := p.opts.filter(result.Width, result.Height); err != nil {
		return result, err
	}
	j, err := p.newJob(file, targets)
	if err != nil {
		return result, err
	}
	err = p.runWithinBudget(ctx, j, &result)
	if errors.Is(err, codec.ErrUseBuiltIn) {
		j.need.BuiltIn = true
		err = p.runWithinBudget(ctx, j, &result)
	}
	return result, err
}

func (p *Processor) keepSVG(file *container.File, targets []Target) ([]Output, error) {
	if file.Width > 0 {
		if err := p.opts.filter(file.Width, file.Height); err != nil {
			return nil, err
		}
	}
	outputs := make([]Output, len(targets))
	for i, target := range targets {
		out := Output{Size: target.Size, Data: bytes.Clone(file.Data), Width: file.Width, Height: file.Height, Format: SVG}
		outputs[i] = p.withNotes(out, NoteOriginalKept)
	}
	return outputs, nil
}

// withNotes completes an output's Note and TargetMissed.
func (p *Processor) withNotes(out Output, notes ...string) Output {
	out.TargetMissed = p.opts.TargetBytes > 0 && int64(len(out.Data)) > p.opts.TargetBytes
	if out.TargetMissed {
		notes = append(notes, NoteTargetMissed)
	}
	out.Note = strings.Join(notes, "; ")
	return out
}

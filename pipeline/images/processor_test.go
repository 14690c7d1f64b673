package images

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/disintegration/imaging"
	"github.com/google/go-cmp/cmp"
)

func TestLayout(t *testing.T) {
	for _, c := range []struct {
		opts            Options
		source          image.Point
		box             Size
		picture, canvas string
	}{
		{Options{}, image.Pt(1000, 667), Size{256, 256}, "(256,171)", "(256,171)"},
		{Options{}, image.Pt(5000, 2), Size{256, 256}, "(256,1)", "(256,1)"},
		{Options{}, image.Pt(100, 50), Size{256, 256}, "(100,50)", "(100,50)"},
		{Options{}, image.Pt(100, 50), Size{Height: 10}, "(20,10)", "(20,10)"},
		{Options{Enlarge: true, Fit: FitPad}, image.Pt(100, 50), Size{}, "(100,50)", "(100,50)"},
		{Options{Enlarge: true, Fit: FitPad}, image.Pt(100, 50), Size{256, 256}, "(256,128)", "(256,256)"},
		{Options{Fit: FitPad}, image.Pt(100, 50), Size{256, 256}, "(100,50)", "(256,256)"},
		{Options{Fit: FitCover}, image.Pt(1000, 667), Size{300, 100}, "(300,100)", "(300,100)"},
		{Options{Fit: FitCover}, image.Pt(100, 50), Size{256, 256}, "(50,50)", "(50,50)"},
		{Options{Fit: FitShortSide}, image.Pt(1000, 667), Size{256, 256}, "(384,256)", "(384,256)"},
	} {
		if l := c.opts.withDefaults().layout(c.source, c.box); l.picture.String() != c.picture ||
			l.canvas.String() != c.canvas {
			t.Errorf("%v into %v with %+v is %v on %v, want %s on %s", c.source, c.box, c.opts, l.picture, l.canvas, c.picture,
				c.canvas)
		}
	}
}

func TestFitsAgreeWithImaging(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		source := texture(403, 251)
		file := asJPEG(source, 95)
		blue := color.NRGBA{0, 0, 200, 255}
		opts.Quality, opts.Background = 98, blue
		sizes := []Size{{33, 33}, {200, 200}, {81, 81}}
		for fit, reference := range map[Fit]func(Size, Output) image.Image{
			FitInside: func(_ Size, o Output) image.Image { return imaging.Resize(source, o.Width, o.Height, imaging.Lanczos) },
			FitCover: func(s Size, _ Output) image.Image {
				return imaging.Fill(source, s.Width, s.Height, imaging.Center, imaging.Lanczos)
			},
			FitPad: func(s Size, _ Output) image.Image {
				picture := imaging.Resize(source, s.Width, 0, imaging.Lanczos)
				return imaging.Paste(imaging.New(s.Width, s.Height, blue), picture, image.Pt(0, (s.Height-picture.Rect.Dy())/2))
			},
		} {
			opts.Fit = fit
			for i, out := range must(must(New(opts)).Process(t.Context(), file, sizes)).Outputs {
				t.Run(fmt.Sprint(fit, out.Size), func(t *testing.T) {
					assertLooksLike(t, pixels(t, out), reference(sizes[i], out),
						6)
				})
			}
		}
	})
}

func TestUnusualSources(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		for _, name := range []string{
			"411.jpg", "progressive.jpg", "lossless.webp", "turned.avif", "palette.tif", "packbits-alpha.tif",
			"lzw-tiles.tif", "deflate-planes.tif", "jpeg.tif", "16-bit-big-endian.tif", "turned.tif", "two-pages.tif",
		} {
			for _, opts.Format = range []Format{JPEG, PNG} {
				t.Run(name, func(t *testing.T) {
					assertLooksLike(t, pixels(t, process(t, opts, fixture(name), Size{})), quadrants(), 7)
				})
			}
		}
	})
}

func TestTinyPicturesInEveryFit(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		grey := color.NRGBA{90, 90, 90, 255}
		opts.Background = grey
		for _, size := range []image.Point{{1, 1}, {1, 9}, {3, 3}, {17, 2}, {200, 1}} {
			for _, opts.Fit = range []Fit{FitInside, FitCover, FitPad, FitShortSide} {
				for _, opts.Enlarge = range []bool{false, true} {
					for _, box := range []Size{{1, 1}, {2, 3}, {8, 5}} {
						got := pixels(t, process(t, opts, asJPEG(imaging.New(size.X, size.Y, grey), 90), box))
						assertLooksLike(t, got, imaging.New(got.Rect.Dx(), got.Rect.Dy(), grey), 2)
					}
				}
			}
		}
	})
}

func TestTransparencyAndWhite(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		// White on transparent black: any colour that leaks from the transparent half is a dark fringe.
		file := asPNG(imaging.Paste(image.NewNRGBA(image.Rect(0, 0, 64, 64)), imaging.New(31, 64, color.White),
			image.Point{}))
		white := color.NRGBA{255, 255, 255, 255}
		for _, opts.Format = range []Format{JPEG, PNG, WebP, AVIF} {
			t.Run(string(opts.Format), func(t *testing.T) {
				out := process(t, opts, file, Size{24, 24})
				got := pixels(t, out)
				assertLooksLike(t, got, imaging.New(24, 24, white), 1)
				assertColour(t, got.NRGBAAt(2, 2), white, 1)
				if alpha := got.NRGBAAt(22, 2).A; (alpha < 3) == (opts.Format == JPEG) {
					t.Errorf("the transparent half has alpha %d", alpha)
				}
			})
		}
		opaque := process(t, Options{Format: WebP}, asPNG(imaging.New(16, 16, white)), Size{})
		opts.Format = JPEG
		assertColour(t, pixels(t, process(t, opts, opaque.Data, Size{})).NRGBAAt(8, 8), white, 0)
	})
}

func TestTargetBytes(t *testing.T) {
	file := asPNG(texture(200, 150))
	size := func(quality int) int {
		return len(process(t, Options{Format: JPEG, Quality: quality}, file, Size{}).Data)
	}
	for target, want := range map[int]int{size(50): size(50), size(50) - 1: size(49), 1 << 20: size(85), 10: size(1)} {
		out := process(t, Options{Format: JPEG, TargetBytes: int64(target)}, file, Size{})
		if len(out.Data) != want || (out.Note == NoteTargetMissed) != (want > target) {
			t.Errorf("a target of %d gave %d bytes and %q, want %d bytes", target, len(out.Data), out.Note, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	file := asJPEG(quadrants(), 90)
	bomb := append([]byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"), ",\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x00;"...)
	for _, c := range []struct {
		opts Options
		data string
		want error
	}{
		{Options{}, "\n<!DOCTYPE html><html><svg></svg>Not found", &NotImageError{"HTML"}},
		{Options{}, "\xff\x0a\x00\x00", &NotImageError{"JPEG XL"}},
		{Options{}, "", &NotImageError{"an empty file"}},
		{Options{}, string(bomb), &TooManyPixelsError{65535, 65535, DefaultMaxPixels}},
		{Options{MaxPixels: 5000, Enlarge: true}, string(file), &TooManyPixelsError{122, 82, 5000}},
		{Options{MinHeight: 42}, string(file), &FilteredError{61, 41, "shorter than the minimum of 42 px"}},
		{Options{MaxAspect: 1.4}, string(file), &FilteredError{61, 41, "beyond the maximum aspect ratio of 1.4"}},
	} {
		_, err := must(New(c.opts)).Process(t.Context(), []byte(c.data), []Size{{122, 122}})
		if diff := cmp.Diff(c.want, err); diff != "" {
			t.Errorf("(-want +got)\n%s", diff)
		}
	}
	for _, opts := range []Options{{Format: TIFF}, {Fit: "fill"}, {Quality: 101}, {MaxAspect: 0.5}, {MaxPixels: -1}} {
		if _, err := New(opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
	_, err := must(New(Options{Format: WebP})).Process(t.Context(), asPNG(image.NewGray(image.Rect(0, 0, 17000, 1))), nil)
	if err == nil || !strings.Contains(err.Error(), "16383") {
		t.Errorf("a picture too wide for WebP gave %v", err)
	}
}

func TestFileCutShortIsCorrupt(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		m := texture(160, 120)
		for _, file := range [][]byte{asJPEG(m, 90), withStrayBytes(asJPEG(m, 90)), asPNG(m), fixture("progressive.jpg"),
			fixture("lossless.webp"), fixture("turned.avif")} {
			for _, length := range []int{32, len(file) * 9 / 10} {
				for _, box := range []Size{{10, 10}, {}} {
					_, err := must(New(opts)).Process(t.Context(), file[:length], []Size{box})
					if _, ok := errors.AsType[*CorruptError](err); !ok {
						t.Errorf("%d bytes of %q gave %v", length, file[:12], err)
					}
				}
			}
		}
	})
}

func TestWaitForPixelBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, file := must(New(Options{PixelBudget: 100, Portable: true})), asPNG(quadrants())
		must(0, p.budget.Acquire(t.Context(), 1))
		done := make(chan error, 2)
		impatient, cancel := context.WithCancel(t.Context())
		for _, ctx := range []context.Context{impatient, t.Context()} {
			go func() {
				_, err := p.Process(ctx, file, nil)
				done <- err
			}()
		}
		synctest.Wait()
		cancel()
		if err := <-done; !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled wait gave %v", err)
		}
		p.budget.Release(1)
		if err := <-done; err != nil {
			t.Errorf("a picture above the whole budget gave %v", err)
		}
	})
}

func TestSharedProcessorGivesTheSameBytes(t *testing.T) {
	t.Parallel()
	shared := must(New(Options{Format: JPEG}))
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			file, box := asJPEG(texture(90+7*i, 130-9*i), 90), Size{11 + 8*i, 99}
			want := process(t, Options{Format: JPEG}, file, box)
			for range 5 { // over memory that other pictures have used
				if got := must(shared.Process(t.Context(), file, []Size{box})).Outputs[0]; !cmp.Equal(got, want) {
					t.Fatal("the output differs from that of a fresh processor")
				}
			}
		})
	}
}

func FuzzProcess(f *testing.F) {
	for _, name := range []string{"411.jpg", "cmyk.jpg", "progressive.jpg", "lossless.webp", "animated.webp",
		"animated.png", "turned.avif"} {
		f.Add(fixture(name))
	}
	for _, path := range must(filepath.Glob("testdata/*.tif")) {
		f.Add(fixture(filepath.Base(path)))
	}
	f.Add(bmpOf(8, 1, "red.", "\x04\x00\x00\x00\x00\x03abc.\x00\x01"))
	f.Add(animatedGIF())
	f.Add(asJPEG(quadrants(), 90))
	p := must(New(Options{MaxPixels: 1 << 16}))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, box := range []Size{{7, 7}, {}} {
			result, err := p.Process(t.Context(), data, []Size{box})
			if err != nil || strings.HasSuffix(result.Outputs[0].Note,
				"kept") { // which keeps any damage that a decoder let pass
				continue
			}
			out := result.Outputs[0]
			if again, err := p.Process(t.Context(), out.Data, nil); err != nil || again.Width != out.Width ||
				again.Height != out.Height {
				t.Errorf("an output of %d×%d reads back as %d×%d, %v", out.Width, out.Height, again.Width, again.Height, err)
			}
		}
	})
}

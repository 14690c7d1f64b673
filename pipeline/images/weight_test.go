package images

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/disintegration/imaging"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

// chart is black text and a red bar on white.
func chart() *image.Paletted {
	m := image.NewPaletted(image.Rect(0, 0, 450, 300),
		color.Palette{color.White, color.Black, color.RGBA{200, 30, 30, 255}})
	random := rand.New(rand.NewPCG(1, 2))
	pen := font.Drawer{Dst: m, Src: image.Black, Face: basicfont.Face7x13}
	for y := 20; y < 300; y += 24 {
		pen.Dot = fixed.P(10, y)
		pen.DrawString(fmt.Sprintf("pier %d, pier %d", random.Int64(), random.Int32()))
	}
	draw.Draw(m, image.Rect(400, 100, 430, 300), image.NewUniform(m.Palette[2]), image.Point{}, draw.Src)
	return m
}

func hasPalette(out Output) bool {
	_, ok := must(png.Decode(bytes.NewReader(out.Data))).(*image.Paletted)
	return ok
}

func TestShrunkChartStaysLight(t *testing.T) {
	for name, file := range map[string][]byte{"indexed": asPNG(chart()), "RGB": asPNG(imaging.Clone(chart()))} {
		out := process(t, Options{}, file, Size{400, 400})
		if len(out.Data) > len(file)*5/4 || !hasPalette(out) {
			t.Errorf("%s: %d bytes became %d", name, len(file), len(out.Data))
		}
		got := pixels(t, out)
		assertLooksLike(t, imaging.Resize(got, 100, 67, imaging.Box), imaging.Resize(chart(), 100, 67, imaging.Box), 7)
		assertColour(t, got.NRGBAAt(398, 2), color.NRGBA{255, 255, 255, 255}, 0)
		assertColour(t, got.NRGBAAt(368, 200), color.NRGBA{200, 30, 30, 255}, 0)
	}
}

func TestThinLinesSurviveShrinking(t *testing.T) {
	const spacing = 37
	grid := image.NewPaletted(image.Rect(0, 0, 20*spacing, 300), color.Palette{color.White, color.Black})
	for x := spacing / 2; x < grid.Rect.Dx(); x += spacing {
		draw.Draw(grid, image.Rect(x, 0, x+1, 300), image.Black, image.Point{}, draw.Src)
	}
	for width := 200; width < grid.Rect.Dx(); width += 59 {
		got, lines := pixels(t, process(t, Options{}, asPNG(grid), Size{Width: width})), 0
		isDark := func(x int) bool { return got.NRGBAAt(x, 10).R < 235 }
		for x := 1; x < width; x++ {
			if isDark(x) && !isDark(x-1) {
				lines++
			}
		}
		if lines != 20 {
			t.Errorf("at %d px, %d lines of 20 are left", width, lines)
		}
	}
}

func TestAnEstimateComesNearItsLimitInFewAttempts(t *testing.T) {
	size := func(colours int) int { return int(1000 * math.Log2(float64(colours))) }
	for limit := 500; limit < size(256); limit += 700 {
		attempts := 0
		encode := func(colours int) ([]byte, error) {
			attempts++
			return make([]byte, size(colours)), nil
		}
		got := len(must(search{encode, 2, 256, limit}.estimate(size(256), coloursPower)))
		if got > max(limit, size(2)) || got < limit*8/10 || attempts > 4 {
			t.Errorf("a limit of %d gave %d bytes in %d attempts", limit, got, attempts)
		}
	}
}

func TestShrunkJPEGIsNoHeavierUnlessAskedFor(t *testing.T) {
	file := asJPEG(texture(220, 160), 40)
	if out := process(t, Options{}, file, Size{200, 200}); len(out.Data) > len(file) {
		t.Errorf("%d bytes became %d", len(file), len(out.Data))
	}
	if out := process(t, Options{Quality: 95}, file, Size{200, 200}); len(out.Data) <= len(file) {
		t.Errorf("the quality that was asked for was lowered, to %d bytes", len(out.Data))
	}
}

func TestPNGQualityAndTarget(t *testing.T) {
	photo := imaging.Paste(image.NewNRGBA(image.Rect(0, 0, 160, 120)), texture(140, 120), image.Pt(20, 0))
	file, box := asPNG(photo), Size{80, 80}
	lossless := process(t, Options{}, file, box)
	if hasPalette(lossless) || !bytes.Equal(process(t, Options{Quality: 100}, file, box).Data, lossless.Data) {
		t.Error("a photo lost colours by default, or at quality 100")
	}
	last := len(lossless.Data)
	for _, quality := range []int{90, 50, 20} {
		out := process(t, Options{Quality: quality}, file, box)
		got := pixels(t, out)
		if len(out.Data) >= last || got.NRGBAAt(1, 1).A != 0 || got.NRGBAAt(50, 30).A != 255 {
			t.Errorf("quality %d gave %d bytes after %d, or changed opacity", quality, len(out.Data), last)
		}
		assertLooksLike(t, got, pixels(t, lossless), 400/float64(quality))
		last = len(out.Data)
	}
	for target, missed := range map[int]bool{len(lossless.Data) / 4: false, 50: true} {
		out := process(t, Options{TargetBytes: int64(target)}, file, box)
		if out.TargetMissed != missed || len(out.Data) > target != missed || !missed && len(out.Data) < target*8/10 {
			t.Errorf("a target of %d gave %d bytes and %q", target, len(out.Data), out.Note)
		}
	}
}

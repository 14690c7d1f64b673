package images

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/disintegration/imaging"
)

// withEachCodec runs a test with the system's libraries, as far as they are installed, and without them.
func withEachCodec(t *testing.T, test func(t *testing.T, opts Options)) {
	t.Parallel()
	t.Run("system", func(t *testing.T) { test(t, Options{}) })
	t.Run("portable", func(t *testing.T) {
		needsPortableCodecs(t)
		test(t, Options{Portable: true})
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fixture(name string) []byte { return must(os.ReadFile("testdata/" + name)) }

func process(t *testing.T, opts Options, data []byte, size Size) Output {
	t.Helper()
	result, err := must(New(opts)).Process(t.Context(), data, []Size{size})
	if err != nil {
		t.Fatal(err)
	}
	return result.Outputs[0]
}

// pixels decodes a JPEG or PNG output with the standard library, and others by way of PNG.
func pixels(t *testing.T, out Output) *image.NRGBA {
	t.Helper()
	if format, _ := Sniff(out.Data); format != out.Format {
		t.Fatalf("the output says it is %s, but its bytes are %s", out.Format, format)
	}
	if out.Format != JPEG && out.Format != PNG {
		out.Data = process(t, Options{Format: PNG}, out.Data, Size{}).Data
	}
	m := imaging.Clone(must(imaging.Decode(bytes.NewReader(out.Data))))
	if m.Rect.Size() != image.Pt(out.Width, out.Height) {
		t.Fatalf("the output says it is %d×%d, but is %v", out.Width, out.Height, m.Rect.Size())
	}
	return m
}

// quadrants is the picture in the files of testdata: four colours, with odd sides.
func quadrants() *image.NRGBA {
	colours := []color.NRGBA{{200, 40, 40, 255}, {40, 180, 60, 255}, {40, 60, 200, 255}, {230, 220, 60, 255}}
	m := image.NewNRGBA(image.Rect(0, 0, 61, 41))
	for y := range 41 {
		for x := range 61 {
			m.SetNRGBA(x, y, colours[min(x/30, 1)+2*min(y/20, 1)])
		}
	}
	return m
}

// texture is a picture with detail at every scale, so that quality and resampling matter.
func texture(width, height int) *image.NRGBA {
	random := rand.New(rand.NewPCG(1, 2))
	m := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			wave := byte(100 + 80*math.Sin(float64(x)/17)*math.Cos(float64(y)/23) + 40*random.Float64())
			m.SetNRGBA(x, y, color.NRGBA{wave, wave/2 + byte(100*x/width), wave/2 + byte(100*y/height), 255})
		}
	}
	return m
}

func asPNG(m image.Image) []byte {
	var out bytes.Buffer
	must(0, png.Encode(&out, m))
	return out.Bytes()
}

func asJPEG(m image.Image, quality int) []byte {
	var out bytes.Buffer
	must(0, jpeg.Encode(&out, m, &jpeg.Options{Quality: quality}))
	return out.Bytes()
}

// assertLooksLike compares two pictures on white, by the mean difference of their samples.
func assertLooksLike(t *testing.T, got, want image.Image, tolerance float64) {
	t.Helper()
	size := want.Bounds().Size()
	if got.Bounds().Size() != size {
		t.Fatalf("size is %v, want %v", got.Bounds().Size(), size)
	}
	white := imaging.New(size.X, size.Y, color.White)
	a, b := imaging.Overlay(white, got, image.Point{}, 1), imaging.Overlay(white, want, image.Point{}, 1)
	var sum float64
	for i := range a.Pix {
		sum += math.Abs(float64(a.Pix[i]) - float64(b.Pix[i]))
	}
	if mean := sum / float64(3*size.X*size.Y); mean > tolerance {
		t.Errorf("samples differ by %.1f on average, want at most %g", mean, tolerance)
	}
}

func assertColour(t *testing.T, got, want color.NRGBA, tolerance int) {
	t.Helper()
	for _, d := range []int{int(got.R) - int(want.R), int(got.G) - int(want.G), int(got.B) - int(want.B),
		int(got.A) - int(want.A)} {
		if max(d, -d) > tolerance {
			t.Errorf("colour is %v, want %v", got, want)
			return
		}
	}
}

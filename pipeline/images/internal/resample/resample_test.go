package resample

import (
	"bytes"
	"flag"
	"fmt"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/disintegration/imaging"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A fixed seed, which -rapid.seed on the command line overrides.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type kind struct {
	name     string
	channels int
	alpha    bool
}

func kinds() []kind { return []kind{{"grey", 1, false}, {"rgbx", 4, false}, {"nrgba", 4, true}} }

// drawPlane draws a plane with the shortest Pix that holds it, from alloc.
func drawPlane(t *rapid.T, k kind, alloc func(n int) []byte) Plane {
	side := rapid.OneOf(rapid.IntRange(1, 40), rapid.IntRange(30, 200))
	p := Plane{Width: side.Draw(t, "width"), Height: side.Draw(t, "height"), Channels: k.channels, Alpha: k.alpha}
	p.Stride = p.Width*p.Channels + rapid.IntRange(0, 9).Draw(t, "padding")
	p.Pix = alloc((p.Height-1)*p.Stride + p.Width*p.Channels)
	return p
}

func onHeap(n int) []byte { return make([]byte, n) }

// scribble fills p with noise or with pure black and white, the hardest cases for a filter.
func scribble(p Plane, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for i := range p.Pix {
		p.Pix[i] = byte(rng.Uint32())
		if seed%2 == 1 {
			p.Pix[i] = p.Pix[i] & 1 * 255
		}
	}
	if p.Channels == 4 && !p.Alpha {
		for y := range p.Height {
			for x := range p.Width {
				p.Row(y)[4*x+3] = 255
			}
		}
	}
}

func mustResize(t rapid.TB, dst, src Plane, window Window) {
	t.Helper()
	if err := Resize(dst, src, window); err != nil {
		t.Fatal(err)
	}
}

// difference compares premultiplied colours: the colour of a clear pixel means nothing.
func difference(a, b image.Image) (worst, mean float64) {
	size := a.Bounds().Size()
	for y := range size.Y {
		for x := range size.X {
			r1, g1, b1, a1 := a.At(x, y).RGBA()
			r2, g2, b2, a2 := b.At(x, y).RGBA()
			for _, pair := range [][2]uint32{{r1, r2}, {g1, g2}, {b1, b2}, {a1, a2}} {
				d := math.Abs(float64(pair[0])-float64(pair[1])) / 257
				worst, mean = max(worst, d), mean+d
			}
		}
	}
	return worst, mean / float64(4*size.X*size.Y)
}

func TestAgreesWithImaging(t *testing.T) {
	for _, k := range kinds() {
		t.Run(k.name, rapid.MakeCheck(func(t *rapid.T) {
			src, dst := drawPlane(t, k, onHeap), drawPlane(t, k, onHeap)
			scribble(src, rapid.Uint64().Draw(t, "seed"))
			crop, window := src.Image().Bounds(), Window{}
			if rapid.Bool().Draw(t, "cropped") {
				crop.Min = image.Pt(rapid.IntRange(0, src.Width-1).Draw(t, "x"), rapid.IntRange(0, src.Height-1).Draw(t, "y"))
				crop.Max.X = rapid.IntRange(crop.Min.X+1, src.Width).Draw(t, "right")
				crop.Max.Y = rapid.IntRange(crop.Min.Y+1, src.Height).Draw(t, "bottom")
				window = Window{float64(crop.Min.X), float64(crop.Min.Y), float64(crop.Dx()), float64(crop.Dy())}
			}
			mustResize(t, dst, src, window)

			want := imaging.Resize(imaging.Crop(src.Image(), crop), dst.Width, dst.Height, imaging.Lanczos)
			// Either pass may round the other way, and with alpha so may both factors.
			limit := 2.0
			if k.alpha {
				limit = 4
			}
			worst, mean := difference(dst.Image(), want)
			if worst > limit || mean > 0.25 && min(dst.Width, dst.Height, crop.Dx(), crop.Dy()) > 8 {
				t.Fatalf("differs from imaging by up to %.2f, on average %.3f", worst, mean)
			}
		}))
	}
}

func TestExtremeRatios(t *testing.T) {
	for _, size := range [][4]int{{20000, 3, 2, 5}, {3, 20000, 5, 2}, {1, 1, 3000, 2}, {2, 2, 2, 3000},
		{1024, 700, 16, 11}} {
		src, dst := NewPlane(nil, size[0], size[1], 1), NewPlane(nil, size[2], size[3], 1)
		scribble(src, 2)
		mustResize(t, dst, src, Window{})
		if worst, _ := difference(dst.Image(), imaging.Resize(src.Image(), dst.Width, dst.Height,
			imaging.Lanczos)); worst > 2 {
			t.Errorf("%v: differs from imaging by %.0f", size, worst)
		}
	}
}

func TestLeavesPaddingAndSourceAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		k := rapid.SampledFrom(kinds()).Draw(t, "kind")
		src, dst := drawPlane(t, k, onHeap), drawPlane(t, k, onHeap)
		scribble(src, 2)
		scribble(dst, 4)
		srcBefore, dstBefore := bytes.Clone(src.Pix), bytes.Clone(dst.Pix)
		mustResize(t, dst, src, Window{})
		for y := range dst.Height {
			copy(dst.Row(y), dstBefore[y*dst.Stride:])
		}
		if !bytes.Equal(src.Pix, srcBefore) || !bytes.Equal(dst.Pix, dstBefore) {
			t.Fatal("bytes outside the destination's pixels changed")
		}
	})
}

func TestTransparentEdgeKeepsItsColour(t *testing.T) {
	ink := color.NRGBA{200, 120, 40, 255}
	src := NewPlane(nil, 90, 90, 4)
	src.Alpha = true
	for i := range 40 * 40 {
		src.Image().(*image.NRGBA).SetNRGBA(25+i%40, 25+i/40, ink)
	}
	for _, side := range []int{17, 64, 200} {
		dst := NewPlane(nil, side, side, 4)
		mustResize(t, dst, src, Window{})
		visible := 0
		for i := range side * side {
			got := dst.Image().(*image.NRGBA).NRGBAAt(i%side, i/side)
			if got.A == 0 {
				continue
			}
			visible++
			if got != (color.NRGBA{ink.R, ink.G, ink.B, got.A}) {
				t.Fatalf("at size %d a pixel is %v, want the colour of %v", side, got, ink)
			}
		}
		if visible < side*side/6 {
			t.Errorf("at size %d only %d pixels are visible", side, visible)
		}
	}
}

func TestRefusesImpossibleGeometry(t *testing.T) {
	good := NewPlane(nil, 8, 8, 1)
	for _, c := range []struct {
		dst, src Plane
		window   Window
		want     string
	}{
		{dst: good, src: Plane{Channels: 1}, want: "source is empty"},
		{dst: good, src: NewPlane(nil, 8, 8, 3), want: "3 channels"},
		{dst: good, src: NewPlane(nil, 8, 8, 4), want: "destination 1"},
		{dst: good, src: NewPlane(nil, MaxSide+1, 1, 1), want: "longer than"},
		{dst: Plane{Pix: good.Pix[:63], Stride: 8, Width: 8, Height: 8, Channels: 1}, src: good, want: "does not fit"},
		{dst: good, src: Plane{Pix: good.Pix, Stride: 7, Width: 8, Height: 8, Channels: 1}, want: "does not fit"},
		{dst: good, src: Plane{Pix: good.Pix, Stride: math.MaxInt, Width: 8, Height: 3, Channels: 1}, want: "does not fit"},
		{dst: good, src: good, window: Window{8, 0, 1, 1}, want: "holds nothing"},
		{dst: good, src: good, window: Window{0, math.NaN(), 1, 1}, want: "holds nothing"},
	} {
		if err := Resize(c.dst, c.src, c.window); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func BenchmarkResize(b *testing.B) {
	for _, size := range [][4]int{{400, 300, 256, 192}, {2000, 1500, 1600, 1200}, {2048, 1536, 256, 192}} {
		for _, k := range kinds() {
			b.Run(fmt.Sprintf("%dto%d/%s", size[0], size[2], k.name), func(b *testing.B) {
				src, dst := NewPlane(nil, size[0], size[1], k.channels), NewPlane(nil, size[2], size[3], k.channels)
				src.Alpha = k.alpha
				scribble(src, 2)
				// Alternating windows make every resize compute its weights.
				windows := [2]Window{{}, {0, 0, float64(src.Width) - 0.25, float64(src.Height) - 0.25}}
				for i := 0; b.Loop(); i++ {
					mustResize(b, dst, src, windows[i%2])
				}
			})
		}
	}
}

// BenchmarkKernel shrinks 160 × 128 pixels to 100 × 80. "make arm" counts its instructions.
func BenchmarkKernel(b *testing.B) {
	for _, k := range kinds() {
		b.Run(k.name, func(b *testing.B) {
			src, dst := NewPlane(nil, 160, 128, k.channels), NewPlane(nil, 100, 80, k.channels)
			src.Alpha = k.alpha
			copy(src.Pix, bytes.Repeat([]byte{200}, len(src.Pix)))
			for b.Loop() {
				mustResize(b, dst, src, Window{})
			}
		})
	}
}

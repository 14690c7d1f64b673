package resample

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

// A smooth picture has a known value between its pixels, so it shows whether a
// fractional window lands where it should.
func TestFractionalWindowIsExact(t *testing.T) {
	if !hasVectors() {
		t.Skip("without vector instructions, windows are rounded to whole pixels")
	}
	wave := func(x, y float64) float64 { return 128 + 55*math.Sin(x/3) + 55*math.Cos(y/3) }
	src := NewPlane(nil, 100, 100, 1)
	for i := range src.Pix {
		src.Pix[i] = byte(math.Round(wave(float64(i%100)+0.5, float64(i/100)+0.5)))
	}
	rapid.Check(t, func(t *rapid.T) {
		offset, length, side := rapid.Float64Range(0, 20), rapid.Float64Range(50, 80), rapid.IntRange(60, 120)
		w := Window{offset.Draw(t, "x"), offset.Draw(t, "y"), length.Draw(t, "width"), length.Draw(t, "height")}
		dst := NewPlane(nil, side.Draw(t, "columns"), side.Draw(t, "rows"), 1)
		mustResize(t, dst, src, w)
		const edge = 8 // nearer than this, the filter is cut short
		for y := edge; y < dst.Height-edge; y++ {
			for x := edge; x < dst.Width-edge; x++ {
				want := wave(w.X+(float64(x)+0.5)*w.Width/float64(dst.Width), w.Y+(float64(y)+0.5)*w.Height/float64(dst.Height))
				if got := dst.Row(y)[x]; math.Abs(float64(got)-want) > 2.5 {
					t.Fatalf("pixel %d,%d is %d, want %.1f", x, y, got, want)
				}
			}
		}
	})
}

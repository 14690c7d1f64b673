package raster

import (
	"image"
	"testing"

	"example.com/crawl/pipeline/images/internal/container"
)

// BenchmarkOrient compares turning a JPEG's planes with handing the picture to imaging as RGBA.
func BenchmarkOrient(b *testing.B) {
	photo := New(new(Arena), YCbCr, image.Pt(1600, 1200), FullChroma())
	for name, prepare := range map[string]func(Image, *Arena) Image{
		"planes":  func(m Image, _ *Arena) Image { return m },
		"imaging": Image.RGBA,
	} {
		a := new(Arena)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				prepare(photo, a).Orient(a, container.Orientation{Transpose: true, FlipY: true})
				a.Reset()
			}
		})
	}
}

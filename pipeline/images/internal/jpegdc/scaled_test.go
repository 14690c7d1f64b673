package jpegdc

import (
	"bytes"
	"image"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"testing"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// Waves that the smaller picture can hold must come out with their means, in the right places.
func TestHalfAndQuarter(t *testing.T) {
	for _, shrink := range []int{2, 4} {
		source := image.NewYCbCr(image.Rect(0, 0, 75, 53), image.YCbCrSubsampleRatio420)
		for i := range source.Y {
			x, y := float64(i%75)/float64(shrink), float64(i/75)/float64(shrink)
			source.Y[i] = byte(128 + 50*math.Sin(0.7*x+0.3*y) + 40*math.Cos(0.6*y))
		}
		var file bytes.Buffer
		if err := jpeg.Encode(&file, source, &jpeg.Options{Quality: 98}); err != nil {
			t.Fatal(err)
		}
		f, _ := container.Read(container.JPEG, file.Bytes())
		m, ok := NewDecoder().Decode(new(raster.Arena), f, shrink)
		if !ok || m.Size() != image.Pt(74/shrink+1, 52/shrink+1) {
			t.Fatalf("at 1/%d, decoded is %v", shrink, ok)
		}
		for y := range 48 / shrink {
			for x := range 72 / shrink {
				sum := 0
				for i := range shrink * shrink {
					sum += int(source.Y[source.YOffset(x*shrink+i%shrink, y*shrink+i/shrink)])
				}
				if got, want := int(m.Planes[0].Row(y)[x]), sum/(shrink*shrink); max(got-want, want-got) > 4 {
					t.Fatalf("at 1/%d, pixel %d,%d is %d, want %d", shrink, x, y, got, want)
				}
			}
		}
	}
}

func TestInverseHalfAgreesWithThePortableOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var block coefficients
		var q quanta
		for k := range q {
			q[k] = int16(1 + random.IntN(12))
			block[k] = int16(random.IntN(161)-80) / int16(1+k/4)
		}
		const stride = 6
		var got, want [4 * stride]byte
		inverseHalf(got[:], stride, &block, &q)
		inverseHalfPortable(want[:], stride, &block, &q)
		for i := range got {
			if difference := int(got[i]) - int(want[i]); max(difference, -difference) > 1 {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	}
}

package jpegdc

import (
	"bytes"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// samples returns files with restart markers and their own tables in each subsampling, and noise at
// a quality whose blocks are full to the last coefficient.
func samples(t testing.TB) [][]byte {
	paths, _ := filepath.Glob("testdata/*.jpg")
	var files [][]byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, data)
	}
	noise, random := image.NewRGBA(image.Rect(0, 0, 90, 70)), rand.New(rand.NewPCG(1, 2))
	for i := range noise.Pix {
		noise.Pix[i] = byte(60 + i/400 + random.IntN(80))
	}
	for _, quality := range []int{20, 90, 100} {
		var out bytes.Buffer
		if err := jpeg.Encode(&out, noise, &jpeg.Options{Quality: quality}); err != nil {
			t.Fatal(err)
		}
		files = append(files, out.Bytes())
	}
	return files
}

func decode(data []byte) (raster.Image, bool) {
	f, err := container.Read(container.JPEG, data)
	if err != nil || f.Width*f.Height > 1<<20 {
		return raster.Image{}, false
	}
	return NewDecoder().Decode(new(raster.Arena), f, 8)
}

func TestPixelsAreTheMeansOfBlocks(t *testing.T) {
	for n, file := range samples(t) {
		got, ok := decode(file)
		decoded, err := jpeg.Decode(bytes.NewReader(file))
		if !ok || err != nil {
			t.Fatalf("file %d: decoded %t; image/jpeg: %v", n, ok, err)
		}
		full := raster.FromImage(new(raster.Arena), decoded)
		for i, plane := range full.Planes {
			for y := range plane.Height / 8 {
				for x := range plane.Width / 8 {
					sum := 0
					for k := range blockLen {
						sum += int(plane.Row(8*y + k/8)[8*x+k%8])
					}
					if d := int(got.Planes[i].Row(y)[x]) - (sum+blockLen/2)/blockLen; d < -1 || d > 1 {
						t.Fatalf("file %d, plane %d: block (%d,%d) is off by %d", n, i, x, y, d)
					}
				}
			}
		}
	}
}

func TestFileCutShortIsDeclined(t *testing.T) {
	for n, file := range samples(t) {
		for length := 0; length < len(file)-4; length += 97 {
			if _, ok := decode(file[:length]); ok {
				t.Errorf("file %d: decoded %d of %d bytes", n, length, len(file))
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, file := range samples(f) {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, ok := decode(data); ok && (m.SpanX > float64(m.Size().X) || m.SpanY > float64(m.Size().Y)) {
			t.Errorf("a picture of %v spans %g×%g", m.Size(), m.SpanX, m.SpanY)
		}
	})
}

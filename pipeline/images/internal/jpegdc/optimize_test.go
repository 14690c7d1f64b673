package jpegdc

import (
	"bytes"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestOptimizeKeepsEveryPixel(t *testing.T) {
	var optimizer Optimizer
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		bounds := image.Rect(0, 0, 1+random.IntN(90), 1+random.IntN(90))
		grey, colour := image.NewGray(bounds), image.NewRGBA(bounds)
		spread := 1 << random.IntN(9)
		for i := range colour.Pix {
			colour.Pix[i], grey.Pix[i/4] = byte(random.IntN(spread)), byte(random.IntN(spread))
		}
		for _, m := range []image.Image{grey, colour} {
			var file bytes.Buffer
			if err := jpeg.Encode(&file, m, &jpeg.Options{Quality: 1 + random.IntN(100)}); err != nil {
				t.Fatal(err)
			}
			optimized, size := optimizer.Optimize(file.Bytes(), false), file.Len()
			want, _ := jpeg.Decode(&file)
			got, err := jpeg.Decode(bytes.NewReader(optimized))
			if err != nil || !reflect.DeepEqual(got, want) || len(optimized) >= size {
				t.Fatalf("%v: %d bytes became %d, or other pixels: %v", bounds, size, len(optimized), err)
			}
		}
	}
}

// Counts that double make the deepest tree there is.
func TestOptimalCodeFitsSixteenBits(t *testing.T) {
	counts := make([]uint32, 256)
	for i := range 30 {
		counts[i] = 1 << i
	}
	lengthCounts, symbols := optimalCode(counts)
	codes, room := 0, 1<<16
	for i, count := range lengthCounts {
		codes += int(count)
		room -= int(count) << (15 - i)
	}
	if codes != 30 || len(symbols) != 30 || symbols[0] != 29 || room != 1 {
		t.Errorf("%v leaves room for %d codes, with the symbols %v", lengthCounts, room, symbols)
	}
}

func TestTrimmingChangesLittle(t *testing.T) {
	for n, file := range samples(t) {
		var optimizer Optimizer
		exact, trimmed := optimizer.Optimize(file, false), optimizer.Optimize(file, true)
		want, _ := jpeg.Decode(bytes.NewReader(file))
		got, err := jpeg.Decode(bytes.NewReader(trimmed))
		if err != nil || len(trimmed) > len(exact)+4 { // stuffed bytes fall differently
			t.Fatalf("file %d: %d bytes became %d: %v", n, len(exact), len(trimmed), err)
		}
		sum, luma := 0, want.(*image.YCbCr).Y
		for i, v := range got.(*image.YCbCr).Y {
			sum += max(int(v)-int(luma[i]), int(luma[i])-int(v))
		}
		if sum > 2*len(luma) {
			t.Errorf("file %d: samples differ by %d on average", n, sum/len(luma))
		}
	}
}

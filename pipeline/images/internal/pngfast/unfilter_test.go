package pngfast

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func randomBytes(random *rand.Rand, n, spread int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(random.IntN(spread))
	}
	return data
}

func TestVectorPaethAgreesWithPortable(t *testing.T) {
	const pixels = 5000
	random := rand.New(rand.NewPCG(1, 2))
	for step, fill := range map[int]uint32{3: 0xff << 24, 4: 0} {
		for _, spread := range []int{3, 256} { // small values make ties common
			above, in := randomBytes(random, 4*pixels, spread), randomBytes(random, step*pixels+overread, spread)
			got, want := make([]byte, 4*pixels), make([]byte, 4*pixels)
			unfilterPaeth(got, above, in, step, fill)
			paethPortable(want, above, in, step, fill)
			if !bytes.Equal(got, want) {
				t.Errorf("rows of %d bytes a pixel, with values below %d, differ", step, spread)
			}
		}
	}
}

// BenchmarkKernel unfilters a row of 10,000 RGB pixels. "make arm" counts its instructions.
func BenchmarkKernel(b *testing.B) {
	b.Run("paeth", func(b *testing.B) {
		const pixels = 10_000
		row, above, in := make([]byte, 4*pixels), make([]byte, 4*pixels), make([]byte, 3*pixels+overread)
		for b.Loop() {
			unfilterPaeth(row, above, in, 3, 0xff<<24)
		}
	})
}

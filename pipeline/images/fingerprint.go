package images

import (
	"encoding/binary"
	"image"
	"image/color"
	"math"
	"math/bits"
	"slices"
)

// A fingerprint is made from the picture at sampleSide × sampleSide pixels. It holds, in this order, the hash, the
// aspect ratio, a thumbnail of the brightness, and coarser thumbnails of Cb and Cr.
const (
	sampleSide, lumaSide, chromaSide = 32, 16, 4

	aspectAt       = 8
	lumaAt         = aspectAt + 2
	chromaAt       = lumaAt + lumaSide*lumaSide
	fingerprintLen = chromaAt + 2*chromaSide*chromaSide

	// aspectUnit is the stored value of 1 in the logarithm of the aspect ratio.
	aspectUnit = 1000
)

// MaxHashDistance is the most bits in which the hashes of similar pictures differ.
const MaxHashDistance = 7

// Fingerprint describes how a picture looks, whatever its size, format and quality. Its bytes can be stored.
type Fingerprint [fingerprintLen]byte

// Hash returns a perceptual hash. Use it to find candidates in an index, and confirm them with [Fingerprint.Similar].
func (f Fingerprint) Hash() uint64 { return binary.BigEndian.Uint64(f[:]) }

// Similar reports whether two pictures are copies of each other, at any size and quality. A picture that was cropped,
// turned or recoloured is not a copy. The zero Fingerprint is similar to none.
func (f Fingerprint) Similar(other Fingerprint) bool {
	if f == (Fingerprint{}) || bits.OnesCount64(f.Hash()^other.Hash()) > MaxHashDistance {
		return false
	}
	lumaMean, lumaWorst := difference(f[lumaAt:chromaAt], other[lumaAt:chromaAt])
	_, chromaWorst := difference(f[chromaAt:], other[chromaAt:])
	return math.Abs(f.logAspect()-other.logAspect()) <= 0.03 && lumaMean <= 3 && lumaWorst <= 16 && chromaWorst <= 8
}

func (f Fingerprint) logAspect() float64 {
	return float64(int16(binary.BigEndian.Uint16(f[aspectAt:]))) / aspectUnit
}

func difference(a, b []byte) (mean, worst float64) {
	for i := range a {
		d := math.Abs(float64(a[i]) - float64(b[i]))
		mean += d / float64(len(a))
		worst = max(worst, d)
	}
	return mean, worst
}

// samples is one channel of a picture at sampleSide × sampleSide pixels.
type samples [sampleSide][sampleSide]float64

// newFingerprint takes an opaque picture that was scaled from size to sampleSide × sampleSide.
func newFingerprint(m *image.NRGBA, size image.Point) Fingerprint {
	var luma, cb, cr samples
	for y := range sampleSide {
		for x := range sampleSide {
			c := m.NRGBAAt(x, y)
			brightness, blue, red := color.RGBToYCbCr(c.R, c.G, c.B)
			luma[y][x], cb[y][x], cr[y][x] = float64(brightness), float64(blue), float64(red)
		}
	}
	aspect := int16(aspectUnit * math.Log(float64(size.X)/float64(size.Y)))
	head := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint64(nil, luma.hash()), uint16(aspect))
	return Fingerprint(slices.Concat(head, luma.thumbnail(lumaSide), cb.thumbnail(chromaSide), cr.thumbnail(chromaSide)))
}

// thumbnail returns the means of side × side blocks.
func (s *samples) thumbnail(side int) []byte {
	block := sampleSide / side
	means := make([]byte, side*side)
	for i := range means {
		sum := 0.0
		for j := range block * block {
			sum += s[i/side*block+j/block][i%side*block+j%block]
		}
		means[i] = byte(math.Round(sum / float64(block*block)))
	}
	return means
}

// hash has one bit for each of the 8 × 8 lowest frequencies of the cosine transform: whether it is above their median.
func (s *samples) hash() uint64 {
	const frequencies = 8
	var waves, rows [frequencies][sampleSide]float64
	for u := range frequencies {
		for x := range sampleSide {
			waves[u][x] = math.Cos(math.Pi * float64(u) * (float64(x) + 0.5) / sampleSide)
		}
		for y := range sampleSide {
			rows[u][y] = dot(&waves[u], &s[y])
		}
	}
	strengths := make([]float64, frequencies*frequencies)
	for i := range strengths {
		strengths[i] = dot(&waves[i/frequencies], &rows[i%frequencies])
	}
	// In a plain or symmetric picture most frequencies are zero, and so is the median. The margin, a wave of a third
	// of a level, keeps noise from deciding their bits.
	const margin = sampleSide * sampleSide / 4 / 3
	threshold := slices.Sorted(slices.Values(strengths))[len(strengths)/2] + margin
	var hash uint64
	for i, strength := range strengths {
		if strength > threshold {
			hash |= 1 << i
		}
	}
	return hash
}

func dot(a, b *[sampleSide]float64) float64 {
	sum := 0.0
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

//go:build (amd64 || arm64) && !purego

package resample

import (
	"math"
	"sync"

	"github.com/disintegration/imaging"
)

const (
	// weightBits is the number of fraction bits in a weight. Weights reach about
	// 1.3, so 14 is the most that an int16 allows.
	weightBits = 14
	// kernelSteps is the number of samples of the kernel per source pixel. With
	// linear interpolation between them the error is far below a weight's last bit.
	kernelSteps = 256
)

// kernelTable samples the kernel from 0 to just past its support.
var kernelTable = sync.OnceValue(func() []float64 {
	table := make([]float64, int(imaging.Lanczos.Support)*kernelSteps+2)
	for i := range table {
		table[i] = imaging.Lanczos.Kernel(float64(i) / kernelSteps)
	}
	return table
})

// axis is the geometry of a resize in one direction.
type axis struct {
	window           span
	srcSize, dstSize int
}

// filter says how each output along an axis is mixed from source pixels: output
// i is the sum over k < taps of weights[i*taps+k] times pixel starts[i]+k.
type filter struct {
	axis axis
	// taps is even, since the assembly takes them in pairs. It can therefore reach
	// one pixel past a short source, always with weight zero.
	taps    int
	starts  []int32 // never decreasing
	weights []int16 // each output's add up to exactly 1<<weightBits
	sums    []float64
}

// prepare computes the filter for a, unless f already is that filter, as it is
// for the second of two chroma planes.
func (f *filter) prepare(a axis) {
	if f.axis == a {
		return
	}
	ratio := (a.window.to - a.window.from) / float64(a.dstSize)
	scale := max(ratio, 1)
	radius := scale * imaging.Lanczos.Support
	reach := min(int(math.Ceil(2*radius)), a.srcSize)

	f.axis, f.taps = a, roundUp(reach, 2)
	f.starts = sized(f.starts, a.dstSize)
	f.weights = sized(f.weights, a.dstSize*f.taps)
	f.sums = sized(f.sums, reach)
	clear(f.weights)
	table := kernelTable()
	for i := range f.starts {
		centre := a.window.from + (float64(i)+0.5)*ratio - 0.5
		start := max(min(int(math.Floor(centre-radius))+1, a.srcSize-reach), 0)
		f.starts[i] = int32(start)
		accumulate(f.sums, table, (float64(start)-centre)*kernelSteps/scale, kernelSteps/scale)
		quantize(f.weights[i*f.taps:], f.sums)
	}
}

// accumulate fills sums with the running total of the kernel at positions at,
// at+step and so on, measured in table entries from the kernel's centre.
func accumulate(sums, table []float64, at, step float64) {
	total := 0.0
	for k := range sums {
		distance := max(at, -at)
		if i := int(distance); i+1 < len(table) {
			total += table[i] + (table[i+1]-table[i])*(distance-float64(i))
		}
		sums[k] = total
		at += step
	}
}

// quantize turns running totals into weights. Rounding the totals, not the
// weights, makes the errors cancel, so a flat colour stays exactly as it is.
func quantize(weights []int16, sums []float64) {
	const one = 1 << weightBits
	unit, before := one/sums[len(sums)-1], one
	for k, sum := range sums {
		// Adding one keeps the value positive, where truncation rounds down.
		total := int(sum*unit + (one + 0.5))
		weights[k], before = int16(total-before), total
	}
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

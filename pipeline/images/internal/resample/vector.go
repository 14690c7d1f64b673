//go:build (amd64 || arm64) && !purego

package resample

import (
	"runtime"
	"sync"

	"golang.org/x/sys/cpu"
)

// Mixing whole lines with one weight per line suits vector instructions; mixing
// neighbours within a line does not. So the horizontal pass turns a strip of rows
// on its side, which makes each column one vector, mixes those, and turns the
// result back. The vertical pass mixes the resulting rows with the same routine
// as soon as enough of them exist, while they are still in the cache.
//
// As in imaging, the horizontal pass comes first and is rounded to 8 bits.

// vectorBytes is the size of an AVX2 register, or of two NEON registers.
const vectorBytes = 32

// resizer holds the filters and scratch memory of one resize at a time.
type resizer struct {
	across, down filter
	channels     int
	alpha        bool

	lastStrip  []byte // a padded copy of a strip that ends too near the end of the source
	srcColumns []byte // a strip on its side
	dstColumns []byte // the same after the horizontal pass
	rows       []byte // a sliding run of rows that await the vertical pass
	rowEnds    []byte // the last, partial vector of some output rows
}

var resizers = sync.Pool{New: func() any { return new(resizer) }}

func resize(dst, src Plane, x, y span) {
	if !hasVectors() {
		resizePortable(dst, src, x, y)
		return
	}
	r := resizers.Get().(*resizer)
	r.channels, r.alpha = src.Channels, src.Alpha && src.Channels == 4
	r.across.prepare(axis{x, src.Width, dst.Width})
	r.down.prepare(axis{y, src.Height, dst.Height})
	r.run(dst, src)
	resizers.Put(r)
}

// stripRows is the height of a strip: as many pixels as fill a vector.
func (r *resizer) stripRows() int { return vectorBytes / r.channels }

func (r *resizer) run(dst, src Plane) {
	strip, taps, starts := r.stripRows(), r.down.taps, r.down.starts
	stride := roundUp(dst.Width*r.channels, vectorBytes)
	// The spare row is for a tap of weight zero past the source's end.
	capacity := min(2*taps+strip, roundUp(src.Height, strip))
	r.rows = sized(r.rows, (capacity+1)*stride)

	first, done := 0, 0 // the source row at the start of r.rows; the output rows written
	for top := 0; done < dst.Height; top += strip {
		if top+strip-first > capacity {
			needed := min(int(starts[done]), top)
			copy(r.rows, r.rows[(needed-first)*stride:(top-first)*stride])
			first = needed
		}
		r.resizeStrip(r.rows[(top-first)*stride:], stride, src, top)

		ready := done
		for ready < dst.Height && min(int(starts[ready])+taps, src.Height) <= top+strip {
			ready++
		}
		if ready > done {
			r.writeRows(dst, done, ready, lines{r.rows, stride, first})
			done = ready
		}
	}
}

// resizeStrip gives the strip of src that starts at row top its new width. Rows
// below the source and padding to the right come out as meaningless bytes.
func (r *resizer) resizeStrip(out []byte, outStride int, src Plane, top int) {
	strip := r.stripRows()
	in, inStride, inBytes := src.Pix[top*src.Stride:], src.Stride, roundUp(src.Width*r.channels, vectorBytes/2)
	if top+strip > src.Height || len(in) < (strip-1)*inStride+inBytes {
		r.lastStrip = sized(r.lastStrip, strip*inBytes)
		for y := range min(strip, src.Height-top) {
			copy(r.lastStrip[y*inBytes:], src.Row(top+y))
		}
		in, inStride = r.lastStrip, inBytes
	}
	r.srcColumns = sized(r.srcColumns, inBytes*strip+vectorBytes) // with a spare, like r.rows
	r.dstColumns = sized(r.dstColumns, outStride*strip)

	r.transpose(r.srcColumns, vectorBytes, in, inStride, inBytes, strip)
	r.mix(&r.across, lines{r.dstColumns, vectorBytes, 0}, len(r.across.starts), lines{r.srcColumns, vectorBytes, 0},
		vectorBytes)
	r.transpose(out, outStride, r.dstColumns, vectorBytes, vectorBytes, outStride/r.channels)
}

// writeRows runs the vertical pass for output rows from up to to.
func (r *resizer) writeRows(dst Plane, from, to int, rows lines) {
	width := dst.Width * r.channels
	whole := width - width%vectorBytes
	if whole > 0 {
		r.mix(&r.down, lines{dst.Pix[from*dst.Stride:], dst.Stride, from}, to, rows, whole)
	}
	if whole == width {
		return
	}
	r.rowEnds = sized(r.rowEnds, (to-from)*vectorBytes)
	rows.pix = rows.pix[whole:]
	r.mix(&r.down, lines{r.rowEnds, vectorBytes, from}, to, rows, vectorBytes)
	for y := from; y < to; y++ {
		copy(dst.Row(y)[whole:], r.rowEnds[(y-from)*vectorBytes:])
	}
}

// hasVectors reports whether the assembly can run. Every 64-bit Arm processor has NEON.
func hasVectors() bool { return runtime.GOARCH == "arm64" || cpu.X86.HasAVX2 }

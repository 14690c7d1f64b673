//go:build (amd64 || arm64) && !purego

package resample

// This file is the only caller of the assembly. It slices every operand to the
// last byte that the assembly touches, so a mistake panics instead of corrupting memory.

// lines is a run of rows or columns, of which the one at the start of pix has
// the number first.
type lines struct {
	pix           []byte
	stride, first int
}

// through returns a pointer to the first line, having checked that width bytes
// of every line before end exist.
func (l lines) through(end, width int) *byte {
	_ = l.pix[(end-1-l.first)*l.stride+width-1]
	return &l.pix[0]
}

// mixArgs is read by the assembly.
type mixArgs struct {
	dst, src             *byte
	dstStride, srcStride int
	srcFirst             int
	width                int // bytes in a line; a positive multiple of vectorBytes
	count                int // lines to write; positive
	starts               *int32
	weights              *int16
	taps                 int
}

// mix computes f's outputs from dst.first up to end, each a line of width bytes.
func (r *resizer) mix(f *filter, dst lines, end int, src lines, width int) {
	starts, weights := f.starts[dst.first:end], f.weights[dst.first*f.taps:end*f.taps]
	_ = src.pix[(int(starts[0])-src.first)*src.stride]
	args := mixArgs{
		dst: dst.through(end, width), dstStride: dst.stride,
		src: src.through(int(starts[len(starts)-1])+f.taps, width), srcStride: src.stride, srcFirst: src.first,
		width: width, count: len(starts), starts: &starts[0], weights: &weights[0], taps: f.taps,
	}
	if r.alpha {
		mixAlpha(&args)
	} else {
		mixBytes(&args)
	}
}

// transpose exchanges the rows and columns of src's pixels. width, in bytes, is
// a multiple of half a vector and height a multiple of stripRows.
func (r *resizer) transpose(dst []byte, dstStride int, src []byte, srcStride, width, height int) {
	to := lines{pix: dst, stride: dstStride}.through(width/r.channels, height*r.channels)
	from := lines{pix: src, stride: srcStride}.through(height, width)
	if r.channels == 1 {
		transposeBytes(to, dstStride, from, srcStride, width, height)
	} else {
		transposePixels(to, dstStride, from, srcStride, width, height)
	}
}

//go:noescape
func mixBytes(args *mixArgs)

//go:noescape
func mixAlpha(args *mixArgs)

//go:noescape
func transposeBytes(dst *byte, dstStride int, src *byte, srcStride, width, height int)

//go:noescape
func transposePixels(dst *byte, dstStride int, src *byte, srcStride, width, height int)

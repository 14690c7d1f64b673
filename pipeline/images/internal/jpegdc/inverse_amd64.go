//go:build !purego

package jpegdc

import "golang.org/x/sys/cpu"

func hasVectors() bool { return cpu.X86.HasAVX2 }

func inverseHalf(dst []byte, stride int, block *coefficients, q *quanta) {
	if !hasVectors() {
		inverseHalfPortable(dst, stride, block, q)
		return
	}
	_ = dst[3*stride+3] // the last byte that the assembly stores
	inverseHalfVector(&dst[0], stride, block, q)
}

//go:noescape
func inverseHalfVector(dst *byte, stride int, block *coefficients, q *quanta)

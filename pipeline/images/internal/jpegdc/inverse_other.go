//go:build !amd64 || purego

package jpegdc

func hasVectors() bool { return false }

func inverseHalf(dst []byte, stride int, block *coefficients, q *quanta) {
	inverseHalfPortable(dst, stride, block, q)
}

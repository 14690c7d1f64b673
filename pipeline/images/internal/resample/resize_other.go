//go:build !(amd64 || arm64) || purego

package resample

func resize(dst, src Plane, x, y span) { resizePortable(dst, src, x, y) }

func hasVectors() bool { return false }

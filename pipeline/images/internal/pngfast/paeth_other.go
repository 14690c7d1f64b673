//go:build !(amd64 || arm64) || purego

package pngfast

func unfilterPaeth(row, above, in []byte, step int, fill uint32) {
	paethPortable(row, above, in, step, fill)
}

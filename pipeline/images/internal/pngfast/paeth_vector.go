//go:build (amd64 || arm64) && !purego

package pngfast

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

func unfilterPaeth(row, above, in []byte, step int, fill uint32) {
	if runtime.GOARCH == "amd64" && !cpu.X86.HasAVX {
		paethPortable(row, above, in, step, fill)
		return
	}
	pixels := len(row) / 4
	_, _ = above[4*pixels-1], in[step*(pixels-1)+3] // the last bytes that the assembly loads
	paethVector(&row[0], &above[0], &in[0], pixels, step, fill)
}

//go:noescape
func paethVector(row, above, in *byte, pixels, step int, fill uint32)

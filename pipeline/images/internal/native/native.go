// Package native calls the system's libjpeg-turbo, libwebp, libavif, libheif and libdeflate,
// loaded at run time with no C compiler.
//
// Its types are safe for concurrent use. A library, once loaded, stays for the life of the process.
package native

import "unsafe"

// library binds the functions of one shared library, and keeps the first failure.
type library struct {
	handle uintptr
	err    error
}

func (l *library) address(name string) uintptr {
	if l.err != nil {
		return 0
	}
	var address uintptr
	address, l.err = lookup(l.handle, name)
	return address
}

// bind points fn at the C function of that name.
func bind[F any](l *library, fn *F, name string) {
	if address := l.address(name); l.err == nil {
		register(fn, address)
	}
}

// copyOut copies memory that C owns.
func copyOut(data *byte, size uintptr) []byte {
	return append([]byte(nil), unsafe.Slice(data, size)...)
}

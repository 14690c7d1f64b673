package raster

import "example.com/crawl/pipeline/images/internal/resample"

// maxSlabBytes is the most memory that an idle Arena keeps. It is enough for nearly all pictures on the web, and
// larger ones spend little of their time allocating.
const maxSlabBytes = 16 << 20

// Arena hands out the memory for one picture's work and takes it all back at once, so that a batch
// of pictures makes almost no garbage. The zero value is ready.
type Arena struct {
	slab []byte
	used int // what was asked for, which may exceed the slab
}

// Arenas keeps idle arenas for the next pictures. A [sync.Pool] would lose them, since a batch of pictures has the
// collector run every few of them. It is safe for concurrent use.
type Arenas struct{ idle chan *Arena }

// NewArenas returns a pool that keeps at most n arenas.
func NewArenas(n int) Arenas { return Arenas{make(chan *Arena, n)} }

// Take returns an arena that is not in use.
func (p Arenas) Take() *Arena {
	select {
	case a := <-p.idle:
		return a
	default:
		return new(Arena)
	}
}

// Return takes back an arena, and all its memory.
func (p Arenas) Return(a *Arena) {
	a.Reset()
	select {
	case p.idle <- a:
	default:
	}
}

// Bytes returns n bytes, not cleared, that are valid until Reset.
func (a *Arena) Bytes(n int) []byte {
	const cacheLine = 64
	start := a.used
	a.used += (n + cacheLine - 1) &^ (cacheLine - 1)
	if start+n > len(a.slab) {
		return make([]byte, n)
	}
	return a.slab[start : start+n : start+n]
}

// Plane returns a plane that is not cleared. It has room to grow to an even width and height,
// which is how libjpeg-turbo reads and writes luma.
func (a *Arena) Plane(width, height, channels int) resample.Plane {
	stride := width * channels
	stride += stride & 1
	return resample.Plane{Pix: a.Bytes(stride * (height + height&1)), Stride: stride, Width: width, Height: height,
		Channels: channels}
}

// Reset takes back all memory. If the slab was too small, it grows for the next picture.
func (a *Arena) Reset() {
	if a.used > len(a.slab) && len(a.slab) < maxSlabBytes {
		a.slab = make([]byte, min(a.used+a.used/4, maxSlabBytes))
	}
	a.used = 0
}

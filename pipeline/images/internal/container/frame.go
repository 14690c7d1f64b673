package container

import (
	"image"
	"iter"
	"time"
)

// Disposal says what becomes of a frame's rectangle before the next frame is drawn.
type Disposal int

// The disposals, numbered as in APNG.
const (
	DisposeNone    Disposal = iota // it stays
	DisposeClear                   // it becomes transparent
	DisposeRestore                 // it gets back what it held before the frame
)

// Frame is one step of an animation.
type Frame struct {
	// Still is a file of the animation's format that holds only this frame's pixels.
	Still []byte
	// Origin is where its corner lies on the canvas.
	Origin   image.Point
	Duration time.Duration
	// Blend lets the canvas show through the frame's transparent pixels. Otherwise they replace it.
	Blend    bool
	Disposal Disposal
}

// Frames yields the frames of an animation.
func (f *File) Frames() iter.Seq[Frame] {
	switch f.Format {
	case GIF:
		return f.gifFrames
	case WebP:
		return f.webpFrames
	case PNG:
		return f.pngFrames
	default:
		return f.avifFrames
	}
}

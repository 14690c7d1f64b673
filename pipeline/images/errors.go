package images

import (
	"errors"
	"fmt"

	"example.com/crawl/pipeline/images/internal/container"
)

// NotImageError reports bytes that are in none of the formats read here.
type NotImageError struct {
	// Kind is what the bytes look like, such as "HTML", "JPEG XL" or "an empty file".
	Kind string
}

func (e *NotImageError) Error() string {
	return fmt.Sprintf("not an image that can be read: it is %s", e.Kind)
}

// FilteredError reports a picture that MinWidth, MinHeight or MaxAspect leaves out.
type FilteredError struct {
	Width, Height int // upright
	Reason        string
}

func (e *FilteredError) Error() string {
	return fmt.Sprintf("image of %d×%d is %s", e.Width, e.Height, e.Reason)
}

// TooManyPixelsError reports a source, or an output asked of it, above MaxPixels.
type TooManyPixelsError struct {
	Width, Height int
	Limit         int64
}

func (e *TooManyPixelsError) Error() string {
	return fmt.Sprintf("image of %d×%d has more than %d pixels (raise images.max_pixels to allow it)", e.Width, e.Height,
		e.Limit)
}

// TooCostlyError reports a picture that would take more memory or time than MaxPixels allows for. Such a picture has
// 16-bit samples, many frames or scans, or a format that is costly to decode or encode.
type TooCostlyError struct {
	Width, Height, Frames int
	// MaxPixels is the least [Options.MaxPixels] that would allow it.
	MaxPixels int64
}

func (e *TooCostlyError) Error() string {
	picture := fmt.Sprintf("image of %d×%d", e.Width, e.Height)
	if e.Frames > 1 {
		picture += fmt.Sprintf(" with %d frames", e.Frames)
	}
	return fmt.Sprintf("%s would take too much memory or time (raise images.max_pixels to %d to allow it)",
		picture, e.MaxPixels)
}

// CorruptError reports a file that starts as an image but cannot be decoded.
type CorruptError struct {
	Format Format
	Err    error
}

func (e *CorruptError) Error() string {
	if _, ok := errors.AsType[container.UnsupportedError](e.Err); ok {
		return fmt.Sprintf("unsupported kind of %s image: %v", e.Format, e.Err)
	}
	return fmt.Sprintf("corrupt %s image: %v", e.Format, e.Err)
}

// Unwrap returns the decoder's error.
func (e *CorruptError) Unwrap() error { return e.Err }

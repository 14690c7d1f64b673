package images

import "fmt"

// NotImageError reports bytes that are in none of the formats read here.
type NotImageError struct {
	// Kind is what the bytes look like, such as "HTML", "SVG", "HEIC" or "an empty file".
	Kind string
}

func (e *NotImageError) Error() string {
	return fmt.Sprintf("not a JPEG, PNG, GIF, WebP or AVIF image: it is %s", e.Kind)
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

// CorruptError reports a file that starts as an image but cannot be decoded.
type CorruptError struct {
	Format Format
	Err    error
}

func (e *CorruptError) Error() string { return fmt.Sprintf("corrupt %s image: %v", e.Format, e.Err) }

// Unwrap returns the decoder's error.
func (e *CorruptError) Unwrap() error { return e.Err }

package container

import "bytes"

// Orientation turns stored pixels upright: first the flips, then the transposition.
// The zero value changes nothing.
type Orientation struct{ FlipX, FlipY, Transpose bool }

// Upright returns the size of a stored picture once it is turned. It is its own inverse.
func (o Orientation) Upright(width, height int) (int, int) {
	if o.Transpose {
		return height, width
	}
	return width, height
}

// mirrored is o followed by a flip of the upright picture, left to right or else top to bottom.
func (o Orientation) mirrored(leftToRight bool) Orientation {
	if leftToRight != o.Transpose {
		o.FlipX = !o.FlipX
	} else {
		o.FlipY = !o.FlipY
	}
	return o
}

// turnedLeft is o followed by a quarter turn anticlockwise.
func (o Orientation) turnedLeft() Orientation {
	o = o.mirrored(true)
	o.Transpose = !o.Transpose
	return o
}

const exifPrefix = "Exif\x00\x00"

// exifOrientation reads the orientation in an EXIF block or a TIFF file.
func exifOrientation(exif []byte) Orientation {
	v := firstDirectory(bytes.TrimPrefix(exif, []byte(exifPrefix))).field(tagOrientation).At(0)
	if v > 8 {
		return Orientation{}
	}
	return Orientation{
		FlipX:     v == 2 || v == 3 || v == 7 || v == 8,
		FlipY:     v == 3 || v == 4 || v == 6 || v == 7,
		Transpose: v >= 5,
	}
}

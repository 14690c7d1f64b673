package configs

import (
	"errors"
	"fmt"
	"image/color"
	"strconv"
	"strings"

	"golang.org/x/image/colornames"
)

// Images sets the step that resizes and compresses pictures.
type Images struct {
	// Enabled runs the step. Setting sizes, format or target_bytes implies it;
	// alone, it compresses without resizing.
	Enabled bool `yaml:"enabled"`
	// Sizes lists the boxes to fit each picture to, as 800 or 800x600, or the
	// widths to give it, as 800w. Each is written under images/SIZE/. With none,
	// pictures keep their size.
	Sizes []Size `yaml:"sizes" split:","`
	// Format is the format written, or a list of them, as in [webp, jpeg]. With
	// auto, JPEG, PNG, WebP, AVIF and animated GIF stay as they are, and other
	// pictures become JPEG, or PNG if they are transparent or flat graphics. An
	// SVG is always kept as it is.
	Format ImageFormat `yaml:"format"`
	// Quality runs from 1 to 100. Default 0, which is 85 for JPEG, 80 for WebP,
	// 50 for AVIF and lossless for PNG. Below 95 it gives PNG a palette: 256
	// colours at 90, 79 at 50 and 12 at 20. GIF has as many.
	Quality int `yaml:"quality" min:"0" max:"100"`
	// Fit says how a picture meets its box: within it (inside, the default),
	// cropped to it (cover), padded to it (pad), or by its short-side. Sides
	// round to the nearest pixel, and to at least one.
	Fit Fit `yaml:"fit"`
	// Enlarge scales up the pictures that are smaller than their box. Without it,
	// pad centres a small picture on the full box, and cover crops it to the
	// box's shape.
	Enlarge bool `yaml:"enlarge"`
	// Background is the colour of padding, and of what was transparent in a
	// JPEG, as a CSS name, "#rrggbb" or transparent. Default white.
	Background Color `yaml:"background"`
	// TargetBytes picks the best quality, or for PNG and GIF the most colours,
	// whose file is no larger. It never shrinks the picture further. A file that
	// cannot be made so small is kept and reported, with exit code 3. Default none.
	TargetBytes Bytes `yaml:"target_bytes"`
	// MinSize skips pictures whose shorter side has fewer pixels. Default 0.
	MinSize int `yaml:"min_size" min:"0"`
	// MaxAspect skips pictures whose longer side is more than this many times
	// the shorter. Default 0, no limit.
	MaxAspect float64 `yaml:"max_aspect"`
	// MaxPixels fails pictures with more pixels, before decoding them. Default
	// 250000000. The frames of an animation that is resized count together. A
	// picture may take 750 MB of memory, or 3 bytes for each of these pixels if
	// that is more.
	MaxPixels int64 `yaml:"max_pixels" min:"1"`
	// KeepOriginals also saves each picture as served, so that a later size
	// needs no download.
	KeepOriginals bool `yaml:"keep_originals"`
}

// Dataset sets the shards of the dataset profile.
type Dataset struct {
	// Format makes each shard a tar file (webdataset, the default) or a folder
	// (files).
	Format DatasetFormat `yaml:"format"`
	// ShardSize is the number of input rows to a shard. Default 10000.
	ShardSize int `yaml:"shard_size" min:"1"`
	// Dedupe leaves out the samples that repeat an earlier row's bytes (exact),
	// or its picture in any size and quality (similar). Default none.
	Dedupe Dedupe `yaml:"dedupe"`
}

// Size is a box in pixels. A Height of zero sets only the width.
type Size struct {
	Width, Height int
	// pair records that a square was written as WxH, which names its folder.
	pair bool
}

// maxSide is the longest side that a JPEG can have.
const maxSide = 65500

// String returns the size as it was written, which is its folder's name.
func (s Size) String() string {
	if s.Height == 0 {
		return strconv.Itoa(s.Width) + "w"
	}
	if s.Width == s.Height && !s.pair {
		return strconv.Itoa(s.Width)
	}
	return fmt.Sprintf("%dx%d", s.Width, s.Height)
}

// MarshalText implements [encoding.TextMarshaler].
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads 800, 800px, 800w or 800x600.
func (s *Size) UnmarshalText(text []byte) error {
	plain := strings.NewReplacer("×", "x", "px", "", " ", "").Replace(strings.ToLower(string(text)))
	plain, onlyWidth := strings.CutSuffix(plain, "w")
	first, second, pair := strings.Cut(plain, "x")
	if !pair {
		second = first
	}
	width, errWidth := strconv.Atoi(first)
	height, errHeight := strconv.Atoi(second)
	if errors.Join(errWidth, errHeight) != nil || min(width, height) < 1 || max(width, height) > maxSide ||
		onlyWidth && pair {
		return fmt.Errorf("%q is not a size such as 800, 800w or 800x600, with sides from 1 to %d", text, maxSide)
	}
	if onlyWidth {
		height = 0
	}
	*s = Size{Width: width, Height: height, pair: pair && width == height}
	return nil
}

// Color is an opaque colour or, if zero, transparent. It converts to [color.NRGBA].
type Color color.NRGBA

// MarshalText implements [encoding.TextMarshaler].
func (c Color) MarshalText() ([]byte, error) {
	if c.A == 0 {
		return []byte("transparent"), nil
	}
	return fmt.Appendf(nil, "#%02x%02x%02x", c.R, c.G, c.B), nil
}

// UnmarshalText reads a CSS colour name, #rgb or #rrggbb. The # is optional.
func (c *Color) UnmarshalText(text []byte) error {
	name := strings.ToLower(string(text))
	if named, ok := colornames.Map[name]; ok || name == "transparent" {
		*c = Color(named)
		return nil
	}
	hex := strings.TrimPrefix(string(text), "#")
	if len(hex) == 3 {
		hex = string([]byte{hex[0], hex[0], hex[1], hex[1], hex[2], hex[2]})
	}
	rgb, err := strconv.ParseUint(hex, 16, 24)
	if err != nil || len(hex) != 6 {
		return fmt.Errorf(`%q is not a colour such as white or "#ff8800"`, text)
	}
	*c = Color{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
	return nil
}

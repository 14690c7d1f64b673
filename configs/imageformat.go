package configs

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// ImageFormat is the format of processed pictures, or several formats joined by commas, as in "webp,jpeg".
type ImageFormat string

// The values of [Images.Format]. FormatAuto, the empty string, is written auto.
const (
	FormatAuto ImageFormat = ""
	FormatJPEG ImageFormat = "jpeg"
	FormatPNG  ImageFormat = "png"
	FormatWebP ImageFormat = "webp"
	FormatAVIF ImageFormat = "avif"
	FormatGIF  ImageFormat = "gif"
)

func (ImageFormat) choices() []string {
	return names(FormatAuto, FormatJPEG, FormatPNG, FormatWebP, FormatAVIF, FormatGIF)
}

// Each returns the single formats, of which there is at least one.
func (f ImageFormat) Each() []ImageFormat {
	var formats []ImageFormat
	for name := range strings.SplitSeq(string(f), ",") {
		if name == auto {
			name = string(FormatAuto)
		}
		formats = append(formats, ImageFormat(name))
	}
	return formats
}

// UnmarshalText reads names such as jpg or WebP, with commas between them.
func (f *ImageFormat) UnmarshalText(text []byte) error {
	var written []string
	for name := range strings.SplitSeq(strings.Trim(string(text), ", "), ",") {
		written = append(written, cmp.Or(canonicalChoice(strings.TrimSpace(name)), auto))
	}
	*f = ImageFormat(strings.Join(written, ","))
	if *f == auto {
		*f = FormatAuto
	}
	return f.check()
}

func (f ImageFormat) check() error {
	formats := f.Each()
	for i, format := range formats {
		if err := checkChoice(f, string(format)); err != nil {
			return err
		}
		if slices.Contains(formats[:i], format) {
			return fmt.Errorf("lists %s twice", cmp.Or(format, auto))
		}
	}
	return nil
}

// imageFormats reads a list of formats into one ImageFormat.
func (d *decoder) imageFormats(n *yaml.Node, v reflect.Value, key string) error {
	var written []string
	if err := d.list(n, reflect.ValueOf(&written).Elem(), key, ""); err != nil {
		return err
	}
	if err := setScalar(v, strings.Join(written, ",")); err != nil {
		return d.fail(n, key, err)
	}
	return nil
}

// Package pngfast decodes the common kinds of PNG several times faster than
// image/png: files that are not interlaced and have a palette or 8 bits a sample.
//
// Like a browser, it forgives damage that leaves the pixels whole: a bad checksum
// on an optional chunk, a missing end, surplus data. It ignores colour profiles.
package pngfast

import (
	"sync"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/native"
	"example.com/crawl/pipeline/images/internal/resample"
)

// Decoder decodes PNG files. The zero value is ready, and safe for concurrent use.
// Keep one: it holds the loaded library and scratch memory.
type Decoder struct {
	// NoSystemLibrary keeps the decoder from loading libdeflate, which it
	// otherwise tries on first use. The pixels are the same either way.
	NoSystemLibrary bool

	load    sync.Once
	library *native.Deflate // nil if absent
	pool    sync.Pool       // of *scratch
}

// scratch is the reusable memory of one decode.
type scratch struct {
	file
	inflater
	wide []byte // rows with four bytes to a pixel
}

// Decode decodes a file that this package [Supports] into buf if buf has the capacity (width × height ×
// [Channels]), or else into new memory. Opaque grey gives one channel and all else four, with Alpha set only if some
// pixel is not opaque; the filler is 255.
//
// It inflates no more than the header's size calls for. The caller applies its limit on pixels first.
func (d *Decoder) Decode(buf []byte, source *container.File) (resample.Plane, error) {
	s, ok := d.pool.Get().(*scratch)
	if !ok {
		s = new(scratch)
	}
	defer d.pool.Put(s)
	return d.decode(s, buf, source)
}

// Channels returns the number of bytes in a pixel that [Decoder.Decode] makes of source.
func Channels(source *container.File) int {
	if source.PNG.ColourType == container.PNGGrey {
		return 1
	}
	return 4
}

// Library loads libdeflate, and returns nil if the decoder does without it.
func (d *Decoder) Library() *native.Deflate {
	d.load.Do(func() {
		if d.NoSystemLibrary {
			return
		}
		if library, err := native.LoadDeflate(); err == nil {
			d.library = library
		}
	})
	return d.library
}

func (d *Decoder) decode(s *scratch, buf []byte, source *container.File) (resample.Plane, error) {
	if err := s.load(source); err != nil {
		return resample.Plane{}, err
	}
	if err := s.start(d.Library(), s.compressed, 1+s.rowBytes(), s.height); err != nil {
		return resample.Plane{}, err
	}
	plane := resample.NewPlane(buf, s.width, s.height, Channels(source))
	if err := s.readPixels(&plane); err != nil {
		return resample.Plane{}, err
	}
	return plane, nil
}

func (s *scratch) readPixels(plane *resample.Plane) error {
	step := s.step()
	// RGB and RGBA are unfiltered straight into the plane. The rest alternate
	// between two wide rows, and are converted from there.
	wide := resample.NewPlane(s.wide, s.rowBytes()/step, 2, 4)
	s.wide = wide.Pix
	above := wide.Row(1)
	clear(above)
	for y := range plane.Height {
		filtered, err := s.nextRow()
		if err != nil {
			return err
		}
		out := plane.Row(y)
		row := out
		if step < 3 {
			row = wide.Row(y % 2)
		}
		if err := unfilter(row, above, filtered, step); err != nil {
			return err
		}
		s.convert(out, row)
		plane.Alpha = plane.Alpha || s.mayHaveAlpha && !opaque(out)
		above = row
	}
	return nil
}

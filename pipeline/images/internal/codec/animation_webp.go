package codec

import (
	"image"
	"time"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// NewWebPAnimation returns an Animation whose frames are lossy, at a quality from 1 to 100.
func (s *Set) NewWebPAnimation(quality int) Animation {
	return &webpAnimation{encode: func(frame raster.Image) ([]byte, error) { return s.encodeWebP(frame, quality, false) }}
}

// NewPalettedWebP returns an animation whose frames are lossless, in at most that many colours each.
func (s *Set) NewPalettedWebP(colours int) PalettedAnimation {
	r := &reducer{colours: colours}
	encode := func(frame raster.Image) ([]byte, error) { return s.LosslessWebP(r.reduce(frame.Planes[0])) }
	return struct {
		Animation
		*reducer
	}{&webpAnimation{encode: encode}, r}
}

type webpAnimation struct {
	encode      func(frame raster.Image) ([]byte, error)
	screen      screen
	frames      []container.Frame
	transparent bool
}

func (w *webpAnimation) Add(_ *raster.Arena, frame raster.Image, duration time.Duration) error {
	area := w.screen.changes(frame.Planes[0])
	area.Min = area.Min.Div(2).Mul(2) // the format stores half the origin
	part, shown := frame.Crop(area), w.screen.Crop(area)
	for y := range shown.Height {
		copy(shown.Row(y), part.Planes[0].Row(y))
	}
	still, err := w.encode(part)
	w.frames = append(w.frames, container.Frame{Still: still, Origin: area.Min, Duration: duration})
	w.transparent = w.transparent || part.Transparent()
	return err
}

func (w *webpAnimation) Finish(plays int) ([]byte, error) {
	return container.AnimateWebP(image.Pt(w.screen.Width, w.screen.Height), plays, w.transparent, w.frames)
}

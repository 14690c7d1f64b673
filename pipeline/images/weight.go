package images

import (
	"cmp"
	"context"
	"math"

	"example.com/crawl/pipeline/images/internal/palette"
)

const (
	// maxUnaskedLoss is the error, in levels of a sample, that fewer colours may cause only to match a source's weight.
	maxUnaskedLoss = 3
	// minUnaskedQuality is the lowest quality that is used only to match the weight of a larger source.
	minUnaskedQuality = 25
	// minUnaskedGreys is the fewest shades that a grey picture gets only to match a source's weight.
	minUnaskedGreys = 8
	// muchHeavier is how many times its source's weight a flat graphic may have before it loses its smooth edges.
	muchHeavier = 1.2
)

// candidate is one attempt at an output.
type candidate struct {
	data []byte
	note string
}

// weigher looks for the best file that is no heavier than the source, and within the target in bytes.
type weigher struct {
	*job
	encoding
	best candidate
	// askedSize is that of the first attempt.
	askedSize int
}

func (j *job) bestFile(ctx context.Context, plan outputPlan, e encoding) (candidate, error) {
	w := &weigher{job: j, encoding: e}
	if err := w.encodeAsAsked(); err != nil {
		return w.best, err
	}
	w.askedSize = len(w.best.data)
	target := int(cmp.Or(j.opts.TargetBytes, math.MaxInt))
	original := candidate{j.reusable(plan, e.format), NoteOriginalKept}
	if original.data != nil && len(original.data) <= min(len(w.best.data), target) {
		return original, nil
	}
	// An animation gets no slow attempts that were not asked for, or that its target would overrule.
	isWorthTrying := !e.animated || !j.isLongAnimation() && target >= len(j.file.Data)
	if plan.scale <= 1 && w.heavierThan(len(j.file.Data)) && isWorthTrying {
		if err := w.matchSource(ctx, plan); err != nil {
			return w.best, err
		}
	}
	if w.heavierThan(target) {
		if err := w.meetTarget(ctx, target); err != nil {
			return w.best, err
		}
	}
	if original.data != nil && len(original.data) <= len(w.best.data) {
		return original, nil
	}
	return w.best, nil
}

func (w *weigher) heavierThan(size int) bool { return len(w.best.data) > size }

func (w *weigher) isMuchHeavier() bool {
	return w.heavierThan(int(muchHeavier * float64(len(w.file.Data))))
}

// consider takes a file if it is lighter than the best so far.
func (w *weigher) consider(data []byte, note string) {
	if data != nil && len(data) < len(w.best.data) {
		w.best = candidate{data, note}
	}
}

// mostColours returns the size of the largest palette that the options allow.
func (w *weigher) mostColours() int { return cmp.Or(w.opts.colours(), palette.MaxColours) }

// keepsAllColours reports whether the first attempt is a PNG without a palette.
func (w *weigher) keepsAllColours() bool {
	return w.fastLossless != nil && w.opts.colours() == 0 && (w.flatColours() == 0 || w.opts.Quality > 0)
}

func (w *weigher) encodeAsAsked() (err error) {
	switch {
	case w.lossy != nil:
		w.best.data, err = w.lossy(w.opts.quality(w.format))
	case w.keepsAllColours():
		w.best.data, err = w.fastLossless()
	default:
		w.best.data, _, err = w.paletted(w.mostColours())
	}
	return err
}

// matchSource tries to make the output no heavier than the source, without spoiling it. A quality that the user chose
// is lowered only for an output of the source's own size and format.
func (w *weigher) matchSource(ctx context.Context, plan outputPlan) error {
	limit, sameFormat := len(w.file.Data), w.format == Format(w.file.Format)
	if w.keepsAllColours() && sameFormat {
		data, err := w.smallestLossless()
		if err != nil {
			return err
		}
		w.consider(data, "")
	}
	if w.paletted != nil && (sameFormat && w.lossy == nil || w.flatColours() > 0) {
		mayLose := plan.scale < 1 && w.opts.Quality == 0
		if err := w.reduceColours(limit, mayLose); err != nil {
			return err
		}
		if mayLose && w.flatColours() > 0 && w.isMuchHeavier() {
			data, err := w.ownColours()
			w.consider(data, NotePalette)
			return err
		}
	}
	if w.lossy == nil || !sameFormat || w.flatColours() > 0 || !w.heavierThan(limit) {
		return nil
	}
	lowest := 1
	if !w.keepsSize(plan) {
		if w.opts.Quality > 0 || plan.canvas != plan.picture {
			return nil
		}
		lowest = minUnaskedQuality
	}
	data, err := w.find(ctx, search{w.lossy, lowest, w.opts.quality(w.format) - 1, limit}, qualityPower)
	if len(data) <= limit || lowest > 1 { // matching the source is not worth a picture of quality 1
		w.consider(data, "")
	}
	return err
}

// reduceColours tries smaller and smaller palettes until the file is within limit. Without mayLose they must be exact.
// With it they must be near enough, or leave a flat graphic a shade for its edges beside each of its own colours.
func (w *weigher) reduceColours(limit int, mayLose bool) error {
	sizes := []int{64, 16, 8, 4}
	if !mayLose {
		sizes = nil
	}
	if w.lossy != nil || w.keepsAllColours() { // then the largest palette has not been tried yet
		sizes = append([]int{palette.MaxColours}, sizes...)
	}
	for _, colours := range sizes {
		if !w.heavierThan(limit) {
			break
		}
		data, loss, err := w.paletted(colours)
		if err != nil {
			return err
		}
		hasShades := w.flatColours() > 0 && colours >= 2*w.flatColours()
		if w.grey && w.isMuchHeavier() {
			hasShades = hasShades || colours >= minUnaskedGreys
		}
		switch {
		case loss == 0:
			w.consider(data, "")
		case mayLose && (loss <= maxUnaskedLoss || hasShades):
			w.consider(data, NotePalette)
		default:
			return nil
		}
	}
	return nil
}

// meetTarget finds the best file within limit, or else the lightest.
func (w *weigher) meetTarget(ctx context.Context, limit int) error {
	if w.keepsAllColours() && !w.heavierThan(2*limit) { // better compression gains less than half
		data, err := w.smallestLossless()
		w.consider(data, "")
		if err != nil || !w.heavierThan(limit) {
			return err
		}
	}
	if w.lossy != nil {
		data, err := w.find(ctx, search{w.lossy, 1, w.opts.quality(w.format) - 1, limit}, qualityPower)
		w.consider(data, "")
		return err
	}
	encode := func(colours int) ([]byte, error) {
		data, _, err := w.paletted(colours)
		return data, err
	}
	data, err := w.find(ctx, search{encode, 2, w.mostColours(), limit}, coloursPower)
	w.consider(data, NotePalette)
	return err
}

// A file's size grows about evenly with its quality, and with a small power of its number of colours.
const qualityPower, coloursPower = 1, 0.25

// find runs a search in the way that suits the output. power is as in [search.estimate].
func (w *weigher) find(ctx context.Context, s search, power float64) ([]byte, error) {
	if w.animated {
		return s.estimate(w.askedSize, power)
	}
	return s.bisect(ctx)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/disintegration/imaging"
	"golang.org/x/sync/errgroup"
)

// imageSet is the first n images of a set that make-images builds, each to be
// fitted inside each size. No image is smaller than a size that a job asks for.
func imageSet(set string, n int, sizes ...int) input {
	return func(ctx context.Context, l *lab) (workload, error) {
		sets, err := l.imageSets(ctx)
		if err != nil {
			return workload{}, err
		}
		return l.imageWorkload(ctx, filepath.Join(sets, set), n, sizes)
	}
}

// imageSets returns the folder of the sets that make-images builds.
func (l *lab) imageSets(ctx context.Context) (string, error) {
	return l.cached("images", func(dir string) error {
		_, err := output(ctx, filepath.Join(l.scripts, "make-images"), filepath.Join(l.scripts, "photos"), dir)
		return err
	})
}

// imageWorkload serves the first n files of a folder, and readies sharp's scripts.
func (l *lab) imageWorkload(ctx context.Context, dir string, n int, sizes []int) (workload, error) {
	jobScript, formatsScript := filepath.Join(l.scripts, "sharp-job.mjs"), filepath.Join(l.work, "sharp-formats.mjs")
	if _, err := output(ctx, "install", "-m", "644", jobScript, formatsScript, l.sharp()); err != nil {
		return workload{}, err
	}
	sources, urls, err := l.publishFiles(dir, n)
	if err != nil {
		return workload{}, err
	}
	// Reading the sources keeps a cold disk from counting against the first side.
	if _, err := readContents(sources); err != nil {
		return workload{}, err
	}
	references := filepath.Join(l.cache, "references", filepath.Base(dir))
	g := grader{sources: sources, sizes: sizes, scratch: l.work, references: references}
	return workload{urls: urls, check: g.count, grade: g.grade}, os.MkdirAll(references, 0o755)
}

// grader judges the output of an image job.
type grader struct {
	sources             []string
	sizes               []int
	scratch, references string // folders
}

func (g grader) count(ctx context.Context, out string, m *measure) error {
	if err := (contents{}).checkSaved(ctx, out, m); err != nil {
		return err
	}
	if want := len(g.sources) * len(g.sizes); m.count != want {
		return fmt.Errorf("wrote %d images, not %d", m.count, want)
	}
	return nil
}

// grade checks that every source came out at every size, and takes the mean PSNR.
func (g grader) grade(ctx context.Context, out string, m *measure) error {
	paths, err := outputFiles(out)
	if err != nil {
		return err
	}
	outputs := map[string][]string{}
	for _, path := range paths {
		outputs[imageNumber(path)] = append(outputs[imageNumber(path)], path)
	}
	totals := make([]float64, len(g.sources))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.NumCPU())
	for i, source := range g.sources {
		group.Go(func() (err error) {
			totals[i], err = g.gradeSource(ctx, source, outputs[imageNumber(source)])
			return err
		})
	}
	err = group.Wait()
	for _, total := range totals {
		m.psnr += total / float64(len(paths))
	}
	return err
}

// imageNumber is the digits that start a source's name and its outputs' names.
func imageNumber(path string) string {
	name := filepath.Base(path)
	return strings.TrimSuffix(name, strings.TrimLeft(name, "0123456789"))
}

// gradeSource returns the sum of the outputs' PSNRs.
func (g grader) gradeSource(ctx context.Context, source string, outputs []string) (total float64, err error) {
	var sizes []int
	for _, path := range outputs {
		got, err := g.decode(ctx, path)
		if err != nil {
			return 0, err
		}
		want, err := g.reference(ctx, source, got.Rect.Size())
		if err != nil {
			return 0, err
		}
		total, sizes = total+psnr(got, want), append(sizes, max(got.Rect.Dx(), got.Rect.Dy()))
	}
	slices.Sort(sizes)
	if !slices.Equal(sizes, slices.Sorted(slices.Values(g.sizes))) {
		return 0, fmt.Errorf("%s came out at sizes %v, not %v", filepath.Base(source), sizes, g.sizes)
	}
	return total, nil
}

// reference is the source decoded in full and resized with a Lanczos filter, from the cache if possible.
func (g grader) reference(ctx context.Context, source string, size image.Point) (*image.NRGBA, error) {
	path := filepath.Join(g.references, fmt.Sprintf("%s-%dx%d.bmp", imageNumber(source), size.X, size.Y))
	if cached, err := imaging.Open(path); err == nil {
		return imaging.Clone(cached), nil
	}
	full, err := g.decode(ctx, source)
	if err != nil {
		return nil, err
	}
	resized := imaging.Resize(full, size.X, size.Y, imaging.Lanczos)
	return resized, imaging.Save(resized, path)
}

// decode uses each format's own reference program. They treat chroma and colour
// ranges as browsers do, which Go's decoders do not, and belong to neither side.
func (g grader) decode(ctx context.Context, path string) (*image.NRGBA, error) {
	stem, decoded := filepath.Join(g.scratch, imageNumber(path)), path
	var err error
	switch filepath.Ext(path) {
	case ".jpg", ".jpeg":
		decoded = stem + ".bmp"
		_, err = output(ctx, "djpeg", "-bmp", "-outfile", decoded, path)
	case ".webp":
		decoded = stem + ".bmp"
		_, err = output(ctx, "dwebp", path, "-bmp", "-o", decoded)
	case ".avif":
		decoded = stem + ".png"
		_, err = output(ctx, "avifdec", path, decoded)
	}
	if decoded != path {
		defer os.Remove(decoded)
	}
	img, openErr := imaging.Open(decoded)
	if err := errors.Join(err, openErr); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", path, err)
	}
	return imaging.Clone(img), nil
}

// psnr compares the colours of two images of one size. To keep a mean finite,
// no image counts as closer than the error of rounding to 8 bits, 58.9 dB.
func psnr(a, b *image.NRGBA) float64 {
	squares := 0
	for i := range a.Pix {
		if d := int(a.Pix[i]) - int(b.Pix[i]); i%4 != 3 {
			squares += d * d
		}
	}
	return 10 * math.Log10(255*255/max(float64(squares)/float64(len(a.Pix)/4*3), 1.0/12))
}

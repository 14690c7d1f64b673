package images

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/disintegration/imaging"
)

// withHarmlessFaults returns copies of a baseline JPEG that make libjpeg warn, though every pixel is there.
func withHarmlessFaults(file []byte) map[string][]byte {
	oddScan := bytes.Clone(file)
	oddScan[bytes.Index(file, []byte("\xff\xda\x00\x0c"))+12] = 0 // the last coefficient, which should be 63
	return map[string][]byte{
		"JFIF version 2":  withSegment(file, 0xe0, []byte("JFIF\x00\x02\x01\x00\x00\x01\x00\x01\x00\x00")),
		"Adobe transform": withSegment(file, 0xee, []byte("Adobe\x00\x64\x00\x00\x00\x00\x07")),
		"scan parameters": oddScan,
		"stray bytes":     withStrayBytes(file),
	}
}

func assertCorrupt(t *testing.T, opts Options, file []byte) {
	t.Helper()
	for _, box := range []Size{{10, 10}, {}} {
		_, err := must(New(opts)).Process(t.Context(), file, []Size{box})
		if _, ok := errors.AsType[*CorruptError](err); !ok {
			t.Errorf("%d bytes into %v gave %v, want a CorruptError", len(file), box, err)
		}
	}
}

func TestHarmlessWarningHidesNoDamage(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		m := texture(160, 120)
		for name, file := range withHarmlessFaults(asJPEG(m, 95)) {
			t.Run(name, func(t *testing.T) {
				assertLooksLike(t, pixels(t, process(t, opts, file, Size{})), m, 8)
				half := file[: len(file)/2 : len(file)/2]
				assertCorrupt(t, opts, half)
				assertCorrupt(t, opts, append(half, "\xff\xd9"...))
			})
		}
	})
}

func TestProgressiveJPEGCutBetweenScans(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		file := fixture("progressive.jpg")
		assertCorrupt(t, opts, file[:bytes.LastIndex(file, []byte("\xff\xda"))])
		assertLooksLike(t, pixels(t, process(t, opts, file[:len(file)-2], Size{})), quadrants(), 7)
	})
}

// Only libjpeg-turbo 3 reads a lossless JPEG, and up to 3.1.2 it ignores the scale that it is asked for.
func TestLosslessJPEGIsRightOrRefused(t *testing.T) {
	for _, format := range []Format{JPEG, PNG} {
		result, err := must(New(Options{Format: format})).Process(t.Context(), fixture("lossless.jpg"), []Size{{30, 30}})
		if _, refused := errors.AsType[*CorruptError](err); refused {
			t.Skipf("the installed codec does not read lossless JPEG: %v", err)
		}
		want := imaging.Resize(quadrants(), 30, 20, imaging.Lanczos)
		assertLooksLike(t, pixels(t, must(result, err).Outputs[0]), want, 10)
	}
}

func TestSubsamplingThatOnlyTheLibraryReads(t *testing.T) {
	if !strings.Contains(must(New(Options{})).Codecs(), "libjpeg-turbo") {
		t.Skip("libjpeg-turbo is not installed")
	}
	assertLooksLike(t, pixels(t, process(t, Options{Format: PNG}, fixture("311.jpg"), Size{})), quadrants(), 7)
}

// Headers are parsed outside the guard that turns a decoder's panic into an error.
func TestDamagedBytesCauseNoPanic(t *testing.T) {
	t.Parallel()
	p, random := must(New(Options{MaxPixels: 1 << 16})), rand.New(rand.NewPCG(1, 2))
	files := [][]byte{animatedGIF(), asBMP(quadrants()), fixture("animated.png"), asJPEG(quadrants(), 80)}
	for _, path := range must(filepath.Glob("testdata/*.tif")) {
		files = append(files, fixture(filepath.Base(path)))
	}
	for _, file := range files {
		for range 30 {
			damaged := bytes.Clone(file)
			for range 3 {
				near := random.IntN(min(200, len(file))) // headers are at the start, and a TIFF's directory at the end
				damaged[[]int{near, len(file) - 1 - near}[random.IntN(2)]] = byte(random.IntN(1 << random.IntN(9)))
			}
			result, err := p.Process(t.Context(), damaged, []Size{{16, 16}})
			if err == nil && max(result.Outputs[0].Width, result.Outputs[0].Height) > 16 {
				t.Errorf("%q came out larger than its box", damaged)
			}
			if err != nil && strings.Contains(err.Error(), "crashed") {
				t.Errorf("%q: %v", damaged[:16], err)
			}
		}
	}
}

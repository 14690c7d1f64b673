package images

import (
	"image"
	"image/color"
	"math/bits"
	"os"
	"testing"

	"github.com/disintegration/imaging"
)

func fingerprintOf(t *testing.T, file []byte) Fingerprint {
	return must(must(New(Options{Fingerprint: true})).Process(t.Context(), file, []Size{{64, 64}})).Fingerprint
}

func TestFingerprintTellsCopiesFromOtherPictures(t *testing.T) {
	m := texture(240, 160)
	red := imaging.Paste(m, imaging.New(90, 90, color.NRGBA{180, 80, 80, 255}), image.Pt(70, 30))
	green := imaging.Paste(m, imaging.New(90, 90, color.NRGBA{60, 140, 80, 255}), image.Pt(70, 30))
	original := fingerprintOf(t, asPNG(red))
	for name, c := range map[string]struct {
		file    []byte
		similar bool
	}{
		"recompressed":     {asJPEG(red, 25), true},
		"smaller":          {asJPEG(imaging.Resize(red, 80, 0, imaging.Linear), 70), true},
		"stored on a side": {withPNGChunk(asPNG(imaging.Rotate90(red)), "eXIf", exif(6)), true},
		"another colour":   {asPNG(green), false},
		"mirrored":         {asPNG(imaging.FlipH(red)), false},
		"stretched":        {asPNG(imaging.Resize(red, 160, 160, imaging.Linear)), false},
	} {
		if got := original.Similar(fingerprintOf(t, c.file)); got != c.similar {
			t.Errorf("%s: similar is %v", name, got)
		}
	}
}

func TestFingerprintsOfPhotographs(t *testing.T) {
	needsPortableCodecs(t) // too slow under the race detector
	t.Parallel()
	var earlier []Fingerprint
	for _, path := range corpusFiles(t, "../../bench/photos/*.jpg") {
		file := process(t, Options{}, must(os.ReadFile(path)), Size{500, 500}).Data
		original := fingerprintOf(t, file)
		for side, opts := range map[int]Options{500: {Quality: 15}, 300: {Format: WebP, Quality: 40}, 100: {Quality: 60}} {
			duplicate := fingerprintOf(t, process(t, opts, file, Size{side, side}).Data)
			if !original.Similar(duplicate) {
				distance := bits.OnesCount64(original.Hash() ^ duplicate.Hash())
				t.Errorf("%s differs from its copy of %d px; their hashes by %d bits", path, side, distance)
			}
		}
		for _, other := range earlier {
			if original.Similar(other) {
				t.Errorf("%s is similar to another photograph", path)
			}
		}
		earlier = append(earlier, original)
	}
}

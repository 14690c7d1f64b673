package colour

import (
	"bytes"
	_ "embed" // for defaultInks
	"image/png"

	"github.com/disintegration/imaging"
	"github.com/kovidgoyal/imaging/prism/meta/icc"

	"example.com/crawl/pipeline/images/internal/raster"
)

// An inkTable samples each ink at inkLevels amounts, inkStep apart.
const inkLevels, inkStep = 16, 17

// inkTable holds the sRGB colour of each mix of inks. Its index has four bits each for cyan, magenta, yellow and
// black, from the top.
type inkTable [inkLevels * inkLevels * inkLevels * inkLevels][3]byte

// defaultInks is the table for files without a profile, as a picture of 256 × 256. It is what libvips 8.14 makes of
// those mixes with "vips colourspace mixes.tif cmyk.png srgb", by a profile that Graeme Gill put in the public domain.
//
//go:embed cmyk.png
var defaultInks []byte

func defaultInkTable() *inkTable {
	decoded, _ := png.Decode(bytes.NewReader(defaultInks)) // a constant file, which tests decode
	pixels := imaging.Clone(decoded).Pix
	table := new(inkTable)
	for i := range table {
		table[i] = [3]byte(pixels[4*i:])
	}
	return table
}

func newInkTable(toSRGB *icc.Pipeline) *inkTable {
	table := new(inkTable)
	in, out := make([]float64, 4), make([]float64, 4)
	for i := range table {
		for ink := range in {
			in[ink] = float64(i>>(12-4*ink)%inkLevels) / (inkLevels - 1)
		}
		toSRGB.TransformGeneral(out, in)
		table[i] = [3]byte{toByte(out[0]), toByte(out[1]), toByte(out[2])}
	}
	return table
}

func (t *inkTable) Apply(a *raster.Arena, m raster.Image) raster.Image {
	dst := a.Plane(m.Size().X, m.Size().Y, 4)
	for y := range dst.Height {
		row := dst.Row(y)
		cyan, magenta, yellow, black := m.Planes[0].Row(y), m.Planes[1].Row(y), m.Planes[2].Row(y), m.Planes[3].Row(y)
		for x := range dst.Width {
			*(*[4]byte)(row[4*x:]) = t.colour([4]byte{^cyan[x], ^magenta[x], ^yellow[x], ^black[x]})
		}
	}
	return raster.FromPlane(dst)
}

// colour interpolates between five entries: from the one below the mix, it steps up one ink at a time, starting with
// the ink that is nearest to its next level.
func (t *inkTable) colour(inks [4]byte) [4]byte {
	var steps [4]int // each has the way to the next level above 16 bits, and the step in the index below
	index := 0
	for i, amount := range inks {
		level, stride := min(int(amount)/inkStep, inkLevels-2), 1<<(12-4*i)
		index += level * stride
		steps[i] = (int(amount)-level*inkStep)<<16 | stride
	}
	for _, pair := range [5][2]int{{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}} { // sorts them, largest first
		a, b := steps[pair[0]], steps[pair[1]]
		steps[pair[0]], steps[pair[1]] = max(a, b), min(a, b)
	}
	from := t[index]
	r, g, b := int(from[0])*inkStep, int(from[1])*inkStep, int(from[2])*inkStep
	for _, step := range steps {
		index += step & 0xffff
		to, share := t[index], step>>16
		r += share * (int(to[0]) - int(from[0]))
		g += share * (int(to[1]) - int(from[1]))
		b += share * (int(to[2]) - int(from[2]))
		from = to
	}
	const half = inkStep / 2
	return [4]byte{byte((r + half) / inkStep), byte((g + half) / inkStep), byte((b + half) / inkStep), 255}
}

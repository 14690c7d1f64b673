package colour

import (
	"bytes"
	"encoding/binary"

	"github.com/kovidgoyal/imaging/prism/meta/icc"

	"example.com/crawl/pipeline/images/internal/raster"
)

// fromProfile makes the transform for an ICC profile, or nil if the profile is sRGB or of no use.
func fromProfile(data []byte, components int) (t Transform) {
	defer func() {
		if recover() != nil { // the parser indexes by what a damaged profile says
			t = nil
		}
	}()
	tags, ok := tagNames(data)
	if !ok {
		return nil
	}
	profile, err := icc.DecodeProfile(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	const intent = icc.PerceptualRenderingIntent
	switch space := profile.Header.DataColorSpace; {
	case space == icc.ColorSpaceGray && components == 1:
		if toSRGB, err := profile.CreateTransformerToSRGB(intent, false, 1, true, false, true); err == nil {
			return newMatrixTransform(func(channel int, value float64) (light [3]float64) {
				in, out := [4]float64{value}, [4]float64{}
				toSRGB.TransformGeneral(out[:], in[:])
				light[channel] = decodeSRGB(out[1])
				return light
			})
		}
	case space == icc.ColorSpaceRGB && components != 4 && !tags["A2B0"]:
		if toXYZ, err := profile.CreateTransformerToPCS(intent, 3, true); err == nil {
			return newMatrixTransform(func(channel int, value float64) (light [3]float64) {
				var in [3]float64
				in[channel] = value
				light[0], light[1], light[2] = linearSRGBFromD50().Transform(toXYZ.Transform(in[0], in[1], in[2]))
				return light
			})
		}
	case space == icc.ColorSpaceRGB && components != 4:
		if toSRGB, err := profile.CreateTransformerToSRGB(intent, false, 3, true, false, true); err == nil {
			return lookup{toSRGB}
		}
	case space == icc.ColorSpaceCMYK && components == 4:
		const compensateBlackPoint = true // or else the darkest ink would be grey on a screen
		if toSRGB, err := profile.CreateTransformerToSRGB(intent, compensateBlackPoint, 4, true, false, true); err == nil {
			return newInkTable(toSRGB)
		}
	}
	return nil
}

// tagNames reads a profile's table of tags. It reports false if a tag or a curve reaches outside the
// profile: the parser would allocate whatever length they claim.
func tagNames(data []byte) (map[string]bool, bool) {
	const tableStart, entryLen = 132, 12
	number := func(at int) int { return int(binary.BigEndian.Uint32(data[at:])) }
	if len(data) < tableStart || tableStart+entryLen*number(tableStart-4) > len(data) {
		return nil, false
	}
	for _, curve := range bytes.Split(data, []byte("curv\x00\x00\x00\x00"))[1:] {
		if len(curve) < 4 || 2*int(binary.BigEndian.Uint32(curve)) > len(data) {
			return nil, false
		}
	}
	names := map[string]bool{}
	for i := range number(tableStart - 4) {
		at := tableStart + entryLen*i
		if number(at+4)+number(at+8) > len(data) {
			return nil, false
		}
		names[string(data[at:at+4])] = true
	}
	return names, true
}

// lookup evaluates an RGB profile made of tables for every pixel.
type lookup struct{ toSRGB *icc.Pipeline }

func (l lookup) Apply(a *raster.Arena, m raster.Image) raster.Image {
	return mapRGB(a, m, func(r, g, b byte) (byte, byte, byte) {
		x, y, z := l.toSRGB.Transform(float64(r)/255, float64(g)/255, float64(b)/255)
		return toByte(x), toByte(y), toByte(z)
	})
}

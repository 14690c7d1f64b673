package colour

import (
	"math"

	"github.com/kovidgoyal/imaging/prism/meta/icc"

	"example.com/crawl/pipeline/images/internal/raster"
)

// lightSteps is fine enough that a step is a fifth of an sRGB level in the darkest tones.
const lightSteps = 1 << 14

// matrixTransform is a curve for each channel and then a matrix, which describes nearly every display and
// camera profile. In tables it is some fifty times faster than evaluating the profile.
type matrixTransform struct {
	light  [3][256][3]int32 // what each value of each channel adds to linear sRGB, in lightSteps
	encode [lightSteps + 1]byte
}

// newMatrixTransform tabulates light, the linear sRGB of one channel alone at a value from 0 to 1.
// It returns nil if the result is sRGB to within rounding.
func newMatrixTransform(light func(channel int, value float64) [3]float64) Transform {
	s := new(matrixTransform)
	differs := false
	for channel := range s.light {
		for value := range s.light[channel] {
			for i, amount := range light(channel, float64(value)/255) {
				s.light[channel][value][i] = int32(math.Round(amount * lightSteps))
				if i == channel {
					differs = differs || math.Abs(255*encodeSRGB(amount)-float64(value)) > 1
				} else {
					differs = differs || math.Abs(amount) > 0.002
				}
			}
		}
	}
	if !differs {
		return nil
	}
	for i := range s.encode {
		s.encode[i] = toByte(encodeSRGB(float64(i) / lightSteps))
	}
	return s
}

func (s *matrixTransform) convert(r, g, b byte) (byte, byte, byte) {
	x, y, z := &s.light[0][r], &s.light[1][g], &s.light[2][b]
	return s.clip(x[0] + y[0] + z[0]), s.clip(x[1] + y[1] + z[1]), s.clip(x[2] + y[2] + z[2])
}

func (s *matrixTransform) clip(light int32) byte { return s.encode[min(max(light, 0), lightSteps)] }

func (s *matrixTransform) Apply(a *raster.Arena, m raster.Image) raster.Image {
	if m.Model != raster.Grey {
		return mapRGB(a, m, s.convert)
	}
	var ramp [256]byte
	for v := range ramp {
		_, ramp[v], _ = s.convert(byte(v), byte(v), byte(v))
	}
	out := raster.New(a, raster.Grey, m.Size(), raster.FullChroma())
	raster.MapPlane(out.Planes[0], m.Planes[0], &ramp)
	return out
}

func mapRGB(a *raster.Arena, m raster.Image, convert func(r, g, b byte) (byte, byte, byte)) raster.Image {
	src := m.RGBA(a).Planes[0]
	dst := src
	if m.Model == raster.RGBA { // then src is m itself, which must stay as it is
		dst = a.Plane(src.Width, src.Height, 4)
		dst.Alpha = src.Alpha
	}
	for y := range src.Height {
		from, to := src.Row(y), dst.Row(y)
		for x := 0; x < len(from); x += 4 {
			p := (*[4]byte)(from[x:])
			r, g, b := convert(p[0], p[1], p[2])
			*(*[4]byte)(to[x:]) = [4]byte{r, g, b, p[3]}
		}
	}
	return raster.FromPlane(dst)
}

// fromPrimaries makes the transform for the Gamma and Primaries of a container.Colour.
func fromPrimaries(gamma float64, primaries [8]float64) Transform {
	toSRGB := icc.Matrix3{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	if toXYZ, ok := adaptedToD50(primaries); ok {
		toSRGB = linearSRGBFromD50().Multiply(toXYZ)
	}
	return newMatrixTransform(func(channel int, value float64) [3]float64 {
		light := decodeSRGB(value)
		if gamma != 0 {
			light = math.Pow(value, gamma)
		}
		return [3]float64{light * toSRGB[0][channel], light * toSRGB[1][channel], light * toSRGB[2][channel]}
	})
}

// adaptedToD50 returns the matrix from linear RGB to XYZ, with white moved to D50 by Bradford's method
// (ICC.1, annex E). It reports false for chromaticities that span no colours.
func adaptedToD50(xy [8]float64) (icc.Matrix3, bool) {
	toXYZ := icc.Matrix3{
		{xy[2], xy[4], xy[6]},
		{xy[3], xy[5], xy[7]},
		{1 - xy[2] - xy[3], 1 - xy[4] - xy[5], 1 - xy[6] - xy[7]},
	}
	fromXYZ, err := toXYZ.Inverted()
	if err != nil || xy[1] == 0 {
		return toXYZ, false
	}
	whiteX, whiteZ := xy[0]/xy[1], (1-xy[0]-xy[1])/xy[1]
	toXYZ = toXYZ.Multiply(diagonal(fromXYZ.Transform(whiteX, 1, whiteZ)))

	toCones := icc.Matrix3{{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}
	fromCones, _ := toCones.Inverted() // a constant that has an inverse
	l, m, s := toCones.Transform(whiteX, 1, whiteZ)
	l50, m50, s50 := toCones.Transform(0.9642, 1, 0.8249)
	adapt := fromCones.Multiply(diagonal(l50/l, m50/m, s50/s))
	adapt = adapt.Multiply(toCones)
	return adapt.Multiply(toXYZ), true
}

func diagonal(a, b, c float64) icc.Matrix3 { return icc.Matrix3{{a, 0, 0}, {0, b, 0}, {0, 0, c}} }

func linearSRGBFromD50() *icc.Matrix3 {
	return &icc.Matrix3{{3.13392, -1.61723, -0.49073}, {-0.97842, 1.91584, 0.03340}, {0.07204, -0.22903, 1.40572}}
}

func decodeSRGB(v float64) float64 {
	if v <= 0.04045 {
		return v / 12.92
	}
	return math.Pow((v+0.055)/1.055, 2.4)
}

func encodeSRGB(light float64) float64 {
	if light <= 0.0031308 {
		return light * 12.92
	}
	return 1.055*math.Pow(light, 1/2.4) - 0.055
}

func toByte(v float64) byte { return byte(min(max(v, 0), 1)*255 + 0.5) }

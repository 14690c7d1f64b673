package palette

import (
	"encoding/binary"
	"image"
	"image/color"

	"example.com/crawl/pipeline/images/internal/resample"
)

// Edges counts what [Snap] met, in pixels of the result.
type Edges struct {
	// All is every pixel, and Mixed those that stand for source pixels of clearly different colours.
	All, Mixed int
	// Lost counts the mixed pixels with a colour that is now nowhere near them.
	Lost int
}

// Add returns the counts of both.
func (e Edges) Add(other Edges) Edges {
	return Edges{e.All + other.All, e.Mixed + other.Mixed, e.Lost + other.Lost}
}

// Intact reports whether snapping did no harm: thin strokes remain, and the source was not dithered.
func (e Edges) Intact() bool { return e.Mixed <= e.All/3 && e.Lost <= e.Mixed/50 }

const (
	// minContrast is the squared distance from which two colours clearly differ.
	minContrast = 3 * 32 * 32
	// groundPenalty multiplies the squared distance to the commonest colour. Another then wins with two fifths of a
	// pixel, so that a thin line between two pixels gets one of them.
	groundPenalty = 2.25
)

// Snap takes the shades of its edges out of a shrunk flat graphic, since they make most of its weight. smooth is the
// window of src, resized. Each pixel of dst becomes the nearest to smooth's of the source pixels that it stands for.
func Snap(dst, smooth, src resample.Plane, window resample.Window) Edges {
	ground := commonest(src)
	edges := Edges{All: dst.Width * dst.Height}
	type dropped struct {
		at     image.Point
		colour point
	}
	var toCheck []dropped // of the row above, and then of this one
	checkAbove := func(y int) {
		for ; len(toCheck) > 0 && toCheck[0].at.Y < y; toCheck = toCheck[1:] {
			if !isNear(dst, toCheck[0].at, toCheck[0].colour) {
				edges.Lost++
			}
		}
	}
	for y := range dst.Height {
		top, bottom := cover(y, dst.Height, window.Y, window.Height, src.Height)
		for x := range dst.Width {
			left, right := cover(x, dst.Width, window.X, window.Width, src.Width)
			wanted := pixelAt(smooth.Row(y), x, smooth.Channels)
			best, second := nearestTwo(src, image.Rect(left, top, right, bottom), wanted, ground)
			setPixel(dst.Row(y), x, dst.Channels, best)
			if best == second {
				continue
			}
			if kept, other := pixelPoint(best), pixelPoint(second); kept.distance(&other) >= minContrast {
				edges.Mixed++
				toCheck = append(toCheck, dropped{image.Pt(x, y), other})
			}
		}
		checkAbove(y)
	}
	checkAbove(dst.Height)
	return edges
}

// cover returns the source pixels that the ith of count pixels touches, along one side of a window.
func cover(i, count int, start, length float64, limit int) (from, to int) {
	const slack = 0.01
	step := length / float64(count)
	from = min(int(start+float64(i)*step+slack), limit-1)
	return from, min(max(int(start+float64(i+1)*step-slack), from)+1, limit)
}

// nearestTwo returns the two colours in an area that are nearest to the wanted one. They are equal if it has only one.
func nearestTwo(src resample.Plane, area image.Rectangle, wanted, ground uint32) (best, second uint32) {
	cost := func(pixel uint32) float32 {
		p, q := pixelPoint(pixel), pixelPoint(wanted)
		if pixel == ground {
			return groundPenalty * p.distance(&q)
		}
		return p.distance(&q)
	}
	best = pixelAt(src.Row(area.Min.Y), area.Min.X, src.Channels)
	second = best
	for y := area.Min.Y; y < area.Max.Y; y++ {
		row := src.Row(y)
		for x := area.Min.X; x < area.Max.X; x++ {
			switch pixel := pixelAt(row, x, src.Channels); {
			case pixel == best || pixel == second:
			case cost(pixel) < cost(best):
				best, second = pixel, best
			case second == best || cost(pixel) < cost(second):
				second = pixel
			}
		}
	}
	return best, second
}

// isNear reports whether a pixel or one of its eight neighbours looks like a colour.
func isNear(p resample.Plane, at image.Point, colour point) bool {
	for y := max(at.Y-1, 0); y < min(at.Y+2, p.Height); y++ {
		for x := max(at.X-1, 0); x < min(at.X+2, p.Width); x++ {
			if shown := pixelPoint(pixelAt(p.Row(y), x, p.Channels)); shown.distance(&colour) < minContrast {
				return true
			}
		}
	}
	return false
}

// commonest returns the colour of the most pixels, judging by a grid of them.
func commonest(p resample.Plane) uint32 {
	const gridSide = 100
	counts, best := map[uint32]int{}, uint32(0)
	for y := 0; y < p.Height; y += p.Height/gridSide + 1 {
		for x := 0; x < p.Width; x += p.Width/gridSide + 1 {
			pixel := pixelAt(p.Row(y), x, p.Channels)
			counts[pixel]++
			if counts[pixel] > counts[best] {
				best = pixel
			}
		}
	}
	return best
}

func pixelPoint(pixel uint32) point {
	return pointOf(color.NRGBA{R: byte(pixel), G: byte(pixel >> 8), B: byte(pixel >> 16), A: byte(pixel >> 24)})
}

// setPixel is the reverse of pixelAt.
func setPixel(row []byte, x, channels int, pixel uint32) {
	if channels == 1 {
		row[x] = byte(pixel)
		return
	}
	binary.LittleEndian.PutUint32(row[4*x:], pixel)
}

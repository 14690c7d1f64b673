package palette

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"slices"
)

// point is a colour premultiplied by its opacity, so that faint pixels lie close together. The first coordinate is
// brightness, along which colours differ most; the axes are turned so that distances stay as they are in RGB.
type point [4]float32

func pointOf(c color.NRGBA) point {
	alpha := float32(c.A) / 255
	r, g, b := alpha*float32(c.R), alpha*float32(c.G), alpha*float32(c.B)
	const root2, root3, root6 = 1.41421356, 1.73205081, 2.44948974
	return point{(r + g + b) / root3, (r - b) / root2, (r - 2*g + b) / root6, root3 * float32(c.A)}
}

func (p *point) distance(q *point) float32 {
	a, b, c, d := p[0]-q[0], p[1]-q[1], p[2]-q[2], p[3]-q[3]
	return a*a + b*b + c*c + d*d
}

// cell is a colour of the picture.
type cell struct {
	point
	colour color.NRGBA
	// weight grows more slowly than the number of pixels, so that a small mark keeps its colour on a large ground.
	weight         float32
	pixels         int
	number, centre int // in the histogram, and in the palette
}

// Reduce returns the picture in at most the given number of colours, which is at least 2, and the root mean square
// error of its samples. A picture that has no more colours than that is returned exactly.
func (h *Histogram) Reduce(colours int) (*image.Paletted, float64) {
	var palette color.Palette
	if h.sums[0][4] > 0 {
		palette = append(palette, color.NRGBA{})
	}
	cells := h.visibleCells()
	centres := centresOf(cells, split(cells, colours-len(palette)))
	rounds := 1
	if len(centres) <= 32 { // where each colour matters most, and a round costs least
		rounds = 4
	}
	for range rounds {
		assign(cells, centres)
		centres = centresOf(cells, len(centres))
	}

	indexOf := make([]byte, len(h.sums))
	squares := 0.0
	for i := range cells {
		c := &cells[i]
		indexOf[c.number] = byte(len(palette) + c.centre)
		squares += float64(c.pixels) * float64(c.distance(&centres[c.centre].point))
	}
	for _, centre := range centres {
		palette = append(palette, centre.colour)
	}
	m := image.NewPaletted(image.Rectangle{Max: h.size}, palette)
	for i, number := range h.cellOf {
		m.Pix[i] = indexOf[number]
	}
	return m, math.Sqrt(squares / float64(3*max(len(h.cellOf)-h.sums[0][4], 1)))
}

func (h *Histogram) visibleCells() []cell {
	cells := make([]cell, len(h.sums)-1)
	for i, sum := range h.sums[1:] {
		colour := meanColour(sum)
		cells[i] = cell{
			point: pointOf(colour), colour: colour, weight: float32(math.Sqrt(float64(sum[4]))), pixels: sum[4], number: i + 1,
		}
	}
	return cells
}

func meanColour(sum [5]int) color.NRGBA {
	mean := func(channel int) byte { return byte((sum[channel] + sum[4]/2) / sum[4]) }
	return color.NRGBA{mean(0), mean(1), mean(2), mean(3)}
}

// group is a run of cells, with the axis along which they spread most.
type group struct {
	cells        []cell
	axis         int
	mean, spread float64
}

func newGroup(cells []cell) group {
	var total float64
	var sums, squares [4]float64
	for i := range cells {
		weight := float64(cells[i].weight)
		total += weight
		for axis, v := range &cells[i].point {
			sums[axis] += weight * float64(v)
			squares[axis] += weight * float64(v) * float64(v)
		}
	}
	g := group{cells: cells}
	for axis := range sums {
		if spread := squares[axis] - sums[axis]*sums[axis]/total; len(cells) > 1 && spread > g.spread {
			g.axis, g.mean, g.spread = axis, sums[axis]/total, spread
		}
	}
	return g
}

// split divides the cells into at most limit groups, by halving the most spread-out group again and again. It sets
// each cell's centre to its group, and returns the number of groups.
func split(cells []cell, limit int) int {
	if len(cells) <= limit {
		for i := range cells {
			cells[i].centre = i
		}
		return len(cells)
	}
	groups := []group{newGroup(cells)}
	for len(groups) < limit {
		widest := &groups[0]
		for i := range groups {
			if groups[i].spread > widest.spread {
				widest = &groups[i]
			}
		}
		members, below := widest.cells, 0
		for i := range members {
			if float64(members[i].point[widest.axis]) < widest.mean {
				members[i], members[below] = members[below], members[i]
				below++
			}
		}
		if below == 0 || below == len(members) {
			break // all that is left of the spread is rounding
		}
		*widest = newGroup(members[:below])
		groups = append(groups, newGroup(members[below:]))
	}
	for number, g := range groups {
		for i := range g.cells {
			g.cells[i].centre = number
		}
	}
	return len(groups)
}

// centresOf returns the mean colour of the cells that belong to each centre. If one cell has a large share of the
// pixels, its colour is taken instead, so that a flat area stays exactly as it is.
func centresOf(cells []cell, count int) []cell {
	sums, centres := make([][5]int, count), make([]cell, count)
	for i := range cells {
		c := &cells[i]
		for channel, v := range [5]byte{c.colour.R, c.colour.G, c.colour.B, c.colour.A, 1} {
			sums[c.centre][channel] += c.pixels * int(v)
		}
		if c.pixels > centres[c.centre].pixels {
			centres[c.centre] = *c
		}
	}
	for i, sum := range sums {
		centre := &centres[i]
		if sum[4] == 0 {
			centre.colour = color.NRGBA{A: 255}
		} else if 3*centre.pixels < sum[4] {
			wasOpaque := centre.colour.A == 255
			centre.colour = meanColour(sum)
			if wasOpaque && centre.colour.A >= 240 {
				centre.colour.A = 255
			}
		}
		centre.point = pointOf(centre.colour)
	}
	return centres
}

// assign moves each cell to its nearest centre. It searches outwards in order of brightness from the cell's present
// centre, until brightness alone puts the rest further away.
func assign(cells, centres []cell) {
	order, rank := make([]int, len(centres)), make([]int, len(centres))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(centres[a].point[0], centres[b].point[0]) })
	points := make([]point, len(centres))
	for place, centre := range order {
		rank[centre], points[place] = place, centres[centre].point
	}
	for i := range cells {
		c := &cells[i]
		start := rank[c.centre]
		best := c.distance(&points[start])
		for _, step := range [2]int{-1, 1} {
			for place := start + step; place >= 0 && place < len(points); place += step {
				if gap := float32(step) * (points[place][0] - c.point[0]); gap > 0 && gap*gap >= best {
					break
				}
				if distance := c.distance(&points[place]); distance < best {
					best, c.centre = distance, order[place]
				}
			}
		}
	}
}

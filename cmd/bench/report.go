package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// goal is a target other than speed, with the figure that crawl reached.
type goal struct {
	name, reached, target string
	met                   bool
}

func atMost(name, format string, reached, limit float64) goal {
	return goal{name, fmt.Sprintf(format, reached), "≤ " + fmt.Sprintf(format, limit), reached <= limit}
}

func atLeast(name, format string, reached, limit float64) goal {
	return goal{name, fmt.Sprintf(format, reached), "≥ " + fmt.Sprintf(format, limit), reached >= limit}
}

// report returns a table of times and, if any job has them, one of other goals.
func report(contests []contest) string {
	var times, goals strings.Builder
	for _, c := range contests {
		for i := range c.sides {
			writeRow(&times, c.cells(i)...)
		}
		for _, g := range c.otherGoals() {
			writeRow(&goals, c.title, g.name, g.reached, g.target, verdict(g.met))
		}
	}
	text := "| Job | Side | Wall | CPU | Peak memory | Work done | Wall ÷ crawl's | Target | Met |\n" +
		"|---|---|--:|--:|--:|---|--:|--:|---|\n" + times.String()
	if goals.Len() > 0 {
		text += "\n| Job | Measure | crawl | Target | Met |\n|---|---|--:|--:|---|\n" + goals.String()
	}
	return text
}

// cells returns side i's row. There is no ratio unless both sides did the whole job.
func (c contest) cells(i int) []string {
	s, r, ours := c.sides[i], c.results[i], c.results[0]
	var title, ratio, target, met string
	if i == 0 {
		title = c.title
	}
	if r.err != nil {
		return []string{title, s.name, "", "", "", "**failed**", "", "", ""}
	}
	if i > 0 && ours.err == nil {
		g := atLeast("speed", "%.3g×", r.wall.Seconds()/ours.wall.Seconds(), s.target)
		ratio = g.reached
		if s.target > 0 {
			target, met = g.target, verdict(g.met)
		}
	}
	return []string{
		title, s.name, fmt.Sprintf("%.2f s", r.wall.Seconds()), fmt.Sprintf("%.2f s", r.cpu.Seconds()),
		fmt.Sprintf("%.0f MB", megabytes(r.memory)), r.workDone(), ratio, target, met,
	}
}

func (c contest) otherGoals() []goal {
	ours, peer := c.results[0], c.results[min(1, len(c.results)-1)]
	if c.goals == nil || ours.err != nil || peer.err != nil {
		return nil
	}
	return c.goals(ours.measure, peer.measure)
}

func (m measure) workDone() string {
	text := m.unit + ": " + humanize.Comma(int64(m.count))
	if m.bytes > 0 {
		text += fmt.Sprintf(", %.2f MB", megabytes(m.bytes))
	}
	if m.psnr > 0 {
		text += fmt.Sprintf(", PSNR %.2f dB", m.psnr)
	}
	if m.refusals > 0 {
		text += ", refused: " + humanize.Comma(int64(m.refusals))
	}
	if m.best > 0 {
		text += fmt.Sprintf(", best at %d a host: %.2f s", perHost, m.best.Seconds())
	}
	return text
}

func writeRow(table *strings.Builder, cells ...string) {
	fmt.Fprintf(table, "| %s |\n", strings.Join(cells, " | "))
}

func verdict(met bool) string {
	if met {
		return "yes"
	}
	return "**no**"
}

func megabytes(n int64) float64 { return float64(n) / 1e6 }

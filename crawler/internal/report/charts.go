package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/crawl/crawler/internal/status/timeline"
)

// A chart is drawn in a box of this size, and stretched to fit.
const chartWidth, chartHeight = 1000, 100

// Chart is one quantity over the job's running time.
type Chart struct {
	Label, Peak string
	// Points are those of an SVG polyline.
	Points string
}

// StageCard is one stage's part of the page.
type StageCard struct {
	Name, Does        string
	Done, BusyPercent int64
	Rate, Queue       Chart
}

// Received charts the bytes that came in.
func (p *Page) Received() Chart {
	return p.chart("Received", p.rate(func(s timeline.Sample) int64 { return s.Bytes }), func(v float64) string {
		return size(int64(v)) + "/s"
	})
}

// Pace returns the URLs that ended in a second, on average.
func (p *Page) Pace() string {
	last := p.Timeline.Last()
	return number(float64(last.Ended) / max(last.At.Seconds(), 1e-3))
}

// Stages returns the cards in the order that a URL passes through them.
func (p *Page) Stages() (cards []StageCard) {
	last := p.Timeline.Last()
	for _, stage := range []struct {
		index      int
		name, does string
	}{
		{1, "fetch", "makes requests"}, {3, "render", "runs pages' scripts"},
		{0, "discover", "reads pages"}, {2, "process", "makes outputs"},
	} {
		through := func(s timeline.Sample) int64 { return s.Stages[stage.index].Done + s.Stages[stage.index].Failed }
		if stage.name == "render" && through(last) == 0 {
			continue
		}
		queued := func(i int) float64 { return float64(p.Timeline.Samples[i].Stages[stage.index].Queued) }
		busy, _ := last.Load(timeline.Sample{}, stage.index)
		cards = append(cards, StageCard{
			Name: stage.name, Does: stage.does, Done: through(last), BusyPercent: int64(math.Round(100 * busy)),
			Rate:  p.chart("Throughput", p.rate(through), func(v float64) string { return number(v) + "/s" }),
			Queue: p.chart("Queue", queued, number),
		})
	}
	return cards
}

// rate returns how fast a count grew around each sample. Many URLs are committed at once, so it
// averages over the neighbouring samples.
func (p *Page) rate(count func(timeline.Sample) int64) func(i int) float64 {
	samples := p.Timeline.Samples
	width := min(2+len(samples)/12, len(samples))
	return func(i int) float64 {
		// At the ends the window keeps its width, or one commit would make a false peak.
		last := min(max(i+width/2, width-1), len(samples)-1)
		from, to := timeline.Sample{}, samples[last]
		if last >= width {
			from = samples[last-width]
		}
		return float64(count(to)-count(from)) / max((to.At-from.At).Seconds(), 1e-3)
	}
}

func (p *Page) chart(label string, value func(i int) float64, format func(float64) string) Chart {
	samples := p.Timeline.Samples
	values := make([]float64, len(samples))
	for i := range samples {
		values[i] = value(i)
	}
	peak := slices.Max(append(values, 0))
	var points strings.Builder
	for i, v := range values {
		x := chartWidth * float64(samples[i].At) / float64(max(p.Timeline.Last().At, 1))
		y := chartHeight - 1 - (chartHeight-6)*v/max(peak, 1e-9)
		if i == 0 {
			fmt.Fprintf(&points, "0,%.1f", y)
		}
		fmt.Fprintf(&points, " %.0f,%.1f", x, y)
	}
	return Chart{Label: label, Peak: format(peak), Points: points.String()}
}

func number(v float64) string {
	if v < 10 {
		return humanize.FtoaWithDigits(v, 1)
	}
	return humanize.Comma(int64(math.Round(v)))
}

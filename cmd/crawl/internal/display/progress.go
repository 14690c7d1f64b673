package display

import (
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/rs/zerolog"

	"example.com/crawl/crawler"
)

const (
	// rateWindow is how far back rates look.
	rateWindow = 10 * time.Second
	// maxTransfers is the most large files that get a bar.
	maxTransfers = 8
	// fullTableWidth is the fewest columns in which the full table of stages fits.
	fullTableWidth = 56
	// shortTableWidth is the fewest columns in which the short table fits.
	shortTableWidth = 36
)

// meter turns snapshots into rates.
type meter struct{ recent []crawler.Progress }

// reading is a snapshot with its recent rates per second.
type reading struct {
	crawler.Progress
	urlRate, byteRate float64
	// finishing is set once the pipeline has ended.
	finishing bool
}

func (m *meter) read(now crawler.Progress) reading {
	if m.recent == nil {
		m.recent = []crawler.Progress{{}}
	}
	if last := m.recent[len(m.recent)-1]; now.Elapsed < last.Elapsed {
		return reading{finishing: true}
	}
	for len(m.recent) > 1 && now.Elapsed-m.recent[0].Elapsed > rateWindow {
		m.recent = m.recent[1:]
	}
	then := m.recent[0]
	m.recent = append(m.recent, now)
	seconds := max((now.Elapsed - then.Elapsed).Seconds(), 1e-3)
	return reading{
		Progress: now, urlRate: float64(now.Ended-then.Ended) / seconds, byteRate: float64(now.Bytes-then.Bytes) / seconds,
	}
}

// left estimates the time to the end, or returns 0 if it cannot be told.
func (r reading) left() time.Duration {
	if !r.TotalKnown || r.Paused || r.Stopping || r.Offline {
		return 0
	}
	var seconds, bytesLeft float64
	if r.urlRate > 0 {
		seconds = float64(r.Counts.Pending-int64(len(r.Transfers))) / r.urlRate
	}
	for _, transfer := range r.Transfers {
		bytesLeft += float64(max(transfer.Total-transfer.Done, 0))
	}
	if r.byteRate > 0 {
		seconds = max(seconds, bytesLeft/r.byteRate)
	}
	const year = 365 * 24 * time.Hour
	return time.Duration(min(seconds, year.Seconds())+0.5) * time.Second
}

// state names what holds the job up, if anything does.
func (r reading) state() string {
	switch {
	case r.Stopping:
		return "stopping"
	case r.Offline:
		return "waiting for the network"
	case r.Paused:
		return "paused"
	}
	return ""
}

// otherWork says what the job is doing before or after its pipeline runs. It is "" while the pipeline runs.
func (r reading) otherWork() string {
	switch {
	case r.finishing:
		return "Writing the manifest and the other outputs"
	case r.Elapsed == 0:
		return "Working on the job's state"
	}
	return ""
}

func (r reading) log(log zerolog.Logger) {
	if doing := r.otherWork(); doing != "" {
		log.Info().Msg(doing)
		return
	}
	event := log.Info().Int64("done", r.Counts.Done).Int64("failed", r.Counts.Failed).Int64("skipped", r.Counts.Skipped).
		Int64("pending", r.Counts.Pending).Int64("bytes", r.Bytes).Int64("bytes_per_second", int64(r.byteRate))
	if left := r.left(); left > 0 {
		event.Stringer("left", left)
	}
	if state := r.state(); state != "" {
		event.Str("state", state)
	}
	event.Msg("progress")
}

// lines lays the reading out for a width, the most useful lines first.
func (r reading) lines(width int) []string {
	if doing := r.otherWork(); doing != "" {
		return []string{doing}
	}
	total := r.Counts.Total()
	ended := total - r.Counts.Pending
	counts := humanize.Comma(ended) + " of " + plural(total, "URL")
	if state := r.state(); state != "" {
		counts = state + " · " + counts
	}
	clock := r.Elapsed.Truncate(time.Second).String()
	if left := r.left(); left > 0 {
		clock += ", " + left.String() + " left"
	}
	pace := fmt.Sprintf("%s · %s/s · %s URLs/s · %s", Size(r.Bytes), Size(int64(r.byteRate)),
		humanize.CommafWithDigits(r.urlRate, digits(r.urlRate)), clock)

	// A large file counts for the part that has arrived.
	progress := float64(ended)
	for _, transfer := range r.Transfers {
		progress += arrived(transfer)
	}
	lines := []string{bar(progress/float64(max(total, 1))) + " " + counts, pace}
	if width < fullTableWidth {
		lines = []string{counts, Size(int64(r.byteRate)) + "/s · " + clock}
	}
	lines = append(lines, r.table(width)...)
	for _, transfer := range r.Transfers[:min(len(r.Transfers), maxTransfers)] {
		lines = append(lines, transferLine(transfer, width))
	}
	if more := len(r.Transfers) - maxTransfers; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// table has a line for each stage.
func (r reading) table(width int) (lines []string) {
	row := "%-8s %9s %11s %11s %9s"
	switch {
	case len(r.Stages) == 0:
	case width >= fullTableWidth:
		lines = append(lines, fmt.Sprintf(row, "", "running", "queued", "done", "failed"))
	case width >= shortTableWidth:
		row = "%-8s%6s %7s %7s %5s"
		lines = append(lines, fmt.Sprintf(row, "", "run", "queue", "done", "fail"))
	default:
		row = "%-8[1]s %[2]s, %[4]s done"
	}
	for _, stage := range r.Stages {
		lines = append(lines, fmt.Sprintf(row, stage.Name, fmt.Sprintf("%d/%d", stage.Running, stage.Concurrency),
			humanize.Comma(stage.Queued), humanize.Comma(stage.Done), humanize.Comma(stage.Failed)))
	}
	return lines
}

// digits returns how many decimals to show for a rate.
func digits(rate float64) int {
	if rate < 10 {
		return 1
	}
	return 0
}

func transferLine(t crawler.Transfer, width int) string {
	address, _, _ := strings.Cut(t.URL, "?")
	name := Line(path.Base(address))
	switch {
	case t.Total <= 0:
		return Size(t.Done) + " " + name
	case width < fullTableWidth:
		return fmt.Sprintf("%3d%% %s", t.Done*100/t.Total, name)
	}
	return bar(arrived(t)) + " " + runewidth.FillRight(Size(t.Done)+" of "+Size(t.Total), 17) + name
}

// arrived is the part of a file that has been received, or 0 if its size is unknown.
func arrived(t crawler.Transfer) float64 {
	if t.Total <= 0 {
		return 0
	}
	return float64(t.Done) / float64(t.Total)
}

func bar(fraction float64) string {
	const width = 20
	filled := min(max(int(width*fraction), 0), width)
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}

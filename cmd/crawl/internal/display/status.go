package display

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"example.com/crawl/crawler"
	"example.com/crawl/storage/manifest"
)

// Status writes where the job in output stands at a moment.
func Status(w io.Writer, s crawler.Status, output string, now time.Time) {
	line := labelled(w, 12)
	phase := string(s.Phase)
	switch s.Phase {
	case crawler.PhaseOffline:
		phase = "waiting for the network"
	case crawler.PhaseBusy:
		phase = "getting ready, or writing its last files"
	default:
	}
	fmt.Fprintf(w, "The %s job in %s is %s: %s of running time, %s received\n",
		s.Kind, Line(output), phase, Span(time.Duration(s.Seconds*float64(time.Second))), Size(s.Received))
	c := s.Counts
	line("URLs", "%s done, %s failed, %s skipped, %s left", humanize.Comma(c.Done), humanize.Comma(c.Failed),
		humanize.Comma(c.Skipped), humanize.Comma(c.Pending))
	if s.Retrying > 0 {
		line("Retries", "%s to be tried again%s", plural(s.Retrying, "URL"),
			after(", the first in ", s.NextRetry, now))
	}
	if len(s.Failures) > 0 {
		groups(line, "Failed", c.Failed, s.Failures)
	}
	if len(s.Cancelled) > 0 {
		line("Cancelled", "%s", strings.Join(s.Cancelled, "  "))
	}

	const row = "  %-10s%9s %11s %11s %9s %6s\n"
	fmt.Fprintf(w, "\n"+row, "", "running", "queued", "done", "failed", "busy")
	for _, stage := range s.Stages {
		running := "-"
		if stage.Concurrency > 0 {
			running = fmt.Sprintf("%d/%d", stage.Running, stage.Concurrency)
		}
		fmt.Fprintf(w, row, stage.Name, running, humanize.Comma(stage.Queued), humanize.Comma(stage.Done),
			humanize.Comma(stage.Failed),
			fmt.Sprintf("%.0f%%", 100*stage.Busy))
	}
	fmt.Fprintln(w)
	if b := s.Bottleneck; b.Stage != "" {
		line("Bottleneck", "%s: %s", b.Stage, b.Why)
		line("Relief", "%s", b.Relief)
	}
	for i, worker := range s.Workers {
		line(onFirst(i, "Workers"), "%s: %s ended, heard of %.0fs ago",
			worker.Name, plural(worker.Ended, "URL"), worker.Silent)
	}
	for i, host := range s.Hosts {
		line(onFirst(i, "Waiting for"), "%s: %s%s (%s queued, %d in flight)", host.Host, host.Why,
			after(", next in ", host.Until, now),
			humanize.Comma(host.Queued), host.InFlight)
	}
	for i, path := range s.Queue {
		line(onFirst(i, "Queue"), "%.0f%% %s", 100*path.Share, path.Pattern)
	}
	for i, task := range s.Oldest {
		line(onFirst(i, "Oldest"), "%s in %s: %s", Span(now.Sub(task.Since)), task.Stage, task.URL)
	}
	switch {
	case s.Phase == crawler.PhasePaused:
		fmt.Fprintln(w, command("ctl resume", output), "lets it go on.")
	case s.Phase == crawler.PhaseStopped:
		fmt.Fprintln(w, "Run its command again to continue.")
	case s.Phase == crawler.PhaseComplete && c.Failed > 0:
		fmt.Fprintln(w, retryHint(output))
	}
}

// after returns words followed by the time left until then, or "" if none is.
func after(words string, then, now time.Time) string {
	if !then.After(now) {
		return ""
	}
	return words + Span(then.Sub(now))
}

// onFirst returns the label of the line i of a list.
func onFirst(i int, label string) string {
	if i > 0 {
		return ""
	}
	return label
}

// History writes what the job in output knows of a URL.
func History(w io.Writer, s crawler.URLHistory, output string) {
	line := labelled(w, 10)
	fmt.Fprintln(w, Line(s.URL))
	switch {
	case s.Status == manifest.Done:
		line("Status", "done: %s", strings.Join(answerOf(s.Line), ", "))
	case s.Cause != "":
		line("Status", "%s (%s): %s", s.Status, s.Cause, s.Reason)
	default:
		line("Status", "%s: %s", s.Status, s.Reason)
	}
	if s.FinalURL != "" && s.FinalURL != s.URL {
		line("Leads to", "%s", s.FinalURL)
	}
	if s.Change != "" {
		line("Refresh", "%s", s.Change)
	}

	for i, notice := range s.Notices {
		line(onFirst(i, "Notes"), "%s", strings.TrimSuffix(notice.Topic+": "+notice.Detail, ": "))
	}

	label := "Found"
	if s.Cut {
		line(label, "…")
		label = ""
	}
	for i, hop := range append(s.Chain, crawler.Hop{URL: s.URL, Via: s.Via}) {
		line(onFirst(i, label), "%-8s %s", hop.Via, hop.URL)
	}
	for i, failed := range s.FailedAttempts {
		line(onFirst(i, "Attempts"), "%s  %s", failed.At.Local().Format(time.DateTime), failed.Reason)
	}
	if s.Status == manifest.Done {
		line(onFirst(len(s.FailedAttempts), "Attempts"), "attempt %d succeeded", max(s.Attempts, len(s.FailedAttempts)+1))
	}
	if s.Path != "" {
		line("Saved as", "%s", Within(output, s.Path))
	}
	for i, out := range s.Outputs {
		about := Size(out.Bytes)
		if out.Width > 0 {
			about = fmt.Sprintf("%d×%d %s, %s", out.Width, out.Height, out.Format, about)
		}
		if out.Note != "" {
			about += ", " + out.Note
		}
		line(onFirst(i, "Outputs"), "%s (%s)", strings.TrimSpace(Within(output, out.Path)+" "+out.Member), about)
	}
}

func answerOf(l manifest.Line) (parts []string) {
	if l.HTTPStatus != 0 {
		parts = append(parts, fmt.Sprint("HTTP ", l.HTTPStatus))
	}
	if l.ContentType != "" {
		parts = append(parts, l.ContentType)
	}
	return append(parts, Size(l.Bytes))
}

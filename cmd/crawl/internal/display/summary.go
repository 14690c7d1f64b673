package display

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

// maxGroups is the most causes listed; the rest are added up.
const maxGroups = 8

// command returns the words that run a command on the job in output.
func command(name, output string) string {
	if site, _ := configs.Builtin(configs.KindSite); output == site.Output { // Tests show that the built-ins load.
		return "crawl " + name
	}
	if strings.ContainsAny(output, " \t$&;()*?") {
		output = "'" + output + "'"
	}
	return "crawl " + name + " -o " + Line(output)
}

func retryHint(output string) string {
	return command("retry", output) + " tries the failures again; " + command("why URL", output) + " explains one."
}

// Summary writes the account of a job whose results are in output.
func Summary(w io.Writer, s crawler.Summary, output string) {
	line := labelled(w, 9)
	fmt.Fprintln(w, headline(s))
	line("Done", "%s (%s)", humanize.Comma(s.Counts.Done), Size(s.Bytes))
	failed := s.Counts.Failed - s.DeadLinkCount()
	groups(line, "Failed", failed, s.Failures)
	groups(line, "Dead", s.DeadLinkCount(), s.DeadLinks)
	groups(line, "Skipped", s.Counts.Skipped, s.Skips)
	if s.Counts.Pending > 0 {
		line("Left", "%s", humanize.Comma(s.Counts.Pending))
	}
	if s.Rendered > 0 {
		line("Rendered", "%s", plural(s.Rendered, "page"))
	}
	if images := s.Images; images.Images > 0 {
		line("Images", "%s to %s: %s in, %s out, %s", humanize.Comma(images.Images), plural(images.Outputs, "file"),
			Size(images.BytesIn), Size(images.BytesOut), saving(images.BytesIn, images.BytesOut))
	}
	if c := s.Changes; !c.IsZero() {
		line("Refresh", "%s new, %s changed, %s unchanged, %s gone",
			humanize.Comma(c.New), humanize.Comma(c.Changed), humanize.Comma(c.Unchanged), humanize.Comma(c.Gone))
	}
	for _, items := range s.Items {
		place := "not written"
		if items.Path != "" {
			place = "in " + Within(output, items.Path)
		}
		line("Items", "%s %s, %s", humanize.Comma(items.Count), items.Rule, place)
	}
	listLinks(line, "Broken", s.BrokenLinkCount, s.BrokenLinks)
	listLinks(line, "Unverified", s.UnverifiedLinkCount, s.UnverifiedLinks)
	if len(s.Files) == 0 {
		line("Output", "%s", output)
	}
	for i, file := range s.Files {
		line(onFirst(i, "Output"), "%s", Within(output, file))
	}
	for _, notice := range s.Notices {
		fmt.Fprintln(w, "Note: "+Line(notice.Sentence()))
	}
	for _, warning := range s.Warnings {
		fmt.Fprintln(w, "Note: "+Line(warning))
	}
	for _, shortfall := range s.Shortfalls {
		fmt.Fprintln(w, "Fell short: "+Line(shortfall))
	}
	switch s.Ending {
	case crawler.Finished:
		if failed > 0 && s.BrokenLinkCount == 0 {
			fmt.Fprintln(w, retryHint(output))
		}
	case crawler.AlreadyComplete:
		if failed > 0 {
			fmt.Fprintln(w, retryHint(output))
		}
		fmt.Fprintln(w, "Add --refresh to look for changes.")
	default:
		fmt.Fprintln(w, "Run the same command again to continue.")
	}
}

type lineFunc func(label, format string, args ...any)

// labelled returns a function that writes a line of safe text after a label of the given width.
func labelled(w io.Writer, width int) lineFunc {
	return func(label, format string, args ...any) {
		fmt.Fprintf(w, "  %-*s %s\n", width-1, label, Line(fmt.Sprintf(format, args...)))
	}
}

func headline(s crawler.Summary) string {
	total := plural(s.Counts.Total(), "URL")
	switch s.Ending {
	case crawler.AlreadyComplete:
		return "This job is already complete: " + total
	case crawler.Finished:
		return fmt.Sprintf("Finished in %s: %s, %s received", Span(s.Elapsed), total, Size(s.Received))
	case crawler.ReachedMaxPages, crawler.ReachedMaxTime:
		return fmt.Sprintf("Stopped at --%s after %s: %s so far", s.Ending, Span(s.Elapsed), total)
	}
	return fmt.Sprintf("Stopped after %s: %s so far", Span(s.Elapsed), total)
}

// groups writes a total, and under it a line for each cause with its count and an example.
func groups(line lineFunc, label string, total int64, all []crawler.Group) {
	if total == 0 {
		return
	}
	line(label, "%s", humanize.Comma(total))
	width := len(humanize.Comma(total))
	for _, group := range all[:min(len(all), maxGroups)] {
		example := group.URL
		if group.Reason != "" && group.Reason != group.Cause {
			example += " - " + group.Reason
		}
		if group.Count > 1 {
			example = "such as " + example
		}
		line("", "  %*s %s: %s", width, humanize.Comma(group.Count), group.Cause, example)
		total -= group.Count
	}
	if total > 0 {
		line("", "  %*s for other causes", width, humanize.Comma(total))
	}
}

func saving(in, out int64) string {
	if out > in {
		return Size(out-in) + " more"
	}
	return fmt.Sprintf("%s saved (%d%%)", Size(in-out), (in-out)*100/max(in, 1))
}

// Within joins a path to an output that is a folder or an s3:// address.
func Within(output, path string) string {
	if strings.Contains(output, "://") {
		return strings.TrimSuffix(output, "/") + "/" + path
	}
	folder, file := filepath.Split(path) // which keeps a final slash
	return filepath.Join(output, folder) + string(filepath.Separator) + file
}

package display

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/crawl/crawler"
)

// maxSources is the most places listed for one link.
const maxSources = 5

// listLinks lists the first of total links, each with where it is written.
func listLinks(line lineFunc, label string, total int64, links []crawler.BrokenLink) {
	if total == 0 {
		return
	}
	line(label, "%s", plural(total, "link"))
	for _, link := range links {
		line("", "  %s - %s", link.URL, link.Reason)
		for _, source := range link.Sources[:min(len(link.Sources), maxSources)] {
			line("", "    on %s", source)
		}
		if more := len(link.Sources) - maxSources; more > 0 {
			line("", "    and on %s", plural(int64(more), "more page"))
		}
	}
	if more := total - int64(len(links)); more > 0 {
		line("", "  and %s more", humanize.Comma(more))
	}
}

// Annotations writes a link check's findings as the commands that GitHub Actions shows beside the files.
func Annotations(w io.Writer, s crawler.Summary) {
	for _, link := range s.BrokenLinks {
		annotate(w, "error", "Broken link", link)
	}
	for _, link := range s.UnverifiedLinks {
		annotate(w, "notice", "Unverified link", link)
	}
}

func annotate(w io.Writer, level, title string, link crawler.BrokenLink) {
	data := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	finding := link.URL + " - " + link.Reason
	if len(link.Sources) == 0 {
		fmt.Fprintf(w, "::%s title=%s::%s\n", level, title, data.Replace(Line(finding)))
	}
	for _, source := range link.Sources[:min(len(link.Sources), maxSources)] {
		place := ""
		if source.File != "" {
			place = fmt.Sprintf("file=%s,line=%d,", property.Replace(Line(source.File)), max(source.Line, 1))
		}
		fmt.Fprintf(w, "::%s %stitle=%s::%s\n", level, place, title, data.Replace(Line(finding+", on "+source.String())))
	}
}

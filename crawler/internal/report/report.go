// Package report writes report.html: one page, with no script and nothing from outside,
// whose size does not depend on the job's.
package report

import (
	_ "embed" // the page
	"fmt"
	"html/template"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"example.com/crawl/crawler/internal/status/timeline"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/fetch/weburl"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
)

// Page is all that a report shows.
type Page struct {
	Kind  string
	State string
	Began time.Time

	summary.Summary
	Figures
	// Thumbnails holds one for each of the Pictures; that of a file that is gone is empty.
	Thumbnails []template.URL

	Timeline timeline.Timeline
	// Bottleneck says in a sentence what limited the job's speed.
	Bottleneck string
}

// Write writes the page. Its notes pass through reword, and so do the profile keys and Go names in its advice.
func Write(w io.Writer, page *Page, reword func(string) string) error {
	t, err := template.New("report").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(pageCSS) },
		"n":     humanize.Comma, "size": size, "span": span, "text": text, "share": share, "file": fileLink,
		"name":   func(address string) string { return text(path.Base(weburl.Unescape(weburl.Trusted(address).Path()))) },
		"reword": reword,
		"term":   func(name string) string { return strings.Trim(reword("`"+name+"`"), "`") },
		"minus":  func(a, b int64) int64 { return a - b },
		"more":   func(total int64, shown int) int64 { return total - int64(shown) },
		"first":  func(pages []string) []string { return pages[:min(len(pages), shownPages)] },
		"rest":   func(pages []string) int64 { return int64(max(len(pages)-shownPages, 0)) },
		"web":    func(address string) bool { return len(address) <= longestLink && strings.HasPrefix(address, "http") },
	}).Parse(pageHTML)
	if err != nil {
		return err
	}
	return t.Execute(w, page)
}

const (
	shownPages  = 4
	longestText = 200
	longestLink = 2000
)

// Notes returns the shortfalls and the warnings.
func (p *Page) Notes() []string { return slices.Concat(p.Shortfalls, p.Warnings) }

// AllFailures returns the groups of failed URLs, with the dead links.
func (p *Page) AllFailures() []summary.Group { return slices.Concat(p.Failures, p.DeadLinks) }

// Title names what was crawled.
func (p *Page) Title() string {
	_, seed, isURL := strings.Cut(p.FirstSeed, "://")
	seed, _, _ = strings.Cut(seed, "?") // a query may hold a token
	switch {
	case p.Seeds == 1 && isURL:
		return text(strings.TrimSuffix(seed, "/"))
	case len(p.Hosts) == 1:
		return text(p.Hosts[0].Name)
	case len(p.Hosts) > 1:
		return text(p.Hosts[0].Name) + " and other hosts"
	}
	return "A " + p.Kind + " job"
}

// text shortens outside text, and takes out the characters that would hide or reorder it.
func text(outside string) string {
	runes := []rune(outside)
	for i, r := range runes {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			runes[i] = unicode.ReplacementChar
		}
	}
	if len(runes) > longestText {
		return string(runes[:longestText]) + "…"
	}
	return string(runes)
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

func span(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return humanize.FtoaWithDigits(d.Seconds(), 1) + " s"
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}

// share returns a percentage, rounded down so that 100 means all.
func share(part, whole int64) int64 { return min(max(part, 0)*100/max(whole, 1), 100) }

func fileLink(name string) string { return (&url.URL{Path: "./" + name}).EscapedPath() }

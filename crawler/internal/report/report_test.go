package report

import (
	"io"
	"strconv"
	"strings"
	"testing"

	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/manifest"
)

func add(g *Gatherer, host string, state frontier.State) {
	e := &frontier.Entry{URL: "https://" + host + "/", Host: host, State: state}
	g.Add(frontier.Record{Entry: e, Final: e}, &manifest.Line{URL: e.URL, Status: manifest.Status(state), Cause: "dns"})
}

func TestManyHostsKeepTheLargest(t *testing.T) {
	var g Gatherer
	for i := range 3 * trackedNames {
		add(&g, "host"+strconv.Itoa(i), frontier.Done)
		if i%1024 == 0 {
			add(&g, "failing", frontier.Failed)
		}
	}
	figures := g.Figures()
	if len(g.hosts) > trackedNames || len(figures.Hosts) != shownRows || len(figures.Examples["dns"]) != examplesPerCause {
		t.Errorf("%d hosts held, %d shown, %d examples", len(g.hosts), len(figures.Hosts), len(figures.Examples["dns"]))
	}
	if got := figures.FailingHosts; len(got) != 1 || got[0].Failed != 3*trackedNames/1024 {
		t.Errorf("failing hosts: %+v", got)
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	const nasty = "javascript:\"><script>\u202e"
	groups := []summary.Group{{Cause: nasty, Count: 1, URL: nasty, Reason: nasty}}
	links := []summary.BrokenLink{{URL: nasty, Reason: nasty, Pages: []string{"http://a/" + nasty}}}
	page := &Page{
		Kind: "check",
		Summary: summary.Summary{
			Notices: groups, Skips: groups, Failures: append(groups, summary.Group{Cause: "suspect", Count: 1}),
			BrokenLinks: links, UnverifiedLinks: links, Warnings: []string{nasty}, Files: []string{nasty},
			Items:   []summary.ItemFile{{Rule: nasty, Path: nasty, Count: 1, Empty: []summary.FieldCount{{Name: nasty}}}},
			Changes: summary.Changes{New: 1},
		},
		Figures: Figures{
			Hosts: []Tally{{Name: nasty}}, Types: []Tally{{Name: nasty}},
			Examples: map[string][]Example{nasty: {{nasty, nasty, nasty}}},
		},
	}
	var html strings.Builder
	if err := Write(&html, page, strings.Clone); err != nil {
		t.Fatal(err)
	}
	for _, danger := range []string{"<script", `href="javascript`, "\u202e"} {
		if strings.Contains(html.String(), danger) {
			t.Errorf("the page holds %q", danger)
		}
	}
}

// BenchmarkJob is what the report adds to a job of 20,000 URLs.
func BenchmarkJob(b *testing.B) {
	e := &frontier.Entry{Host: "example.com", State: frontier.Done}
	record, line := frontier.Record{Entry: e, Final: e}, &manifest.Line{Status: manifest.Done, ContentType: "text/html"}
	for b.Loop() {
		var g Gatherer
		for range 20_000 {
			g.Add(record, line)
		}
		if err := Write(io.Discard, &Page{Figures: g.Figures()}, strings.Clone); err != nil {
			b.Fatal(err)
		}
	}
}

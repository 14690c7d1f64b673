package display

import (
	"cmp"
	"fmt"
	"io"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/manifest"
)

// Trial writes what a profile with these extract rules made of one page, and of the pages tried after it.
func Trial(w io.Writer, t crawler.Trial, rules []configs.ExtractRule) {
	if !trialHeading(w, "", &t) {
		return
	}
	trialItems(w, &t, rules, false)
	trialLinks(w, t.Links)
	if t.Detail != nil && trialHeading(w, "\nDetail page ", t.Detail) {
		trialItems(w, t.Detail, rules, true)
	}
	if t.Next != nil && trialHeading(w, "\nNext page ", t.Next) {
		t.Next.Matches = nil // those of the first page are enough
		trialItems(w, t.Next, rules, false)
	}
}

// trialHeading writes a page's first line, and reports whether the page was fetched.
func trialHeading(w io.Writer, prefix string, t *crawler.Trial) bool {
	address := prefix + Line(cmp.Or(t.FinalURL, t.URL))
	if t.Status != manifest.Done {
		fmt.Fprintf(w, "%s %s: %s\n", address, t.Status, Line(t.Reason))
		return false
	}
	fmt.Fprintf(w, "%s: %s, %s\n", address, Line(t.ContentType), Size(t.Bytes))
	return true
}

func trialSection(w io.Writer, title string, lines []string) {
	fmt.Fprintf(w, "\n%s (%d)\n", title, len(lines))
	for _, line := range lines {
		fmt.Fprintln(w, "  "+Line(line))
	}
}

func trialItems(w io.Writer, t *crawler.Trial, rules []configs.ExtractRule, detailOnly bool) {
	items, fields := map[string][]string{}, map[string][]string{}
	for _, item := range t.Items {
		items[item.Rule] = append(items[item.Rule], string(item.JSON))
	}
	for _, m := range t.Matches {
		name, line := m.Rule, m.Field+": no match"
		if m.InDetail {
			name = extract.DetailName(m.Rule)
		}
		if m.Count > 0 {
			line = fmt.Sprintf("%s: %d matched, first %s", m.Field, m.Count, m.First)
		}
		fields[name] = append(fields[name], line)
	}
	// A rule that found nothing is shown too: that is what a trial is for.
	show := func(title, name string) {
		trialSection(w, title, items[name])
		if len(fields[name]) > 0 {
			trialSection(w, "Fields of "+name, fields[name])
		}
	}
	for _, rule := range rules {
		if !detailOnly {
			show("Items of "+rule.Name, rule.Name)
		}
		if detail := extract.DetailName(rule.Name); len(fields[detail]) > 0 {
			show("Detail values of "+rule.Name, detail)
		}
	}
	if len(t.Warnings) > 0 {
		trialSection(w, "Notes", t.Warnings)
	}
}

func trialLinks(w io.Writer, links []crawler.TrialLink) {
	var followed, assets, skipped []string
	for _, link := range links {
		switch {
		case link.Skipped != "":
			skipped = append(skipped, link.URL+" - "+link.Skipped)
		case link.Asset:
			assets = append(assets, link.URL)
		default:
			followed = append(followed, link.URL)
		}
	}
	trialSection(w, "Would follow", followed)
	if len(assets) > 0 {
		trialSection(w, "Would fetch as assets", assets)
	}
	if len(skipped) > 0 {
		trialSection(w, "Would skip", skipped)
	}
}

package display

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

// Opening says in one line what a run will do: whether it starts or continues
// a job, its scope and its limits.
func Opening(p *configs.Profile, start crawler.Start) string {
	if start.Retrying > 0 {
		what := plural(start.Retrying, "URL")
		if others := start.Counts.Pending - start.Retrying; others > 0 {
			what += ", and continuing with " + plural(others, "other") + ","
		}
		return fmt.Sprintf("Retrying %s of the %s job in %s: %s", what, p.Kind, p.Output,
			strings.Join(describeLimits(p), "; "))
	}
	verb, remaining := "Starting", ""
	switch counts := start.Counts; {
	case !start.Continues || counts.Total() == 0:
	case start.Refreshing:
		verb = "Refreshing"
	case start.Rebuilding:
		verb = "Applying changed settings to"
	case counts.Pending > 0:
		verb, remaining = "Continuing", " ("+plural(counts.Pending, "URL")+" left)"
	default: // Whether there are new seeds or damaged files shows only later.
		verb = "Checking"
	}
	parts := append([]string{describeScope(p)}, describeLimits(p)...)
	return fmt.Sprintf("%s the %s job in %s%s: %s", verb, p.Kind, p.Output, remaining, strings.Join(parts, "; "))
}

// describeSeeds names the URLs that a job starts from, and reports whether that is one URL.
func describeSeeds(p *configs.Profile) (text string, single bool) {
	var urls, lists []string
	for i, seed := range slices.Concat(p.Seeds, p.Inputs) {
		info, err := os.Stat(seed)
		switch {
		case seed == "-":
			lists = append(lists, "standard input")
		case err == nil && info.Mode()&os.ModeNamedPipe != 0:
			lists = append(lists, "a pipe")
		case err == nil && !info.IsDir() || i >= len(p.Seeds):
			lists = append(lists, seed)
		default:
			address, _, _ := strings.Cut(seed, "?") // A query may hold a token.
			urls = append(urls, address)
		}
	}
	var parts []string
	if len(urls) == 1 {
		parts = urls
	} else if len(urls) > 1 {
		parts = []string{"the " + plural(int64(len(urls)), "URL") + " given"}
	}
	if len(lists) == 1 {
		parts = append(parts, "the URLs from "+lists[0])
	} else if len(lists) > 1 {
		parts = append(parts, "the URLs from "+plural(int64(len(lists)), "list"))
	}
	return strings.Join(parts, " and "), len(urls) == 1 && len(lists) == 0
}

func describeScope(p *configs.Profile) string {
	scope := p.Scope
	text, single := describeSeeds(p)
	place := "on the " + string(scope.Mode)
	if scope.Mode == configs.ScopePrefix {
		place = "under the folder"
	}
	switch {
	case scope.Links == configs.LinksNone || scope.Depth == 0:
		text = "only " + text
	case len(p.Follow) > 0:
		text += ", and the links that follow selects"
	case single:
		text = "pages " + place + " of " + text
	default:
		text += ", and pages " + place + " of each"
	}
	if scope.Depth > 0 {
		text += ", to depth " + scope.Depth.String()
	}
	switch {
	case scope.Links == configs.LinksPictures:
		text += ", with the pictures on pages"
	case scope.Assets && scope.Links != configs.LinksNone:
		text += ", with assets"
	}
	if patterns := len(scope.Include) + len(scope.Exclude) + len(scope.Accept); patterns > 0 {
		text += ", narrowed by " + plural(int64(patterns), "pattern")
	}
	return text
}

func describeLimits(p *configs.Profile) []string {
	fetch := p.Stages.Fetch
	var parts []string
	add := func(applies bool, text string) {
		if applies {
			parts = append(parts, text)
		}
	}
	add(fetch.Concurrency > 0, fmt.Sprintf("%d at once", fetch.Concurrency))
	add(fetch.PerHost > 0, fmt.Sprintf("%d per host", fetch.PerHost))
	add(fetch.PerHost == 0, "pace set by each host")
	add(fetch.Delay > 0, p.Get("stages.fetch.delay")+" apart")
	add(fetch.LimitRate > 0, "at most "+fetch.LimitRate.String()+"/s")
	add(p.Limits.MaxPages > 0, "stopping after "+plural(int64(p.Limits.MaxPages), "URL"))
	add(p.Limits.MaxTime > 0, "stopping after "+p.Get("limits.max_time"))
	add(len(p.Images.Sizes) > 0, "images to size "+p.Get("images.sizes"))
	add(p.HTTP.IgnoreRobots && p.Kind != configs.KindDownload, "ignoring robots.txt")
	add(p.HTTP.Insecure, "not verifying TLS")
	return parts
}

// Package trial tries a profile on one page, for people who are writing its rules.
package trial

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/manifest"
)

// Trial is what a profile makes of one page.
type Trial struct {
	// Line is the page's, after any redirects.
	manifest.Line
	Items []extract.Item
	// Matches tells what each field matched.
	Matches []extract.FieldMatches
	// Links holds the URLs that the page refers to, in its order.
	Links []Link
	// Warnings tells of values that could not be read.
	Warnings []string
	// Detail is the trial of the first item's detail page, and Next that of the next page. Either may be nil.
	Detail, Next *Trial
}

// Link is one URL on a tried page.
type Link struct {
	URL string
	// Asset is set for a file that the page needs, as opposed to a link.
	Asset bool
	// Skipped says why it would not be fetched, and is empty if it would.
	Skipped string
}

// explain fills in what the rules find in a page. What they take from it as a detail page counts only if it is one.
func (t *Trial) explain(ctx context.Context, x *extract.Extractor, page *extract.Page) (extract.Found, error) {
	found, matches, err := x.Explain(ctx, page)
	t.Items, t.Matches, t.Warnings = found.Items, matches, nil
	if !page.IsDetail {
		t.Items = slices.DeleteFunc(t.Items, func(item extract.Item) bool { return extract.IsDetailName(item.Rule) })
		t.Matches = slices.DeleteFunc(t.Matches, func(m extract.FieldMatches) bool { return m.InDetail })
	}
	for _, problem := range found.Problems {
		t.Warnings = append(t.Warnings, problem.Error())
	}
	return found, err
}

// seedURLs returns the first URL of each of the profile's requests and seeds, less those that name files.
func seedURLs(ctx context.Context, p *configs.Profile) (urls []weburl.URL) {
	var args []string
	for _, request := range p.Requests {
		args = append(args, request.URL)
	}
	for _, arg := range append(args, p.Seeds...) {
		if u, ok := seedURL(ctx, arg); ok {
			urls = append(urls, u)
		}
	}
	return urls
}

// seedURL returns the URL that a seed names, unless it names a file or nothing.
func seedURL(ctx context.Context, arg string) (weburl.URL, bool) {
	if source, err := seeds.Classify(arg); err == nil && source.Kind == seeds.KindURL {
		for seed, err := range seeds.Read(ctx, source, seeds.Options{}) {
			return seed.URL, err == nil && !seed.URL.IsZero()
		}
	}
	return weburl.URL{}, false
}

// File tries a profile on a saved page, which may be a list or a detail page.
func File(ctx context.Context, p *configs.Profile, path string) (t Trial, err error) {
	if err := p.Validate(); err != nil {
		return t, err
	}
	config := extract.Config{Rules: slices.Clone(p.Extract), Follow: p.Follow, Paginate: slices.Clone(p.Paginate)}
	for i := range config.Rules {
		config.Rules[i].Match = ""
	}
	for i := range config.Paginate {
		config.Paginate[i].Match = ""
	}
	extractor, err := extract.Compile(config)
	if err != nil {
		return t, err
	}
	page, err := readPage(path, int64(p.Limits.MaxPageSize))
	if err != nil {
		return t, &cause.UsageError{Err: err}
	}
	page.URL = append(seedURLs(ctx, p), weburl.Trusted("http://saved.invalid/"))[0]
	t.Line = manifest.Line{
		URL: path, Status: manifest.Done, ContentType: page.Header.Get("Content-Type"), Bytes: int64(len(page.Body)),
	}
	found, err := t.explain(ctx, extractor, page)
	if err != nil {
		t.Status, t.Reason = manifest.Failed, err.Error()
	}
	for _, next := range found.Next {
		t.Links = append(t.Links, Link{URL: next.URL.String()})
	}
	for _, u := range slices.Concat(found.Follow, found.Details) {
		t.Links = append(t.Links, Link{URL: u.String()})
	}
	return t, nil
}

func readPage(path string, maxBytes int64) (*extract.Page, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	body, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if int64(len(body)) > maxBytes {
		return nil, fmt.Errorf("%s is larger than limits.max_page_size", path)
	}
	// JSON is recognised under any type, and the page itself says what its encoding is.
	kind := "text/html"
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case extension == ".json":
		kind = "application/json"
	case slices.Contains([]string{".xml", ".rss", ".atom"}, extension):
		kind = "application/xml"
	}
	header := http.Header{"Content-Type": {kind}}
	return &extract.Page{Status: http.StatusOK, Header: header, Body: body, IsDetail: true}, err
}

package mdsite

import (
	"hash/crc32"
	"strings"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markdown"
	"example.com/crawl/storage/frontier"
)

// page is what is kept in memory of one page's Markdown. With its strings it takes about 300 bytes.
type page struct {
	// id, key and url are those of the page's entry.
	id       int64
	key, url string
	// path, bytes and standIn are those of the entry's output.
	path    string
	bytes   int64
	standIn *frontier.Output
	// current is false for a page that is gone or that the job now leaves out. Its file stays until it is pruned.
	current bool

	// source is the URL that answered. canonical is the URL that the page gives as its own, or else source.
	source, canonical string
	fingerprint       markdown.Fingerprint
	// title is a checksum of the title.
	title uint32
	empty bool
	// original is the page that this one is a copy of, or nil.
	original *page
}

// newPage returns the page of an entry. One that a refresh has failed on, or not reached yet, is still current.
func newPage(e *frontier.Entry, output frontier.Output) *page {
	leftOut := e.State == frontier.Skipped && e.Result.Cause != ""
	return &page{
		id: e.ID, key: e.Key(), url: e.URL, source: e.URL,
		path: strings.Clone(output.Path), bytes: output.Bytes, standIn: output.StandIn,
		current: !leftOut && e.State != frontier.Redirected && e.Result.Change != frontier.Gone,
	}
}

// describe fills in what the page's file says. It copies the strings, which would keep all the front matter in memory.
func (p *page) describe(doc *markdown.Document) {
	if doc.Source != p.source {
		p.source = strings.Clone(doc.Source)
	}
	p.canonical = p.source
	if doc.Canonical != "" {
		p.canonical = strings.Clone(doc.Canonical)
	}
	p.fingerprint = doc.Fingerprint()
	p.title = crc32.ChecksumIEEE([]byte(doc.Title))
	p.empty = len(doc.Body) == 0
}

// plainName returns the name that the page's file gets in markdown/ if no other file has it.
func (p *page) plainName() string { return policy.MarkdownName(weburl.Trusted(p.url)) }

func (p *page) isSetAside() bool { return state.IsInternal(p.path) }

// wantedStandIn returns what the manifest should list in place of a copy's own file, and nil for any other page.
func (p *page) wantedStandIn() *frontier.Output {
	if p.original == nil {
		return nil
	}
	return &frontier.Output{
		Path: p.original.path, Bytes: p.original.bytes,
		Note: "a copy of " + p.original.source, DuplicateOf: p.original.source,
	}
}

func (p *page) hasRightStandIn() bool {
	stored, wanted := p.standIn, p.wantedStandIn()
	if stored == nil || wanted == nil {
		return stored == wanted
	}
	return stored.Path == wanted.Path && stored.Bytes == wanted.Bytes && stored.DuplicateOf == wanted.DuplicateOf
}

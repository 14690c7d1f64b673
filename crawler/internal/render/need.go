package render

import (
	"context"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/fetch/browser"
	"example.com/crawl/pipeline/markup"
)

// need is the reason for rendering a page. It follows from the page and the profile alone, so the order of a crawl
// makes no difference.
type need uint8

const (
	none need = iota
	// mayFindNothing is a page with scripts that extract rules apply to. It is not settled until they are tried.
	mayFindNothing
	// foundNothing is a page with scripts in which the job finds no items or pictures. It may simply have none.
	foundNothing
	// shell is a page that leaves its content to scripts.
	shell
	// asked is any page where the profile says always.
	asked
)

// mayNeedBrowser is the quick test of whether the step must look into a document.
func (s *step) mayNeedBrowser(doc *part.Document, settings configs.Rendering) (may bool) {
	if !s.triesRules(doc, settings) || doc.URL.Route() != "" {
		return s.evidence(doc, settings) != none
	}
	_ = doc.Body.View(func(body []byte) { may = mayHaveScripts(body) }) // as in evidence
	return may
}

// triesRules reports whether a page with scripts is rendered if the extract rules find nothing in it.
func (s *step) triesRules(doc *part.Document, settings configs.Rendering) bool {
	return settings.Mode != configs.RenderNever && s.extractor != nil && steps.Reads(s.extractor, doc)
}

// evidence returns what a document's body shows without being parsed.
func (s *step) evidence(doc *part.Document, settings configs.Rendering) (found need) {
	switch {
	case settings.Mode == configs.RenderAlways:
		return asked
	case doc.URL.Route() != "":
		return shell
	case doc.Body.Size > int64(s.policy.Limits.MaxPageSize):
		return none
	}
	// A body that cannot be read is reported by the stages that need it.
	_ = doc.Body.View(func(body []byte) {
		switch {
		case !mayHaveScripts(body):
		case browser.IsShell(body):
			if !links.OnlyForwards(links.Document{URL: doc.URL, Body: body, Charset: doc.Charset}) {
				found = shell
			}
		case settings.Mode == configs.RenderNever:
		case s.triesRules(doc, settings):
			found = mayFindNothing
		case s.policy.Scope.Links == configs.LinksPictures && !browser.HasPictures(body) && browser.HasScripts(body):
			found = foundNothing
		}
	})
	return found
}

// mayHaveScripts is a quick test that spares most pages without scripts a closer look.
func mayHaveScripts(body []byte) bool {
	for len(body) > 0 {
		body = body[markup.FindTag(body, 0, "<script"):]
		end := markup.After(body, markup.FindTag(body, 0, "</script"), ">")
		if browser.HasScripts(body[:end]) {
			return true
		}
		body = body[end:]
	}
	return false
}

// need settles the evidence.
func (s *step) need(ctx context.Context, doc *part.Document, settings configs.Rendering) need {
	found := s.evidence(doc, settings)
	if found != mayFindNothing {
		return found
	}
	// The extract step uses the same tree, and reports a page that has none.
	page, err := doc.Page()
	if err == nil && s.extractor.FindsNothing(ctx, page) && browser.HasScripts(page.Body) {
		return foundNothing
	}
	return none
}

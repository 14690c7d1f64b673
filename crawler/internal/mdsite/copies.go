package mdsite

import (
	"cmp"
	"context"
	"strings"

	"example.com/crawl/pipeline/markdown"
)

// findCopies sets the original of each page that is a copy. A page is a copy of a better one that has the same content,
// or that has the same canonical URL and nearly the same content. The pages are sorted best first.
func (s Site) findCopies(ctx context.Context, pages []*page) error {
	byContent := map[markdown.Fingerprint]*page{}
	byCanonical := map[string]*page{}
	for _, p := range pages {
		if p.empty || !p.current {
			continue
		}
		p.original = byContent[p.fingerprint]
		candidate := byCanonical[p.canonical]
		if p.original == nil && candidate != nil && candidate.title == p.title {
			repeats, err := s.repeats(ctx, p, candidate)
			if err != nil {
				return err
			}
			if repeats {
				p.original = candidate
			}
		}
		kept := cmp.Or(p.original, p)
		byContent[p.fingerprint] = kept
		if candidate == nil {
			byCanonical[p.canonical] = kept
		}
	}
	return nil
}

// keepFormerCopies leaves with its original each copy that is no longer part of the site, even if the original has
// changed since. Only if the original has no file any more does such a page get its own back.
func keepFormerCopies(pages []*page) {
	bySource := map[string]*page{}
	for _, p := range pages {
		if p.current || !p.isSetAside() {
			bySource[p.source] = cmp.Or(p.original, p)
		}
	}
	for _, p := range pages {
		if !p.current && p.standIn != nil {
			p.original = bySource[p.standIn.DuplicateOf]
		}
	}
}

// bestFirst puts first the pages that are their own canonical page, then those without a query, then short URLs.
func bestFirst(a, b *page) int {
	return cmp.Or(
		falseFirst(a.canonical != a.source, b.canonical != b.source),
		falseFirst(strings.Contains(a.source, "?"), strings.Contains(b.source, "?")),
		cmp.Compare(len(a.source), len(b.source)),
		cmp.Compare(a.source, b.source),
		cmp.Compare(a.key, b.key),
	)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

func (s Site) repeats(ctx context.Context, p, candidate *page) (bool, error) {
	var docs []*markdown.Document
	err := s.eachDocument(ctx, []*page{p, candidate}, func(_ *page, doc *markdown.Document) error {
		docs = append(docs, doc)
		return nil
	})
	return len(docs) == 2 && docs[0].Repeats(docs[1]), err
}

package mdsite

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.com/crawl/pipeline/markdown"
)

// findCopies sets the original of each page that is a copy. A page is a copy of a better one that has the same content,
// or that has the same canonical URL and nearly the same content.
func (s Site) findCopies(ctx context.Context, pages []*page) error {
	slices.SortFunc(pages, bestFirst)
	byContent := map[markdown.Fingerprint]*page{}
	byCanonical := map[string]*page{}
	for _, p := range pages {
		if p.empty {
			continue
		}
		p.original = byContent[p.fingerprint]
		if candidate := byCanonical[p.canonical]; p.original == nil && candidate != nil {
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
		if byCanonical[p.canonical] == nil {
			byCanonical[p.canonical] = kept
		}
	}
	return nil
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

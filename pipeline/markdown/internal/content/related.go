package content

import (
	"strings"

	"example.com/crawl/pipeline/markdown/internal/visible"
)

// relatedSections returns a signal for the links under a heading that offers other pages, with that heading. The two
// may have a box of their own, or stand among the blocks of the text.
func (p *page) relatedSections() func(*visible.Node) bool {
	inSection := map[*visible.Node]bool{}
	return func(n *visible.Node) bool {
		if inSection[n] || !n.Has(visible.Headings) || n.Has(visible.CodeBlocks) {
			return inSection[n]
		}
		heading := n
		if n.HeadingLevel() == 0 {
			heading = openingHeading(n)
		}
		if heading == nil || !offersOtherPages(heading) {
			return false
		}
		section := []*visible.Node{n}
		if n.Size.Text == heading.Size.Text {
			section = append(section, blocksUnder(n, heading.HeadingLevel())...)
		}
		if !p.isMostlyTeasers(section) {
			return false
		}
		for _, block := range section {
			inSection[block] = true
		}
		return true
	}
}

// blocksUnder returns the blocks with links that follow a heading, up to the next heading of its level or plain text.
func blocksUnder(heading *visible.Node, level int) (blocks []*visible.Node) {
	const maxBlocks = 30
	for n := heading.Next(); n != nil && len(blocks) < maxBlocks; n = n.Next() {
		endsSection := n.HeadingLevel() > 0 && n.HeadingLevel() <= level
		if endsSection || n.Has(visible.CodeBlocks) || 8*n.Size.Links < n.Size.Text || n.Sentences {
			break
		}
		blocks = append(blocks, n)
	}
	return blocks
}

func (p *page) isMostlyTeasers(section []*visible.Node) bool {
	var text, links int32
	share := 0.0
	for _, n := range section {
		text += n.Size.Text
		links += n.Size.Links
		share += p.share(n)
	}
	return links > 0 && 8*links >= text && share <= 0.4
}

func offersOtherPages(heading *visible.Node) bool {
	line := strings.ToLower(heading.Line())
	for _, start := range [...]string{
		"related", "you may also", "you might also", "you may like", "you might like", "more from", "more stories",
		"more articles", "more like this", "recommended", "read next", "read more", "keep reading", "up next", "similar",
		"popular", "most read", "most popular", "trending", "recently viewed", "customers also", "people also",
		"frequently bought", "share this", "follow us",
		"ähnliche", "das könnte", "mehr zum thema", "weitere artikel", "lesen sie auch", "meistgelesen",
		"à lire aussi", "lire aussi", "articles similaires", "sur le même", "vous aimerez",
		"te puede interesar", "artículos relacionados", "leia também", "veja também", "você pode gostar",
		"leggi anche", "articoli correlati", "читайте также", "похожие", "相关文章", "相关推荐", "関連記事",
	} {
		if strings.HasPrefix(line, start) {
			return true
		}
	}
	return false
}

package meta

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"example.com/crawl/pipeline/markdown/internal/dom"
	"example.com/crawl/pipeline/markdown/internal/visible"
)

// heading is a heading of the page with its text.
type heading struct {
	node *visible.Node
	text string
}

// findTitle returns the page's title without the site's name, and the heading that shows it.
//
// A heading that agrees with a declared title is best, because it is what the reader sees and it says where the site's
// name begins.
func findTitle(d declarations, tree *visible.Node) (string, *visible.Node) {
	site := simplify(d.first("og:site_name", "jsonld site", "application-name"))
	var declared []string
	for _, name := range [...]string{"og:title", "html title", "jsonld headline", "twitter:title"} {
		if d[name] != "" {
			declared = append(declared, withoutSiteName(d[name], site))
		}
	}
	headings := findHeadings(tree, site)
	var best heading
	bestScore := 0.0
	for _, h := range headings {
		score := 0.0
		for _, title := range declared {
			score = max(score, similarity(h.text, title))
		}
		if h.node.HeadingLevel() == 1 {
			score += 0.4
		}
		if score >= 0.75 && score > bestScore {
			best, bestScore = h, score
		}
	}
	if best.node != nil {
		return best.text, best.node
	}
	top := slices.DeleteFunc(headings, func(h heading) bool { return h.node.HeadingLevel() != 1 || h.node.Size.Links > 0 })
	switch {
	case len(top) == 1 || (len(top) > 1 && len(declared) == 0):
		return top[0].text, top[0].node
	case len(declared) > 0:
		return declared[0], nil
	}
	return "", nil
}

// findHeadings returns the first headings of the page that could be its title.
func findHeadings(tree *visible.Node, site string) []heading {
	const maxHeadings, maxBytes = 100, 400
	var headings []heading
	tree.Walk(func(n *visible.Node) bool {
		level := n.HeadingLevel()
		if level == 0 {
			return n.Has(visible.Headings) && len(headings) < maxHeadings
		}
		if level <= 3 && n.Size.Text > 0 && n.Size.Text < maxBytes && !isLogo(n) {
			if text := seenText(n); simplify(text) != site {
				headings = append(headings, heading{n, text})
			}
		}
		return false
	})
	return headings
}

// isLogo recognises a heading that names the site: by its class, or by its link to the home page.
func isLogo(h *visible.Node) bool {
	if dom.HasClassWord(h.Source, "logo", "site") {
		return true
	}
	links := append(h.Outermost(func(n *visible.Node) bool { return n.Attr("href") != "" }), h.Parent)
	href := links[0].Attr("href")
	_, afterScheme, absolute := strings.Cut(href, "//")
	return href == "/" || (absolute && !strings.ContainsAny(strings.TrimSuffix(afterScheme, "/"), "/?"))
}

// withoutSiteName removes the site's name from a title such as "Tides | Harbour News". Where the name is not known, it
// is taken to be the last part.
func withoutSiteName(title, site string) string {
	for _, separator := range [...]string{" | ", " :: ", " — ", " – ", " - ", " · ", " » ", " ‹ ", " • ", " / ", "｜"} {
		first, last := strings.Index(title, separator), strings.LastIndex(title, separator)
		if first <= 0 {
			continue
		}
		head, tail := title[:last], title[last+len(separator):]
		switch {
		case site != "" && simplify(title[:first]) == site:
			return title[first+len(separator):]
		case site == "" || separator == " | " || strings.Contains(simplify(tail), site) ||
			strings.Contains(site, simplify(tail)):
			return cmp.Or(strings.TrimSpace(withoutSection(head, separator)), title)
		}
	}
	return title
}

// withoutSection removes the name of a site's section from "Tides for the week - Notices", where it is much shorter.
func withoutSection(title, separator string) string {
	own, section, _ := strings.Cut(title, separator)
	if len(own) > 2*len(section) {
		return own
	}
	return title
}

// seenText returns the words of a heading, without a first part that is only for screen readers.
func seenText(h *visible.Node) string {
	text := h.Line()
	unseen := h.Outermost(func(n *visible.Node) bool { return dom.HasClass(n.Source, "sr-only", "visually-hidden") })
	if len(unseen) == 0 {
		return text
	}
	return cmp.Or(strings.TrimSpace(strings.TrimPrefix(text, unseen[0].Line())), text)
}

// simplify leaves only the letters and digits of a text, in lower case.
func simplify(text string) string { return strings.Join(words(text), "") }

func words(text string) []string {
	isGap := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	return strings.FieldsFunc(strings.ToLower(text), isGap)
}

// similarity returns the share of two texts' words that they have in common, from 0 to 1.
func similarity(a, b string) float64 {
	wordsA, wordsB := words(a), words(b)
	total := len(wordsA) + len(wordsB)
	common := 0
	for _, word := range wordsA {
		if i := slices.Index(wordsB, word); i >= 0 {
			wordsB[i] = ""
			common++
		}
	}
	return 2 * float64(common) / float64(max(total, 1))
}

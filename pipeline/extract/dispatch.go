package extract

import (
	"context"

	"github.com/PuerkitoBio/goquery"
	"github.com/gocolly/colly/v2"
)

// maxMatchedText bounds the text of all the elements that one selector matches in a page. Colly gathers the text of
// each match, so matches inside matches could cost hundreds of times the page's size.
const maxMatchedText = 512 << 20

// onHTML calls back for each match of s in a page, as a Colly collector does. A profile's rules, its follow selectors,
// the search for pictures and a program's own callbacks all go through it.
//
// A colly.Collector is not used for this, since it would parse the page again, with a slower parser.
func onHTML(
	ctx context.Context, response *colly.Response, page *goquery.Selection, s *selector, callback colly.HTMLCallback,
) error {
	textBytes := 0
	for i, match := range s.find(page).EachIter() {
		element := colly.NewHTMLElementFromSelectionNode(response, match, match.Get(0), i)
		textBytes += len(element.Text)
		if textBytes > maxMatchedText {
			return ErrTooManyItems
		}
		callback(element)
		if err := context.Cause(ctx); err != nil {
			return err
		}
	}
	return nil
}

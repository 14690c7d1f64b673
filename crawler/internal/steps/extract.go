package steps

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/matches"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// ExtractOutputID is marked once a page's items and selected links have been taken.
const ExtractOutputID = "extract"

// extractStep applies a profile's rules, follow selectors and paging to a page, and searches it for pictures.
type extractStep struct {
	policy    *policy.Policy
	extractor *extract.Extractor
	recipe    string
	selectors map[string]*matches.Expectation
}

// Extractor compiles the profile's rules and selectors. It returns nil if there are none.
func Extractor(p *policy.Policy) (*extract.Extractor, error) {
	config := extract.Config{
		Rules: p.Extract, Follow: p.Follow, Paginate: p.Paginate, Pictures: p.Scope.Links == configs.LinksPictures,
	}
	if len(config.Rules)+len(config.Follow)+len(config.Paginate) == 0 && !config.Pictures {
		return nil, nil
	}
	extractor, err := extract.Compile(config)
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	return extractor, nil
}

// ExpectSelectors has the job name at its end the selectors that never matched.
func ExpectSelectors(p *policy.Policy, extractor *extract.Extractor) map[string]*matches.Expectation {
	selectors := map[string]*matches.Expectation{}
	for _, label := range extractor.Selectors() {
		selectors[label] = p.Matches.Expect(label)
	}
	return selectors
}

// NewExtract returns the step that takes items and requests from pages.
func NewExtract(_ context.Context, env *part.Env) (part.Step, error) {
	p := env.Policy
	extractor, err := Extractor(p)
	if extractor == nil {
		return nil, err
	}
	return &extractStep{p, extractor, p.ExtractRecipe(), ExpectSelectors(p, extractor)}, nil
}

func (*extractStep) Name() string { return "extract" }
func (*extractStep) Version() int { return 1 }

func (s *extractStep) Plan(doc *part.Document) []part.PlannedOutput {
	if !doc.Roles.Has(frontier.Page | frontier.Detail) {
		return nil
	}
	// Every HTML page gets the mark, so that a change of rules takes away the items that it had.
	if !policy.IsHTML(doc.ContentType) && !Reads(s.extractor, doc) {
		return nil
	}
	planned := part.PlannedOutput{ID: ExtractOutputID, Recipe: s.recipe, MaxBytes: int64(s.policy.Limits.MaxPageSize)}
	if !doc.Roles.Has(frontier.Page) {
		planned.Recipe += " detail only"
	}
	// The next page may be named in the Link header, which a saved file lacks.
	planned.NeedsResponse = !policy.IsHTML(doc.ContentType)
	return []part.PlannedOutput{planned}
}

// Reads reports whether the extractor may find anything in a document, which need not have its body yet.
func Reads(extractor *extract.Extractor, doc *part.Document) bool {
	return extractor.Wants(&extract.Page{
		URL: doc.URL, Header: http.Header{"Content-Type": {doc.ContentType}},
		Depth: doc.Depth, DetailOnly: !doc.Roles.Has(frontier.Page),
	})
}

func (s *extractStep) Run(ctx context.Context, doc *part.Document, _ []part.PlannedOutput) (part.Result, error) {
	var result part.Result
	if !Reads(s.extractor, doc) {
		return result, nil
	}
	if doc.Body.Size > int64(s.policy.Limits.MaxPageSize) {
		return result, cause.Fail(cause.TooLarge, "larger than limits.max_page_size, the most that is read for items")
	}
	page, err := doc.Page()
	if err != nil {
		return result, err
	}
	found, err := s.extractor.Run(ctx, page)
	if err != nil {
		return result, cause.Fail(cause.Page, err.Error())
	}
	for _, label := range found.Matched {
		s.selectors[label].Matched()
	}
	request := func(urls []weburl.URL, via policy.Via) {
		for _, u := range urls {
			result.Requests = append(result.Requests, part.Request{URL: u, Via: via})
		}
	}
	if failure := brokenAnswer(doc, found); !failure.IsZero() {
		return result, failure
	}
	if isRepeat := addNextPages(&result, doc, found); isRepeat {
		return result, nil
	}
	request(found.Follow, policy.ViaChoice)
	request(found.Pictures, policy.ViaPicture)
	accepted := s.policy.Accepts(doc.Subject)
	if accepted {
		request(found.Details, policy.ViaDetail)
		result.Notices = append(result.Notices, noticesOf(found)...)
	}
	for _, item := range found.Items {
		if accepted || extract.IsDetailName(item.Rule) {
			result.Items = append(result.Items, frontier.Item(item))
		}
	}
	return result, nil
}

// NoItemTopic is the topic of the notice on a page that a rule's match covers and that gave no item.
func NoItemTopic(rule string) string { return "the rule " + rule + " found no item" }

func noticesOf(found extract.Found) (notices []frontier.Notice) {
	for _, rule := range found.Empty {
		notices = append(notices, frontier.Notice{Topic: NoItemTopic(rule)})
	}
	for _, p := range found.Problems {
		notice := frontier.Notice{
			Topic:  fmt.Sprintf("the field %s of the rule %s could not be read", p.Field, p.Rule),
			Detail: fmt.Sprintf("%q: %v", p.Value, p.Err),
		}
		if errors.Is(p.Err, extract.ErrRequired) {
			notice.Topic = fmt.Sprintf("the rule %s dropped items that lack the required field %s", p.Rule, p.Field)
			notice.Detail = summary.Plural(int64(p.Count), "item")
		} else if p.Count > 1 {
			notice.Detail += fmt.Sprintf(" (and %d more)", p.Count-1)
		}
		notices = append(notices, notice)
	}
	return notices
}

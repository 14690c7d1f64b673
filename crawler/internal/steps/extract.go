package steps

import (
	"context"
	"fmt"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// ExtractSlot is marked once a page's items and selected links have been taken.
const ExtractSlot = "extract"

// extractStep runs all that needs a page's tree to find items or requests: rules, follow
// selectors, the search for pictures, and a program's callbacks.
type extractStep struct {
	policy    *policy.Policy
	extractor *extract.Extractor
	recipe    string
}

// Extractor compiles the profile's rules and selectors. It returns nil if nothing needs a page's tree.
func Extractor(p *policy.Policy, callbacks *extract.Callbacks) (*extract.Extractor, error) {
	config := extract.Config{
		Rules: p.Extract, Follow: p.Follow, Pictures: p.Scope.Links == configs.LinksPictures, Callbacks: callbacks,
	}
	if len(config.Rules) == 0 && len(config.Follow) == 0 && !config.Pictures && callbacks == nil {
		return nil, nil
	}
	extractor, err := extract.Compile(config)
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	return extractor, nil
}

// NewExtract returns the step that takes items and requests from pages.
func NewExtract(_ context.Context, env *part.Env) (part.Step, error) {
	extractor, err := Extractor(env.Policy, env.Callbacks)
	if extractor == nil {
		return nil, err
	}
	return &extractStep{env.Policy, extractor, env.Policy.ExtractRecipe()}, nil
}

func (*extractStep) Name() string { return "extract" }
func (*extractStep) Version() int { return 1 }

func (s *extractStep) isPage(doc *part.Document) bool {
	return s.policy.Reading(doc.Roles, doc.ContentType) == policy.AsPage
}

func (s *extractStep) Plan(doc *part.Document) []part.PlannedOutput {
	switch {
	case s.isPage(doc):
		return []part.PlannedOutput{{Slot: ExtractSlot, Recipe: s.recipe}}
	case s.extractor.HasCallbacks() && !doc.IsStored():
		return []part.PlannedOutput{{}}
	}
	return nil
}

func (s *extractStep) Run(ctx context.Context, doc *part.Document, _ []part.PlannedOutput) (part.Result, error) {
	var result part.Result
	if !s.extractor.WantsEveryResponse() && (!s.isPage(doc) || !s.extractor.Wants(doc.URL)) {
		return result, nil
	}
	if doc.Body.Size > int64(s.policy.Limits.MaxPageSize) {
		return result, cause.Fail(cause.TooLarge, "larger than limits.max_page_size, the most that is handed to callbacks")
	}
	page, err := doc.Page()
	if err != nil {
		return result, err
	}
	found, err := s.extractor.Run(ctx, page)
	if err != nil {
		return result, cause.Fail(cause.Page, err.Error())
	}
	request := func(urls []weburl.URL, via policy.Via) {
		for _, u := range urls {
			result.Requests = append(result.Requests, part.Request{URL: u, Via: via})
		}
	}
	request(found.Follow, policy.ViaChoice)
	request(found.Visits, policy.ViaVisit)
	request(found.Pictures, policy.ViaPicture)
	for _, problem := range found.Problems {
		result.Notices = append(result.Notices, frontier.Notice{
			Topic:  fmt.Sprintf("rule %s, field %s: a value could not be read", problem.Rule, problem.Field),
			Detail: problem.Error(),
		})
	}
	if s.policy.Accepts(doc.Subject) {
		for _, item := range found.Items {
			result.Items = append(result.Items, frontier.Item(item))
		}
	}
	return result, nil
}

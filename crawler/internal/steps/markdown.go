package steps

import (
	"context"
	"fmt"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/matches"
	"example.com/crawl/crawler/internal/mdsite"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/pipeline/markdown"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

type markdownStep struct {
	policy    *policy.Policy
	spool     *files.Spool
	converter *markdown.Converter
	recipe    string
	selectors map[string]*matches.Expectation
}

// NewMarkdown returns the step that writes each page's main content under markdown/.
func NewMarkdown(_ context.Context, env *part.Env) (part.Step, error) {
	p := env.Policy
	if !p.Markdown {
		return nil, nil
	}
	converter, err := markdown.NewConverter(p.Content.Select, p.Content.Drop)
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	return &markdownStep{
		policy: p, spool: env.Output.Spool, converter: converter, recipe: p.MarkdownRecipe(),
		selectors: ExpectContentSelectors(p),
	}, nil
}

// ExpectContentSelectors has the summary name each selector of the Markdown step that never matches.
func ExpectContentSelectors(p *policy.Policy) map[string]*matches.Expectation {
	expected := map[string]*matches.Expectation{}
	for _, selector := range slices.Concat(p.Content.Select, p.Content.Drop) {
		expected[selector] = p.Matches.Expect(fmt.Sprintf("the Markdown selector %q", selector))
	}
	return expected
}

func (*markdownStep) Name() string { return "markdown" }
func (*markdownStep) Version() int { return 1 }

func (m *markdownStep) Plan(doc *part.Document) []part.PlannedOutput {
	switch {
	case !doc.Roles.Has(frontier.Page) || !m.policy.Saves(doc.Subject, doc.Roles):
		return nil
	case policy.IsHTML(doc.ContentType):
		return []part.PlannedOutput{{ID: mdsite.OutputID, Recipe: m.recipe}}
	case markdown.IsText(doc.ContentType):
		return []part.PlannedOutput{{ID: mdsite.OutputID, MaxBytes: extract.MaxPageBytes}}
	}
	return nil
}

func (m *markdownStep) Run(_ context.Context, doc *part.Document, _ []part.PlannedOutput) (part.Result, error) {
	isText := !policy.IsHTML(doc.ContentType)
	if isText && doc.Body.Size > extract.MaxPageBytes { // another step wanted all of it
		return noMarkdown("a text is too large for Markdown", extract.ErrTooLarge.Error()), nil
	}
	page, err := doc.Page()
	if err != nil {
		return part.Result{}, err
	}
	if !isText {
		return m.convert(doc, page)
	}
	if markdown.IsBinary(page) {
		return noMarkdown("a file is labelled as text but is binary, and has no Markdown", ""), nil
	}
	return m.resultOf(doc, markdown.PassThrough(page, doc.ContentType))
}

func noMarkdown(topic, detail string) part.Result {
	return part.Result{Notices: []frontier.Notice{{Topic: topic, Detail: detail}}}
}

func (m *markdownStep) convert(doc *part.Document, page *extract.Page) (part.Result, error) {
	converted, matched, err := m.converter.Convert(page)
	if err != nil {
		return part.Result{}, cause.Fail(cause.Page, err.Error())
	}
	for _, selector := range matched {
		m.selectors[selector].Matched()
	}
	result, err := m.resultOf(doc, converted)
	wanted := m.policy.Content.Select
	if len(wanted) > 0 && !slices.ContainsFunc(wanted, func(s string) bool { return slices.Contains(matched, s) }) {
		result.Notices = []frontier.Notice{{Topic: "nothing matched content.select, so the content was found without it"}}
	}
	return result, err
}

func (m *markdownStep) resultOf(doc *part.Document, converted *markdown.Document) (part.Result, error) {
	file, err := NewFile(m.spool, doc, mdsite.OutputID, policy.MarkdownName(doc.Subject), converted.Bytes())
	return part.Result{Files: []part.File{file}}, err
}

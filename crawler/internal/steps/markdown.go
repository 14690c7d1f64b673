package steps

import (
	"context"
	"errors"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/pipeline/markdown"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

const markdownSlot = "markdown"

type markdownStep struct {
	policy *policy.Policy
	spool  *files.Spool
}

// NewMarkdown returns the step that writes each page's main content under markdown/.
func NewMarkdown(_ context.Context, env *part.Env) (part.Step, error) {
	if !env.Policy.Markdown {
		return nil, nil
	}
	return &markdownStep{env.Policy, env.Output.Spool}, nil
}

func (*markdownStep) Name() string { return "markdown" }
func (*markdownStep) Version() int { return 1 }

func (m *markdownStep) Plan(doc *part.Document) []part.PlannedOutput {
	if !policy.IsHTML(doc.ContentType) || !doc.Roles.Has(frontier.Page) || !m.policy.Saves(doc.Subject, doc.Roles) {
		return nil
	}
	return []part.PlannedOutput{{Slot: markdownSlot}}
}

func (m *markdownStep) Run(_ context.Context, doc *part.Document, _ []part.PlannedOutput) (part.Result, error) {
	page, err := doc.Page()
	if err != nil {
		return part.Result{}, err
	}
	text, err := markdown.Convert(page)
	switch {
	case errors.Is(err, markdown.ErrScriptShell):
		return part.Result{}, cause.Fail(cause.ScriptShell, err.Error())
	case err != nil:
		return part.Result{}, cause.Fail(cause.Page, err.Error())
	}
	file, err := NewFile(m.spool, doc, markdownSlot, policy.MarkdownName(doc.Subject), text)
	return part.Result{Files: []part.File{file}}, err
}

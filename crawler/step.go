package crawler

import (
	"context"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/part"
)

// Step is a program's own work on a fetched body. It runs in the process stage, under
// that stage's concurrency and timeout, at least once for each body. An error or a
// panic fails that URL alone. See also [Skip] and [Temporary].
type Step func(ctx context.Context, doc *Document) error

// NamedStep is a step that the job remembers having run. Added to a finished job, it runs
// on the documents that are there: from their saved files or, lacking those, fetched again.
type NamedStep struct {
	// Name tells it from the job's other steps. [New] refuses two steps with one name.
	Name string
	// Version is raised to have the step run again on every document.
	Version int
	// Wants, if set, chooses the documents to run on. It must be quick, and cannot open them.
	Wants func(doc *Document) bool
	Run   Step
}

// WithStep adds a step that runs on the bodies which this run fetches. Steps run in the order given.
func WithStep(step Step) Option { return WithNamedStep(NamedStep{Run: step}) }

// WithNamedStep is [WithStep] for a step that has a name.
func WithNamedStep(step NamedStep) Option {
	return func(o *job.Options) {
		if step.Name != "" {
			o.NamedSteps = append(slices.Clip(o.NamedSteps), job.NamedStep{Name: step.Name, Version: step.Version})
		}
		o.Custom.Steps = append(slices.Clip(o.Custom.Steps), func(_ context.Context, env *part.Env) (part.Step, error) {
			return &customStep{step, env}, nil
		})
	}
}

// customStep adapts a program's step to the engine.
type customStep struct {
	step NamedStep
	env  *part.Env
}

func (s *customStep) Name() string { return s.step.Name }
func (s *customStep) Version() int { return s.step.Version }

func (s *customStep) Plan(doc *part.Document) []part.PlannedOutput {
	switch {
	case s.step.Wants != nil && !s.step.Wants(newDocument(doc)):
		return nil
	case s.step.Name == "":
		return []part.PlannedOutput{{}}
	}
	return []part.PlannedOutput{{Slot: "step:" + s.step.Name}}
}

func (s *customStep) Run(ctx context.Context, source *part.Document, plan []part.PlannedOutput) (part.Result, error) {
	doc := newDocument(source)
	doc.spool, doc.slot = s.env.Output.Spool, plan[0].Slot
	err := s.step.Run(ctx, doc)
	switch {
	case doc.jobError != nil:
		return doc.result, doc.jobError
	case err != nil:
		return doc.result, failureOf(err, cause.Step)
	}
	return doc.result, nil
}

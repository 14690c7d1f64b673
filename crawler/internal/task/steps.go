package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// Steps is a list of steps, with the store that has what they made before.
type Steps struct {
	List  []part.Step
	Store files.Store
	// Trees, if set, has steps take turns with large pages.
	Trees *extract.TreeBudget
}

// Want reports whether any step plans something for the document, and the size of the
// largest body that they can use, or 0 for any size.
func (s Steps) Want(doc *part.Document) (maxBytes int64, wanted bool) {
	for _, step := range s.List {
		for _, planned := range step.Plan(doc) {
			if planned.MaxBytes == 0 {
				return 0, true
			}
			maxBytes, wanted = max(maxBytes, planned.MaxBytes), true
		}
	}
	return maxBytes, wanted
}

// Need is what it takes to complete a stored copy.
type Need uint8

// The needs, from least to most.
const (
	NeedNothing  Need = iota
	NeedBody          // which a saved file can supply
	NeedResponse      // from the server
)

// Need returns what it takes to make the planned outputs that a stored document lacks.
func (s Steps) Need(ctx context.Context, doc *part.Document) Need {
	need, in := NeedNothing, newInventory(doc.Copy, s.Store)
	for _, step := range s.List {
		for _, planned := range step.Plan(doc) {
			switch {
			case planned.ID == "" || in.has(ctx, planned.ID, planned.StoredRecipe(step.Version())):
			case planned.NeedsResponse:
				return NeedResponse
			default:
				need = NeedBody
			}
		}
	}
	return need
}

// Run has each step make what the task's copy lacks. A step's failure ends the task if it
// is a skip, and is otherwise left in [Task.Failure]. Any other error stops the job.
func (s Steps) Run(ctx context.Context, t *Task) error {
	for _, step := range s.List {
		if t.Body == nil || !t.Active() {
			return nil
		}
		doc := t.Document()
		plan := s.outstanding(ctx, t, step, doc)
		if len(plan) == 0 {
			continue
		}
		result, err := s.runStep(ctx, step, doc, plan)
		t.Parsed = doc.Parsed
		t.apply(step.Version(), plan, result)
		failure, failed := errors.AsType[cause.Failure](err)
		switch {
		case failed && failure.Skipped:
			t.Fail(failure)
		case failed:
			t.Reject(failure)
		case err != nil:
			t.DiscardFiles()
			return fmt.Errorf("the %s step: %w", step.Name(), err)
		}
	}
	return nil
}

func (s Steps) runStep(
	ctx context.Context, step part.Step, doc *part.Document, plan []part.PlannedOutput,
) (part.Result, error) {
	release := func() {}
	defer func() { release() }()
	if s.Trees != nil {
		doc.Admit = func(page *extract.Page) (err error) {
			release, err = s.Trees.Admit(ctx, page)
			return err
		}
	}
	return step.Run(ctx, doc, plan)
}

// outstanding returns the part of a step's plan that has to be run.
func (s Steps) outstanding(ctx context.Context, t *Task, step part.Step, doc *part.Document) []part.PlannedOutput {
	plan := step.Plan(doc)
	if len(plan) == 0 {
		return nil
	}
	in := newInventory(doc.Copy, s.Store)
	return slices.DeleteFunc(plan, func(planned part.PlannedOutput) bool {
		if !t.Failure.IsZero() && (!planned.DespiteFailure || t.Previous.Round > 0) {
			return true
		}
		recipe := planned.StoredRecipe(step.Version())
		// The same bytes may render differently each time, and what was made of a rendering says nothing of them.
		return t.Rendering == nil && t.Previous.RenderedIn == 0 && !in.marked(planned.ID, recipe) &&
			in.has(ctx, planned.ID, recipe)
	})
}

// Reject notes why the task will fail, and drops the files made so far. The first failure counts.
func (t *Task) Reject(failure cause.Failure) {
	t.Failure = cmp.Or(t.Failure, failure)
	t.DiscardFiles()
}

// apply adds to the task what a step has returned for a plan.
func (t *Task) apply(version int, plan []part.PlannedOutput, result part.Result) {
	recipes := make(map[string]string, len(plan))
	for _, planned := range plan {
		recipes[planned.ID] = planned.StoredRecipe(version)
	}
	t.Result.Marks = slices.DeleteFunc(slices.Clone(t.Result.Marks), func(mark frontier.Mark) bool {
		_, planned := recipes[mark.OutputID]
		return planned
	})
	filled := make(map[string]bool, len(result.Files))
	oldNames := map[string]string{} // by output ID; a URL may have thousands
	for _, old := range t.Previous.Files() {
		oldNames[old.ID] = old.Path
	}
	for _, file := range result.Files {
		id := part.PlannedID(file.Output.ID)
		file.Output.Recipe, file.Output.Bytes = recipes[id], file.File.Size
		if old, ok := oldNames[file.Output.ID]; ok && files.IsVariant(old, file.Name) {
			file.Name = old // a name once given stays
		}
		t.Files = append(t.Files, file)
		filled[id] = true
	}
	onlyFiles := len(result.Items) == 0 && len(result.Requests) == 0 && result.Rendering == nil
	for _, planned := range plan {
		if planned.ID != "" && (!filled[planned.ID] || !onlyFiles) {
			t.Result.Marks = append(t.Result.Marks, frontier.Mark{OutputID: planned.ID, Recipe: recipes[planned.ID]})
		}
	}
	t.replaceNotices(recipes, plan[0].ID, result.Notices)

	t.Items = append(t.Items, result.Items...)
	t.Requests = append(t.Requests, result.Requests...)
	t.Records = append(t.Records, result.Records...)
	t.Result.Reason = cmp.Or(result.Reason, t.Result.Reason)
	if result.SourceWidth > 0 {
		t.Result.SourceWidth, t.Result.SourceHeight = result.SourceWidth, result.SourceHeight
	}
	if result.Rendering != nil {
		t.DropPage()
		t.Rendering = result.Rendering
	}
}

// replaceNotices drops the notices of the outputs that were made again, and adds the new ones, by default under id.
func (t *Task) replaceNotices(remade map[string]string, id string, notices []frontier.Notice) {
	t.Result.Notices = slices.DeleteFunc(slices.Clone(t.Result.Notices), func(old frontier.Notice) bool {
		_, ok := remade[old.OutputID]
		return ok && (old.OutputID != "" || len(notices) > 0)
	})
	for _, notice := range notices {
		notice.OutputID = cmp.Or(notice.OutputID, id)
		t.Result.Notices = append(t.Result.Notices, notice)
	}
}

package steps

import (
	"context"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/files"
)

// screenshotPrefix is followed by the ID of a variant.
const screenshotPrefix = "screenshot-"

// screenshotStep puts the browser's picture of a page through the image processor.
type screenshotStep struct {
	policy    *policy.Policy
	spool     *files.Spool
	processor *images.Processor
	variants  []variant
}

// NewScreenshot returns the step that writes screenshots/.
func NewScreenshot(_ context.Context, env *part.Env) (part.Step, error) {
	if !env.Policy.Screenshot {
		return nil, nil
	}
	options := imageOptions(env.Policy.Images)
	options.MinWidth, options.MinHeight, options.MaxAspect = 0, 0, 0 // which choose among a site's own pictures
	processor, err := images.New(options)
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	return &screenshotStep{env.Policy, env.Output.Spool, processor, variantsOf(env.Policy)}, nil
}

func (*screenshotStep) Name() string { return "screenshot" }
func (*screenshotStep) Version() int { return 1 }

// Plan asks for each size and format.
func (s *screenshotStep) Plan(doc *part.Document) (plan []part.PlannedOutput) {
	rendered := doc.Rendering != nil || doc.IsStored() && doc.Copy.RenderedIn != 0
	if !rendered || !s.policy.Saves(doc.Subject, doc.Roles) {
		return nil
	}
	for _, v := range s.variants {
		plan = append(plan, part.PlannedOutput{ID: screenshotPrefix + v.id, Recipe: v.recipe})
	}
	return plan
}

// Run makes all variants, since nothing is reused of a page that has just been rendered.
func (s *screenshotStep) Run(ctx context.Context, doc *part.Document, _ []part.PlannedOutput) (part.Result, error) {
	var targets []images.Target
	for _, v := range s.variants {
		targets = append(targets, v.target)
	}
	var result part.Result
	made, err := s.processor.ProcessTargets(ctx, doc.Rendering.Screenshot, targets)
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	if err != nil {
		return result, cause.Fail(cause.Image, "the screenshot: "+err.Error())
	}
	for i, picture := range made.Outputs {
		name := s.policy.ScreenshotName(doc.Subject, s.variants[i].size, picture.Format)
		file, err := NewFile(s.spool, doc, screenshotPrefix+s.variants[i].id, name, picture.Data)
		if err != nil {
			return result, err
		}
		file.Output.Width, file.Output.Height, file.Output.Format = picture.Width, picture.Height, string(picture.Format)
		result.Files = append(result.Files, file)
	}
	return result, nil
}

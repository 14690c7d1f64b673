package steps

import (
	"context"
	"errors"
	"io"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/shards"
	"example.com/crawl/fetch/robots"
	"example.com/crawl/storage/frontier"
)

// samples is the image step of a dataset, which takes only the pictures that may be in
// one, and only for the rows that expect their bytes.
type samples struct {
	part.Step
	policy *policy.Policy
}

// NewPictures returns the image step that the profile calls for.
func NewPictures(ctx context.Context, env *part.Env) (part.Step, error) {
	step, err := NewImages(ctx, env)
	if step == nil || env.Policy.Kind != configs.KindDataset {
		return step, err
	}
	return &samples{step, env.Policy}, nil
}

func (s *samples) Close() error { return s.Step.(io.Closer).Close() }

// Plan also asks to see a new answer whose samples are all there, since it may now opt out.
func (s *samples) Plan(doc *part.Document) []part.PlannedOutput {
	plan := s.Step.Plan(doc)
	if doc.Response != nil && s.optedOut(doc) {
		return []part.PlannedOutput{{MaxBytes: maxImageBytes}}
	}
	return plan
}

func (s *samples) optedOut(doc *part.Document) bool {
	return isPicture(s.policy, doc) && robots.ParseTag(doc.Header().Values("X-Robots-Tag"), s.policy.Agent()).NoDatasets()
}

func (s *samples) Run(ctx context.Context, doc *part.Document, plan []part.PlannedOutput) (part.Result, error) {
	if s.optedOut(doc) {
		return part.Result{}, cause.Skip(cause.OptedOut, "its X-Robots-Tag header opts out of datasets")
	}
	var verified []part.PlannedOutput
	var mismatch error
	for _, planned := range plan {
		err := verifyRow(doc, planned.Row)
		switch {
		case errors.Is(err, seeds.ErrMismatch):
			mismatch = err
		case err != nil:
			return part.Result{}, err
		default:
			verified = append(verified, planned)
		}
	}
	switch {
	case len(verified) > 0:
		return s.Step.Run(ctx, doc, verified)
	case len(doc.Copy.Outputs) > 0: // for another row
		return part.Result{}, nil
	}
	return part.Result{}, cause.Fail(cause.Checksum, mismatch.Error())
}

func verifyRow(doc *part.Document, row *frontier.Row) error {
	if row == nil {
		return nil
	}
	sum, err := shards.ChecksumOf(row)
	if err != nil || sum.IsZero() || sum.Hex == doc.Copy.SHA256 {
		return err
	}
	body, err := doc.Body.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	return sum.Verify(body)
}

// Keeps implements [part.OutputFilter]. A sample leaves the dataset if its URL is now
// skipped, or if it was made with other settings.
func (s *samples) Keeps(_ *part.Document, failure cause.Failure, output frontier.Output) bool {
	if !strings.HasPrefix(output.Path, policy.SampleFolder) {
		return true
	}
	return !failure.Skipped && s.Step.(*imageStep).isCurrent(output)
}

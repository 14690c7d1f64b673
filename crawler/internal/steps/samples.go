package steps

import (
	"context"
	"errors"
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
type samples struct{ *imageStep }

// NewPictures returns the image step that the profile calls for.
func NewPictures(ctx context.Context, env *part.Env) (part.Step, error) {
	step, err := NewImages(ctx, env)
	if step == nil || env.Policy.Kind != configs.KindDataset {
		return step, err
	}
	return samples{step.(*imageStep)}, nil
}

// Plan also asks to see a new answer whose samples are all there, since it may now opt out.
func (s samples) Plan(doc *part.Document) []part.PlannedOutput {
	if doc.Response != nil && s.optOutHeader(doc) != "" {
		return []part.PlannedOutput{{MaxBytes: maxImageBytes}}
	}
	fewerRows := *doc
	fewerRows.Rows = shards.RowsWithOwnImage(doc.Rows)
	return s.imageStep.Plan(&fewerRows)
}

// optOutHeader returns the header by which a picture opts out, or "". A page in its place cannot speak for it.
func (s samples) optOutHeader(doc *part.Document) string {
	if !isPicture(s.policy, doc) {
		return ""
	}
	return robots.TrainingOptOut(doc.Header(), s.policy.Agent())
}

func (s samples) Run(ctx context.Context, doc *part.Document, plan []part.PlannedOutput) (part.Result, error) {
	if header := s.optOutHeader(doc); header != "" {
		if isAnotherPicture(doc) {
			return part.Result{}, cause.Fail(cause.Placeholder,
				"it now redirects to another picture, which opts out of datasets: "+doc.URL.String())
		}
		return part.Result{}, cause.Skip(cause.OptedOut, "its "+header+" header opts out of datasets")
	}
	verified, mismatch, err := verifyRows(doc, plan)
	switch {
	case err != nil:
		return part.Result{}, err
	case len(verified) == 0 && len(doc.Copy.Outputs) > 0: // Another row has a sample.
		return part.Result{}, nil
	case len(verified) == 0:
		return part.Result{}, cause.Fail(cause.Checksum, mismatch)
	}
	result, fingerprint, err := s.run(ctx, doc, verified)
	for i := 0; i < len(result.Files) && fingerprint != nil; i++ {
		result.Files[i].Output.Fingerprint = fingerprint[:]
	}
	return result, err
}

// isAnotherPicture reports whether a URL that has a sample now redirects to other bytes at another address.
func isAnotherPicture(doc *part.Document) bool {
	was, now := doc.Previous, doc.Copy
	return len(was.Outputs) > 0 && now.FinalURL != "" && now.FinalURL != was.FinalURL && now.SHA256 != was.SHA256
}

// verifyRows returns the planned outputs whose rows expect the document's bytes, and what is wrong for the others.
func verifyRows(
	doc *part.Document, plan []part.PlannedOutput,
) (verified []part.PlannedOutput, mismatch string, err error) {
	verdicts := map[seeds.Checksum]error{{}: nil} // Many rows may share a URL and its checksum.
	for _, planned := range plan {
		var sum seeds.Checksum
		if planned.Row != nil {
			sum, err = shards.ChecksumOf(planned.Row)
			if err != nil {
				return nil, "", err
			}
		}
		if _, known := verdicts[sum]; !known {
			verdicts[sum] = verifyBody(doc, sum)
		}
		switch verdict := verdicts[sum]; {
		case errors.Is(verdict, seeds.ErrMismatch):
			mismatch = verdict.Error()
		case verdict != nil:
			return nil, "", verdict
		default:
			verified = append(verified, planned)
		}
	}
	return verified, mismatch, nil
}

func verifyBody(doc *part.Document, sum seeds.Checksum) error {
	if sum.Hex == doc.Copy.SHA256 {
		return nil
	}
	body, err := doc.Body.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	return sum.Verify(body)
}

// Keeps implements [part.OutputFilter]. A sample leaves the dataset if its picture opts out or the
// user's own settings exclude it. A prune also takes one that is skipped for any other reason,
// or that could not be made anew with other settings.
func (s samples) Keeps(_ *part.Document, failure cause.Failure, output frontier.Output) bool {
	switch {
	case !strings.HasPrefix(output.Path, policy.SampleFolder):
		return true
	case failure.Cause == cause.OptedOut, failure.Cause != cause.Cancelled && cause.Chosen(failure.Cause):
		return false
	}
	return !s.policy.Prune || !failure.Skipped && s.isCurrent(output)
}

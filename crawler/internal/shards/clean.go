package shards

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"path"
	"slices"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dedupe"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/dataset"
	"example.com/crawl/storage/frontier"
)

// manyRedirects is how many URLs must redirect to one picture for that to count as a placeholder.
const manyRedirects = 5

// leaveOutPlaceholders fails the samples whose URLs are among many that redirect to one picture.
func (p *Packer) leaveOutPlaceholders(ctx context.Context, shard int64, samples []sample) error {
	targets := map[int64]int64{}
	for _, s := range samples {
		if s.output != nil && leadsElsewhere(s.entry) {
			hash := fnv.New64a()
			hash.Write([]byte(weburl.Trusted(s.entry.Result.FinalURL).WithoutQuery().String() + s.SHA256))
			targets[s.entry.ID] = int64(hash.Sum64())
		}
	}
	common, err := p.frontier.SaveRedirects(ctx, shard, targets, manyRedirects)
	for i := range samples {
		s := &samples[i]
		if target, redirects := targets[s.entry.ID]; redirects && common[target] && s.output != nil {
			s.Status, s.Error = dataset.FailedToDownload, string(cause.Placeholder)
		}
	}
	return err
}

// leadsElsewhere reports whether a URL redirects, other than to the same file's proper address.
func leadsElsewhere(e *frontier.Entry) bool {
	if e.Result.FinalURL == "" {
		return false
	}
	from, to := weburl.Trusted(e.URL), weburl.Trusted(e.Result.FinalURL)
	return !policy.NamesImage(to) || path.Base(from.Path()) != path.Base(to.Path())
}

// leaveOutDuplicates marks the samples that repeat an earlier one. All earlier shards have been packed.
func (p *Packer) leaveOutDuplicates(ctx context.Context, shard int64, samples []sample) error {
	var pictures []dedupe.Picture
	urls := map[int64]string{} // of the rows that may be originals
	for i := range samples {
		if s := &samples[i]; s.Status == dataset.Success {
			pictures, urls[s.Row] = append(pictures, p.pictureOf(s)), s.entry.URL
		}
	}
	load := func(position int64) (dedupe.Picture, error) {
		rows, err := p.frontier.Rows(ctx, position, position+1)
		if err != nil {
			return dedupe.Picture{}, err
		}
		earlier, err := samplesOf(rows)
		// If it has lost its image, its shard will be packed again, and then this one.
		if err != nil || len(earlier) == 0 || earlier[0].output == nil {
			return dedupe.Picture{}, err
		}
		urls[position] = earlier[0].entry.URL
		return p.pictureOf(&earlier[0]), nil
	}
	finder := dedupe.NewShard(pictures)
	for summary, err := range p.frontier.SummariesBefore(ctx, shard) {
		if err == nil {
			err = finder.Compare(summary, load)
		}
		if err != nil {
			return err
		}
	}
	originals, summary := finder.Finish()
	for i := range samples {
		s := &samples[i]
		if original, isCopy := originals[s.Row]; isCopy {
			s.Status, s.Error = dataset.Duplicate, string(cause.Duplicate)
			s.DuplicateOf, s.originalURL = dataset.Key(original, p.settings.ShardSize), urls[original]
		}
	}
	return p.frontier.SaveSummary(ctx, shard, summary)
}

func (p *Packer) pictureOf(s *sample) dedupe.Picture {
	picture := dedupe.Picture{Row: s.Row, SHA256: s.SHA256}
	stored := s.output.Fingerprint
	if p.settings.Dedupe == configs.DedupeSimilar && len(stored) == len(images.Fingerprint{}) {
		picture.Fingerprint = (*images.Fingerprint)(stored)
	}
	return picture
}

// recordLeftOut tells the entries which of their samples are left out, so that the manifest and the summary can.
func (p *Packer) recordLeftOut(ctx context.Context, samples []sample) error {
	byKey, changed := map[string]*sample{}, map[int64]bool{}
	for i := range samples {
		s := &samples[i]
		if s.output == nil || s.sharesImage {
			continue
		}
		byKey[s.key] = s
		// A URL that has been fetched again is done, whatever becomes of its sample.
		doneButLeftOut := s.isLeftOut() && s.entry.State == frontier.Done
		if doneButLeftOut || s.isLeftOut() != s.output.LeftOut || s.originalURL != s.output.DuplicateOf {
			changed[s.entry.ID] = true
		}
	}
	if len(changed) == 0 {
		return nil
	}
	return p.frontier.Update(ctx, slices.Collect(maps.Keys(changed)), func(e *frontier.Entry) {
		var example *sample
		anyKept := false
		for i := range e.Result.Outputs {
			output := &e.Result.Outputs[i]
			if s := byKey[keyOf(output)]; s != nil {
				output.LeftOut, output.DuplicateOf, example = s.isLeftOut(), s.originalURL, s
			}
			anyKept = anyKept || !output.LeftOut
		}
		setOutcome(e, anyKept, example)
	})
}

// setOutcome leaves alone an entry that has failed or been skipped for a reason of its own.
func setOutcome(e *frontier.Entry, anyKept bool, example *sample) {
	result := &e.Result
	wasLeftOut := result.Cause == cause.Duplicate || result.Cause == cause.Placeholder
	switch {
	case example == nil || e.State.Open() || e.State != frontier.Done && !wasLeftOut:
	case anyKept:
		e.State, result.Cause, result.Reason = frontier.Done, "", ""
	case example.Status == dataset.Duplicate:
		e.State, result.Cause = frontier.Skipped, cause.Duplicate
		result.Reason = fmt.Sprintf("a copy of sample %s, %s", example.DuplicateOf, example.originalURL)
	default:
		e.State, result.Cause = frontier.Failed, cause.Placeholder
		result.Reason = "one of many URLs that redirect to the placeholder " + result.FinalURL
	}
}

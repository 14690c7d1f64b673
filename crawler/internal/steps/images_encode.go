package steps

import (
	"context"
	"errors"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/frontier"
)

// maxBytesInMemory bounds the files that have been read in order to be decoded. A larger one is read alone.
const maxBytesInMemory = 192 << 20

// pictures holds the outputs of one image by what was asked for.
type pictures map[images.Target]picture

// pictures stages a document for each target: from the cache where it can, and otherwise by decoding it.
func (s *imageStep) pictures(ctx context.Context, doc *part.Document, targets []images.Target) (pictures, error) {
	if doc.Body.Size > maxImageBytes {
		return nil, cause.Fail(cause.TooLarge, "larger than 512 MiB, the most that is read as an image")
	}
	if report := s.crashes.Report(ctx, doc.Copy.SHA256); report != "" {
		return nil, cause.Fail(cause.Crash,
			"set aside, since it crashed the program; to try it again, delete the report "+report+" and retry the URL")
	}
	unlock, err := s.cache.lock(ctx, doc.Body.SHA256)
	if err != nil {
		return nil, err
	}
	defer unlock()
	made := pictures{}
	var missing []images.Target
	for _, target := range targets {
		if cached, ok := s.cache.copy(doc.Body.SHA256, target); ok {
			made[target] = cached
		} else {
			missing = append(missing, target)
		}
	}
	if len(missing) == 0 {
		return made, nil
	}
	return made, s.encode(ctx, doc, missing, made)
}

// encode adds the given targets to made.
func (s *imageStep) encode(ctx context.Context, doc *part.Document, targets []images.Target, made pictures) error {
	weight := min(doc.Body.Size, maxBytesInMemory)
	if err := s.inMemory.Acquire(ctx, weight); err != nil {
		return err
	}
	defer s.inMemory.Release(weight)
	data, err := doc.Body.Bytes()
	if err != nil {
		return err
	}
	var result images.Result
	s.crashes.Do(ctx, doc.Copy.SHA256, func(ctx context.Context) {
		result, err = s.processor.ProcessTargets(ctx, data, targets)
	})
	if hint := s.processor.Hint(); hint != "" {
		// This is advice on speed, which the summary need not repeat.
		s.hinted.Do(func() { s.log.Warn().Str("detail", hint).Msg("slow codec") })
	}
	_, filtered := errors.AsType[*images.FilteredError](err)
	_, notImage := errors.AsType[*images.NotImageError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case filtered:
		return err
	case notImage:
		return cause.Fail(cause.NotImage, err.Error())
	case err != nil:
		return cause.Fail(cause.Image, err.Error())
	}
	var fingerprint *images.Fingerprint
	if result.Fingerprint != (images.Fingerprint{}) {
		fingerprint = new(result.Fingerprint) // a copy, so that the cache does not keep the outputs in memory
	}
	for i, output := range result.Outputs {
		staged, err := s.spool.Bytes(output.Data)
		if err != nil {
			return err
		}
		made[targets[i]] = picture{
			file: staged,
			output: frontier.Output{
				Digest: digestOf(output.Data), Width: output.Width, Height: output.Height,
				Format: string(output.Format), Note: output.Note,
			},
			sourceWidth: result.Width, sourceHeight: result.Height,
			missedTarget: output.TargetMissed, fingerprint: fingerprint,
		}
		s.cache.remember(doc.Body.SHA256, targets[i], made[targets[i]])
	}
	return nil
}

package steps

import (
	"context"
	"errors"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/frontier"
)

// pictures holds the outputs of one image by the box that each was fitted to.
type pictures map[images.Size]picture

// pictures stages a document in each box: from the cache where it can, and otherwise by decoding it.
func (s *imageStep) pictures(ctx context.Context, doc *part.Document, boxes []images.Size) (pictures, error) {
	if doc.Body.Size > maxImageBytes {
		return nil, cause.Fail(cause.TooLarge, "larger than 512 MiB, the most that is read as an image")
	}
	if report := s.crashes.Report(ctx, doc.Copy.SHA256); report != "" {
		return nil, cause.Fail(cause.Crash,
			"set aside, since it crashed the program; to try it again, delete the report "+report+" and run crawl retry")
	}
	unlock, err := s.cache.lock(ctx, doc.Body.SHA256)
	if err != nil {
		return nil, err
	}
	defer unlock()
	made := pictures{}
	var missing []images.Size
	for _, box := range boxes {
		if cached, ok := s.cache.copy(doc.Body.SHA256, box); ok {
			made[box] = cached
		} else {
			missing = append(missing, box)
		}
	}
	if len(missing) == 0 {
		return made, nil
	}
	return made, s.encode(ctx, doc, missing, made)
}

// encode adds the given boxes to made.
func (s *imageStep) encode(ctx context.Context, doc *part.Document, boxes []images.Size, made pictures) error {
	data, err := doc.Body.Bytes()
	if err != nil {
		return err
	}
	var result images.Result
	s.crashes.Do(ctx, doc.Copy.SHA256, func(ctx context.Context) { result, err = s.processor.Process(ctx, data, boxes) })
	if hint := s.processor.Hint(); hint != "" {
		s.hinted.Do(func() { s.log.Warn().Msg(hint) }) // advice on speed, which the summary need not repeat
	}
	_, filtered := errors.AsType[*images.FilteredError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case filtered:
		return err
	case err != nil:
		return cause.Fail(cause.Image, err.Error())
	}
	for _, output := range result.Outputs {
		staged, err := s.spool.Bytes(output.Data)
		if err != nil {
			return err
		}
		made[output.Size] = picture{
			file: staged,
			output: frontier.Output{
				Digest: digestOf(output.Data), Width: output.Width, Height: output.Height,
				Format: string(output.Format), Note: output.Note,
			},
			sourceWidth: result.Width, sourceHeight: result.Height,
		}
		s.cache.remember(doc.Body.SHA256, output.Size, made[output.Size])
	}
	return nil
}

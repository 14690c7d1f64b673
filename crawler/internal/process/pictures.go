package process

import (
	"context"
	"errors"
	"image/color"
	"os"
	"slices"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/frontier"
)

func imageOptions(c configs.Images) images.Options {
	return images.Options{
		Format: images.Format(c.Format), Quality: c.Quality, Fit: images.Fit(c.Fit), Enlarge: c.Enlarge,
		Background: color.NRGBA(c.Background), TargetBytes: int64(c.TargetBytes),
		MinWidth: c.MinSize, MinHeight: c.MinSize, MaxAspect: c.MaxAspect, MaxPixels: c.MaxPixels,
		Portable: os.Getenv("CRAWL_CODECS") == "portable",
	}
}

// Codecs describes the codecs that the image step would use.
func Codecs() (string, error) {
	processor, err := images.New(imageOptions(configs.Images{}))
	if err != nil {
		return "", err
	}
	return processor.Codecs(), nil
}

// refuseNonImage ends a unit that is no image in a job that wants only images,
// unless it is a page or a feed that was read for them.
func (p *Processor) refuseNonImage(ctx context.Context, u *work.Unit) {
	meant := len(u.Rows) > 0 || policy.NamesImage(u.URL) || !u.Roles.Has(frontier.Page|frontier.Feed)
	if !meant && u.Result.HasLinks && p.policy.Reading(u.Roles, u.Result.ContentType) != policy.Unread {
		return
	}
	_, err := p.Images.Process(ctx, u.Body.Head(), nil) // for its account of what the bytes are
	reason := "not an image"
	if err != nil {
		reason = err.Error()
	}
	// A page may well show an SVG or link to a PDF. One that names an error page as its picture is broken.
	if u.Roles.Has(frontier.Seed) || meant && policy.IsHTML(u.Result.ContentType) || policy.NamesImage(u.URL) {
		u.Spoil(cause.NotImage, reason)
	} else {
		u.End(frontier.Skipped, cause.NotWanted, reason)
	}
}

// makePictures decodes the body once, for all the wanted sizes.
func (p *Processor) makePictures(ctx context.Context, u *work.Unit, wants []policy.Want) error {
	if len(wants) == 0 {
		return nil
	}
	if u.Body.Size > policy.MaxImageBytes {
		u.Spoil(cause.TooLarge, "larger than 512 MiB, the most that is read as an image")
		return nil
	}
	if report := p.Crashes.Report(ctx, u.Result.SHA256); report != "" {
		u.Spoil(cause.Crash, "set aside, since it crashed the program; to try it again, delete the report "+report+" and run crawl retry")
		return nil
	}
	unlock, err := p.twins.lock(ctx, u.Body.SHA256)
	if err != nil {
		return err
	}
	defer unlock()

	made := map[images.Size]picture{}
	var sizes []images.Size
	for _, want := range wants {
		if size := boxOf(want); !slices.Contains(sizes, size) {
			sizes = append(sizes, size)
		}
	}
	sizes = slices.DeleteFunc(sizes, func(size images.Size) bool {
		twin, ok := p.twins.copy(u.Body.SHA256, size)
		made[size] = twin
		return ok
	})
	if len(sizes) > 0 {
		if err := p.encode(ctx, u, sizes, made); err != nil || u.Spoiled() || !u.Live() || u.Result.Reason != "" {
			return err
		}
	}

	used := map[images.Size]bool{}
	for _, want := range wants {
		size := boxOf(want)
		pic := made[size]
		if used[size] { // by another row
			if pic.file, err = p.spool.Copy(pic.file.Path); err != nil {
				return err
			}
		}
		used[size] = true
		u.Result.SourceWidth, u.Result.SourceHeight = pic.sourceWidth, pic.sourceHeight
		name := p.policy.PictureName(want, u.Subject(p.policy), images.Format(pic.output.Format))
		p.stage(u, want, name, pic.file, pic.output)
	}
	return nil
}

func boxOf(want policy.Want) images.Size {
	return images.Size{Width: want.Size.Width, Height: want.Size.Height}
}

// encode adds the given sizes to made, or tells the unit why there are none.
func (p *Processor) encode(ctx context.Context, u *work.Unit, sizes []images.Size, made map[images.Size]picture) error {
	data, err := u.Body.Bytes()
	if err != nil {
		return err
	}
	var result images.Result
	p.Crashes.Do(ctx, u.Result.SHA256, func(ctx context.Context) { result, err = p.Images.Process(ctx, data, sizes) })
	_, filtered := errors.AsType[*images.FilteredError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case filtered && p.policy.OnlyImages():
		u.End(frontier.Skipped, cause.Filtered, err.Error())
	case filtered:
		u.Result.Reason = err.Error()
	case err != nil:
		u.Spoil(cause.Image, err.Error())
	}
	for _, output := range result.Outputs {
		staged, err := p.spool.Bytes(output.Data)
		if err != nil {
			return err
		}
		made[output.Size] = picture{
			file:        staged,
			output:      frontier.Output{Width: output.Width, Height: output.Height, Format: string(output.Format), Note: output.Note},
			sourceWidth: result.Width, sourceHeight: result.Height,
		}
		p.twins.remember(u.Body.SHA256, output.Size, made[output.Size])
	}
	return nil
}

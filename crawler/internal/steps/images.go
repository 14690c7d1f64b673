package steps

import (
	"context"
	"errors"
	"fmt"
	"image/color"
	"slices"
	"sync"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/crashes"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// maxImageBytes is the size of the largest file that is read as a picture.
const maxImageBytes = 512 << 20

// imageStep resizes and compresses pictures. It decodes each once, for all sizes and formats.
type imageStep struct {
	policy    *policy.Policy
	spool     *files.Spool
	log       zerolog.Logger
	variants  []variant
	processor *images.Processor
	cache     *pictureCache
	inMemory  *semaphore.Weighted // counts the bytes of the files being worked on
	crashes   *crashes.Guard      // may be nil
	hinted    sync.Once
}

// NewImages returns the step that writes images/, or a dataset's samples.
func NewImages(_ context.Context, env *part.Env) (part.Step, error) {
	p := env.Policy
	if !p.Images.Enabled {
		return nil, nil
	}
	options := imageOptions(p.Images)
	options.FirstFrame = p.Kind == configs.KindDataset // whose samples all have the size asked for
	options.Fingerprint = p.Dataset.Dedupe == configs.DedupeSimilar
	processor, err := images.New(options)
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	spool := env.Output.Spool
	s := &imageStep{
		policy: p, spool: spool, log: env.Log, variants: variantsOf(p), processor: processor, cache: newPictureCache(spool),
		inMemory: semaphore.NewWeighted(maxBytesInMemory),
	}
	if env.GuardCrashes {
		s.crashes, err = crashes.Open(env.Dir)
		if err != nil {
			return nil, err
		}
		s.crashes.Others = env.CrashReport
	}
	return s, nil
}

func imageOptions(c configs.Images) images.Options {
	return images.Options{
		Quality: c.Quality, Fit: images.Fit(c.Fit), Enlarge: c.Enlarge,
		Background: color.NRGBA(c.Background), TargetBytes: int64(c.TargetBytes),
		MinWidth: c.MinSize, MinHeight: c.MinSize, MaxAspect: c.MaxAspect, MaxPixels: c.MaxPixels,
		Portable: images.PortableAsked(),
	}
}

func (*imageStep) Name() string   { return "images" }
func (*imageStep) Version() int   { return 1 }
func (s *imageStep) Close() error { return s.crashes.Close() }

// isPicture reports whether the image step takes a document: by its bytes if they are at hand, and else by its type.
func isPicture(p *policy.Policy, doc *part.Document) bool {
	if !p.Images.Enabled {
		return false
	}
	if doc.Body == nil {
		return doc.IsStored() && doc.Copy.SourceWidth > 0 || p.MayBeImage(doc.ContentType)
	}
	if isSVG(doc) {
		return p.Kind != configs.KindDataset // whose samples are pixels
	}
	format, known := images.Sniff(doc.Body.Head())
	return known && format != images.SVG
}

// isSVG reports whether a document is an SVG. Its first tag may lie beyond the body's head, and a fragment of HTML may
// start with the same tag, so the type counts too.
func isSVG(doc *part.Document) bool {
	labelled := doc.ContentType == "image/svg+xml"
	if doc.Body == nil {
		return labelled
	}
	if format, known := images.Sniff(doc.Body.Head()); known {
		return format == images.SVG && !policy.IsHTML(doc.ContentType)
	}
	return labelled && int64(len(doc.Body.Head())) < doc.Body.Size
}

// Plan asks for each variant, once for each row. In a job that wants only pictures it also
// asks to see what is none, in order to say what it is.
func (s *imageStep) Plan(doc *part.Document) (plan []part.PlannedOutput) {
	if !s.policy.Saves(doc.Subject, doc.Roles) {
		return nil
	}
	if !isPicture(s.policy, doc) {
		if s.policy.OnlyImages() {
			return []part.PlannedOutput{{Recipe: s.variants[0].recipe, MaxBytes: maxImageBytes}}
		}
		return nil
	}
	for _, v := range s.variants {
		if v.target.Format != s.variants[0].target.Format && isSVG(doc) {
			continue // it is the same file in every format
		}
		planned := part.PlannedOutput{ID: v.id, Recipe: v.recipe, MaxBytes: maxImageBytes}
		if len(doc.Rows) == 0 {
			plan = append(plan, planned)
		}
		for i := range doc.Rows {
			planned.ID, planned.Row = v.id+"/"+doc.Rows[i].Key, &doc.Rows[i]
			plan = append(plan, planned)
		}
	}
	return plan
}

func (s *imageStep) Run(ctx context.Context, doc *part.Document, plan []part.PlannedOutput) (part.Result, error) {
	result, _, err := s.run(ctx, doc, plan)
	return result, err
}

// run also returns the picture's fingerprint, which is nil unless the processor's options ask for one.
func (s *imageStep) run(
	ctx context.Context, doc *part.Document, plan []part.PlannedOutput,
) (part.Result, *images.Fingerprint, error) {
	if !isPicture(s.policy, doc) {
		return part.Result{}, nil, s.refuse(ctx, doc)
	}
	var targets []images.Target
	for _, planned := range plan {
		if v, _ := s.variantOf(planned.ID); !slices.Contains(targets, v.target) {
			targets = append(targets, v.target)
		}
	}
	made, err := s.pictures(ctx, doc, targets)
	if _, filtered := errors.AsType[*images.FilteredError](err); filtered {
		if s.policy.OnlyImages() {
			return part.Result{}, nil, cause.Skip(cause.Filtered, err.Error())
		}
		return part.Result{Reason: err.Error()}, nil, nil
	}
	if err != nil {
		return part.Result{}, nil, err
	}
	result, err := s.name(doc, plan, made)
	return result, made[targets[0]].fingerprint, err
}

// name turns the pictures that were made into one file for each planned output.
func (s *imageStep) name(doc *part.Document, plan []part.PlannedOutput, made pictures) (result part.Result, err error) {
	used := map[images.Target]bool{}
	for _, planned := range plan {
		v, _ := s.variantOf(planned.ID)
		picture := made[v.target]
		format := configs.ImageFormat(picture.output.Format)
		result.SourceWidth, result.SourceHeight = picture.sourceWidth, picture.sourceHeight
		if v.target.Format == "" && slices.Contains(s.policy.Images.Format.Each(), format) {
			picture.file.Discard() // auto came to a format that is also asked for by name
			continue
		}
		if used[v.target] { // by another row
			picture.file, err = s.spool.Copy(picture.file.Path)
			if err != nil {
				return result, err
			}
		}
		used[v.target] = true
		picture.output.ID = planned.ID
		name := s.policy.PictureName(planned.Row, v.size, doc.Subject, images.Format(format))
		result.Files = append(result.Files, part.File{
			Placement:   files.Placement{File: picture.file, Name: name, Owner: doc.Owner(planned.Row)},
			Output:      picture.output,
			NamedByUser: planned.Row != nil,
		})
		if picture.missedTarget {
			result.Notices = append(result.Notices, frontier.Notice{
				Topic: "images.target_bytes was not reached", OutputID: planned.ID, Shortfall: true,
				Detail: fmt.Sprintf("the smallest %s of %d×%d has %d bytes", format, picture.output.Width,
					picture.output.Height, picture.file.Size),
			})
		}
	}
	return result, nil
}

// refuse returns the failure of what is no picture in a job that wants only pictures. A
// page or a feed that was read in order to find them has none.
func (s *imageStep) refuse(ctx context.Context, doc *part.Document) error {
	meantAsPicture := len(doc.Rows) > 0 || policy.NamesImage(doc.Requested) || !doc.Roles.Has(frontier.Page|frontier.Feed)
	if !meantAsPicture && doc.Copy.HasLinks && s.policy.Reading(doc.Roles, doc.ContentType) != policy.Unread {
		return nil
	}
	reason := "not an image"
	if isSVG(doc) {
		reason = "an SVG, which has no pixels to make a sample of"
	} else if _, err := s.processor.Process(ctx, doc.Body.Head(), nil); err != nil { // which says what the bytes are
		reason = err.Error()
	}
	// A page may well link to a PDF. One that names an error page as its picture is broken.
	isErrorPage := meantAsPicture && policy.IsHTML(doc.ContentType)
	if doc.Roles.Has(frontier.Seed) || isErrorPage || policy.NamesImage(doc.Requested) && !isSVG(doc) {
		return cause.Fail(cause.NotImage, reason)
	}
	return cause.Skip(cause.NotWanted, reason)
}

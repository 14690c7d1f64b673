package steps

import (
	"cmp"
	"context"
	"errors"
	"image/color"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/rs/zerolog"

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

// imageStep resizes and compresses pictures. It decodes each once, for all sizes.
type imageStep struct {
	policy    *policy.Policy
	spool     *files.Spool
	log       zerolog.Logger
	recipe    string
	processor *images.Processor
	cache     *pictureCache
	crashes   *crashes.Guard // may be nil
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
	processor, err := images.New(options)
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	spool := env.Output.Spool
	s := &imageStep{
		policy: p, spool: spool, log: env.Log, recipe: p.ImageRecipe(), processor: processor, cache: newPictureCache(spool),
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
	_, known := images.Sniff(doc.Body.Head())
	return known
}

func (s *imageStep) slotOf(size configs.Size) string {
	return policy.SizeName(size) + "." + cmp.Or(string(s.policy.Images.Format), "auto")
}

// Plan asks for each size, once for each row. In a job that wants only pictures it also
// asks to see what is none, in order to say what it is.
func (s *imageStep) Plan(doc *part.Document) (plan []part.PlannedOutput) {
	if !s.policy.Saves(doc.Subject, doc.Roles) {
		return nil
	}
	planned := part.PlannedOutput{Recipe: s.recipe, MaxBytes: maxImageBytes}
	if !isPicture(s.policy, doc) {
		if s.policy.OnlyImages() {
			return append(plan, planned)
		}
		return nil
	}
	for _, size := range s.policy.PictureSizes() {
		slot := s.slotOf(size)
		if len(doc.Rows) == 0 {
			planned.Slot = slot
			plan = append(plan, planned)
		}
		for i := range doc.Rows {
			planned.Slot, planned.Row = slot+"/"+doc.Rows[i].Key, &doc.Rows[i]
			plan = append(plan, planned)
		}
	}
	return plan
}

// sizeOf returns the size that a slot was planned for.
func (s *imageStep) sizeOf(planned part.PlannedOutput) configs.Size {
	slot, _, _ := strings.Cut(planned.Slot, "/")
	sizes := s.policy.PictureSizes()
	return sizes[slices.IndexFunc(sizes, func(size configs.Size) bool { return s.slotOf(size) == slot })]
}

func boxOf(size configs.Size) images.Size { return images.Size{Width: size.Width, Height: size.Height} }

func (s *imageStep) Run(ctx context.Context, doc *part.Document, plan []part.PlannedOutput) (part.Result, error) {
	if !isPicture(s.policy, doc) {
		return part.Result{}, s.refuse(ctx, doc)
	}
	var boxes []images.Size
	for _, planned := range plan {
		if box := boxOf(s.sizeOf(planned)); !slices.Contains(boxes, box) {
			boxes = append(boxes, box)
		}
	}
	made, err := s.pictures(ctx, doc, boxes)
	if _, filtered := errors.AsType[*images.FilteredError](err); filtered {
		if s.policy.OnlyImages() {
			return part.Result{}, cause.Skip(cause.Filtered, err.Error())
		}
		return part.Result{Reason: err.Error()}, nil
	}
	if err != nil {
		return part.Result{}, err
	}
	return s.name(doc, plan, made)
}

// name turns the pictures that were made into one file for each planned output.
func (s *imageStep) name(doc *part.Document, plan []part.PlannedOutput, made pictures) (result part.Result, err error) {
	used := map[images.Size]bool{}
	for _, planned := range plan {
		size := s.sizeOf(planned)
		picture := made[boxOf(size)]
		if used[boxOf(size)] { // by another row
			picture.file, err = s.spool.Copy(picture.file.Path)
			if err != nil {
				return result, err
			}
		}
		used[boxOf(size)] = true
		picture.output.Slot = planned.Slot
		name := s.policy.PictureName(planned.Row, size, doc.Subject, images.Format(picture.output.Format))
		result.SourceWidth, result.SourceHeight = picture.sourceWidth, picture.sourceHeight
		result.Files = append(result.Files, part.File{
			Placement:   files.Placement{File: picture.file, Name: name, Owner: doc.Owner(planned.Row)},
			Output:      picture.output,
			NamedByUser: planned.Row != nil,
		})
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
	if _, err := s.processor.Process(ctx, doc.Body.Head(), nil); err != nil { // which says what the bytes are
		reason = err.Error()
	}
	// A page may well show an SVG or link to a PDF. One that names an error page as its picture is broken.
	if doc.Roles.Has(frontier.Seed) || meantAsPicture && policy.IsHTML(doc.ContentType) || policy.NamesImage(doc.Requested) {
		return cause.Fail(cause.NotImage, reason)
	}
	return cause.Skip(cause.NotWanted, reason)
}

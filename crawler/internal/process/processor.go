// Package process is the work of the process stage: it makes a body's outputs and
// stages them for the commit, which alone publishes anything.
package process

import (
	"context"
	"errors"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/process/crashes"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/pipeline/markdown"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/warc"
)

// Step is one thing done with a body. It spoils the unit if the body is at fault,
// and returns an error only if the job cannot go on.
type Step func(ctx context.Context, u *work.Unit) error

// Processor holds what the process stage's tasks share.
type Processor struct {
	policy *policy.Policy
	store  files.Store
	spool  *files.Spool
	custom []Step

	// Images is nil unless the job has an image step.
	Images *images.Processor
	twins  *twins
	// Crashes may be nil.
	Crashes *crashes.Guard
	// Encoder makes WARC records.
	Encoder warc.Encoder
}

// New returns a processor that runs the custom steps after the built-in ones.
func New(p *policy.Policy, store files.Store, spool *files.Spool, custom []Step) (*Processor, error) {
	processor := &Processor{policy: p, store: store, spool: spool, custom: custom}
	if !p.Images.Enabled {
		return processor, nil
	}
	options := imageOptions(p.Images)
	options.FirstFrame = p.Kind == configs.KindDataset // whose samples all have the size asked for
	var err error
	processor.Images, err = images.New(options)
	processor.twins = newTwins(spool)
	return processor, err
}

// Close is called once no task is running.
func (p *Processor) Close() error { return p.Crashes.Close() }

// Work makes what is missing of a live unit's outputs, and ends the unit.
func (p *Processor) Work(ctx context.Context, u *work.Unit) (err error) {
	if err = p.make(ctx, u); err != nil || !u.Live() {
		u.Discard()
	}
	switch {
	case !u.Live():
	case u.Spoiled():
		u.State = frontier.Failed
	default:
		u.State = frontier.Done
	}
	return err
}

func (p *Processor) make(ctx context.Context, u *work.Unit) error {
	if u.Body == nil {
		return nil
	}
	_, isImage := images.Sniff(u.Body.Head())
	wants := p.policy.Wants(&u.Entry, u.Subject(p.policy), u.Result.ContentType, isImage)
	if p.policy.OnlyImages() && !isImage && !u.Spoiled() {
		p.refuseNonImage(ctx, u)
	}
	if len(wants) == 0 && !p.policy.Accepts(u.Subject(p.policy)) {
		u.Result.Reason = "read for links, but matches no --accept pattern"
	}
	wants = p.policy.Missing(ctx, p.store, wants, &u.Result.Copy)
	wants, err := p.verifyRows(u, wants)
	if err != nil || !u.Live() {
		return err
	}
	only := func(step policy.Step) (some []policy.Want) {
		for _, want := range wants {
			if want.Step == step {
				some = append(some, want)
			}
		}
		return some
	}

	if err := p.archive(u); err != nil {
		return err
	}
	steps := []Step{
		func(ctx context.Context, u *work.Unit) error { return p.makePictures(ctx, u, only(policy.Picture)) },
		func(_ context.Context, u *work.Unit) error { return p.makeMarkdown(u, only(policy.Markdown)) },
	}
	for _, step := range append(steps, p.custom...) {
		if u.Spoiled() || !u.Live() {
			break
		}
		if err := step(ctx, u); err != nil {
			return err
		}
	}
	if !u.Live() {
		return nil
	}
	if u.Spoiled() {
		return p.fail(u, only(policy.Original))
	}
	return p.saveOriginals(u, only(policy.Original)) // last, since it may move the body's file
}

// fail ends a spoiled unit. Its body is still saved as served, unless that would
// replace a good copy.
func (p *Processor) fail(u *work.Unit, originals []policy.Want) error {
	u.Discard()
	if u.Prior.Round > 0 || len(originals) == 0 {
		u.End(frontier.Failed, u.Result.Cause, u.Result.Reason)
		return nil
	}
	u.Result.Round, u.Items, u.Extracted = 0, nil, false
	return p.saveOriginals(u, originals)
}

func (p *Processor) archive(u *work.Unit) error {
	if !p.policy.WARC || u.Response == nil {
		return nil
	}
	u.Result.Archived = true
	return u.Archive(&p.Encoder, p.spool)
}

func (p *Processor) makeMarkdown(u *work.Unit, wants []policy.Want) error {
	if len(wants) == 0 {
		return nil
	}
	page, err := u.AsPage()
	if err != nil {
		return err
	}
	text, err := markdown.Convert(page)
	switch {
	case errors.Is(err, markdown.ErrScriptShell):
		u.Spoil(cause.ScriptShell, err.Error())
		return nil
	case err != nil:
		u.Spoil(cause.Page, err.Error())
		return nil
	}
	staged, err := p.spool.Bytes(text)
	if err == nil {
		p.stage(u, wants[0], policy.MarkdownName(u.Subject(p.policy)), staged, frontier.Output{})
	}
	return err
}

// stage adds a file to those that the commit will publish.
func (p *Processor) stage(u *work.Unit, want policy.Want, name string, staged files.Staged, output frontier.Output) {
	subject := u.Subject(p.policy)
	if old, ok := policy.Made(&u.Prior, want.Slot); ok && files.IsVariant(old.Path, name) {
		name = old.Path // a name once given stays
	}
	output.Slot, output.Recipe, output.Bytes = want.Slot, want.Recipe, staged.Size
	file := work.File{
		Placement: files.Placement{File: staged, Name: name, Owner: policy.Owner(subject, want)},
		Output:    output,
		Row:       want.Row,
	}
	if want.Step == policy.Original {
		file.Alias = policy.IndexAlias(subject)
	}
	u.Files = append(u.Files, file)
}

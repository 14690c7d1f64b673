// Package discover reads pages, style sheets, scripts and feeds, and tells the frontier what they
// lead to. The requests that steps return take the same way, so one scope holds for all.
package discover

import (
	"cmp"
	"context"
	"sync"

	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/savedlinks"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/storage/frontier"
)

// usualLinks is the most new links of one document that a reader keeps memory for.
const usualLinks = 2048

// Discoverer holds what the discover stage's tasks share.
type Discoverer struct {
	Policy   *policy.Policy
	Frontier *frontier.Frontier
	Inbox    *inbox.Inbox

	mu       sync.Mutex
	idle     []*reader
	variants *scope.Variants
}

// Wants reports whether a task may have links.
func (d *Discoverer) Wants(t *task.Task) bool {
	return d.Policy.Reading(t.Roles, t.Result.ContentType) != policy.Unread ||
		d.Policy.Scope.Sitemap && t.Roles.Has(frontier.Seed) ||
		t.Body == nil && t.Result.LinksSaved || t.Result.LinksCarried
}

// Read puts the links of a task's document in the inbox. A body that cannot be read
// fails the task; an error means that the job cannot go on, or that ctx has ended.
func (d *Discoverer) Read(ctx context.Context, t *task.Task) error {
	if t.Result.LinksCarried {
		return d.Inbox.Put(ctx, frontier.Additions{Unchanged: []int64{t.ID}})
	}
	return d.withReader(ctx, t, func(r *reader) error {
		if d.Policy.Scope.Sitemap && t.Roles.Has(frontier.Seed) {
			r.guessSitemaps()
		}
		if t.Body == nil {
			return d.replay(ctx, r, t)
		}
		t.Result.FollowsLinks = false
		return d.read(ctx, r, t)
	})
}

// Follow puts in the inbox the requests that steps have returned for a task.
func (d *Discoverer) Follow(ctx context.Context, t *task.Task) error {
	if len(t.Requests) == 0 || !t.Failure.IsZero() {
		return nil
	}
	// Where a page's links are not saved, its body is read again and the steps run again.
	if t.Links == nil && (!t.Result.HasLinks || d.Policy.Reading(t.Roles, t.Result.ContentType) == policy.Unread) {
		t.Links = new(savedlinks.Links)
	}
	t.Result.HasLinks = true
	return d.withReader(ctx, t, func(r *reader) error {
		r.from.NoFollow = r.from.NoFollow || t.Links != nil && t.Links.NoFollow
		for _, request := range t.Requests {
			ref := savedlinks.Ref{URL: request.URL, Via: request.Via}
			if !request.IsZero() {
				ref.Request = &request.Request
			}
			r.follow(ref)
			r.save(ref)
		}
		t.Requests = nil
		return nil
	})
}

// withReader calls use with a reader that is set up for a task, and puts what it has found in the inbox.
func (d *Discoverer) withReader(ctx context.Context, t *task.Task, use func(*reader) error) error {
	r := d.takeReader()
	r.begin(t)
	if err := cmp.Or(use(r), ctx.Err()); err != nil {
		return err
	}
	t.LinksFound += r.references
	t.Result.FollowsLinks = t.Result.FollowsLinks || r.followsLinks
	if len(r.found) > 0 {
		if err := d.Inbox.Put(ctx, frontier.Additions{Links: r.found}); err != nil {
			return err
		}
	}
	if cap(r.found) > usualLinks {
		r.found = nil
	}
	// Only a reader whose links all went to the frontier may be used again, since it does not tell of them twice.
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idle = append(d.idle, r)
	return nil
}

func (d *Discoverer) takeReader() *reader {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.variants == nil {
		d.variants = scope.NewVariants()
	}
	if len(d.idle) == 0 {
		return newReader(d.Policy, d.variants)
	}
	r := d.idle[len(d.idle)-1]
	d.idle = d.idle[:len(d.idle)-1]
	return r
}

func (d *Discoverer) read(ctx context.Context, r *reader, t *task.Task) error {
	reading := d.Policy.Reading(t.Roles, t.Result.ContentType)
	if reading == policy.AsPage && links.IsFeed(t.Body.Head()) {
		reading = policy.AsFeed
		t.Result.Recipe = d.Policy.PageRecipe()
	}
	switch reading {
	case policy.Unread:
		return nil
	case policy.AsFeed:
		if d.Policy.VisitsOnly && !t.Roles.Has(frontier.Feed) {
			return nil
		}
		return d.readFeed(ctx, r, t)
	case policy.AsPage:
		t.Result.Recipe = d.Policy.PageRecipe()
	case policy.ForAnchors:
		t.Result.Recipe = "" // whatever links were saved of it are replaced
	}
	if d.savesLinks(t) {
		r.startSaving(t)
	}
	return r.scan(t, reading)
}

// savesLinks reports whether a page's links are stored: if they cannot simply be read again
// from its saved file, or if their anchors are wanted later.
func (d *Discoverer) savesLinks(t *task.Task) bool {
	p := d.Policy
	return !p.KeepsOriginal(false) || !p.Accepts(t.Subject()) || p.SelectsFromTree() || t.Rendering != nil ||
		p.Scope.Outside || p.WantsAnchors()
}

// replay follows the saved links of an unchanged document.
func (d *Discoverer) replay(ctx context.Context, r *reader, t *task.Task) error {
	if !t.Result.LinksSaved {
		return nil
	}
	stored, err := d.Frontier.SavedLinks(ctx, t.ID)
	if err != nil {
		return err
	}
	saved, err := savedlinks.Decode(stored)
	r.from.NoFollow = r.from.NoFollow || saved.NoFollow
	r.ownPolicies = saved.ReferrerPolicies
	if d.Policy.AvoidsUnsafe() {
		for _, ref := range saved.Refs {
			if ref.Via == policy.ViaLink || ref.Via == policy.ViaVariant {
				d.Policy.NoteLink(ref.URL, ref.Text)
			}
		}
	}
	for _, ref := range saved.Refs {
		r.follow(ref)
	}
	return err
}

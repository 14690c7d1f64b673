// Package discover is the work of the discover stage: it reads pages, style sheets
// and feeds, takes their items, and tells the frontier what they lead to.
package discover

import (
	"context"
	"sync"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/crawler/internal/links"
	"example.com/crawl/crawler/internal/outline"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// Discoverer holds what the discover stage's tasks share.
type Discoverer struct {
	Policy   *policy.Policy
	Frontier *frontier.Frontier
	Inbox    *inbox.Inbox
	// Extractor is nil if nothing needs a page's tree.
	Extractor *extract.Extractor
	// Problem hears of values that an extract rule could not read.
	Problem func(url string, problem extract.Problem)

	mu   sync.Mutex
	idle []*reader
}

// Wants reports whether a live unit has work in this stage.
func (d *Discoverer) Wants(u *work.Unit) bool {
	return d.Policy.Reading(u.Roles, u.Result.ContentType) != policy.Unread ||
		d.Policy.Scope.Sitemap && u.Roles.Has(frontier.Seed) ||
		d.Extractor != nil && d.Extractor.WantsEveryResponse()
}

// Work reads a unit's body and puts its links in the inbox. A body that cannot be
// read spoils the unit; an error means that the job cannot go on, or that ctx has ended.
func (d *Discoverer) Work(ctx context.Context, u *work.Unit) error {
	r := d.reader()
	r.begin(u)
	err := d.read(ctx, r, u)
	if err == nil {
		err = ctx.Err()
	}
	if err == nil && len(r.found) > 0 {
		err = d.Inbox.Put(ctx, frontier.Batch{Links: r.found})
	}
	if err == nil {
		// Only a reader whose links all went to the frontier may be used again, since
		// it does not tell of them twice.
		d.mu.Lock()
		d.idle = append(d.idle, r)
		d.mu.Unlock()
	}
	return err
}

func (d *Discoverer) reader() *reader {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.idle) == 0 {
		return newReader(d.Policy, d.Extractor != nil && d.Extractor.HasCallbacks())
	}
	r := d.idle[len(d.idle)-1]
	d.idle = d.idle[:len(d.idle)-1]
	return r
}

func (d *Discoverer) read(ctx context.Context, r *reader, u *work.Unit) error {
	if d.Policy.Scope.Sitemap && u.Roles.Has(frontier.Seed) {
		r.guessSitemaps()
	}
	if u.Body == nil {
		return d.replay(ctx, r, u)
	}
	reading := d.Policy.Reading(u.Roles, u.Result.ContentType)
	if reading == policy.AsPage && links.IsFeed(u.Body.Head()) {
		reading = policy.AsFeed
	}
	if reading == policy.AsPage || reading == policy.AsStyle {
		// The outline stands in for a body that is not kept, and for the tree that chose its links.
		if d.Policy.Files == configs.FilesNone || !d.Policy.Accepts(u.Subject(d.Policy)) || d.Extractor != nil || d.Policy.Scope.Outside {
			r.outline = new(outline.Outline)
		}
		if err := r.scan(u, reading); err != nil {
			return err
		}
	}
	if reading == policy.Unread && d.Extractor != nil && d.Extractor.WantsEveryResponse() {
		r.outline = new(outline.Outline) // of what the callbacks visit
	}
	if reading == policy.AsFeed && (!r.visitsOnly || u.Roles.Has(frontier.Feed)) {
		if err := d.readFeed(ctx, r, u); err != nil {
			return err
		}
	}
	if err := d.extract(ctx, r, u, reading == policy.AsPage); err != nil {
		return err
	}
	if reading == policy.AsPage {
		u.Result.Recipe = d.Policy.PageRecipe()
	}
	if u.Result.LinksSaved = r.outline != nil; r.outline != nil {
		r.outline.NoFollow = r.from.NoFollow
		u.Outline = r.outline.Encode()
	}
	return nil
}

// extract runs the selectors, rules and callbacks that need a tree.
func (d *Discoverer) extract(ctx context.Context, r *reader, u *work.Unit, isPage bool) error {
	x := d.Extractor
	u.Extracted = len(d.Policy.Extract) > 0 // any old items go, whether or not new ones come
	if x == nil || u.Spoiled() || !x.WantsEveryResponse() && (!isPage || !x.Wants(u.Final)) {
		return nil
	}
	if u.Body.Size > int64(d.Policy.Limits.MaxPageSize) {
		u.Spoil(cause.TooLarge, "larger than limits.max_page_size, the most that is handed to callbacks")
		return nil
	}
	page, err := u.AsPage()
	if err != nil {
		return err
	}
	found, err := x.Run(ctx, page)
	if err != nil {
		u.Spoil(cause.Page, err.Error())
		return nil
	}
	r.referAll(found.Follow, policy.ViaChoice)
	r.referAll(found.Visits, policy.ViaVisit)
	u.Result.HasLinks = u.Result.HasLinks || len(found.Visits) > 0
	r.referAll(found.Pictures, policy.ViaPicture)
	for _, problem := range found.Problems {
		d.Problem(u.Final.String(), problem)
	}
	if len(found.Items) > 0 && d.Policy.Accepts(u.Subject(d.Policy)) {
		u.Items = make([]frontier.Item, len(found.Items))
		for i, item := range found.Items {
			u.Items[i] = frontier.Item(item)
		}
	}
	return nil
}

// replay follows the links that were kept of an unchanged page.
func (d *Discoverer) replay(ctx context.Context, r *reader, u *work.Unit) error {
	if !u.Result.LinksSaved {
		return nil
	}
	stored, err := d.Frontier.SavedLinks(ctx, u.ID)
	if err != nil {
		return err
	}
	kept, err := outline.Decode(stored)
	r.from.NoFollow = r.from.NoFollow || kept.NoFollow
	for _, ref := range kept.Refs {
		r.refer(r.target(ref.URL), ref.Via)
	}
	return err
}

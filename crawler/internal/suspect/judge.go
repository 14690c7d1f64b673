package suspect

import (
	"context"
	"slices"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/storage/frontier"
)

// largestNotice is the size of the largest answer that could be a notice, a placeholder or a login page.
const largestNotice = 1 << 20

// change is how a URL's answer differs from its copy, in the terms by which answers are compared with each other.
type change struct {
	before, now text
	// landing is where the URL now redirects to, if it does.
	landing string
}

// verdict is what one answer shows by itself.
type verdict struct {
	// reason is empty unless the answer is suspect.
	reason string
	// change is nil unless the answer may yet turn out to be one of many that are alike.
	change *change
}

// hasCopy reports whether the job has an earlier answer to lose, also one whose file has gone missing.
func hasCopy(t *task.Task) bool {
	old := &t.Previous
	onlyRedirected := old.FinalURL != "" && !t.FollowsRedirects
	return (old.Round > 0 || old.SHA256 == "" && old.Bytes > 0) && !onlyRedirected
}

// judge looks at a task that has been through the discover stage, or has ended before it.
func (g *Gate) judge(ctx context.Context, t *task.Task) (verdict, error) {
	switch {
	case t.Active() && t.Response != nil && t.Failure.IsZero():
		return g.judgeAnswer(ctx, t)
	case !hasCopy(t) || t.Previous.Round == g.policy.Round || t.Result.HTTPStatus == 0:
		return verdict{}, nil
	case !t.RedirectsTo.IsZero() && (t.State == frontier.Redirected || t.State == frontier.Skipped):
		if namesLogin(t.RedirectsTo) && !namesLogin(t.Requested) {
			return verdict{reason: "it now leads to a login page"}, nil
		}
		before := g.textBefore(ctx, t)
		return verdict{change: &change{before: before, landing: landingPlace(t.Requested, t.RedirectsTo)}}, nil
	case t.State == frontier.Skipped && t.Result.Cause == cause.NotWanted && gaveSomething(&t.Previous):
		return verdict{reason: "it now answers with something that the job can make nothing of"}, nil
	}
	return verdict{}, nil
}

func gaveSomething(c *frontier.Copy) bool {
	return c.Items != "" || c.FollowsLinks || len(c.Files()) > 0
}

func (g *Gate) judgeAnswer(ctx context.Context, t *task.Task) (v verdict, err error) {
	old := &t.Previous
	differs := hasCopy(t) && (t.Result.SHA256 != old.SHA256 || t.Rendering != nil)
	isPage := policy.IsHTML(t.Result.ContentType) || looksLikePage(t.Body.Head())
	switch {
	case differs && t.Body.Size == 0 && old.Bytes > 0:
		return verdict{reason: "it now arrives empty"}, nil
	case differs && isPage && !policy.IsHTML(old.ContentType) && !old.IsPage:
		return verdict{reason: "it was a file (" + old.ContentType + "), and is now a page"}, nil
	}
	t.Result.IsPage = isPage && !policy.IsHTML(t.Result.ContentType)

	now := textOfFile(t.Result.SHA256)
	if isPage && (differs || g.mustRead(t)) {
		now, v.reason, err = g.judgePage(ctx, t, differs)
	}
	switch {
	case err != nil || v.reason != "" || !differs:
	case stoppedGiving(t):
		v.reason = "it gave items or links to follow, and now gives neither"
	case t.Body.Size < largestNotice:
		v.change = &change{before: g.textBefore(ctx, t), now: now}
	}
	return v, err
}

// mustRead reports whether a page that replaces no copy is read all the same. Most need not be.
func (g *Gate) mustRead(t *task.Task) bool {
	const mostChallengeLinks = 4
	return g.storesText(t) || t.Hops > 0 || g.meantAsFile(t) || t.LinksFound <= mostChallengeLinks && t.Body.Size < largestNotice
}

// storesText reports whether a page's text could not be read again from its saved file.
func (g *Gate) storesText(t *task.Task) bool {
	return !g.policy.KeepsOriginal(false) || t.Rendering != nil
}

// meantAsFile reports whether a URL was taken for a file's: by its look, or because a list of downloads has it.
func (g *Gate) meantAsFile(t *task.Task) bool {
	if t.Roles.Has(frontier.Guess) {
		return false // nobody has asked for it
	}
	return scope.NamesFile(t.Requested) || g.policy.LongTransfers() && t.Final != t.Requested
}

func (g *Gate) judgePage(ctx context.Context, t *task.Task, differs bool) (now text, reason string, err error) {
	read := func(body []byte) {
		p := readPage(body, t.Requested)
		now = p.text
		t.Result.IsLogin = p.isLogin(t.Final)
		switch {
		case p.isChallenge(t.Response.Header, body):
			reason = "it answers with a challenge for robots"
		case t.Result.IsLogin && g.meantAsFile(t) && !namesLogin(t.Requested):
			reason = reasonFileLeadsToLogin
		case t.Result.IsLogin && differs && t.Final != t.Requested && t.Previous.FinalURL != t.Final.String():
			reason = "it now leads to a login page"
		case t.Result.IsLogin && differs && p.hasPassword && !t.Previous.IsLogin && g.textBefore(ctx, t).mostlyLostIn(now):
			reason = "it now shows a login page"
		}
	}
	if t.Rendering != nil {
		read(t.Rendering.HTML)
	} else {
		err = t.Body.View(read)
	}
	if g.storesText(t) {
		t.Result.Text = now.String()
	}
	return now, reason, err
}

const reasonFileLeadsToLogin = "it is the address of a file, and leads to a login page"

// stoppedGiving reports whether a page gave items or links and now, read in the same way, gives neither.
func stoppedGiving(t *task.Task) bool {
	old := &t.Previous
	readAlike := t.Result.Recipe == old.Recipe && !slices.ContainsFunc(t.Result.Marks, func(mark frontier.Mark) bool {
		return mark.Slot == steps.ExtractSlot && !slices.Contains(old.Marks, mark)
	})
	gave := old.FollowsLinks || old.Items != "" && len(t.Result.Marks) > 0 // steps that have not run yet may give items too
	return readAlike && gave && len(t.Items) == 0 && !t.Result.FollowsLinks
}

// textBefore returns the text of the copy that a task would replace.
func (g *Gate) textBefore(ctx context.Context, t *task.Task) text {
	old := &t.Previous
	if stored := parseText(old.Text); stored.digest != 0 {
		return stored
	}
	if policy.IsHTML(old.ContentType) && old.Path != "" && old.Bytes < largestNotice {
		if body, err := g.output.Read(ctx, old.Path); err == nil {
			return readPage(body, t.Requested).text
		}
	}
	return textOfFile(old.SHA256)
}

// alike reports whether two URLs that differed now answer the same way.
func (c *change) alike(other *change) bool {
	const nearlySame, different = 0.8, 0.6
	switch {
	case c.before.digest == other.before.digest:
		return false
	case c.landing != "" || other.landing != "":
		return c.landing == other.landing
	case c.now.digest == other.now.digest:
		return true
	}
	// A redesign can make pages much alike too, but each keeps what it said.
	_, sharedNow := c.now.overlap(other.now)
	_, sharedBefore := c.before.overlap(other.before)
	return sharedNow >= nearlySame && sharedBefore < different && c.before.mostlyLostIn(c.now)
}

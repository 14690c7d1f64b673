package suspect

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/mdsite"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

const (
	// largestNotice is the size of the largest answer that could be a notice, a placeholder or a login page.
	largestNotice = 1 << 20
	// largestMessage is the size of the largest error that a server sends as data.
	largestMessage = 2 << 10
	// largestReread is the size of the largest saved page that is read again for its text.
	largestReread = 8 << 20
)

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
		landing := landingPlace(t.Requested, t.RedirectsTo)
		return verdict{change: &change{before: g.textBefore(ctx, t).digest, landing: landing, doubtful: true}}, nil
	case t.State == frontier.Skipped && t.Result.Cause == cause.NotWanted && gaveSomething(&t.Previous):
		return verdict{reason: "it now answers with something that the job can make nothing of"}, nil
	}
	return verdict{}, nil
}

func gaveSomething(c *frontier.Copy) bool {
	return c.Items != "" || c.FollowsLinks || len(c.Files()) > 0
}

func (g *Gate) judgeAnswer(ctx context.Context, t *task.Task) (v verdict, err error) {
	if t.Options.Checksum != "" {
		return verdict{}, nil // it has matched
	}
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

	c := change{now: textOfFile(&t.Result.Copy).digest, doubtful: t.Body.Size < old.Bytes/2}
	var before text
	if differs {
		before = g.textBefore(ctx, t)
		c.before = before.digest
	}
	switch {
	case isPage && (differs || g.mustRead(t)):
		var p page
		p, v.reason, err = g.judgePage(t, before)
		c.now = p.digest
		if p.edit.mayBeNotice() {
			c.edit, c.doubtful = p.edit, true
		}
	case differs && c.doubtful && t.Body.Size < largestMessage && isText(t.Result.ContentType):
		if !isText(old.ContentType) {
			return verdict{reason: "it was a file (" + old.ContentType + "), and is now a short message"}, nil
		}
		err = t.Body.View(func(body []byte) { c.now = digestOfMessage(body, t.Requested) })
	}
	switch {
	case err != nil || v.reason != "" || !differs:
	case stoppedGiving(t) && !t.Result.FollowsLinks:
		v.reason = reasonGivesNeither
	case t.Body.Size < largestNotice && c.now != c.before:
		v.change = &c
	}
	return v, err
}

func isText(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "json") ||
		strings.HasSuffix(mediaType, "/xml")
}

// digestOfMessage is the digest of an error in JSON, XML or plain text, less its IDs.
func digestOfMessage(body []byte, requested weburl.URL) uint64 {
	words := bytes.FieldsFunc(body, func(r rune) bool { return strings.ContainsRune(`"<>`, r) })
	return readPage(bytes.Join(words, []byte(" ")), requested, text{}).digest
}

// mustRead reports whether a page that replaces no copy is read all the same. Most need not be.
func (g *Gate) mustRead(t *task.Task) bool {
	hasFewLinks := t.LinksFound <= mostChallengeLinks && t.Body.Size < largestNotice
	return g.storesText(t) || t.Hops > 0 || g.meantAsFile(t) || hasFewLinks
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

// judgePage reads a page. Before is the text of the copy that it differs from, if there is one.
func (g *Gate) judgePage(t *task.Task, before text) (p page, reason string, err error) {
	read := func(body []byte) {
		p = readPage(body, t.Requested, before)
		redirected := t.Final != t.Requested
		unexpected := redirected || t.Hops > 0 || scope.NamesDocument(t.Requested) || g.policy.LongTransfers()
		t.Result.IsLogin = p.isLogin(t.Final, unexpected)
		switch {
		case p.isChallenge(t.Response.Header, body):
			reason = reasonChallenge
		case t.Result.IsLogin && g.meantAsFile(t) && !namesLogin(t.Requested):
			reason = reasonFileLeadsToLogin
		case scope.NamesDocument(t.Requested) && t.Roles != frontier.Guess && p.isUnavailable():
			reason = "it is the address of a file, and a page says that it is not available"
		case t.Result.IsLogin && before.digest != 0 && redirected && t.Previous.FinalURL != t.Final.String():
			reason = "it now leads to a login page"
		case before.digest != 0:
			reason = judgeEdit(t, &p, before)
		}
	}
	if t.Rendering != nil {
		read(t.Rendering.HTML)
	} else {
		err = t.Body.View(read)
	}
	if g.storesText(t) {
		t.Result.Text = p.String()
	}
	return p, reason, err
}

// judgeEdit returns why a page is suspect for what has taken the place of its content, or "".
func judgeEdit(t *task.Task, p *page, before text) string {
	if !p.edit.replacesContent() || t.Previous.IsLogin {
		return ""
	}
	isShort := p.edit.gained <= noticeWords
	switch {
	case p.hasPassword && !before.hasPassword, isShort && saysSignIn(p.edit.added):
		return "it now shows a login page"
	case isShort && saysChallenge(p.edit.added):
		return reasonChallenge
	case isShort && saysUnavailable(p.edit.added):
		return "it now says only that it is not available"
	case p.wasEmptied(t.Previous.Items != "") && stoppedGiving(t):
		return reasonGivesNeither
	}
	return ""
}

const (
	reasonChallenge        = "it answers with a challenge for robots"
	reasonFileLeadsToLogin = "it is the address of a file, and leads to a login page"
	reasonGivesNeither     = "it gave items or links to follow, and now gives neither"
)

// stoppedGiving reports whether a page gave items or links and now, read in the same way, gives no items.
func stoppedGiving(t *task.Task) bool {
	old := &t.Previous
	readAlike := t.Result.Recipe == old.Recipe && !slices.ContainsFunc(t.Result.Marks, func(mark frontier.Mark) bool {
		return mark.OutputID == steps.ExtractOutputID && !slices.Contains(old.Marks, mark)
	})
	// Steps that have not run yet may give items too.
	gave := old.FollowsLinks || old.Items != "" && len(t.Result.Marks) > 0
	return readAlike && gave && len(t.Items) == 0
}

// textBefore returns the text of the copy that a task would replace.
func (g *Gate) textBefore(ctx context.Context, t *task.Task) text {
	old := &t.Previous
	if stored := parseText(old.Text); stored.digest != 0 {
		return stored
	}
	if policy.IsHTML(old.ContentType) && old.Path != "" && old.Bytes < largestReread {
		if body, err := g.output.Read(ctx, old.Path); err == nil {
			return readPage(body, t.Requested, text{}).text
		}
	}
	// A job of version 1 stored no text. Its Markdown at least tells which pages were copies of each other.
	if output, ok := old.Output(mdsite.OutputID); ok && output.Bytes < largestReread {
		if markdown, err := g.output.Read(ctx, output.Path); err == nil {
			return textOfMarkdown(markdown)
		}
	}
	return textOfFile(old)
}

// Package task holds what moves through the pipeline: one attempt at one request, from the
// fetch stage to the commit. Steps never see a Task. They get its [part.Document], and
// [Steps] applies what they return.
package task

import (
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/savedlinks"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Task is a URL on its way through the stages.
//
// Work that has timed out may still be running, so the stages after fetch never change
// the task that they are given. Each works on a [Task.Fork], which replaces the original
// only if the work ends in time.
type Task struct {
	// Entry is what will be committed. Its State stays Taken while there is work to do.
	frontier.Entry
	// Requested is the entry's URL, and Final the one that answered.
	Requested, Final weburl.URL
	// FollowsRedirects is [policy.Policy.FollowsRedirects] for the entry.
	FollowsRedirects bool
	// RedirectsTo is set when the task has ended at a redirect: its target is a URL of its own, or is not fetched.
	RedirectsTo weburl.URL
	// LinksFound counts the references in the document, of any kind.
	LinksFound int
	// Previous is the copy that the job had before this attempt.
	Previous frontier.Copy
	// Due is when a Waiting entry is tried again.
	Due time.Time
	// Failure is set once a step has failed the URL. The task still goes through the process
	// stage, where its body may be saved as served.
	Failure cause.Failure

	part.Content
	body *sharedBody

	// Requests holds those that steps have returned and the frontier has not been told of.
	Requests []part.Request
	// Links is nil unless the document's links are to be saved. EncodedLinks takes its place for the commit.
	Links        *savedlinks.Links
	EncodedLinks []byte
	// Items replace those that the URL had, if ReplaceItems is set.
	Items        []frontier.Item
	ReplaceItems bool
	Files        []part.File
	Records      []part.Record
}

// New starts an attempt at e, which it leaves as it is.
func New(e *frontier.Entry, p *policy.Policy) *Task {
	u := weburl.Trusted(e.URL)
	t := &Task{Entry: *e, Requested: u, Final: u, FollowsRedirects: p.FollowsRedirects(e), Previous: e.Result.Copy}
	t.Host = u.Host()
	return t
}

// Active reports whether the task has not ended yet.
func (t *Task) Active() bool { return t.State == frontier.Taken }

// Subject returns the URL that the task's outputs are named after.
func (t *Task) Subject() weburl.URL {
	if t.FollowsRedirects {
		return t.Requested
	}
	return t.Final
}

// Document returns the view of the task that steps get.
func (t *Task) Document() *part.Document {
	return &part.Document{
		Requested: t.Requested, URL: t.Final, Subject: t.Subject(),
		Request: t.Request, Reach: t.Reach, Rows: t.Rows,
		ContentType: t.Result.ContentType, Charset: t.Result.Charset,
		Copy: &t.Result.Copy, Previous: &t.Previous, Content: t.Content,
	}
}

// Fail ends the task without new outputs. The copy that the job had stays.
func (t *Task) Fail(failure cause.Failure) {
	t.Abandon(failure.State())
	t.setFailure(failure)
}

func (t *Task) setFailure(failure cause.Failure) {
	t.State, t.Failure = failure.State(), failure
	t.Result.Cause, t.Result.Reason, t.Result.Temporary = failure.Cause, failure.Reason, failure.Temporary
}

// Abandon gives the task a state, and drops all that has been made of this answer.
func (t *Task) Abandon(state frontier.State) {
	t.State, t.Target = state, 0
	t.Result = frontier.Result{HTTPStatus: t.Result.HTTPStatus, Attempts: t.Result.Attempts, Copy: t.Previous}
	t.Requests, t.Links, t.EncodedLinks = nil, nil, nil
	t.Items, t.ReplaceItems = nil, false
	t.DiscardFiles()
}

// DiscardFiles deletes the files that were staged for the task.
func (t *Task) DiscardFiles() {
	for _, file := range t.Files {
		file.File.Discard()
	}
	t.ReleaseFiles()
	t.Files = nil
}

// ReleaseFiles lets go of what the task's files were made from.
func (t *Task) ReleaseFiles() {
	for _, file := range t.Files {
		if file.Release != nil {
			file.Release()
		}
	}
}

// Weight is about how much memory the task holds.
func (t *Task) Weight() int64 {
	const treePerByte, perLink = 8, 96
	weight := int64(len(t.EncodedLinks))
	if t.Parsed != nil {
		weight += treePerByte * int64(len(t.Parsed.Body))
	} else if t.Body != nil && t.Body.Path() == "" {
		weight += t.Body.Size
	}
	if t.Rendering != nil {
		weight += int64(len(t.Rendering.HTML) + len(t.Rendering.Screenshot))
	}
	if t.Links != nil {
		weight += perLink * int64(len(t.Links.Refs))
	}
	for _, item := range t.Items {
		weight += int64(len(item.JSON))
	}
	for _, record := range t.Records {
		weight += int64(len(record.Data))
	}
	return weight
}

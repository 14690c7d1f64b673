// Package work holds the unit that moves through the pipeline: one turn of one URL.
package work

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// Unit is a URL on its way from the fetch stage to the commit.
//
// A task that has timed out may still be running, so the tasks of the later stages
// never change the unit that they are given. Each works on a [Unit.Fork], which
// replaces the original only if the task ends in time.
type Unit struct {
	// Entry is what will be committed. Its State stays Taken while there is work to do.
	frontier.Entry
	// URL is the entry's, and Final the one that answered.
	URL, Final weburl.URL
	// Prior is the copy that the job had before this turn.
	Prior frontier.Copy
	// Due is when a Waiting entry is tried again.
	Due time.Time

	// Response is nil when the job's own copy is being used.
	Response *fetch.Response
	// Body is nil when the work that remains does not need it.
	Body *fetch.Body
	// Page is set once a stage has needed the body as one.
	Page *extract.Page

	Outline   []byte
	Items     []frontier.Item
	Extracted bool
	Files     []File
	Records   []Record

	holders *atomic.Int32 // of Body
	closed  func()
}

// File is a staged output. Its Output has all but the path.
type File struct {
	files.Placement
	Output frontier.Output
	// Row is the input row that asked for it and chose its name, if one did.
	Row *frontier.Row
	// Unpin, if not nil, lets go of the download that the file is a second name for.
	Unpin func()
}

// IsSample reports whether the file is bound for a dataset's shard. Until then it is
// kept in the job's own folder, where names need no claim.
func (f *File) IsSample() bool { return f.Row != nil && f.Row.Position >= 0 }

// Record is an encoded WARC exchange, in memory or in a staged file.
type Record struct {
	Data []byte
	File files.Staged
}

// New starts a turn of e, which it leaves as it is.
func New(e *frontier.Entry) *Unit {
	u := &Unit{Entry: *e, URL: weburl.Trusted(e.URL), Prior: e.Result.Copy}
	u.Final, u.Host = u.URL, u.URL.Host()
	return u
}

// Live reports whether the unit has not ended yet.
func (u *Unit) Live() bool { return u.State == frontier.Taken }

// End ends the unit without new outputs. The copy that the job had stays.
func (u *Unit) End(state frontier.State, cause, reason string) {
	u.State, u.Target, u.Result.Cause, u.Result.Reason = state, 0, cause, reason
	u.Result.Change, u.Result.Copy = "", u.Prior
	u.Outline, u.Items, u.Extracted = nil, nil, false
}

// Spoil notes why the unit will fail, though its body may still be saved as served.
func (u *Unit) Spoil(cause, reason string) {
	if !u.Spoiled() {
		u.Result.Cause, u.Result.Reason = cause, reason
	}
}

// Spoiled reports whether Spoil was called.
func (u *Unit) Spoiled() bool { return u.Result.Cause != "" }

// Header returns the answer's header, or what is remembered of it.
func (u *Unit) Header() http.Header {
	if u.Response != nil {
		return u.Response.Header
	}
	kind := u.Result.ContentType
	if u.Result.Charset != "" {
		kind += "; charset=" + u.Result.Charset
	}
	return http.Header{"Content-Type": {kind}}
}

// Subject returns the URL that the unit's outputs are named after.
func (u *Unit) Subject(p *policy.Policy) weburl.URL {
	if p.Carries(&u.Entry) {
		return u.URL
	}
	return u.Final
}

// AsPage returns the body as the one page, and so the one tree, that all steps share.
func (u *Unit) AsPage() (*extract.Page, error) {
	if u.Page != nil {
		return u.Page, nil
	}
	body, err := u.Body.Bytes()
	if err != nil {
		return nil, err
	}
	status := http.StatusOK
	if u.Response != nil {
		status = u.Response.Status
	}
	u.Page = &extract.Page{URL: u.Final, Status: status, Header: u.Header(), Body: body, Depth: u.Depth}
	return u.Page, nil
}

// SetBody gives the unit a body to hold until [Unit.Release]. If closed is not nil, it
// is called once the body is closed.
func (u *Unit) SetBody(body *fetch.Body, closed func()) {
	u.Body, u.closed, u.holders = body, closed, new(atomic.Int32)
	u.holders.Store(1)
}

// Fork returns a copy that a task may change, and keeps the body open until the task
// calls done. It fails if the unit has been released, which means that the task is too late.
func (u *Unit) Fork() (fork *Unit, done func(), ok bool) {
	for u.holders != nil {
		n := u.holders.Load()
		if n == 0 {
			return nil, nil, false
		}
		if u.holders.CompareAndSwap(n, n+1) {
			break
		}
	}
	return u.Clone(), u.drop, true
}

// Pin keeps the body, and so its file, until unpin is called.
func (u *Unit) Pin() (unpin func()) {
	pinned := Unit{Body: u.Body, holders: u.holders, closed: u.closed}
	pinned.holders.Add(1)
	return sync.OnceFunc(pinned.drop)
}

// Unpin lets go of the downloads that the unit's files were made from.
func (u *Unit) Unpin() {
	for _, file := range u.Files {
		if file.Unpin != nil {
			file.Unpin()
		}
	}
}

// Clone returns a copy that may be changed while a task still reads u.
func (u *Unit) Clone() *Unit {
	clone := *u
	clone.Files, clone.Records = slices.Clip(u.Files), slices.Clip(u.Records)
	return &clone
}

// Release lets go of the body and of all that refers to it.
func (u *Unit) Release() {
	u.drop()
	u.Body, u.Response, u.Page, u.holders = nil, nil, nil, nil
}

func (u *Unit) drop() {
	if u.holders != nil && u.holders.Add(-1) == 0 {
		_ = u.Body.Close() // a spool file that stays is removed with its folder
		if u.closed != nil {
			u.closed()
		}
	}
}

// Weight is about how much memory the unit holds.
func (u *Unit) Weight() int64 {
	const treePerByte = 8
	weight := int64(len(u.Outline))
	if u.Body != nil && u.Page != nil {
		weight += treePerByte * u.Body.Size
	} else if u.Body != nil && u.Body.Path() == "" {
		weight += u.Body.Size
	}
	for _, item := range u.Items {
		weight += int64(len(item.JSON))
	}
	for _, record := range u.Records {
		weight += int64(len(record.Data))
	}
	return weight
}

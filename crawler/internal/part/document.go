package part

import (
	"net/http"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/frontier"
)

// Request is something to fetch.
type Request struct {
	URL weburl.URL
	// Request has the method, the body and the carried data.
	frontier.Request
	// Via says how the document refers to it, which decides its depth and whether it is in scope.
	Via policy.Via
}

// Document is an answer as steps see it. They do not change it.
//
// It comes in four forms:
//
//	Response  Body
//	set       nil    the header has arrived, and the body is read only if a step plans something
//	set       set    a new answer
//	nil       nil    the copy from an earlier run, which is read only if a planned output is missing
//	nil       set    that copy, read back from its saved file
type Document struct {
	// Requested is the URL that was queued, and URL the one that answered.
	Requested, URL weburl.URL
	// Subject is the one of those two that outputs are named after.
	Subject weburl.URL
	Request frontier.Request
	frontier.Reach
	// Rows are the input rows that want outputs of their own.
	Rows []frontier.Row
	// ContentType is in lower case, without parameters.
	ContentType, Charset string
	// Copy is what is recorded of this answer so far, and Previous the copy that the job had before.
	Copy, Previous *frontier.Copy
	Content
	// Admit, if set, waits until there is memory for the tree of a page.
	Admit func(*extract.Page) error
}

// Content is the part of a document that takes memory.
type Content struct {
	Response *fetch.Response
	// Body holds the bytes as served.
	Body *fetch.Body
	// Rendering is nil unless a step of the render stage has returned one.
	Rendering *Rendering
	// Hold keeps Body open, beyond the step, until release is called.
	Hold func() (release func())
	// Parsed is the page that [Document.Page] has made, if it has been called.
	Parsed *extract.Page
}

// Rendering is a page as a browser has made it. Later steps read it in place of the body.
type Rendering struct {
	// URL is the page's. If its scripts went to another address, the HTML has that as its <base>.
	URL weburl.URL
	// HTML is in UTF-8.
	HTML []byte
	// Screenshot is an encoded picture, or nil.
	Screenshot []byte
}

// IsStored reports whether the document is only the record of an earlier answer.
func (d *Document) IsStored() bool { return d.Response == nil && d.Body == nil }

// Owner returns who holds the names of the document's outputs: the row, if one asked for them, or else the request.
func (d *Document) Owner(row *frontier.Row) string {
	return policy.Owner(d.Request.Key(d.Subject.String()), row)
}

// Header returns the answer's header, or what is remembered of it.
func (d *Document) Header() http.Header {
	if d.Response != nil {
		return d.Response.Header
	}
	contentType := d.ContentType
	if d.Charset != "" {
		contentType += "; charset=" + d.Charset
	}
	return http.Header{"Content-Type": {contentType}}
}

// Page returns the one page, and so the one tree, that all steps share. It is the rendered page if there is one.
// A large page may have to wait for others, and must not be used after the step has returned.
func (d *Document) Page() (_ *extract.Page, err error) {
	if d.Parsed == nil {
		d.Parsed, err = d.newPage()
		if err != nil {
			return nil, err
		}
	}
	if admit := d.Admit; admit != nil {
		d.Admit = nil
		err = admit(d.Parsed)
	}
	return d.Parsed, err
}

func (d *Document) newPage() (*extract.Page, error) {
	page := &extract.Page{URL: d.URL, Status: http.StatusOK, Header: d.Header(), Depth: d.Depth}
	page.Request = extract.Request{
		URL: d.Requested, Method: d.Request.Method, ContentType: d.Request.ContentType, Body: d.Request.Body,
	}
	page.IsDetail = d.Roles.Has(frontier.Detail)
	page.DetailOnly = page.IsDetail && !d.Roles.Has(frontier.Page)
	if d.Response != nil {
		page.Status = d.Response.Status
	}
	if d.Rendering != nil {
		page.URL, page.Body, page.Header = d.Rendering.URL, d.Rendering.HTML, page.Header.Clone()
		page.Header.Set("Content-Type", "text/html; charset=utf-8")
		page.Rendered = true
	} else {
		body, err := d.Body.Bytes()
		if err != nil {
			return nil, err
		}
		page.Body = body
	}
	return page, nil
}

package crawler

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/PuerkitoBio/goquery"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/fetch"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// Request is something to fetch.
type Request struct {
	URL string
	// Method is GET if it is empty. A request with another may be sent more than once, so it must only ask.
	Method      string
	ContentType string
	Body        []byte
	// Data is stored with the request, and comes back as [Document.Data].
	Data []byte
}

// Document is a fetched body. It is valid until the step that was given it returns, and
// what the step adds to it takes effect only if the URL ends as done.
type Document struct {
	// URL is the one asked for, and FinalURL the one that answered.
	URL, FinalURL string
	// ContentType is in lower case, without parameters.
	ContentType string
	Header      http.Header
	// Size is that of the body. [NamedStep.Wants] may be asked before the body is read, and then gets the size that the
	// server declared, or -1 if that is unknown.
	Size  int64
	Depth int
	// Data is that of the [Request] which led here.
	Data []byte

	source   *part.Document
	spool    *files.Spool
	slot     string
	result   part.Result
	jobError error // such as a full disk, which is no fault of the URL
}

func newDocument(source *part.Document) *Document {
	doc := &Document{
		URL: source.Requested.String(), FinalURL: source.URL.String(), ContentType: source.ContentType,
		Header: source.Header(), Size: source.Copy.Bytes, Depth: source.Depth, Data: source.Request.Data, source: source,
	}
	if source.Body == nil && source.Response != nil {
		doc.Size = source.Response.Length
	}
	return doc
}

var errNotInStep = errors.New("a document can be opened only while its step runs")

// Open returns a reader of the body, which the caller closes. Of a page that was rendered, that is the rendered page.
func (d *Document) Open() (io.ReadSeekCloser, error) {
	switch {
	case d.spool == nil:
		return nil, errNotInStep
	case d.source.Rendering != nil:
		return fetch.BodyFromBytes(d.source.Rendering.HTML).Open()
	}
	return d.source.Body.Open()
}

// HTML returns the tree of an HTML page, or of its rendering. The page is parsed once, and all rules and steps share
// the tree, so do not change it. To edit it, make a copy with [goquery.CloneDocument].
func (d *Document) HTML() (*goquery.Document, error) {
	switch {
	case d.spool == nil:
		return nil, errNotInStep
	case !policy.IsHTML(d.ContentType):
		return nil, fmt.Errorf("the body is %s, not HTML", cmp.Or(d.ContentType, "of no known type"))
	}
	page, err := d.source.Page()
	if err != nil {
		d.jobError = err
		return nil, err
	}
	root, err := page.Document()
	if err != nil {
		return nil, err
	}
	return goquery.NewDocumentFromNode(root), nil
}

// Save adds a file to the URL's outputs, under a name relative to the output folder. A name
// that is unsafe or taken is changed; the manifest gives the one used.
func (d *Document) Save(name string, data []byte) error {
	safe := files.Relative(name)
	if safe == "" || state.IsReserved(safe) {
		return fmt.Errorf("%q cannot name an output", name)
	}
	slot := "step/" + safe
	if d.slot != "" {
		slot = part.SubSlot(d.slot, safe)
	}
	file, err := steps.NewFile(d.spool, d.source, slot, safe, data)
	if err != nil {
		d.jobError = err
		return err
	}
	d.result.Files = append(d.result.Files, file)
	return nil
}

// AddItem adds a value, as [json.Marshal] writes it, to items/RULE.jsonl.
func (d *Document) AddItem(rule string, value any) error {
	if rule == "" || files.Segment(rule) != rule {
		return fmt.Errorf("%q cannot name a file of items", rule)
	}
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	d.result.Items = append(d.result.Items, frontier.Item{Rule: rule, JSON: text})
	return nil
}

// Fetch adds a request to the job. Its URL may be relative to the document's. It is limited by
// the job's depth and patterns, and stays on the document's host unless scope.include lists it.
func (d *Document) Fetch(request Request) error {
	u, err := d.source.URL.Resolve(request.URL)
	if err != nil {
		return err
	}
	added := part.Request{URL: u, Via: policy.ViaVisit, Request: frontier.Request{Data: request.Data}}
	if method := strings.ToUpper(request.Method); method != "" && method != http.MethodGet {
		added.Method, added.ContentType, added.Body = method, request.ContentType, request.Body
	}
	d.result.Requests = append(d.result.Requests, added)
	return nil
}

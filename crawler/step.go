package crawler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/fetch"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// Step is a program's own work on a fetched body. It runs in the process stage, under
// that stage's concurrency and timeout, at least once for each body. An error or a
// panic fails that URL alone. See also [Skip] and [Temporary].
type Step func(ctx context.Context, doc *Document) error

// NamedStep is a step that the job remembers having run. Added to a finished job, it runs
// on the documents that are there: from their saved files or, lacking those, fetched again.
type NamedStep struct {
	// Name tells it from the job's other steps. [New] refuses two steps with one name.
	Name string
	// Version is raised to have the step run again on every document.
	Version int
	// Wants, if set, chooses the documents to run on. It must be quick, and cannot open them.
	Wants func(doc *Document) bool
	Run   Step
}

// WithStep adds a step that runs on the bodies which this run fetches. Steps run in the order given.
func WithStep(step Step) Option { return WithNamedStep(NamedStep{Run: step}) }

// WithNamedStep is [WithStep] for a step that has a name.
func WithNamedStep(step NamedStep) Option {
	return func(o *job.Options) {
		if step.Name != "" {
			o.NamedSteps = append(slices.Clip(o.NamedSteps), job.NamedStep{Name: step.Name, Version: step.Version})
		}
		o.Custom.Steps = append(slices.Clip(o.Custom.Steps), func(_ context.Context, env *part.Env) (part.Step, error) {
			return &customStep{step, env}, nil
		})
	}
}

// customStep adapts a program's step to the engine.
type customStep struct {
	step NamedStep
	env  *part.Env
}

func (s *customStep) Name() string { return s.step.Name }
func (s *customStep) Version() int { return s.step.Version }

func (s *customStep) Plan(doc *part.Document) []part.PlannedOutput {
	switch {
	case s.step.Wants != nil && !s.step.Wants(newDocument(doc)):
		return nil
	case s.step.Name == "":
		return []part.PlannedOutput{{}}
	}
	return []part.PlannedOutput{{ID: "step:" + s.step.Name}}
}

func (s *customStep) Run(ctx context.Context, source *part.Document, plan []part.PlannedOutput) (part.Result, error) {
	doc := newDocument(source)
	doc.spool, doc.id = s.env.Output.Spool, plan[0].ID
	err := s.step.Run(ctx, doc)
	switch {
	case doc.jobError != nil:
		return doc.result, doc.jobError
	case err != nil:
		return doc.result, failureOf(err, cause.Step)
	}
	return doc.result, nil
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
	id       string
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
	id := "step/" + safe
	if d.id != "" {
		id = part.SubID(d.id, safe)
	}
	file, err := steps.NewFile(d.spool, d.source, id, safe, data)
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

package callbacks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/gocolly/colly/v2"
	"github.com/gocolly/colly/v2/storage"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
)

// recorder is behind the colly.Request that a callback gets. It records the visits that are made through it.
//
// It is the transport and the storage of a real colly.Collector, which resolves links, builds forms and applies its
// filters as it always does. Every request ends here.
type recorder struct {
	storage.InMemoryStorage
	session *Session
	set     int
	// permit says why the job would not make a request. It is nil where visits cannot be made at all.
	permit func(weburl.URL) error
	base   weburl.URL
	// response is nil until the collector has been set up.
	response *colly.Response

	mu       sync.Mutex // callbacks may visit from goroutines of their own
	visits   []part.Request
	refusals map[*url.URL]error
	misuse   error
	finished bool
}

// start sets r.response to one for u, whose request's methods work.
//
// Only a collector's own fetch can give a request its collector and its base URL. So it fetches a stub that holds
// nothing but a <base>. The real body never passes through Colly, which would cut, decode and parse it again.
func (r *recorder) start(u weburl.URL) error {
	collector := r.newCollector()
	collector.OnHTML("base", func(e *colly.HTMLElement) { r.response = e.Response })
	if err := collector.Visit(u.String()); err != nil {
		return fmt.Errorf("preparing callbacks: %w", err)
	}
	r.connect(collector, r.set)
	return nil
}

func (r *recorder) newCollector() *colly.Collector {
	collector := &colly.Collector{} // NewCollector would read COLLY_* variables
	collector.Init()
	collector.AllowURLRevisit = true // it is decided in record
	collector.WithTransport(r)
	_ = collector.SetStorage(r) // storage in memory cannot fail
	return collector
}

// connect has a collector's requests recorded for a set of callbacks.
func (r *recorder) connect(collector *colly.Collector, set int) {
	if f := r.session.Filters; f != nil {
		collector.MaxDepth, collector.Headers = f.MaxDepth, f.Headers
		collector.AllowedDomains, collector.DisallowedDomains = f.AllowedDomains, f.DisallowedDomains
		collector.URLFilters, collector.DisallowedURLFilters = f.URLFilters, f.DisallowedURLFilters
	}
	collector.OnRequest(func(request *colly.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		err := r.record(request, set)
		if err == nil {
			request.Abort() // which makes Visit return nil
			return
		}
		if errors.Is(err, extract.ErrUnsupported) {
			r.misuse = cmp.Or(r.misuse, err)
		}
		if r.refusals == nil {
			r.refusals = map[*url.URL]error{}
		}
		r.refusals[request.URL] = err // for RoundTrip to return
	})
}

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", extract.ErrUnsupported, fmt.Sprintf(format, args...))
}

// record adds a visit, and returns why it will not be made, if it will not.
func (r *recorder) record(request *colly.Request, set int) error {
	switch {
	case r.response != nil && request.Depth == r.response.Request.Depth && request.Ctx == r.response.Ctx &&
		request.URL.String() == r.response.Request.URL.String():
		return unsupported("Request.Retry; the job retries by itself, as stages.fetch.retries says")
	case r.permit == nil:
		return unsupported("a visit from OnRequest or OnError")
	case r.finished:
		return unsupported("a visit after the callback has returned")
	}
	visit, err := requestOf(request)
	if err != nil {
		return err
	}
	id := requestID(request.URL.String(), visit.Body)
	c := carried{ID: id, Set: set, Depth: request.Depth}
	if r.session.InMemory && len(visit.Body) > 0 {
		c.ID, visit.Body = r.session.holdBody(id, visit.Body)
	}
	header := ownHeader(request)
	if !r.session.InMemory {
		if len(header) > 0 {
			return unsupported("a visit with headers, which are not stored; set them in OnRequest")
		}
		c.Context, err = encodeContext(request.Ctx)
		if err != nil {
			return unsupported("a value in Ctx that cannot be stored: %v", err)
		}
	}
	visit.Data, _ = json.Marshal(c) // it holds only numbers and bytes

	// A stored job hears of every visit, to list those that it skips and to keep the shortest way to each URL.
	refusal := r.permit(visit.URL)
	if refusal == nil && !r.session.markVisited(id) {
		refusal = &colly.AlreadyVisitedError{Destination: request.URL}
	}
	if refusal == nil || !r.session.InMemory {
		r.visits = append(r.visits, visit)
	}
	if refusal == nil && r.session.InMemory {
		r.session.mu.Lock()
		defer r.session.mu.Unlock()
		r.session.inFlight[c.ID] = &visitState{ctx: request.Ctx.Clone(), header: header}
	}
	return refusal
}

func requestOf(request *colly.Request) (visit part.Request, err error) {
	visit.Via = policy.ViaVisit
	visit.URL, err = weburl.Parse(request.URL.String())
	if err != nil || request.Method == http.MethodGet {
		return visit, err
	}
	visit.Method = request.Method
	if request.Body != nil {
		visit.ContentType = cmp.Or(request.Headers.Get("Content-Type"), "application/x-www-form-urlencoded")
		visit.Body, err = io.ReadAll(request.Body)
	}
	return visit, err
}

// ownHeader returns the headers that the program has given a request, less those that Colly sets by itself.
func ownHeader(request *colly.Request) http.Header {
	header := request.Headers.Clone()
	header.Del("Content-Type")
	if header.Get("Accept") == "*/*" {
		header.Del("Accept")
	}
	if strings.HasPrefix(header.Get("User-Agent"), "colly - ") {
		header.Del("User-Agent")
	}
	return header
}

// RoundTrip serves the stub, and after that says why a request was refused. It never dials.
func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if refusal := r.refusals[request.URL]; refusal != nil {
		delete(r.refusals, request.URL)
		return nil, refusal
	}
	return &http.Response{
		StatusCode:   http.StatusOK,
		Header:       http.Header{"Content-Type": {"text/html"}},
		Body:         io.NopCloser(strings.NewReader(`<base href="` + html.EscapeString(r.base.String()) + `">`)),
		Uncompressed: true, // or Colly would unpack the stub of a .xml.gz
		Request:      request,
	}, nil
}

// IsVisited answers HasVisited.
func (r *recorder) IsVisited(id uint64) (bool, error) {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	return r.session.visited[id], nil
}

// whileOpen calls run, during which [Session.Visit] records with r. It returns the visits.
func (r *recorder) whileOpen(run func() error) (visits []part.Request, err error) {
	s := r.session
	s.mu.Lock()
	s.open = append(s.open, r)
	s.mu.Unlock()
	defer func() {
		s.closing.Lock()
		defer s.closing.Unlock()
		s.mu.Lock()
		s.open = slices.DeleteFunc(s.open, func(open *recorder) bool { return open == r })
		s.mu.Unlock()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.finished = true
		visits, err = r.visits, cmp.Or(err, r.misuse)
	}()
	return nil, run()
}

// Visit has visit make requests for a set of callbacks, through a collector that records them. While a callback runs,
// they join the visits of its page. Otherwise they are returned, to be the seeds of a job.
func (s *Session) Visit(set int, visit func(*colly.Collector) error) (seeds []part.Request, err error) {
	s.closing.RLock()
	defer s.closing.RUnlock()
	r := &recorder{session: s, permit: func(weburl.URL) error { return nil }}
	s.mu.Lock()
	inCallback := len(s.open) > 0
	for _, open := range s.open { // with concurrent callbacks, any page that takes visits will do
		r = open
		if open.permit != nil {
			break
		}
	}
	s.mu.Unlock()
	collector := r.newCollector()
	r.connect(collector, set)
	if err := visit(collector); err != nil || inCallback {
		return nil, err
	}
	return r.visits, nil
}

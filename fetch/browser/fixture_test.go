package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// site is a set of pages that exists only behind the Fetcher: no socket is opened for it.
type site struct {
	jar *fetch.Client
	mux *http.ServeMux

	mu        sync.Mutex
	requested []string
}

func newBrowser(t *testing.T, opts Options) (*Browser, *fetch.Client) {
	t.Helper()
	if _, err := Find(opts.Path); err != nil {
		t.Skip(err)
	}
	jar, err := fetch.NewClient(fetch.Options{})
	if err != nil {
		t.Fatal(err)
	}
	opts.Jar, opts.AllowRoot = jar, true
	b := New(opts)
	t.Cleanup(func() {
		b.Close()
		jar.Close()
	})
	return b, jar
}

// newSite answers /say?text=X with X, does the same for /slow as a distant host would, and never answers /never.
func newSite(jar *fetch.Client) *site {
	s := &site{jar: jar, mux: http.NewServeMux()}
	s.mux.HandleFunc("/say", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.FormValue("text")) })
	s.mux.HandleFunc("/slow", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(100 * time.Millisecond)
		fmt.Fprint(w, r.FormValue("text"))
	})
	s.mux.HandleFunc("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	return s
}

func (s *site) serve(pattern, mediaType, body string) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		fmt.Fprint(w, body)
	})
}

func (s *site) Fetch(ctx context.Context, req *Request) (*Response, error) {
	req.Sent()
	s.mu.Lock()
	s.requested = append(s.requested, req.URL.RequestURI())
	s.mu.Unlock()
	if !strings.HasSuffix(req.URL.Hostname(), ".test") {
		return nil, errors.New("refused")
	}
	r := httptest.NewRequestWithContext(ctx, req.Method, req.URL.String(), strings.NewReader(string(req.Body)))
	r.Header = req.Header.Clone()
	for _, c := range s.jar.Cookies(req.URL) {
		r.AddCookie(&http.Cookie{Name: c.Name, Value: c.Value})
	}
	w := httptest.NewRecorder()
	s.mux.ServeHTTP(w, r)
	for _, line := range w.Header().Values("Set-Cookie") {
		c, _ := http.ParseSetCookie(line)
		s.jar.SetCookies(req.URL, []fetch.Cookie{{Name: c.Name, Value: c.Value, Path: "/", HTTPOnly: c.HttpOnly}})
	}
	return &Response{Status: w.Code, Header: w.Header(), Body: w.Body.Bytes()}, ctx.Err()
}

func (s *site) timesRequested(uri string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, requested := range s.requested {
		if requested == uri {
			n++
		}
	}
	return n
}

// page returns a page that runs script. In it, show(x) adds a paragraph, and say(x) fetches x and shows it.
func (s *site) page(address, script string) Page {
	u, _ := weburl.Parse(address)
	body := `<!doctype html><body><h1>A heading that is long enough</h1><script>
		const show = (text) => document.body.appendChild(document.createElement("p")).append(text);
		const say = (text) => fetch("/say?text=" + text).then((answer) => answer.text()).then(show);
		` + script + `</script>`
	return Page{
		URL: u.WithRoute(address), Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(body),
		Fetcher: s, Timeout: time.Minute,
	}
}

func render(t *testing.T, b *Browser, p Page) *Result {
	t.Helper()
	result, err := b.Render(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// paragraphs returns the text of a result's paragraphs, joined by spaces.
func paragraphs(r *Result) string {
	html := regexp.MustCompile(`(?s)<script.*?</script>`).ReplaceAllString(string(r.HTML), "")
	var texts []string
	for _, match := range regexp.MustCompile(`<p\b[^>]*>([^<]*)`).FindAllStringSubmatch(html, -1) {
		texts = append(texts, match[1])
	}
	return strings.Join(texts, " ")
}

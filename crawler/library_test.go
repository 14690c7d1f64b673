package crawler_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gocolly/colly/v2"
	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
	"example.com/crawl/storage/manifest"
)

// hub serves an index that links to n pages, and counts the requests for those.
func hub(t *testing.T, n int) (*httptest.Server, *atomic.Int64) {
	t.Helper()
	asked := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if strings.HasPrefix(r.URL.Path, "/p") {
			asked.Add(1)
		}
		for i := 0; i < n && r.URL.Path == "/"; i++ {
			fmt.Fprintf(w, "<a href=p%d></a>", i)
		}
	}))
	t.Cleanup(server.Close)
	return server, asked
}

func builtinFor(t *testing.T, name, seed string) *configs.Profile {
	t.Helper()
	p, err := configs.Builtin(name)
	if err != nil {
		t.Fatal(err)
	}
	p.Seeds, p.Output = []string{seed}, t.TempDir()
	return p
}

func mustJob(t *testing.T, p *configs.Profile, options ...crawler.Option) *crawler.Job {
	t.Helper()
	job, err := crawler.New(p, options...)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func TestCrawlStaysCloseToItsReader(t *testing.T) {
	const pages, mostAhead = 1500, 600
	server, asked := hub(t, pages)
	p, read := builtinFor(t, "check", server.URL), int64(0)
	for _, err := range mustJob(t, p).Results(t.Context()) {
		if ahead := asked.Load() - read; err != nil || ahead > mostAhead {
			t.Fatalf("after %d results the crawl is %d ahead: %v", read, ahead, err)
		}
		// A reader that makes requests of its own is slower than the crawl on any machine.
		for range 10 {
			if response, err := server.Client().Head(server.URL + "/other"); err == nil {
				response.Body.Close()
			}
		}
		read++
		if read == 300 {
			break
		}
	}
	summary, err := crawler.Run(t.Context(), p)
	if err != nil || summary.Counts.Done != pages+1 || asked.Load() != pages {
		t.Errorf("after leaving the loop and running again: %+v, %d requests, %v", summary.Counts, asked.Load(), err)
	}
}

func TestStepFailsItsURLAlone(t *testing.T) {
	server, _ := hub(t, 4)
	p := builtinFor(t, "scrape", server.URL)
	job := mustJob(t, p, crawler.WithStep(func(_ context.Context, doc *crawler.Document) error {
		name := strings.TrimPrefix(doc.URL, server.URL)
		if err := doc.Save("own"+name+"x", nil); err != nil {
			return err
		}
		switch name {
		case "/p0":
			return errors.New("no good")
		case "/p1":
			panic("oh")
		case "/p2":
			return doc.Save("manifest.jsonl", nil)
		}
		return nil
	}))
	got := map[string]string{}
	for result, err := range job.Results(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		got[strings.TrimPrefix(result.URL, server.URL)] = result.Cause
	}
	if diff := cmp.Diff(map[string]string{"/": "", "/p0": "step", "/p1": "crash", "/p2": "step", "/p3": ""},
		got); diff != "" {
		t.Error(diff)
	}
	if saved, _ := os.ReadDir(filepath.Join(p.Output, "own")); fmt.Sprint(saved) != "[- p3x - x]" {
		t.Errorf("saved %v", saved)
	}
}

// collector is what a scraper needs of a colly.Collector.
type collector interface {
	OnHTML(string, colly.HTMLCallback)
	OnXML(string, colly.XMLCallback)
	OnResponse(colly.ResponseCallback)
}

// scraper registers a typical scraper's callbacks, which take no lock.
func scraper(c collector, seen *[]string) {
	c.OnResponse(func(r *colly.Response) {
		*seen = append(*seen, fmt.Sprint(r.Request.URL.Path, " ", r.StatusCode, " ", r.Request.Depth))
		if r.Request.URL.Path == "/api" {
			_ = r.Request.Visit(string(r.Body))
		}
	})
	c.OnHTML("h1", func(e *colly.HTMLElement) { *seen = append(*seen, e.Text) })
	c.OnHTML("a.go", func(e *colly.HTMLElement) { _ = e.Request.Visit(e.Request.AbsoluteURL(e.Attr("href"))) })
	c.OnXML("//url[priority]/loc", func(e *colly.XMLElement) { _ = e.Request.Visit(e.Text) })
}

func TestCallbacksSeeWhatTheyDoInColly(t *testing.T) {
	images, _ := hub(t, 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kind, body := "text/html", "<h1>at "+r.URL.Path+"</h1>"
		switch r.URL.Path {
		case "/shop/":
			body += `<a class=go href=/api></a><a class=go href=/map.xml></a><a class=go href=` + images.URL + `/p></a>
				<a href=unvisited></a><iframe src=frame></iframe><meta http-equiv=refresh content="9;url=later">`
		case "/api":
			kind, body = "application/json", "/from-api"
		case "/map.xml":
			kind, body = "text/xml", strings.ReplaceAll(`<urlset><url><loc>@/shop/chosen</loc><priority>1</priority></url>
				<url><loc>@/shop/other</loc></url></urlset>`, "@", "http://"+r.Host)
		}
		w.Header().Set("Content-Type", kind)
		w.Header().Set("Etag", `"1"`)
		if r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
		}
		fmt.Fprint(w, body)
	}))
	defer server.Close()

	var want, got []string
	original := colly.NewCollector()
	original.WithTransport(server.Client().Transport)
	scraper(original, &want)
	if err := original.Visit(server.URL + "/shop/"); err != nil {
		t.Fatal(err)
	}
	callbacks, p := new(crawler.Callbacks), builtinFor(t, "scrape", server.URL+"/shop/")
	scraper(callbacks, &got)
	p.Scope.Include, p.HTTP.AllowPrivate = []string{server.URL + "/*", images.URL + "/*"}, true
	first, err := crawler.Run(t.Context(), p, crawler.WithCallbacks(callbacks))
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatalf("%v\n%s", err, diff)
	}

	p.Refresh = true
	again, err := crawler.Run(t.Context(), p, crawler.WithCallbacks(callbacks))
	if err != nil || again.Changes != (crawler.Changes{Unchanged: first.Counts.Done}) {
		t.Errorf("a refresh of %d URLs finds %+v, %v", first.Counts.Done, again.Changes, err)
	}
}

func TestJobsShareNothingAndLeaveNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	server, _ := hub(t, 200)
	defer server.Close()

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelled := mustJob(t, builtinFor(t, "site", server.URL),
		crawler.WithStep(func(context.Context, *crawler.Document) error {
			cancel()
			return nil
		}))
	var jobs sync.WaitGroup
	jobs.Go(func() {
		if _, err := cancelled.Run(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("the cancelled job returns %v", err)
		}
	})
	for _, name := range []string{"mirror", "markdown"} {
		job := mustJob(t, builtinFor(t, name, server.URL))
		jobs.Go(func() {
			if summary, err := job.Run(t.Context()); err != nil || summary.Counts != (crawler.Counts{Done: 201}) {
				t.Errorf("%s: %+v, %v", name, summary.Counts, err)
			}
		})
	}
	jobs.Wait()
}

type failingSink struct{}

func (failingSink) Committed(context.Context, []crawler.Result) error { return errors.New("no room") }

func (failingSink) Finish(context.Context, iter.Seq2[manifest.Line, error]) error { return nil }

// A job with sitemaps waits for the crawl to end before it looks at them again, and so hears of the error twice.
func TestAnErrorThatStopsTheJobIsToldOnce(t *testing.T) {
	server, _ := hub(t, 1000)
	p := builtinFor(t, "site", server.URL)
	p.Scope.Sitemap = true
	_, err := crawler.Run(t.Context(), p, crawler.WithSink(failingSink{}))
	if err == nil || strings.Count(err.Error(), "no room") != 1 {
		t.Errorf("got %v", err)
	}
}

package crawler_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/crawler"
)

// recorder is a site that answers with what it was asked, and notes the requests that are not conditional.
type recorder struct {
	*httptest.Server
	mu    sync.Mutex
	asked []string
}

func newRecorder(t *testing.T) *recorder {
	r := new(recorder)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		line := strings.TrimSpace(fmt.Sprint(request.Method, " ", request.URL.Path, " ", string(body)))
		switch {
		case request.URL.Path == "/robots.txt":
			return
		case request.Header.Get("If-None-Match") != "":
			w.WriteHeader(http.StatusNotModified)
			return
		case request.URL.Path == "/form":
			http.Redirect(w, request, "/thanks", http.StatusSeeOther)
		default:
			w.Header().Set("Etag", `"1"`)
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, line)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.asked = append(r.asked, line)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *recorder) take() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	asked := slices.Sorted(slices.Values(r.asked))
	r.asked = nil
	return asked
}

// queries is a step that asks four things of the seed's site, one of them twice, and keeps what comes back.
func queries(version int) crawler.Option {
	return crawler.WithNamedStep(crawler.NamedStep{Name: "queries", Version: version,
		Run: func(_ context.Context, doc *crawler.Document) error {
			if doc.Depth > 0 {
				body, err := doc.Open()
				if err != nil {
					return err
				}
				defer body.Close()
				text, _ := io.ReadAll(body)
				return doc.AddItem("answers", string(doc.Data)+": "+string(text))
			}
			for _, request := range []crawler.Request{
				{URL: "api", Method: "post", Body: []byte("one"), Data: []byte("a")},
				{URL: "api", Method: "POST", Body: []byte("one"), Data: []byte("a")},
				{URL: "api", Method: "POST", Body: []byte("two"), Data: []byte("b")},
				{URL: "api", Data: []byte("c")},
				{URL: "form", Method: "POST", Body: []byte("three"), Data: []byte("d")},
			} {
				if err := doc.Fetch(request); err != nil {
					return err
				}
			}
			return doc.Save("seen.txt", nil)
		}})
}

func TestAStepGivesRequestsAndItems(t *testing.T) {
	site := newRecorder(t)
	p := builtinFor(t, "scrape", site.URL+"/")
	posts := []string{"POST /api one", "POST /api two", "POST /form three"}
	all := append([]string{"GET /", "GET /api", "GET /thanks"}, posts...)
	run := func(what string, version int, want []string) {
		t.Helper()
		_, err := crawler.Run(t.Context(), p, queries(version))
		must(t, err)
		if diff := cmp.Diff(want, site.take()); diff != "" {
			t.Errorf("the requests of %s (-want +got):\n%s", what, diff)
		}
		items, err := os.ReadFile(filepath.Join(p.Output, "items", "answers.jsonl"))
		must(t, err)
		wantItems := []string{`"a: POST /api one"`, `"b: POST /api two"`, `"c: GET /api"`, `"d: GET /thanks"`}
		got := slices.Sorted(strings.SplitSeq(strings.TrimSpace(string(items)), "\n"))
		if diff := cmp.Diff(wantItems, got); diff != "" {
			t.Errorf("the items after %s (-want +got):\n%s", what, diff)
		}
	}
	run("the first run", 1, all)
	run("the same again", 1, nil)
	must(t, os.Remove(filepath.Join(p.Output, "seen.txt")))
	run("the repair of its file", 1, []string{"GET /"})
	run("a new version", 2, all)
	p.Refresh = true
	run("a refresh", 2, posts) // the seed is unchanged, and its requests are remembered
}

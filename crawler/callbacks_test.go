package crawler_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gocolly/colly/v2"
	"github.com/google/go-cmp/cmp"

	"example.com/crawl/crawler"
	"example.com/crawl/pipeline/extract"
)

// anyCollector is what the programs below use of Colly's collector and of ours.
type anyCollector interface {
	OnRequest(colly.RequestCallback)
	OnResponse(colly.ResponseCallback)
	OnHTML(string, colly.HTMLCallback)
	OnXML(string, colly.XMLCallback)
	OnScraped(colly.ScrapedCallback)
	OnError(colly.ErrorCallback)
	Visit(string) error
	Post(string, map[string]string) error
}

func newStore(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=latin1")
		switch r.URL.Path {
		case "/login":
			http.SetCookie(w, &http.Cookie{Name: "user", Value: r.PostFormValue("user"), Path: "/"})
			http.Redirect(w, r, "/account", http.StatusFound)
		case "/account", "/orders":
			fmt.Fprintf(w, "<h1>%s %s</h1>", r.Header.Get("Cookie"), r.Header.Get("X-Key"))
		case "/list":
			fmt.Fprint(w, `<base href=/p/><li><b>caf`+"\xe9"+`</b><a href=1></a><li><b>Cup</b><a href=old#x></a>
				<li><a href=gone></a><li><a href=1></a><li><a href=http://elsewhere.test/></a><li><a href=skip></a>`)
		case "/p/old":
			http.Redirect(w, r, "/p/2", http.StatusMovedPermanently)
		case "/p/1", "/p/2", "/search":
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "<h1>%s %s %s</h1><a href=/deeper></a>", r.Method, r.URL.Path, body)
		case "/map.xml.gz":
			w.Header().Set("Content-Type", "application/gzip")
			packed := gzip.NewWriter(w)
			fmt.Fprintf(packed, "<urlset><url><loc>http://%s/p/1</loc></url></urlset>", r.Host)
			packed.Close()
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

type listed struct{ name string } // which only memory can carry

// programs are of the kinds that Colly documents. Each gets a collector, its clone, the site and a log.
func programs() map[string]func(c, clone anyCollector, site string, log func(...any)) {
	return map[string]func(c, clone anyCollector, site string, log func(...any)){
		"login": func(c, _ anyCollector, site string, log func(...any)) {
			log(c.Post(site+"/login", map[string]string{"user": "ann"}))
			c.OnRequest(func(r *colly.Request) { r.Headers.Set("X-Key", "k"); r.Ctx.Put("asked", r.URL.Path) })
			c.OnHTML("h1", func(e *colly.HTMLElement) { log(e.Text, e.Response.Ctx.Get("asked")) })
			log(c.Visit(site+"/orders"), c.Visit(site+"/orders") != nil, c.Visit(site+"/none"))
		},
		"list and detail": func(c, _ anyCollector, site string, log func(...any)) {
			c.OnRequest(func(r *colly.Request) {
				if r.URL.Path == "/p/skip" {
					r.Abort()
				}
			})
			c.OnResponse(func(r *colly.Response) { r.Body = bytes.ReplaceAll(r.Body, []byte("Cup"), []byte("Mug")) })
			c.OnHTML("li", func(e *colly.HTMLElement) {
				e.Request.Ctx.Put("entry", listed{e.ChildText("b")})
				err := e.Request.Visit(e.ChildAttr("a", "href"))
				_, again := errors.AsType[*colly.AlreadyVisitedError](err)
				visited, _ := e.Request.HasVisited(site + "/p/1")
				log(e.Index, again, errors.Is(err, colly.ErrForbiddenDomain), visited)
			})
			c.OnHTML("h1", func(e *colly.HTMLElement) {
				log(e.Text, e.Request.URL, e.Request.Depth, e.Request.Ctx.GetAny("entry"), e.Request.Visit("/deeper"))
			})
			c.OnError(func(r *colly.Response, err error) { log(r.Request.URL, r.StatusCode, err) })
			c.OnScraped(func(r *colly.Response) { log("scraped", r.Request.URL) })
			log(c.Visit(site + "/list"))
		},
		"sitemap and store": func(c, details anyCollector, site string, log func(...any)) {
			c.OnXML("//urlset/url/loc", func(e *colly.XMLElement) {
				log(details.Visit(e.Text), e.Request.Post("/search", map[string]string{"q": "a&b"}))
			})
			c.OnHTML("h1", func(e *colly.HTMLElement) { log("first", e.Text, e.Request.Method) })
			details.OnHTML("h1", func(e *colly.HTMLElement) { log("clone", e.Text, e.Request.Depth) })
			log(c.Visit(site + "/map.xml.gz"))
		},
	}
}

func TestCollyProgramsRunWithOnlyTheirSetUpChanged(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	site := newStore(t)
	options := []colly.CollectorOption{colly.AllowedDomains("127.0.0.1"), colly.MaxDepth(2)}
	for name, program := range programs() {
		logOf := func(c, clone anyCollector) (lines []string) {
			program(c, clone, site, func(values ...any) { lines = append(lines, fmt.Sprintln(values...)) })
			slices.Sort(lines)
			return lines
		}
		theirs, ours := colly.NewCollector(options...), crawler.NewCollector(options...)
		if diff := cmp.Diff(logOf(theirs, theirs.Clone()), logOf(ours, ours.Clone())); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("the crawls left %v", left)
	}
}

type Entry struct{ Name string }

func TestCtxIsStoredAndACompleteJobSaysSo(t *testing.T) {
	p := builtinFor(t, "scrape", newStore(t)+"/list")
	var got []string
	run := func() error {
		c := new(crawler.Callbacks)
		c.OnHTML("li:has(b)", func(e *colly.HTMLElement) {
			e.Request.Ctx.Put("entry", Entry{e.ChildText("b")})
			_ = e.Request.Visit(e.ChildAttr("a", "href"))
			if err := e.Request.Visit("http://elsewhere.test/"); !errors.Is(err, colly.ErrForbiddenDomain) {
				t.Errorf("a visit out of scope: %v", err)
			}
		})
		c.OnHTML("h1", func(e *colly.HTMLElement) {
			got = append(got, e.Request.URL.Path+" "+e.Request.Ctx.GetAny("entry").(Entry).Name)
		})
		_, err := crawler.Run(context.Background(), p, crawler.WithCallbacks(c))
		return err
	}
	p.Limits.MaxPages = 1
	errFirst := run()
	p.Limits.MaxPages = 0
	errRest := run()
	slices.Sort(got)
	if errFirst != nil || errRest != nil || fmt.Sprint(got) != "[/p/1 café /p/2 Cup]" {
		t.Errorf("got %q, %v, %v", got, errFirst, errRest)
	}
	if err := run(); !errors.Is(err, crawler.ErrAlreadyComplete) {
		t.Errorf("a further run: %v", err)
	}
}

func TestWhatDoesNotCarryOverFailsThePage(t *testing.T) {
	site := newStore(t)
	for want, misuse := range map[string]func(*colly.Request){
		"Retry":      func(r *colly.Request) { _ = r.Retry() },
		"unexported": func(r *colly.Request) { r.Ctx.Put("k", listed{}); _ = r.Visit("/p/2") },
		"panic":      func(*colly.Request) { panic("oops") },
	} {
		c := new(crawler.Callbacks)
		c.OnHTML("h1", func(e *colly.HTMLElement) { misuse(e.Request) })
		summary, err := crawler.Run(t.Context(), builtinFor(t, "scrape", site+"/p/1"), crawler.WithCallbacks(c))
		if err != nil || len(summary.Failures) != 1 || !strings.Contains(summary.Failures[0].Reason, want) {
			t.Errorf("%s: got %+v, %v", want, summary.Failures, err)
		}
	}
	var kept *colly.Request
	c := crawler.NewCollector()
	c.OnHTML("h1", func(e *colly.HTMLElement) { kept = e.Request })
	if err := errors.Join(c.Visit(site+"/p/1"), kept.Visit("/late")); !errors.Is(err, extract.ErrUnsupported) {
		t.Errorf("a late visit: %v", err)
	}
}

func TestCollectorKeepsBodiesOffTheDisk(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	site, c := newStore(t), crawler.NewCollector()
	const form = "password=tide-4417"
	var answer string
	c.OnHTML("h1", func(e *colly.HTMLElement) {
		answer = e.Text
		_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, _ error) error {
			stored, _ := os.ReadFile(filepath.Join(folder, name)) // a folder holds nothing
			if strings.Contains(string(stored), form) ||
				strings.Contains(string(stored), base64.StdEncoding.EncodeToString([]byte(form))) {
				t.Errorf("%s holds the password", name)
			}
			return nil
		})
	})
	if err := c.PostRaw(site+"/search", []byte(form)); err != nil || answer != "POST /search "+form {
		t.Errorf("got %q, %v", answer, err)
	}
}

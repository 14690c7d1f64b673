package scrape

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// localExample puts a worked profile into d as p.yaml, with the site in place of its example host.
func localExample(t *testing.T, d *e2e.Dir, name, site string) {
	t.Helper()
	text, err := os.ReadFile(example(t, name))
	if err != nil {
		t.Fatal(err)
	}
	d.Write("p.yaml", strings.ReplaceAll(string(text), "https://shop.example", site))
}

func TestJSONAPIExample(t *testing.T) {
	t.Parallel()
	const post = `{"id":%d,"date":"2020","title":{"rendered":"Oars"},"tags":[1]}`
	site, d := e2e.NewServer(t, e2e.Routes{
		"/posts":        e2e.Serve("application/json", fmt.Sprintf("["+post+"]", 1), "Link", `</posts?page=2>; rel="next"`),
		"/posts?page=2": e2e.Serve("application/json", fmt.Sprintf("["+post+","+post+"]", 1, 1<<53+1)),
	}), e2e.NewDir(t)
	d.Run(0, "-p", example(t, "json-api"), "--depth", "0", site.URL+"/posts")
	type row struct {
		ID int64 `parquet:"id,optional"`
	}
	file := strings.NewReader(d.Read("items/post.parquet"))
	rows, err := parquet.Read[row](file, file.Size())
	e2e.Equal(t, fmt.Sprint("rows, with the error ", err), rows, []row{{1}, {1<<53 + 1}})
}

func TestGraphQLExampleSurvivesAKill(t *testing.T) {
	t.Parallel()
	var stall atomic.Bool
	stall.Store(true)
	reached := make(chan struct{})
	site, d := e2e.NewServer(t, e2e.Routes{"/graphql": func(w http.ResponseWriter, r *http.Request) {
		var query struct{ Variables struct{ After string } }
		if err := json.NewDecoder(r.Body).Decode(&query); err != nil || r.Method != http.MethodPost {
			t.Errorf("%s with a bad body: %v", r.Method, err)
		}
		n, _ := strconv.Atoi(strings.TrimPrefix(query.Variables.After, `"}`)) // 0 at first
		if n == 3 && stall.Swap(false) {
			close(reached)
			<-r.Context().Done()
		}
		// The last page repeats its cursor.
		e2e.Serve("application/json", fmt.Sprintf(
			`{"data":{"reviews":{"nodes":[{"id":%d,"stars":5}],"pageInfo":{"endCursor":"\"}%d"}}}}`, n, min(n+1, 5)))(w, r)
	}}), e2e.NewDir(t)
	localExample(t, d, "graphql", site.URL)
	d.Start("-p", "p.yaml", "--max-pages", "1").Wait().Says("Done     1")
	if t.Failed() {
		return
	}
	running := d.Start("-p", "p.yaml")
	<-reached
	running.Kill()
	d.Run(0, "-p", "p.yaml")
	rows := d.Read("items/review.jsonl")
	for n := range 6 {
		e2e.Equal(t, fmt.Sprint("rows with the id ", n), strings.Count(rows, fmt.Sprintf(`"id":%d,`, n)), 1)
	}
	e2e.Equal(t, "POSTs in the manifest", strings.Count(d.Read("manifest.jsonl"), `"method":"POST"`), 6)
	d.Run(0, "profile", "try", "p.yaml").Says(`"id":0`, "Next page", `"id":1`)
}

func TestEndlessPagingIsEnded(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewServer(t, e2e.Routes{"/api": func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.FormValue("page")) // 0 at first
		e2e.Serve("application/json", fmt.Sprintf(`{"data":[{"id":1}],"next":%d}`, n+1))(w, r)
	}}), e2e.NewDir(t)
	d.Write("p.yaml", "extends: scrape\npaginate: {next: $.next, set: page}\nextract: {name: r, each: $.data}")
	d.Run(3, "-p", "p.yaml", site.URL+"/api").Says("nothing new")
}

func TestFeedExample(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{}), e2e.NewDir(t)
	site.Handle("/feed/", e2e.Serve("application/rss+xml", `<rss xmlns:dc="urn:dc"><channel><item><title>Tides</title>
		<dc:creator><![CDATA[Ann]]></dc:creator><link>/tides</link></item></channel></rss>`))
	d.Run(0, "-p", example(t, "feed"), site.URL+"/feed/")
	e2e.Equal(t, "items", site.Lines(d.Read("items/entry.jsonl")),
		[]string{`{"page_url":"/feed/","title":"Tides","author":"Ann","link":"/tides"}`})
}

func TestSilenceIsNamed(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{
		"/":    `<p>` + e2e.Anchors("p/1", "p/2", "p/3") + "</p>",
		"/p/1": "<h1>Oar</h1><b>2 million</b>", "/p/2": "<h2>Sail</h2>", "/p/3": "<h2>Keel</h2>",
	}), e2e.NewDir(t)
	d.Write("p.yaml", `{extends: scrape, follow: [p, a.nxt], paginate: {next: .more}, extract: {name: it, match: "*/p/*",
  fields: {name: h1, sold: {css: b, type: number}, cost: .prize}}}`)
	unread, empty := "the field sold of the rule it could not be read", "the rule it found no item"
	named := []string{"a.nxt", ".more", "the field cost of the rule it never matched", unread, empty}
	d.Run(3, "-p", "p.yaml", site.URL).Says(named...).Says("2 of the 3 pages")
	for _, text := range named {
		e2e.Equal(t, "the report has "+text, strings.Contains(d.Read("report.html"), text), true)
	}
	d.Run(0, "why", site.URL+"/p/1").Says(unread, "2 million")
	d.Run(0, "why", site.URL+"/p/2").Says(empty)
}

// newCursorAPI serves two lists whose cursors are in no order. Their last cursor, 0, gives an earlier page again.
func newCursorAPI(t *testing.T) (*e2e.Server, *e2e.Dir) {
	page := func(id int, next string) http.HandlerFunc {
		return e2e.Serve("application/json", fmt.Sprintf(`{"data":[{"id":%d}],"next":%s}`, id, next))
	}
	site, d := e2e.NewServer(t, e2e.Routes{
		"/api": page(1, `"z"`), "/api?c=z": page(2, `"m"`), "/api?c=m": e2e.Redirect("/a?c=m"), "/a?c=m": page(3, `"b"`),
		"/a?c=b": page(4, "0"), "/a?c=0": page(4, "0"), "/other": page(5, `"y"`), "/other?c=y": page(6, "0"),
		"/other?c=0": page(5, `"y"`),
	}), e2e.NewDir(t)
	d.Write("p.yaml", `{extends: scrape, paginate: {next: $.next, set: c},
  extract: {name: r, each: "$.data[*]", fields: {id: id}}}`)
	return site, d
}

func idsOf(d *e2e.Dir) string {
	var ids string
	for row := range strings.Lines(d.Read("items/r.jsonl")) {
		_, id, _ := strings.Cut(row, `"id":`)
		ids += id[:1]
	}
	return ids
}

func TestRowsComeOnceInTheOrderOfTheirPages(t *testing.T) {
	t.Parallel()
	site, d := newCursorAPI(t)
	d.Run(0, "-p", "p.yaml", site.URL+"/other", site.URL+"/api")
	e2e.Equal(t, "rows", idsOf(d), "123456")
	d.Run(0, "-p", "p.yaml", "--refresh", site.URL+"/other", site.URL+"/api")
	e2e.Equal(t, "rows after a refresh", idsOf(d), "123456")
}

func TestErrorHalfwayThroughAListIsAFailure(t *testing.T) {
	t.Parallel()
	for _, answer := range []http.HandlerFunc{
		e2e.Serve("application/json", `{"errors":[{"message":"Throttled"}],"data":null}`),
		e2e.Serve("application/json", `{"message":"Slow down"}`),
		e2e.Serve("text/html", "<h1>Hello</h1>"),
	} {
		site, d := newCursorAPI(t)
		site.Handle("/other?c=y", answer)
		d.Run(3, "-p", "p.yaml", site.URL+"/other")
		site.Handle("/other?c=y", e2e.Serve("application/json", `{"data":[{"id":6}],"next":"x"}`))
		site.Handle("/other?c=x", e2e.Serve("application/json", `{"data":[],"errors":[],"message":"OK"}`))
		d.Run(0, "-p", "p.yaml", site.URL+"/other")
		e2e.Equal(t, "rows", idsOf(d), "56")
	}
}

func TestErrorInPlaceOfADetailIsAFailure(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewServer(t, e2e.Routes{
		"/api": e2e.Serve("application/json", `[{"id":1},{"id":2}]`),
		"/1":   e2e.Serve("application/json", `{"size":5}`),
		"/2":   e2e.Serve("application/json", `{"error":"Throttled"}`),
	}), e2e.NewDir(t)
	d.Write("p.yaml", `{extends: scrape,
  extract: {name: r, each: "$[*]", fields: {id: id}, detail: {url: "/{id}", fields: {size: $.size}}}}`)
	d.Run(3, "-p", "p.yaml", site.URL+"/api").Says("Throttled", "kept with nulls")
}

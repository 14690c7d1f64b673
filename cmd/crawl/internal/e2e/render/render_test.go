package render

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"image"
	_ "image/jpeg"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/fetch/browser"
)

func TestMain(m *testing.M) { e2e.Main(m) }

const shell = `<!doctype html><title>App</title><div id="root"></div><script src="/app.js"></script>`

// newApp serves an application that shows /api/PATH for each path or route.
func newApp(t *testing.T) *e2e.Server {
	if _, err := browser.Find(""); err != nil {
		t.Skip(err)
	}
	t.Parallel()
	return e2e.NewSite(t, e2e.Pages{
		"/": shell, "/boats": shell,
		"/app.js": `fetch("/api" + (location.hash.slice(1) || location.pathname))
			.then((answer) => answer.ok && answer.text()).then((html) => root.innerHTML = html || "")`,
		"/api/":      `<h1>The harbour and all that is in it</h1>` + e2e.Anchors("/boats", "#/tides", "/plain"),
		"/api/boats": `<h1 id="fleet">The boats that lie in the harbour</h1><p class="boat">Dinghy</p>`,
		"/api/tides": `<h1>High water is at noon on every day</h1>`,
		"/plain":     `<h1>A page that has no need of any script</h1>`,
	})
}

func holds(t *testing.T, d *e2e.Dir, name, want string) {
	t.Helper()
	if text := d.Read(name); !strings.Contains(text, want) {
		t.Errorf("%s lacks %q:\n%s", name, want, text)
	}
}

func TestOutputsSeeTheRenderedPage(t *testing.T) {
	site, d := newApp(t), e2e.NewDir(t)
	args := []string{"--render", "auto", "--markdown", "--warc", site.URL + "/"}
	d.Run(0, args...)
	host := site.Host()
	d.Saved(site.URL+"/boats", shell)
	holds(t, d, "rendered/"+host+"/boats.html", "Dinghy")
	holds(t, d, "markdown/"+host+"/boats.md", "Dinghy")
	holds(t, d, "markdown/"+host+"/tides.md", "High water")
	d.Ended(site.URL+"/#/tides", "done")
	e2e.Equal(t, "rendered pages", len(d.Tree("rendered")), 3)
	holds(t, d, "report.html", "runs pages")
	if !strings.Contains(readWARC(t, d), "WARC-Target-URI: "+site.URL+"/api/boats") {
		t.Error("the page's data is not in the WARC file")
	}

	site.Asked()
	d.Run(0, args...)
	e2e.Equal(t, "requests of a finished job", site.Asked(), "")

	site.Set(e2e.Pages{"/api/boats": `<h1>The boats that lie in the harbour</h1><p>Ketch</p>`})
	d.Run(0, append(args, "--refresh")...)
	holds(t, d, "markdown/"+host+"/boats.md", "Ketch")
	e2e.Equal(t, "the page with new data", d.Manifest()[site.URL+"/boats"].Change, "changed")
	e2e.Equal(t, "the page with the same", d.Manifest()[site.URL+"/"].Change, "unchanged")

	site.Fail(http.StatusInternalServerError, "/api/boats")
	d.Run(3, append(args, "--refresh", "--retries", "0")...)
	d.Ended(site.URL+"/boats", "failed render", "/api/boats", "500")
	holds(t, d, "markdown/"+host+"/boats.md", "Ketch")
}

func TestTurningRenderingOffLeavesWhatWasServed(t *testing.T) {
	site, d := newApp(t), e2e.NewDir(t)
	site.Set(e2e.Pages{"/plain": `<h1>A page that has no need of any script</h1><script>document.write("Extra")</script>`})
	name := "markdown/" + site.Host() + "/plain.md"
	d.Run(0, "--markdown", "--render", "always", site.URL+"/plain")
	holds(t, d, name, "Extra")
	d.Run(0, "--markdown", "--render", "never", site.URL+"/plain")
	e2e.Equal(t, "the script's text is in the Markdown", strings.Contains(d.Read(name), "Extra"), false)
	copies, _ := filepath.Glob(filepath.Join(d.Path, e2e.Out, "rendered", "*", "*"))
	e2e.Equal(t, "rendered copies", len(copies), 0)
}

func TestCheckRendersAFolder(t *testing.T) {
	newApp(t)
	d := e2e.NewDir(t)
	d.Write("site/index.html", `<div id="root"></div><script src="app.js?v=1"></script>`)
	d.Write("site/app.js", `fetch((location.hash.slice(2) || "home") + ".md").then((r) => r.text()).then((text) =>
		root.innerHTML = text.replace(/^go (.*)/, "<h1>A page with a link on it</h1><a href=$1>On</a>"))`)
	d.Write("site/home.md", "go #/tides")
	d.Write("site/old.html", `<script>location.replace("./")</script>`)
	d.Write("site/tides.md", "go gone.html")
	d.Run(3, "-p", "check", "--render", "auto", "--base-url", "http://127.0.0.1:1/docs/", "site")
	holds(t, d, "broken-links.jsonl", "/docs/gone.html")
	d.Ended("http://127.0.0.1:1/docs/old.html", "done")
}

func readWARC(t *testing.T, d *e2e.Dir) string {
	var records bytes.Buffer
	for name := range d.Tree("warc") {
		if reader, err := gzip.NewReader(strings.NewReader(d.Read("warc/" + name))); err == nil {
			if _, err := io.Copy(&records, reader); err != nil {
				t.Fatal(err)
			}
		}
	}
	return records.String()
}

func TestPagesThatGetNoBrowserAreReported(t *testing.T) {
	site := newApp(t)
	seed := site.URL + "/boats"
	e2e.NewDir(t).Run(3, seed).Says("needs JavaScript", "--render auto", seed)
	e2e.NewDir(t).Run(3, "-p", "check", "--render", "never", seed).Says("needs JavaScript")
	e2e.NewDir(t).Run(0, "--render", "never", seed).Says("needs JavaScript")
	e2e.NewDir(t).Run(0, "-p", "download", seed).Says("needs JavaScript")
	e2e.NewDir(t).Run(2, "--browser", "no-such-browser", seed).Says("--browser", "no-such-browser")

	d := e2e.NewDir(t)
	if os.Geteuid() == 0 {
		d.Run(3, "-p", "markdown", seed).Says("root", "--render auto")
	}
	d.Env = []string{"PATH=" + t.TempDir()}
	d.Run(3, "-p", "markdown", "--render", "auto", seed).Says("chromium-headless-shell")
	d.Env = nil
	d.Run(0, "-p", "markdown", "--render", "auto", seed)
	holds(t, d, "markdown/"+site.Host()+"/boats.md", "Dinghy")
}

func TestRulesEventStreamsAndScreenshots(t *testing.T) {
	site, d := newApp(t), e2e.NewDir(t)
	prose := strings.Repeat("<p>This page has plenty to say before its scripts have run.</p>", 30)
	site.Set(e2e.Pages{
		"/late": prose + `<script>fetch("/api/boats").then((r) => r.text())
			.then((s) => document.body.innerHTML += s)</script>`,
		"/more": prose + `<p class="boat">Punt</p><button onclick="outerHTML = '<p class=boat>Yawl</p>'">More</button>`,
		"/live": `<p class="boat" id="root"></p>
			<script>new EventSource("/events").onmessage = (event) => root.append(event.data)</script>`,
	})
	site.Handle("/events", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: The sloop that has just come in\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	d.Write("boats.yaml", `
extends: scrape
browser: `+browserPath()+`
rules: [{match: "*/more", click: button}]
extract: [{name: boat, each: .boat, fields: {name: {xpath: .}}}]`)
	d.Run(0, "-p", "boats.yaml", "--depth", "0", site.URL+"/late", site.URL+"/more", site.URL+"/live")
	holds(t, d, "items/boat.jsonl", "sloop")
	holds(t, d, "items/boat.jsonl", "Dinghy")
	holds(t, d, "items/boat.jsonl", "Yawl")

	d = e2e.NewDir(t)
	d.Run(0, "--screenshot", "--size", "320", "--format", "jpeg", site.URL+"/plain")
	picture, _, err := image.DecodeConfig(strings.NewReader(d.Read("screenshots/" + site.Host() + "/plain.jpg")))
	if err != nil || picture.Width != 320 {
		t.Errorf("the screenshot is %d wide: %v", picture.Width, err)
	}
}

func browserPath() string {
	path, _ := browser.Find("") // newApp has skipped the test if there is none
	return path
}

func TestTheJobsRulesHoldInTheBrowser(t *testing.T) {
	site, d := newApp(t), e2e.NewDir(t)
	unnamed, named := e2e.NewServer(t, e2e.Routes{"*": e2e.Echo}), e2e.NewServer(t, e2e.Routes{"*": e2e.Echo})
	site.Set(e2e.Pages{
		"/robots.txt": "User-agent: *\nDisallow: /private",
		"/app.js": fmt.Sprintf(`document.cookie = "made=here";
			const urls = ["/api/boats", "/tracker", "%s/guarded", "%s/other"];
			Promise.allSettled(urls.map((url) => fetch(url))).then(() => {
				root.innerHTML = "<h1>All requests have been tried</h1><a href=/plain>On</a>";
				location = "/private";
			})`, unnamed.URL, named.URL),
	})
	d.Run(0, "--render", "auto", "--exclude", "*/tracker", "-H", site.URL+" X-Token: secret", site.URL+"/", named.URL+"/")

	e2e.Equal(t, "requests past the address guard", len(unnamed.Hits("")), 0)
	e2e.Equal(t, "excluded requests", len(site.Hits("/tracker")), 0)
	e2e.Equal(t, "requests that robots.txt forbids", len(site.Hits("/private")), 0)
	e2e.Equal(t, "the token at its origin", site.Hits("/api/boats")[0].Header.Get("X-Token"), "secret")
	e2e.Equal(t, "the token elsewhere", named.Hits("/other")[0].Header.Get("X-Token"), "")
	e2e.Equal(t, "the script's cookie on a plain request", site.Hits("/plain")[0].Header.Get("Cookie"), "made=here")
	d.Ended(site.URL+"/private", "skipped robots")
}

func TestCheckSeesRoutesAndAnchors(t *testing.T) {
	site, d := newApp(t), e2e.NewDir(t)
	site.Set(e2e.Pages{
		"/app.js": `fetch("/api" + (location.hash.slice(1) || location.pathname))
			.then((answer) => answer.ok ? answer.text() : "<h1>404 - Not found</h1>").then((html) => root.innerHTML = html)`,
		"/api/": `<h1>The harbour and all that is in it</h1>` +
			e2e.Anchors("/boats#fleet", "/boats#sunk", "#/tides", "#/gone"),
	})
	d.Run(3, "-p", "check", "--render", "auto", site.URL+"/")
	broken := d.Read("broken-links.jsonl")
	if strings.Count(broken, "\n") != 2 || !strings.Contains(broken, "sunk") || !strings.Contains(broken, "#/gone") {
		t.Errorf("want the missing anchor and the missing route, got:\n%s", broken)
	}
}

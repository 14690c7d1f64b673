package explain_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

const markup = `"><script>document.title='owned'</script><img src=x>`

func TestReportInChromium(t *testing.T) {
	t.Parallel()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	d, s := e2e.NewDir(t), newSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/":
			page(w, `<img src="small.png"><img src="%3Cscript%3Elarge.png"><a href="gone/`+strings.Repeat("long",
				100)+`">gone</a>`)
		case strings.HasSuffix(r.URL.Path, "small.png"):
			_, _ = w.Write(picture(60, 40))
		case strings.HasSuffix(r.URL.Path, "large.png"):
			_, _ = w.Write(picture(900, 600))
		default:
			http.NotFound(w, r)
		}
	})
	d.Write("urls.txt", s.URL+"\nhttp://"+strings.ReplaceAll(markup, " ", "/")+"\n")
	d.Run(3, "urls.txt", "--size", "600", "--format", "jpeg")
	report := d.Read("report.html")

	// A page of the same origin frames the report at a phone's width, and says what it finds there.
	viewer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/report.html" {
			fmt.Fprint(w, report)
			return
		}
		page(w, `<link rel=icon href="data:,"><iframe src=report.html width=360 onload="
			const d = this.contentDocument, root = d.documentElement;
			document.body.textContent = JSON.stringify({
				scripts: d.scripts.length, done: d.getElementById('done').textContent,
				pictures: [...d.images].filter(i => i.naturalWidth).length + ' of ' + d.images.length,
				charts: d.querySelector('polyline').points.length > 1, overflows: root.scrollWidth > root.clientWidth,
				requests: this.contentWindow.performance.getEntriesByType('resource').length,
				text: d.body.textContent.includes('<script>large.png')})"></iframe>`)
	}))
	defer viewer.Close()
	dom, err := exec.CommandContext(t.Context(), chromium, "--headless", "--no-sandbox", "--disable-gpu",
		"--user-data-dir="+t.TempDir(),
		"--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--dump-dom", viewer.URL).Output()
	const want = `{"scripts":0,"done":"3","pictures":"2 of 2","charts":true,"overflows":false,"requests":0,"text":true}`
	if err != nil || !bytes.Contains(dom, []byte(want)) {
		t.Errorf("Chromium (error %v) found\n%s\nwant %s", err, dom, want)
	}
}

func TestReportIsBoundedAndCanBeWrittenAgain(t *testing.T) {
	t.Parallel()
	d, s := e2e.NewDir(t), newSite(t, http.NotFound)
	d.Write("urls.txt", s.list("gone", 3000))
	d.Run(3, "-q", "-p", "download", "urls.txt")
	report := d.Read("report.html")
	if len(report) > 40_000 || !strings.Contains(report, "and 2,992 more") {
		t.Errorf("the report has %d bytes, or does not count what it leaves out", len(report))
	}
	if err := os.Remove(filepath.Join(d.Path, e2e.Out, "report.html")); err != nil {
		t.Fatal(err)
	}
	d.Run(0, "report")
	if d.Read("report.html") != report {
		t.Error("crawl report wrote another page than the run did")
	}
}

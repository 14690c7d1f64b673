package render

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// A kill finds one page in an endless loop and one waiting for its data.
func TestKillLeavesNoBrowserAndTheJobResumes(t *testing.T) {
	site, d := newApp(t), e2e.NewDir(t)
	site.Set(e2e.Pages{"/plain": `<div id="root"></div><script>fetch("/looping").then(() => { for (;;); })</script>`})
	looping := make(chan struct{})
	site.Handle("/looping", func(_ http.ResponseWriter, _ *http.Request) { close(looping) })
	waiting := site.Stall("/api/boats")
	args := []string{"--render", "auto", site.URL + "/"}
	run := d.Start(args...)
	<-looping
	<-waiting
	d.Run(0, "ctl", "concurrency", "render", "3")
	d.Run(0, "status").Says("render")
	if len(browsersIn(d.Path)) == 0 {
		t.Fatal("the browser's processes are not seen while it runs")
	}
	run.Kill()
	for deadline := time.Now().Add(time.Minute); len(browsersIn(d.Path)) > 0; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("these processes outlive the program: %v", browsersIn(d.Path))
		}
	}

	site.Set(e2e.Pages{"/api/boats": "<h1>The boats that lie in the harbour</h1>", "/plain": "A plain page"})
	d.Run(0, args...)
	holds(t, d, "rendered/"+site.Host()+"/boats.html", "The boats")
	e2e.Equal(t, "rendered pages", len(d.Tree("rendered")), 3)
	e2e.Equal(t, "processes after a whole run", len(browsersIn(d.Path)), 0)
}

// browsersIn lists the processes that have their browser profile below dir.
func browsersIn(dir string) (found []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if args, _ := os.ReadFile(file); bytes.Contains(args, []byte("--user-data-dir="+dir)) {
			found = append(found, filepath.Dir(file))
		}
	}
	return found
}

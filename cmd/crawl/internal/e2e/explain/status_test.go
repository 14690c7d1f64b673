package explain_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/crawler"
)

func TestStatusNamesTheWait(t *testing.T) {
	t.Parallel()
	for setting, flags := range map[string][]string{
		"--concurrency": {"-j", "1"},
		"--per-host":    {"--per-host", "1"},
		"--delay":       {"--delay", "1h"},
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			d, s := e2e.NewDir(t), newSite(t, echo)
			d.Write("urls.txt", s.list("hold", 5))
			d.Start(append([]string{"-p", "download", "urls.txt"}, flags...)...)
			first := <-s.held
			status := await(t, d, func(status crawler.Status) bool { return status.Bottleneck.Setting == setting })
			if status.Phase != crawler.PhaseRunning || len(status.Oldest) != 1 || status.Oldest[0].URL != s.URL+first {
				t.Errorf("status: %+v", status)
			}
			d.Run(0, "status").Says("is running", "Bottleneck", "in fetch: "+s.URL+first)
		})
	}
}

func TestStatusAndTimelineAfterAKill(t *testing.T) {
	t.Parallel()
	d, s := e2e.NewDir(t), newSite(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "300")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	d.Write("urls.txt", s.list("file", 500))
	job := d.Start("-p", "download", "-j", "1", "urls.txt")
	status := await(t, d, func(status crawler.Status) bool { return len(status.Hosts) == 1 && status.Seconds > 2.3 })
	if host := status.Hosts[0]; host.Why != "told to wait" || host.Queued != 500 || host.Until.IsZero() {
		t.Errorf("the host: %+v", host)
	}
	d.Run(0, "report").Says("report.html")
	if !strings.Contains(d.Read("report.html"), "state running") {
		t.Error("the report of a running job does not say so")
	}
	job.Kill()

	status = await(t, d, func(status crawler.Status) bool { return status.Phase == crawler.PhaseStopped })
	if status.Seconds < 2 || status.Counts.Pending != 500 {
		t.Errorf("after the kill: %+v", status)
	}
	d.Run(0, "status").Says("told to wait, next in")
	d.Run(0, "report")
	if report := d.Read("report.html"); !strings.Contains(report, "<polyline") || !strings.Contains(report, "500 left") {
		t.Error("the report of a killed job lacks its charts or its counts")
	}
}

func TestWhy(t *testing.T) {
	t.Parallel()
	var asked atomic.Bool
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			page(w, `<a href=old>old</a> <a href=private>private</a> <a href=big.zip>zip</a>`)
		case "/old":
			http.Redirect(w, r, "/new", http.StatusMovedPermanently)
		case "/new":
			page(w, `<img src=flaky.png>`)
		case "/flaky.png":
			if !asked.Swap(true) {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			_, _ = w.Write(picture(40, 20))
		}
	})
	d := e2e.NewDir(t)
	d.Run(2, "why", s.URL).Says("no job")
	d.Run(0, s.URL, "--size", "20", "--exclude", "*.zip")

	history := decode[crawler.URLHistory](t, d.Run(0, "why", "--json", s.URL+"/flaky.png#part"))
	want := []crawler.Hop{
		{URL: s.URL + "/", Via: "seed"}, {URL: s.URL + "/old", Via: "link"}, {URL: s.URL + "/new", Via: "redirect"},
	}
	if diff := cmp.Diff(want, history.Chain); diff != "" || history.Via != "asset" {
		t.Errorf("reached as %s by the chain:\n%s", history.Via, diff)
	}
	d.Run(0, "why", strings.TrimPrefix(s.URL, "http://")+"/flaky.png").Says("HTTP 502", "attempt 2 succeeded", "20×10")
	d.Run(0, "why", s.URL+"/old").Says("Leads to", s.URL+"/new")
	d.Run(0, "why", s.URL+"/private").Says("skipped (robots)", "/private")
	d.Run(0, "why", s.URL+"/big.zip").Says("--exclude *.zip")
	d.Run(1, "why", s.URL+"/unheard-of").Says("has not come across")
}

func TestLimitsStopInAStateThatResumes(t *testing.T) {
	t.Parallel()
	d, s := e2e.NewDir(t), newSite(t, echo)
	d.Write("urls.txt", s.list("file", 12))
	job := []string{"-p", "download", "urls.txt"}
	d.Run(0, append(job, "--max-pages", "5")...).Says("Stopped at --max-pages", "same command")
	if status := decode[crawler.Status](t, d.Run(0, "status", "--json")); status.Counts.Done != 5 ||
		status.Phase != crawler.PhaseStopped {
		t.Errorf("after --max-pages 5: %+v", status)
	}
	d.Run(0, append(job, "--max-time", "200ms", "--delay", "1h")...).Says("Stopped at --max-time")
	d.Run(0, job...).Says("Finished")
	if asked := s.requests("/"); len(asked) != 12 || len(d.Manifest()) != 12 {
		t.Errorf("the requests were %q; want each of 12 once", asked)
	}
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	d, s := e2e.NewDir(t), newSite(t, echo)
	d.Run(2, "-p", "download", "-o", "taken", "--metrics", s.Listener.Addr().String(), s.URL+"/file").Says("--metrics")

	d.Write("urls.txt", s.list("file", 3)+s.list("hold", 1))
	job := d.Command("-p", "download", "urls.txt", "--metrics", ":0")
	job.Cmd.Stderr = nil
	log, err := job.Cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	job.Start()
	var address string
	for !strings.HasSuffix(address, "/metrics") {
		if _, err := fmt.Fscan(log, &address); err != nil {
			t.Fatal(err)
		}
	}
	await(t, d, func(status crawler.Status) bool { return status.Counts.Done == 3 })
	if host, _, _ := net.SplitHostPort(strings.TrimPrefix(address, "http://")); host != "127.0.0.1" {
		t.Fatalf("metrics are served on %s", address)
	}
	response, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	urls := map[string]float64{}
	for _, metric := range families["crawl_urls"].GetMetric() {
		urls[metric.GetLabel()[0].GetValue()] = metric.GetGauge().GetValue()
	}
	if diff := cmp.Diff(map[string]float64{"done": 3, "pending": 1, "failed": 0, "skipped": 0}, urls); diff != "" {
		t.Error(diff)
	}
	s.release()
	_, _ = io.Copy(io.Discard, log)
	job.Expect(0)
}

func TestNoControlCharacterReachesTheTerminal(t *testing.T) {
	t.Parallel()
	const nasty = "\x1b]0;owned\a\u009b31m\u202e"
	d, s := e2e.NewDir(t), newSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			fmt.Fprintf(w,
				`<a href="raw">a</a><a href="typed">b</a><a href="typed#%s">c</a><a href="/#%[1]s">d</a><a href="gone%[1]s">e</a>`,
				nasty)
		case "/raw":
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, nasty+"\r\n\r\n")
			conn.Close()
		case "/typed":
			w.Header().Set("Content-Type", "text/\u009b31m\u202e")
		default:
			http.NotFound(w, r)
		}
	})
	for _, args := range [][]string{
		{"-p", "check", "-v", "--retries", "0", s.URL}, {"status"}, {"status", "--json"}, {"why", s.URL + "/raw"},
		{"why", s.URL + "/typed"},
		{"why", "--json", s.URL + "/typed"}, {"why", nasty}, {"retry", "-v", "--log-format", "json"},
		{"retry", "--cause", nasty}, {"report"},
	} {
		p := d.Start(args...).Wait()
		if all := p.Stdout + p.Stderr; all == "" || strings.ContainsFunc(all, func(r rune) bool {
			return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
		}) {
			t.Errorf("crawl %q printed %q", args, all)
		}
	}
}

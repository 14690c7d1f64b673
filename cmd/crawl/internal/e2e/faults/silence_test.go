package faults_test

import (
	"io"
	"net/http"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestASilentHostCostsAFewRequests(t *testing.T) {
	t.Parallel()
	for profile, says := range map[string]string{"download": "the host is down", "site": "robots.txt cannot be fetched"} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			silent, d := e2e.NewServer(t, e2e.Routes{"*": e2e.Hang}), e2e.NewDir(t)
			d.Write("urls.txt", silent.List("/%d", 100))
			d.Run(3, "-p", profile, "--stall-timeout", "500ms", "--retries", "1", "urls.txt").Says("100 stall")
			d.Ended(silent.URL+"/60", "failed stall", says, "nothing arrived for 500ms")
			if n := len(silent.Hits("")); n > 24 {
				t.Errorf("%d requests", n)
			}
		})
	}
}

func TestASilentHostBehindRedirectsCostsAFewRequests(t *testing.T) {
	t.Parallel()
	silent, d := e2e.NewServer(t, e2e.Routes{"*": e2e.Hang}), e2e.NewDir(t)
	front := e2e.NewServer(t, e2e.Routes{"*": func(w http.ResponseWriter,
		r *http.Request) {
		e2e.Redirect(silent.URL+r.URL.Path)(w, r)
	}})
	d.Write("urls.txt", front.List("/%d", 60))
	d.Run(3, "-p", "download", "--allow-private", "--stall-timeout", "300ms", "--retries", "0", "urls.txt")
	if n := len(silent.Targets()); n > 30 {
		t.Errorf("%d requests", n)
	}
}

func TestAHostWhoseBodiesTakeTooLongIsNotDown(t *testing.T) {
	t.Parallel()
	s, d := e2e.NewServer(t, e2e.Routes{"/small": e2e.Echo, "*": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, "the beginning")
		w.(http.Flusher).Flush()
		e2e.Hang(w, r)
	}}), e2e.NewDir(t)
	d.Write("job.yaml", "extends: download\nrules: [{match: '*/large*', timeout: 1s, retries: 0}]")
	d.Write("urls.txt", s.List("/large%d", 18)+s.URL+"/small")
	d.Run(3, "-p", "job.yaml", "urls.txt")
	d.Saved(s.URL+"/small", "/small")
}

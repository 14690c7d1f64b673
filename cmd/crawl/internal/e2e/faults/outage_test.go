package faults_test

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestAnOutageThatOutlastsTheRetriesLosesNothing(t *testing.T) {
	t.Parallel()
	cutShort := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		_, _ = io.WriteString(w, "the beginning")
	}
	for name, fault := range map[string]http.HandlerFunc{"500": e2e.Status(500), "cut short": cutShort} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The outage meets only the last URL, and lasts for more requests than that has tries.
			var requests atomic.Int64
			s, d := e2e.NewServer(t, e2e.Routes{"*": func(w http.ResponseWriter, r *http.Request) {
				if n := requests.Add(1); n > 1 && n <= 6 {
					fault(w, r)
				} else {
					e2e.Echo(w, r)
				}
			}}), e2e.NewDir(t)
			d.Write("urls.txt", s.List("/%d", 2))
			d.Run(0, "-p", "download", "--concurrency", "1", "urls.txt")
			d.Saved(s.URL+"/1", "/1")
		})
	}
}

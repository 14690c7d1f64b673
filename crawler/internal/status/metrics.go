package status

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"example.com/crawl/crawler/internal/cause"
)

// ServeMetrics serves Prometheus's metrics at a profile's address for them, if it has one, until ctx ends.
func ServeMetrics(ctx context.Context, address string, log zerolog.Logger, progress func() Progress) error {
	if address == "" {
		return nil
	}
	host, port, _ := net.SplitHostPort(address) // the profile is valid
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return cause.Usagef("cannot serve metrics: %w; give `metrics` another address", err)
	}
	log.Info().Stringer("address", listener.Addr()).
		Str("detail", "Serving metrics on http://"+listener.Addr().String()+"/metrics").Msg("serving metrics")
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		writeMetrics(w, progress())
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err = server.Serve(listener)
	if ctx.Err() == nil {
		return fmt.Errorf("serving metrics: %w", err)
	}
	return nil
}

// writeMetrics writes Prometheus's text format. No label comes from outside, so none needs
// escaping. The client library would add to the start of every run, with metrics or without.
func writeMetrics(w io.Writer, p Progress) {
	var name string
	family := func(suffix, kind, help string) {
		name = "crawl_" + suffix
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	}
	sample := func(labels string, value float64) { fmt.Fprintf(w, "%s%s %g\n", name, labels, value) }
	perStage := func(suffix, kind, help string, value func(StageProgress) float64) {
		family("stage_"+suffix, kind, help)
		for _, stage := range p.Stages {
			sample(`{stage="`+string(stage.Name)+`"}`, value(stage))
		}
	}
	flag := func(suffix, help string, set bool) {
		family(suffix, "gauge", help)
		if set {
			sample("", 1)
		} else {
			sample("", 0)
		}
	}

	family("urls", "gauge", "URLs that the job knows, over all its runs.")
	sample(`{status="pending"}`, float64(p.Counts.Pending))
	sample(`{status="done"}`, float64(p.Counts.Done))
	sample(`{status="failed"}`, float64(p.Counts.Failed))
	sample(`{status="skipped"}`, float64(p.Counts.Skipped))
	family("received_bytes_total", "counter", "Bytes taken from the network in this run.")
	sample("", float64(p.Bytes))
	flag("paused", "1 while the job is paused.", p.Paused)
	flag("offline", "1 while the job waits for a lost network.", p.Offline)
	perStage("concurrency", "gauge", "Tasks that may run at once.", func(s StageProgress) float64 {
		return float64(s.Concurrency)
	})
	perStage("running", "gauge", "Tasks that are running.", func(s StageProgress) float64 { return float64(s.Running) })
	perStage("queued", "gauge", "Tasks that wait.", func(s StageProgress) float64 { return float64(s.Queued) })
	perStage("done_total", "counter", "Tasks that ended well in this run.", func(s StageProgress) float64 {
		return float64(s.Done)
	})
	perStage("failed_total", "counter", "Tasks that failed in this run.", func(s StageProgress) float64 {
		return float64(s.Failed)
	})
	perStage("busy_seconds_total", "counter", "Slot time spent working.", func(s StageProgress) float64 {
		return s.Busy.Seconds()
	})
	perStage("blocked_seconds_total", "counter", "Slot time spent waiting for the next stage.",
		func(s StageProgress) float64 { return s.Blocked.Seconds() })
}

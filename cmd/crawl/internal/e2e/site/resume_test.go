//go:build unix

package site_test

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestRunningAgain(t *testing.T) {
	t.Parallel()
	s, d := e2e.NewServer(t,
		e2e.Routes{"/a/": e2e.Links("1", "/b/"), "/b/": e2e.Links("2", "/a/1"), "*": e2e.Echo}), e2e.NewDir(t)
	d.Run(0, s.URL+"/a/")
	d.Run(0, "-j", "2", "-H", "X-Token: new", s.URL+"/a/").Says("complete", "--refresh")
	asked(t, s, "/a/", "/a/1")

	d.Run(0, s.URL+"/b/")
	asked(t, s, "/a/", "/a/1", "/b/", "/b/2")
	d.Saved(s.URL+"/a/1", "/a/1")
	d.Saved(s.URL+"/b/2", "/b/2")

	before := d.Read("manifest.jsonl")
	d.Run(2, "-p", "download", s.URL+"/c").Says("site", "download")
	if d.Read("manifest.jsonl") != before || len(s.Hits("/c")) > 0 {
		t.Error("the job that was refused has left traces")
	}
}

// interrupter starts a job. Each call of its function sends Ctrl-C, and the first waits until that has been heard.
func interrupter(t *testing.T, d *e2e.Dir, args ...string) (*e2e.Process, func()) {
	p := d.Command(args...)
	r, w := io.Pipe()
	t.Cleanup(func() { w.Close() })
	p.Cmd.Stderr = w
	heard := make(chan struct{})
	go func() {
		for lines := bufio.NewScanner(r); lines.Scan() && !strings.Contains(lines.Text(), "Ctrl-C"); {
			continue
		}
		close(heard)
		_, _ = io.Copy(io.Discard, r)
	}()
	p.Start()
	return p, func() {
		if err := p.Cmd.Process.Signal(os.Interrupt); err != nil {
			t.Error(err)
		}
		<-heard
	}
}

func TestCtrlCOnceFinishesWhatIsInFlight(t *testing.T) {
	t.Parallel()
	gate := e2e.NewGate()
	s, d := e2e.NewServer(t,
		e2e.Routes{"/": e2e.Links("held"), "/held": gate.Before(e2e.Links("next")), "/next": e2e.Echo}), e2e.NewDir(t)
	p, interrupt := interrupter(t, d, s.URL)
	<-gate.Arrived
	d.Run(2, s.URL).Says("another crawl is running")
	interrupt()
	gate.Open()
	p.Expect(130)
	d.Ended(s.URL+"/held", "done")
	d.Run(0, s.URL)
	asked(t, s, "/", "/held", "/next")
}

func TestCtrlCTwiceStopsAtOnce(t *testing.T) {
	t.Parallel()
	gate := e2e.NewGate()
	s, d := e2e.NewServer(t, e2e.Routes{"/": e2e.Links("held"), "/held": gate.Before(e2e.Echo)}), e2e.NewDir(t)
	p, interrupt := interrupter(t, d, s.URL)
	<-gate.Arrived
	interrupt()
	interrupt()
	p.Expect(130)
	gate.Open()
	d.Run(0, s.URL)
	d.Saved(s.URL+"/held", "/held")
}

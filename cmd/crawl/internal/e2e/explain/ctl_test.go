//go:build unix

package explain_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/crawler"
)

// startHeld starts a download, one URL at a time, and returns once its first is in flight and all are queued.
func startHeld(t *testing.T, d *e2e.Dir, s *site, list string, more ...string) *e2e.Process {
	t.Helper()
	d.Write("urls.txt", list)
	job := d.Start(append([]string{"-p", "download", "-j", "1", "urls.txt"}, more...)...)
	<-s.held
	await(t, d, func(status crawler.Status) bool { return status.Counts.Total() == int64(strings.Count(list, "\n")) })
	return job
}

func TestPauseAddResume(t *testing.T) {
	t.Parallel()
	d, s := e2e.NewDir(t), newSite(t, echo)
	job := startHeld(t, d, s, s.list("hold", 1)+s.list("rest", 20))
	d.Run(0, "ctl", "pause").Says("Paused")
	s.release()
	status := await(t, d, func(status crawler.Status) bool { return status.Counts.Done == 1 })
	if status.Phase != crawler.PhasePaused || len(s.requests("/rest")) > 0 {
		t.Errorf("the job is %s, and asked for %q", status.Phase, s.requests("/rest"))
	}

	d.Run(0, "ctl", "add", s.URL+"/urgent", "--priority", "5").Says("priority 5")
	d.Run(0, "ctl", "add", s.URL+"/hold/hold0").Says("done already")
	d.Run(0, "ctl", "concurrency", "process", "7")
	await(t, d, func(status crawler.Status) bool { return status.Stages[2].Concurrency == 7 })
	for len(s.requests("/urgent")) == 0 && !strings.Contains(d.Run(0, "why", s.URL+"/urgent").Stdout, "next in line") {
		t.Log("the added URL has not been taken up yet")
	}
	d.Run(0, "ctl", "resume")
	job.Expect(0)
	if order := s.requests("/"); len(order) != 22 || order[1] != "/urgent" {
		t.Errorf("the requests were %q; want /urgent second of 22", order)
	}
}

func TestConcurrencyTakesEffect(t *testing.T) {
	t.Parallel()
	d, s := e2e.NewDir(t), newSite(t, echo)
	job := startHeld(t, d, s, s.list("hold", 5))
	d.Run(0, "ctl", "concurrency", "fetch", "3").Says("now 3, from 1")
	<-s.held
	<-s.held
	s.release()
	job.Expect(0)
}

func TestPausedJobStops(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*e2e.Dir, *e2e.Process){
		"Ctrl-C": func(_ *e2e.Dir, job *e2e.Process) { _ = job.Cmd.Process.Signal(os.Interrupt) },
		"ctl":    func(d *e2e.Dir, _ *e2e.Process) { d.Run(0, "ctl", "stop") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, s := e2e.NewDir(t), newSite(t, echo)
			job := startHeld(t, d, s, s.list("hold", 1)+s.list("rest", 9))
			d.Run(0, "ctl", "pause")
			s.release()
			await(t, d, func(status crawler.Status) bool { return status.Counts.Done == 1 })
			stop(d, job)
			job.Expect(130).Says("Stopped after", "same command")
			d.Run(0, "status").Says("is stopped")
			d.Run(1, "ctl", "resume").Says("not running")
			d.Run(0, "-p", "download", "urls.txt")
			if asked := s.requests("/"); len(asked) != 10 {
				t.Errorf("the requests were %q; want each of 10 once", asked)
			}
		})
	}
}

func TestCancelReachesAllAndLasts(t *testing.T) {
	t.Parallel()
	d, s := e2e.NewDir(t), newSite(t, echo)
	// One is in flight, some are in memory, and most are only in the frontier.
	job := startHeld(t, d, s, s.list("hold", 1500)+s.list("keep", 3))
	d.Run(0, "ctl", "pause")
	d.Run(0, "ctl", "cancel", "/hold/*").Says("Cancelled 1,500 URLs")
	d.Run(2, "ctl", "add", s.URL+"/hold/again").Says("cancelled pattern")
	await(t, d, func(status crawler.Status) bool { return status.Counts.Skipped == 1500 })
	job.Kill()

	s.release()
	d.Run(0, "-p", "download", "urls.txt", s.URL+"/hold/later")
	if asked := s.requests("/hold"); len(asked) != 1 || len(s.requests("/keep")) != 3 {
		t.Errorf("the requests were %q", s.requests("/"))
	}
	d.Run(0, "why", s.URL+"/hold/later").Says("skipped (cancelled)", "/hold/*")
	d.Run(0, "status").Says("Cancelled", "1,501 skipped")

	d.Run(0, "retry", "--cause", "cancelled", "--max-pages", "2").Says("Retrying 1,501 URLs")
	if asked := s.requests("/hold"); len(asked) != 3 {
		t.Errorf("after the cancel was taken back, the requests were %q", asked)
	}
}

func TestSocketIsPrivateAtAnyDepth(t *testing.T) {
	t.Parallel()
	d, s := e2e.NewDir(t), newSite(t, echo)
	out := filepath.Join(d.Path, strings.Repeat("long-", 30), "out")
	job := d.Start("-p", "download", "-o", out, s.URL+"/hold/file")
	<-s.held
	folder := filepath.Join(out, ".crawl", "control")
	if info, err := os.Stat(folder); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder: %v, %v", info, err)
	}
	d.Run(0, "status", "-o", out).Says("is running")
	d.Run(0, "ctl", "stop", "-o", out)
	s.release()
	job.Expect(0)
	if _, err := os.Stat(folder); err == nil {
		t.Error("the socket outlived the run")
	}
}

func TestBadCommandsLeaveTheJobAlone(t *testing.T) {
	t.Parallel()
	d, s := e2e.NewDir(t), newSite(t, echo)
	job := startHeld(t, d, s, s.list("hold", 2), "--exclude", "*.zip")
	d.Run(2, "ctl", "concurrency", "fetsh", "2").Says("not one of the stages")
	d.Run(2, "ctl", "concurrency", "fetch", "0").Says("from 1 to")
	d.Run(2, "ctl", "concurrency", "fetch", "many").Says("whole number")
	d.Run(2, "ctl", "add", "mailto:someone")
	d.Run(2, "ctl", "add", s.URL+"/a.zip").Says("--exclude")
	d.Run(2, "ctl", "cancel", "")
	d.Run(2, "ctl", "puase").Says("did you mean crawl ctl pause")
	if p := d.Run(2, "ctl", "add", strings.Replace(s.URL, "//", "//me:hunter2@", 1)); strings.Contains(p.Stderr,
		"hunter2") {
		t.Errorf("the password was shown: %s", p.Stderr)
	}
	s.release()
	job.Expect(0).Says("2 URLs")
}

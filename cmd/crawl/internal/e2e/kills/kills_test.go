// Package kills checks that a job which is killed at any moment ends as an unbroken one does.
package kills

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/cmd/crawl/internal/e2e/gallery"
)

func setting(t *testing.T, variable, otherwise string) int {
	t.Helper()
	n, err := strconv.Atoi(cmp.Or(os.Getenv(variable), otherwise))
	if err != nil {
		t.Fatalf("%s: %v", variable, err)
	}
	return n
}

// CRAWL_SOAK_KILLS is the number of kills over all the jobs, and CRAWL_SOAK_SEED picks their moments.
func TestKilledJobsEndAsUnbrokenOnes(t *testing.T) {
	kills, seed := setting(t, "CRAWL_SOAK_KILLS", "18"), setting(t, "CRAWL_SOAK_SEED", "1")
	const dataset = "-p dataset --size 32 --shard-size 20 --allow-private rows.csv"
	jobs := []struct {
		name, args string
		// makes is a file that shows that the job did its kind of work.
		makes string
		// earlier holds further arguments for a run that comes first and is not killed.
		earlier string
		// refresh is a flag that only the killed runs get. The site changes after the earlier run.
		refresh string
	}{
		{name: "site", args: "--size 40 --markdown", makes: "files/*/large.bin"},
		{
			name: "images", args: "-p images --size 80,40 --keep-originals --name {sku}-{size} rows.csv",
			makes: "images/sku94-40.jpg",
		},
		{name: "dataset", args: dataset, makes: "dataset/00004.tar"},
		{name: "repacking", args: dataset, makes: "dataset/00004.tar", earlier: "--quality 50 --dataset-format files"},
		{name: "extraction", args: "-p shop.yaml", makes: "items/product.jsonl"},
		{name: "mirror", args: "-p mirror", makes: "mirror/*/39/page.html"},
		{name: "warc", args: "--warc", makes: "warc/*.warc.gz"},
		{name: "refresh", args: "--size 40 --markdown", makes: "previous/images/40/*/pictures/3.jpg", refresh: "--refresh"},
		{name: "prune", args: "-p shop.yaml --files tree", makes: "previous/files/*/39/page.html", refresh: "--prune"},
	}
	for i, job := range jobs {
		t.Run(job.name, func(t *testing.T) {
			t.Parallel()
			s := &soak{
				t: t, site: newSite(t), args: strings.Fields(job.args), earlier: job.earlier, refresh: job.refresh,
				random: rand.New(rand.NewPCG(uint64(seed), uint64(i))),
			}
			if !slices.Contains(s.args, "rows.csv") {
				s.args = append(s.args, s.site.URL+"/")
			}
			s.runUnbroken(job.makes)
			for left := (kills + i) / len(jobs); left > 0 && !t.Failed(); {
				left -= s.runBroken(min(left, 2+s.random.IntN(6)))
			}
		})
	}
}

// soak is one job, to be run again and again.
type soak struct {
	t       *testing.T
	site    *gallery.Server
	args    []string
	earlier string
	refresh string
	random  *rand.Rand

	// What the unbroken run left and asked for, and how long it took before its first request and after its last.
	want       outcome
	paths      map[string]int
	head, tail time.Duration
}

// exitCode is that of the job when it ends by itself. The site has a dead link, which only a mirror tolerates.
func (s *soak) exitCode() int {
	if slices.Contains(s.args, "mirror") {
		return 0
	}
	return 3
}

// prepare returns a directory in which the job has not begun.
func (s *soak) prepare() *e2e.Dir {
	d := newDir(s.t, s.site)
	if s.refresh != "" {
		putFirstEdition(s.site)
		defer putSecondEdition(s.site)
	}
	if s.earlier != "" || s.refresh != "" {
		d.Run(s.exitCode(), append(slices.Clip(s.args), strings.Fields(s.earlier)...)...)
		s.site.Hits()
	}
	return d
}

// command returns the arguments of the next run. A refresh that was killed just after it was complete is not begun
// again.
func (s *soak) command(d *e2e.Dir) []string {
	if s.refresh == "" {
		return s.args
	}
	_, err := os.Stat(filepath.Join(d.Path, e2e.Out, "changes.tsv"))
	if err == nil && strings.Contains(d.Run(0, "status", "--json").Stdout, `"phase": "complete"`) {
		return s.args
	}
	return append(slices.Clip(s.args), s.refresh)
}

func (s *soak) runUnbroken(makes string) {
	d := s.prepare()
	var first, last time.Time
	s.site.Watch(func(string) {
		last = time.Now()
		first = cmp.Or(first, last)
	})
	began := time.Now()
	d.Run(s.exitCode(), s.command(d)...)
	s.site.Watch(nil)
	s.head, s.tail = first.Sub(began), time.Since(last)
	s.want, s.paths = outcomeOf(s.t, d), s.site.Hits()
	if found, _ := filepath.Glob(filepath.Join(d.Path, e2e.Out, makes)); len(found) == 0 {
		s.t.Fatalf("the unbroken run made no %s", makes)
	}
	for record, n := range s.want.Records {
		if n != 1 {
			s.t.Errorf("the unbroken run has %d of the record %s", n, record)
		}
	}
}

// runBroken starts the job afresh, kills it up to most times, lets it end and returns the number of kills.
func (s *soak) runBroken(most int) (kills int) {
	d, unasked := s.prepare(), maps.Clone(s.paths)
	earlier := outputsOf(d)
	defer os.RemoveAll(d.Path)
	var moments []string
	for ; kills < most; kills++ {
		moment, killed := s.kill(d, unasked)
		if !killed {
			break
		}
		moments = append(moments, moment)
		for name, sum := range outputsOf(d) {
			// What is under previous/ is the earlier run's file of the same name.
			if lasting(name) && sum != s.want.Files[name] && sum != earlier[strings.TrimPrefix(name, "previous/")] {
				s.t.Errorf("killed %q: %s is partial or stray", moments, name)
			}
		}
	}
	d.Run(s.exitCode(), s.command(d)...)
	if diff := gocmp.Diff(s.want, outcomeOf(s.t, d)); diff != "" {
		s.t.Errorf("killed %q (-unbroken +killed):\n%s", moments, diff)
	}
	return kills
}

// kill runs the job until a random moment, unless it ends first. It keeps unasked up to date.
func (s *soak) kill(d *e2e.Dir, unasked map[string]int) (moment string, killed bool) {
	// Pacing spreads the requests over several commits.
	pace := 600 * time.Millisecond / time.Duration(len(s.paths)) * time.Duration(s.random.IntN(3))
	p := d.Command(append([]string{"--delay", pace.String()}, s.command(d)...)...)
	within := func(d time.Duration) time.Duration { return time.Duration(s.random.Int64N(int64(d))) }

	// The kill comes some delay after a request: the nth, or else the one that leaves no URL unasked.
	nth, delay, lastDelay := 1+s.random.IntN(len(s.paths)), within(5*time.Millisecond), within(s.tail)
	switch kind := s.random.IntN(6); {
	case len(unasked) == 0:
		nth, delay = 0, within(s.head+s.tail)
	case kind == 0:
		nth, delay = 0, within(s.head)
	case kind == 1:
		nth = -1
	}
	due, requests := make(chan time.Duration, 1), 0
	arm := func(delay time.Duration) {
		if moment == "" {
			moment = fmt.Sprintf("%v after request %d, with %d unasked", delay, requests, len(unasked))
			due <- delay
		}
	}
	if nth == 0 {
		arm(delay)
	}
	s.site.Watch(func(path string) {
		delete(unasked, path)
		requests++
		if len(unasked) == 0 {
			arm(lastDelay)
		} else if requests == nth {
			arm(delay)
		}
	})

	p.Start()
	go func() {
		if delay, armed := <-due; armed {
			time.AfterFunc(delay, func() { _ = p.Cmd.Process.Kill() }) // which fails if it has ended
		}
	}()
	p.Wait()
	s.site.Watch(nil)
	close(due)
	if p.Code != -1 && p.Code != s.exitCode() {
		s.t.Fatalf("exit code %d:\n%s%s", p.Code, p.Stderr, p.Stdout)
	}
	return moment, p.Code == -1
}

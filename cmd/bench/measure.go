package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// workload is an input that is ready for one run. Only check is required.
type workload struct {
	urls []string // become $LIST and $CURL_LIST
	site string   // becomes $SITE, and its index page $SEED
	// before runs untimed, with the side's own command.
	before func(ctx context.Context, cmd *exec.Cmd) error
	// check fails unless the output is the whole job, and adds what it learns to m.
	check func(ctx context.Context, out string, m *measure) error
	// grade is a check too slow to repeat, so it follows only a side's first run.
	grade func(ctx context.Context, out string, m *measure) error
	close func()
	// startsBrowser makes the figures those of all the side's processes.
	startsBrowser bool
}

// measure is what one run took and made. Figures that a job lacks are zero.
type measure struct {
	start                   time.Time
	wall, cpu, firstRequest time.Duration
	memory                  int64 // peak resident bytes
	count                   int   // of units
	unit                    string
	bytes                   int64
	psnr                    float64
	refusals                int
	meanOpen                float64       // requests that the server had open, on average
	mostServed              time.Duration // until the healthy hosts had served 99% of their URLs
	early                   int           // requests that came before a Retry-After had passed
	best                    time.Duration // the least wall time that the servers permit
	mostAtHost              int           // requests that one host had at once
	databaseCPU             time.Duration
}

// result is the median of a side's runs, or why one of them failed.
type result struct {
	measure
	err error
}

// contest is a job with a result for each of its sides.
type contest struct {
	job
	results []result
}

// hold runs the sides in turn, so that a change in the machine's load hits all alike.
func (l *lab) hold(ctx context.Context, j job) contest {
	l.transport = j.transport
	c := contest{j, make([]result, len(j.sides))}
	runs := make([][]measure, len(j.sides))
	for round := range l.runs {
		for i, s := range j.sides {
			if c.results[i].err != nil || ctx.Err() != nil {
				continue
			}
			if s.input == nil {
				s.input = j.input
			}
			m, err := l.runOnce(ctx, s, round == 0)
			if err != nil {
				log.Printf("%s, %s: failed", j.name, s.name)
				c.results[i].err = fmt.Errorf("%s, %s: %w", j.name, s.name, err)
				continue
			}
			log.Printf("%s, %s: %.2f s", j.name, s.name, m.wall.Seconds())
			runs[i] = append(runs[i], m)
			c.results[i].measure = summarize(runs[i])
		}
	}
	return c
}

func (l *lab) runOnce(ctx context.Context, s side, grade bool) (measure, error) {
	w, err := s.input(ctx, l)
	if err != nil {
		return measure{}, err
	}
	if w.close != nil {
		defer w.close()
	}
	out := filepath.Join(l.out, "out")
	defer os.RemoveAll(out)
	if err := errors.Join(emptyFolder(out), l.writeLists(w.urls)); err != nil {
		return measure{}, err
	}
	argv := l.arguments(s.command, w.site, out)
	if w.before != nil {
		if err := w.before(ctx, command(ctx, out, argv)); err != nil {
			return measure{}, err
		}
	}
	// On a real disk, the last run's writes must not be this run's burden.
	if _, err := output(ctx, "sync", "--file-system", out); err != nil {
		return measure{}, err
	}
	stopWatching := func(*measure) {}
	if w.startsBrowser {
		stopWatching = watchTree()
	}
	m, err := l.timed(ctx, out, argv, s.tolerated)
	stopWatching(&m)
	if err == nil {
		err = w.check(ctx, out, &m)
	}
	if err == nil && grade && w.grade != nil {
		err = w.grade(ctx, out, &m)
	}
	return m, err
}

func (l *lab) writeLists(urls []string) error {
	return errors.Join(
		os.WriteFile(filepath.Join(l.work, "urls.txt"), []byte(strings.Join(urls, "\n")+"\n"), 0o644),
		os.WriteFile(filepath.Join(l.work, "urls.curl"), []byte("url = "+strings.Join(urls, "\nurl = ")+"\n"), 0o644),
	)
}

func (l *lab) arguments(command, site, out string) []string {
	names := strings.NewReplacer(
		"$CRAWL", l.crawl, "$BENCH", l.self, "$SHARP", l.sharp(), "$WORK", l.work, "$OUT", out,
		"$LIST", filepath.Join(l.work, "urls.txt"), "$CURL_LIST", filepath.Join(l.work, "urls.curl"),
		"$LYCHEE", l.lychee(), "$SITE", site, "$SEED", site+"index.html",
	)
	argv := strings.Fields(command)
	for i := range argv {
		argv[i] = names.Replace(argv[i])
	}
	return argv
}

// command prepares a side to run in dir, unaffected by the user's proxy and dotfiles.
func command(ctx context.Context, dir string, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(dir)}
	cmd.Cancel = func() error { return killTree(cmd.Process) }
	cmd.WaitDelay = time.Second
	return cmd
}

// timed runs a side under GNU time. Started directly, a child would inherit this
// program's peak memory as the floor of its own.
func (l *lab) timed(ctx context.Context, dir string, argv []string, tolerated int) (measure, error) {
	peakFile := filepath.Join(l.work, "peak")
	cmd := command(ctx, dir, append([]string{"/usr/bin/time", "--quiet", "--format=%M", "--output", peakFile}, argv...))
	start := time.Now()
	printed, err := cmd.CombinedOutput()
	wall := time.Since(start)
	if exit := new(exec.ExitError); err != nil && (!errors.As(err, &exit) || exit.ExitCode() != tolerated) {
		return measure{}, commandError(argv, err, printed)
	}
	peak, err := os.ReadFile(peakFile)
	if err != nil {
		return measure{}, err
	}
	kibibytes, err := strconv.ParseInt(string(bytes.TrimSpace(peak)), 10, 64)
	return measure{
		start: start, wall: wall, cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), memory: kibibytes << 10,
	}, err
}

// summarize takes the median of each figure that varies, the worst count of early
// requests, and the rest from the first run.
func summarize(runs []measure) measure {
	m := runs[0]
	m.wall = median(runs, func(m measure) time.Duration { return m.wall })
	m.cpu = median(runs, func(m measure) time.Duration { return m.cpu })
	m.firstRequest = median(runs, func(m measure) time.Duration { return m.firstRequest })
	m.memory = median(runs, func(m measure) int64 { return m.memory })
	m.databaseCPU = median(runs, func(m measure) time.Duration { return m.databaseCPU })
	m.refusals = median(runs, func(m measure) int { return m.refusals })
	m.meanOpen = median(runs, func(m measure) float64 { return m.meanOpen })
	m.mostServed = median(runs, func(m measure) time.Duration { return m.mostServed })
	for _, run := range runs {
		m.early = max(m.early, run.early)
		m.mostAtHost = max(m.mostAtHost, run.mostAtHost)
	}
	return m
}

func median[T ~int | ~int64 | ~float64](runs []measure, figure func(measure) T) T {
	sorted := slices.SortedFunc(slices.Values(runs), func(a, b measure) int { return cmp.Compare(figure(a), figure(b)) })
	return (figure(sorted[(len(runs)-1)/2]) + figure(sorted[len(runs)/2])) / 2
}

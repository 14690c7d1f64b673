// Command bench times crawl against its peers and prints the result as Markdown.
//
//	go run ./cmd/bench [-runs N] [-crawl PATH] [-dir DIR] [JOB...]
//
// Run it from the module's root on Debian or Ubuntu. It installs what the chosen
// jobs need, builds their inputs once into the user's cache folder, serves them
// on loopback, runs the sides in turn and checks that each did the whole job.
// It exits with 1 if a side failed; a missed target is only reported.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

type options struct {
	runs                int
	crawl, dir, scripts string
}

func main() {
	log.SetFlags(0)
	var opts options
	flag.IntVar(&opts.runs, "runs", 3, "runs of each side; the median counts")
	flag.StringVar(&opts.crawl, "crawl", "", "the crawl binary (default: build ./cmd/crawl)")
	flag.StringVar(&opts.dir, "dir", "/dev/shm", "the folder under which outputs are written")
	flag.StringVar(&opts.scripts, "scripts", "../shared/bench",
		"the folder with make-images, uneven-web and sharp-job.mjs")
	flag.Usage = usage
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if flag.Arg(0) == "child" {
		stop()
		err = runChild(flag.Args()[1:])
	} else {
		err = run(ctx, opts, flag.Args())
		stop()
	}
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func usage() {
	log.Print("usage: bench [flags] [JOB...]\n\nFlags:")
	flag.PrintDefaults()
	log.Print("\nJobs (default: up to extract, and js-shop to js-cases):")
	for _, j := range jobs() {
		log.Printf("  %-16s %s", j.name, j.title)
	}
}

// choose returns the named jobs, or those with peers for no names.
func choose(names []string) ([]job, error) {
	all := jobs()
	if len(names) == 0 {
		rendering := slices.DeleteFunc(renderJobs(), func(j job) bool { return j.name == "js-scale" })
		return slices.Concat(peerJobs(), everydayJobs(), rendering), nil
	}
	var chosen []job
	for _, name := range names {
		i := slices.IndexFunc(all, func(j job) bool { return j.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no job %q; -h lists them", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func run(ctx context.Context, opts options, names []string) error {
	if opts.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	l, err := openLab(ctx, opts)
	if err != nil {
		return err
	}
	defer l.close()
	versions, err := l.install(ctx, chosen)
	if err != nil {
		return err
	}
	if err := l.serve(ctx); err != nil {
		return err
	}
	method := fmt.Sprintf("%s. Runs of each side: %d, in turn; figures are medians. %s.", l.describe(ctx), opts.runs,
		versions)

	var contests []contest
	var failures []error
	for _, j := range chosen {
		c := l.hold(ctx, j)
		if ctx.Err() != nil {
			failures = append(failures, errors.New("interrupted"))
			break
		}
		contests = append(contests, c)
		for _, r := range c.results {
			failures = append(failures, r.err)
		}
	}
	fmt.Print(report(contests), "\n", method, "\n")
	return errors.Join(failures...)
}

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
	"example.com/crawl/storage/manifest"
)

// featureJobs time the jobs that have no peer, from the command and from the library,
// on a small and a large input.
func featureJobs() []job {
	type size struct {
		name, title string
		input       input
		needs       []tool
	}
	manuals := func(expect func([]manualPage) (workload, error)) []size {
		return []size{
			{
				"small", "the PostgreSQL manual", manual("postgresql", "/usr/share/doc/postgresql-doc-15/html", expect),
				[]tool{debian("postgresql-doc-15")},
			},
			{"large", "the Rust manual", manual("rust", "/usr/share/doc/rust-doc/html", expect), []tool{debian("rust-doc")}},
		}
	}
	samples := func(n int) input {
		return func(ctx context.Context, l *lab) (workload, error) {
			w, err := imageSet("web", n)(ctx, l)
			return workload{urls: w.urls, check: accounted(n)}, err
		}
	}
	const flags, keys = " --include $SITE* $SEED", " scope.include=$SITE* seeds=$SEED"
	var jobs []job
	for _, f := range []struct {
		name, title, profile, flags, keys string
		sizes                             []size
	}{
		{"markdown", "Markdown", "markdown", flags, keys, manuals(everyPage)},
		{"scrape", "Extraction", "$WORK/outline.yaml", flags, keys, manuals(everyPage)},
		{"mirror", "Mirror", "mirror", flags, keys, manuals(everyPage)},
		{"warc", "Site and WARC", "site", " --warc" + flags, " warc=true" + keys, manuals(everyPage)},
		{"check", "Link check", "check", flags, keys, manuals(everyPage)},
		{"refresh", "Refresh", "site", " --refresh" + flags, " refresh=true" + keys, manuals(everyPageAgain)},
		{"dataset", "Dataset", "dataset", " --allow-private $LIST", " http.allow_private=true seeds=$LIST", []size{
			{"small", "100 web images", samples(100), imageTools()}, {"large", "1,500 web images", samples(1500), imageTools()},
		}},
	} {
		for _, s := range f.sizes {
			jobs = append(jobs,
				job{name: f.name + "-" + s.name, title: f.title + ", " + s.title, input: s.input, needs: s.needs, sides: []side{
					{name: "command", command: "$CRAWL -q -o $OUT -p " + f.profile + f.flags, tolerated: 3},
					{name: "library", command: "$BENCH child job " + f.profile + " output=$OUT" + f.keys},
				}})
		}
	}
	return jobs
}

// runProfile runs a profile through the library, with settings written as key=value.
func runProfile(name string, settings []string) error {
	p, err := configs.Load(name)
	for i := 0; i < len(settings) && err == nil; i++ {
		key, value, _ := strings.Cut(settings[i], "=")
		err = p.Set(key, key, value)
	}
	if err == nil {
		_, err = crawler.Run(context.Background(), p)
	}
	return err
}

func everyPage(pages []manualPage) (workload, error) {
	return workload{check: accounted(len(pages))}, nil
}

// everyPageAgain is everyPage on a job that has been run once.
func everyPageAgain(pages []manualPage) (workload, error) {
	return workload{check: accounted(len(pages)), before: func(_ context.Context, cmd *exec.Cmd) error {
		err := cmd.Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 3 {
			return nil // some links are broken
		}
		return err
	}}, nil
}

// accounted expects the manifest to show at least n URLs that were fetched.
func accounted(n int) func(context.Context, string, *measure) error {
	return func(_ context.Context, out string, m *measure) error {
		file, err := os.Open(filepath.Join(out, manifest.Name))
		if err != nil {
			return err
		}
		defer file.Close()
		fetched := 0
		for lines := json.NewDecoder(bufio.NewReader(file)); lines.More(); {
			var line manifest.Line
			if err := lines.Decode(&line); err != nil {
				return err
			}
			if line.Status == manifest.Done {
				m.count++
			}
			if line.HTTPStatus == 200 || line.HTTPStatus == 304 {
				fetched++
			}
		}
		m.unit = "URLs done"
		if fetched < n {
			return fmt.Errorf("fetched %d URLs, not %d", fetched, n)
		}
		return nil
	}
}

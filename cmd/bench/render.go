package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/crawl/storage/manifest"
)

// jsSitesSeed decides the names, texts and links of the JavaScript sites.
const jsSitesSeed = "8147"

// pagesFile is where a peer writes its pages, in the form that the sites' scorer reads.
const pagesFile = "pages.jsonl"

// renderJobs gives the peers the selector to wait for. crawl is given none.
func renderJobs() []job {
	const (
		crawl      = "$CRAWL -q -o $OUT --assets=false --render "
		crawlee    = "node $WORK/js-peers/crawlee.mjs "
		playwright = "node $WORK/js-peers/playwright.mjs --concurrency 12 "
		shopReady  = "--wait #reviews,main>.MuiGrid-container "
		toFile     = "$SITE " + pagesFile
		listed     = crawl + "always --depth 0 -i $LIST"
	)
	needs := []tool{
		program("nodejs", "node"), program("npm", "npm"), program("chromium-headless-shell", "chromium-headless-shell"),
	}
	return []job{
		{
			name: "js-shop", title: "A React shop of 321 pages", input: jsSite("shop"), needs: needs,
			sides: []side{
				{name: "crawl", command: crawl + "auto $SITE"},
				{name: "Crawlee", command: crawlee + shopReady + toFile, target: 2.5},
				{name: "Playwright by hand", command: playwright + shopReady + toFile, target: 2},
			},
			goals: func(ours, _ measure) []goal {
				perPage := 1000 * ours.cpu.Seconds() / float64(ours.count)
				return []goal{atMost("CPU a page", "%.0f ms", perPage, 140), memoryGoal(ours, 1e9)}
			},
		}, {
			name: "js-news", title: "A news site, 30 of whose 311 pages need scripts", input: jsSite("news"), needs: needs,
			sides: []side{
				{name: "crawl", command: crawl + "auto $SITE"},
				{name: "adaptive Crawlee", command: crawlee + "--adaptive --wait article>p " + toFile, target: 3},
			},
		}, {
			name: "js-docs", title: "A docsify manual of 60 routes", input: jsSite("docs"), needs: needs,
			sides: []side{{name: "crawl", command: crawl + "auto $SITE"}},
		}, {
			name: "js-cases", title: "25 pages that are hard to render", input: jsSite("cases"), needs: needs,
			sides: []side{{name: "crawl", command: crawl + "always --scroll --click button $SITE"}},
		}, {
			name: "js-scale", title: "3,000 rendered pages", input: shopPages(3000), needs: needs,
			sides: []side{
				{name: "crawl", command: listed},
				{name: "crawl, 600 pages", command: listed, input: shopPages(600), target: 1 / 5.5},
			},
			goals: func(ours, fewer measure) []goal { return []goal{memoryGoal(ours, fewer.memory*115/100)} },
		},
	}
}

// jsSite is one of the sites that make-js-sites builds. Every page must come out complete.
func jsSite(name string) input {
	return func(ctx context.Context, l *lab) (workload, error) {
		sites, err := l.prepareJSSites(ctx)
		if err != nil {
			return workload{}, err
		}
		address, stop, err := serveJSSite(sites, name)
		check := func(ctx context.Context, out string, m *measure) error { return scorePages(ctx, sites, name, out, m) }
		return workload{site: address, check: check, close: stop, startsBrowser: true}, err
	}
}

// shopPages lists n addresses of the shop's front page, which differ in their queries.
func shopPages(n int) input {
	return func(ctx context.Context, l *lab) (workload, error) {
		w, err := jsSite("shop")(ctx, l)
		for i := range n {
			w.urls = append(w.urls, fmt.Sprintf("%s?n=%d", w.site, i))
		}
		w.check = func(_ context.Context, out string, m *measure) error {
			m.unit = "pages"
			err := eachSavedPage(out, func(_ string, html []byte) error {
				if bytes.Contains(html, []byte(`href="/category/`)) {
					m.count++
				}
				return nil
			})
			if err == nil && m.count != n {
				return fmt.Errorf("%d of %d pages are complete", m.count, n)
			}
			return err
		}
		return w, err
	}
}

// prepareJSSites returns the folder of the sites, and makes the peers' scripts ready in $WORK/js-peers.
func (l *lab) prepareJSSites(ctx context.Context) (string, error) {
	peers, err := l.cached("js-peers", func(dir string) error {
		if err := os.CopyFS(dir, os.DirFS(filepath.Join(l.scripts, "js-peers"))); err != nil {
			return err
		}
		_, err := output(ctx, "npm", "install", "--ignore-scripts", "--prefix", dir)
		return err
	})
	if err != nil {
		return "", err
	}
	if err := os.Symlink(peers, filepath.Join(l.work, "js-peers")); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return l.cached("js-sites-"+jsSitesSeed, func(dir string) error {
		_, err := output(ctx, filepath.Join(l.scripts, "js-sites", "make-js-sites"), dir, jsSitesSeed)
		return err
	})
}

// serveJSSite starts the sites' server, which prints a name and an address for each.
func serveJSSite(sites, name string) (address string, stop func(), err error) {
	cmd := exec.Command("node", filepath.Join(sites, "serve.mjs"), "--port", "0", "--latency", "30")
	printed, err := cmd.StdoutPipe()
	if err != nil {
		return "", nil, err
	}
	stop, err = background(cmd)
	if err != nil {
		return "", nil, err
	}
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if address, ok := strings.CutPrefix(lines.Text(), name+" "); ok {
			return address, stop, nil
		}
	}
	stop()
	return "", nil, fmt.Errorf("the server of the JavaScript sites did not serve %s", name)
}

// scorePages runs the sites' scorer, which fails unless every page is complete.
func scorePages(ctx context.Context, sites, name, out string, m *measure) error {
	pages := filepath.Join(out, pagesFile)
	if _, err := os.Stat(pages); err != nil {
		if err := writePagesFile(out); err != nil {
			return err
		}
	}
	printed, err := output(ctx, "node", filepath.Join(sites, "score.mjs"), name, pages)
	if err != nil {
		return err
	}
	var score struct{ Complete int }
	err = json.Unmarshal([]byte(printed), &score)
	m.count, m.unit = score.Complete, "complete pages"
	return err
}

// writePagesFile puts crawl's output in the form of the peers'.
func writePagesFile(out string) error {
	type page struct {
		URL  string `json:"url"`
		HTML string `json:"html"`
	}
	var pages bytes.Buffer
	encoder := json.NewEncoder(&pages)
	err := eachSavedPage(out, func(url string, html []byte) error { return encoder.Encode(page{url, string(html)}) })
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, pagesFile), pages.Bytes(), 0o644)
}

// eachSavedPage visits each URL of a crawl with its rendered copy or, if it has none, its file as served.
func eachSavedPage(out string, visit func(url string, html []byte) error) error {
	lines, err := os.ReadFile(filepath.Join(out, manifest.Name))
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(lines))
	for {
		var line manifest.Line
		if err := decoder.Decode(&line); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, file := range line.Outputs {
			if strings.HasPrefix(file.Path, "rendered/") {
				line.Path = file.Path
			}
		}
		if line.Path == "" {
			continue
		}
		html, err := os.ReadFile(filepath.Join(out, line.Path))
		if err != nil {
			return err
		}
		if err := visit(line.URL, html); err != nil {
			return err
		}
	}
}

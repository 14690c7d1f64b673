package crawler_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

const (
	version1     = "../testdata/state-v1"
	version1Site = "http://127.0.0.1:28417/"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// unpackJob returns a copy of one of the folders in the archive.
func unpackJob(t *testing.T, name string) string {
	packed, err := os.ReadFile(version1 + "/jobs.tar.gz")
	must(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	dir, archive := t.TempDir(), tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		must(t, err)
		if inJob, ok := strings.CutPrefix(header.Name, name+"/"); ok && header.Typeflag == tar.TypeReg {
			data, err := io.ReadAll(archive)
			file := filepath.Join(dir, inJob)
			must(t, errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, data, 0o666)))
		}
	}
}

// oldSite serves the site of the stored jobs, and notes each body that it sends.
type oldSite struct {
	mu   sync.Mutex
	sent []string
}

func (s *oldSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.Replace(path.Base(r.URL.Path), "/", "index.html", 1)
	body, err := os.ReadFile(version1 + "/site/" + name)
	if name == "last.bin" {
		body, err = make([]byte, 3<<20), nil
	}
	if err != nil {
		http.NotFound(w, r)
		return
	}
	etag := `"` + name + `"`
	w.Header().Set("Etag", etag)
	if r.Header.Get("If-None-Match") != etag {
		if r.Header.Get("Range") != "" {
			name += " (the rest)"
		}
		s.mu.Lock()
		s.sent = append(s.sent, name)
		s.mu.Unlock()
	}
	http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(body))
}

// run runs a job, and returns its summary and the bodies that it was sent.
func (s *oldSite) run(t *testing.T, p *configs.Profile) (crawler.Summary, string) {
	server := httptest.NewServer(s)
	defer server.Close()
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	s.sent = nil
	summary, err := crawler.Run(t.Context(), p, crawler.WithNetwork(nil, dial))
	must(t, err)
	return summary, strings.Join(s.sent, " ")
}

func TestJobsOfVersion1GoOnWithoutFetchingAgain(t *testing.T) {
	pages, rows := []string{version1Site}, []string{version1 + "/rows.csv"}
	for name, job := range map[string]struct {
		profile string
		seeds   []string
		done    int64
		// unfetched is what the killed job had yet to get, and makes a file that needs all of the job.
		unfetched, makes string
	}{
		"site": {"site", pages, 4, "last.html", "warc/*.warc.gz"},
		"download": {
			"download", []string{version1Site + "a.png", version1Site + "last.bin"}, 2, "last.bin (the rest)", "files/last.bin",
		},
		"images":   {"images", rows, 2, "last.png", "images/1600/*/last.*"},
		"dataset":  {"dataset", rows, 2, "last.png", "dataset/00000.tar"},
		"scrape":   {version1 + "/shop.yaml", pages, 3, "last.html", "items/product.jsonl"},
		"markdown": {"markdown", pages, 3, "last.html", "markdown/*/last.md"},
		"mirror":   {"mirror", pages, 4, "last.html", "mirror/*/last.html"},
		"check":    {"check", pages, 4, "", ""},
	} {
		for ending, unfetched := range map[string]string{"finished": "", "killed": job.unfetched} {
			t.Run(name+"-"+ending, func(t *testing.T) {
				t.Parallel()
				p, err := configs.Load(job.profile)
				must(t, err)
				p.Seeds, p.Output = job.seeds, unpackJob(t, name+"-"+ending)
				p.WARC, p.HTTP.AllowPrivate = name == "site", name == "dataset"
				if status, err := crawler.StatusOf(t.Context(), p); err != nil || status.Counts.Done == 0 {
					t.Errorf("before it goes on, its status is %+v, %v", status.Counts, err)
				}

				site := new(oldSite)
				if name == "check" {
					// A finished check asks for everything afresh.
					if summary, _ := site.run(t, p); summary.Counts.Done != job.done || len(summary.Shortfalls) > 0 {
						t.Errorf("going on gave %+v", summary)
					}
					return
				}
				summary, sent := site.run(t, p)
				if sent != unfetched || summary.Counts.Done != job.done || len(summary.Shortfalls) > 0 {
					t.Errorf("going on fetched %q, want %q: %+v", sent, unfetched, summary)
				}
				if made, _ := filepath.Glob(filepath.Join(p.Output, job.makes)); len(made) == 0 {
					t.Errorf("there is no %s", job.makes)
				}

				p.Refresh = true
				if name == "markdown" {
					// Its pages are so short that they may need rendering, and were not saved.
					if _, sent := site.run(t, p); !strings.Contains(sent, "index.html") {
						t.Errorf("the first refresh fetched %q", sent)
					}
				}
				summary, sent = site.run(t, p)
				if sent != "" || summary.Changes != (crawler.Changes{Unchanged: job.done}) {
					t.Errorf("a refresh fetched %q and found %+v", sent, summary.Changes)
				}
				if name == "scrape" && summary.Items[0].Count != 3 {
					t.Errorf("the items are %+v", summary.Items)
				}
			})
		}
	}
}

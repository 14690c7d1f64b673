//go:build unix

// Package cluster tests jobs that run on separate worker processes, and output to S3.
package cluster

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"image"
	"image/png"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/crawler"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/frontier/postgrestest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "24") // the tests mostly wait; the flag exists
	e2e.Main(m)
}

// rig is a working directory with a database.
type rig struct {
	*e2e.Dir
	t      testing.TB
	server *postgrestest.Server
	url    string
}

// commonServer serves the tests that do not stop their database, for as long as any of them runs.
var commonServer struct {
	sync.Mutex
	*postgrestest.Server
	users int
}

func newRig(t testing.TB) *rig {
	commonServer.Lock()
	defer commonServer.Unlock()
	if commonServer.users == 0 {
		commonServer.Server = postgrestest.LaunchOrSkip(t)
	}
	commonServer.users++
	t.Cleanup(func() {
		commonServer.Lock()
		defer commonServer.Unlock()
		commonServer.users--
		if commonServer.users == 0 {
			must(t, commonServer.Close())
		}
	})
	return newRigOn(t, commonServer.Server)
}

func newRigOn(t testing.TB, server *postgrestest.Server) *rig {
	r := &rig{Dir: e2e.NewDir(t), t: t, server: server, url: server.URL()}
	r.Env = []string{"WORKER=submitter", "PGCONNECT_TIMEOUT=60"} // a busy machine may take long to connect
	return r
}

// on returns a command's arguments with the database added.
func (r *rig) on(args ...string) []string { return append(slices.Clip(args), "--cluster", r.url) }

// worker starts a worker, in another directory, whose variable WORKER is name.
func (r *rig) worker(name string, args ...string) *e2e.Process {
	r.t.Helper()
	p := r.Command(r.on(append([]string{"worker"}, args...)...)...)
	p.Cmd.Dir, p.Cmd.Env = r.t.TempDir(), append(p.Cmd.Env, "WORKER="+name)
	return r.launch(p)
}

// launch starts a command, and kills it if it waits for longer than any test should.
func (r *rig) launch(p *e2e.Process) *e2e.Process {
	r.t.Helper()
	process := p.Start().Cmd.Process
	timer := time.AfterFunc(2*waitLimit, func() { _ = process.Kill() })
	r.t.Cleanup(func() { timer.Stop() })
	return p
}

func (r *rig) Start(args ...string) *e2e.Process { return r.launch(r.Command(args...)) }

func (r *rig) Run(code int, args ...string) *e2e.Process {
	r.t.Helper()
	return r.Start(args...).Expect(code)
}

// awaitStatus returns once crawl status shows what is wanted.
func (r *rig) awaitStatus(what string, wanted func(crawler.Status) bool) {
	r.t.Helper()
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(waitLimit); ; <-ticker.C {
		var status crawler.Status
		p := r.Start(r.on("status", "--json")...).Wait()
		if json.Unmarshal([]byte(p.Stdout), &status) == nil && wanted(status) {
			return
		}
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s:\n%s%s", what, p.Stdout, p.Stderr)
		}
	}
}

func signal(t testing.TB, p *e2e.Process, sig os.Signal) {
	t.Helper()
	must(t, p.Cmd.Process.Signal(sig))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// once fails the test unless got holds each of want exactly once, and nothing else.
func once(t testing.TB, what string, got, want []string) {
	t.Helper()
	balance := map[string]int{}
	for _, name := range got {
		balance[name]++
	}
	for _, name := range want {
		balance[name]--
	}
	for name, n := range balance {
		if n != 0 {
			t.Fatalf("%s: %d where %d are wanted; %s is off by %d", what, len(got), len(want), name, n)
		}
	}
}

// archived returns the URL of each response in a WARC file.
func archived(t testing.TB, file string) (urls []string) {
	t.Helper()
	unpacked, err := gzip.NewReader(strings.NewReader(file))
	must(t, err)
	text, err := io.ReadAll(unpacked)
	must(t, err)
	if !bytes.HasPrefix(text, []byte("WARC/1.1\r\nWARC-Type: warcinfo")) {
		t.Errorf("a WARC file begins with %.40q", text)
	}
	response := regexp.MustCompile(`WARC-Type: response\r\n(?:.+\r\n)*?WARC-Target-URI: (.*)\r\n`)
	for _, match := range response.FindAllSubmatch(text, -1) {
		urls = append(urls, string(match[1]))
	}
	return urls
}

// captions returns the caption of each sample in a shard that also has its picture.
func captions(t testing.TB, shard string) (texts []string) {
	t.Helper()
	pictures := 0
	for members := tar.NewReader(strings.NewReader(shard)); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		content, err := io.ReadAll(members)
		must(t, err)
		if strings.HasSuffix(header.Name, ".txt") {
			texts = append(texts, string(content))
		} else if strings.HasSuffix(header.Name, ".jpg") && len(content) > 0 {
			pictures++
		}
	}
	if pictures != len(texts) {
		t.Errorf("a shard has %d pictures and %d captions", pictures, len(texts))
	}
	return texts
}

// titles returns the title of each item.
func titles(t testing.TB, items string) (all []string) {
	t.Helper()
	for line := range strings.Lines(items) {
		var item struct{ Title string }
		must(t, json.Unmarshal([]byte(line), &item))
		all = append(all, item.Title)
	}
	return all
}

const titleRule = "extends: site\nextract:\n  - {name: page, each: body, fields: {title: h1}}\n"

func picture(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "image/png")
	_ = png.Encode(w, image.NewGray(image.Rect(0, 0, 40, 30))) // the client may have been killed
}

// awaitSeeded returns once a submitter has handed over all seeds of a job that is not stopped.
func (r *rig) awaitSeeded() {
	r.t.Helper()
	r.awaitOrders(`{"seeded":true}`)
}

func (r *rig) awaitOrders(want string) {
	r.t.Helper()
	r.awaitState(func(ctx context.Context, f *frontier.Frontier) bool {
		orders, _ := f.Note(ctx, "orders") // there may be no tables yet
		return orders == want
	})
}

// awaitTaken returns once a worker holds a URL.
func (r *rig) awaitTaken(url string) {
	r.t.Helper()
	r.awaitState(func(ctx context.Context, f *frontier.Frontier) bool {
		record, found, err := f.Find(ctx, url)
		must(r.t, err)
		return found && record.State == frontier.Taken
	})
}

// awaitSessions returns once the database knows of n workers, dead or alive.
func (r *rig) awaitSessions(n int) {
	r.t.Helper()
	r.awaitState(func(ctx context.Context, f *frontier.Frontier) bool {
		workers, err := f.Workers(ctx)
		return err == nil && len(workers) == n
	})
}

func (r *rig) awaitState(wanted func(context.Context, *frontier.Frontier) bool) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), waitLimit)
	defer cancel()
	db, err := frontier.OpenPostgres(ctx, r.url, frontier.PostgresOptions{})
	must(r.t, err)
	defer db.Close()
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for ; ; <-ticker.C {
		must(r.t, ctx.Err())
		if wanted(ctx, db.Frontier()) {
			return
		}
	}
}

package explain_test

import (
	"archive/tar"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// mendable answers /404/ and /500/ with that status until it is mended.
func mendable(t *testing.T, handle http.HandlerFunc) (s *site, mend func()) {
	var mended atomic.Bool
	return newSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !mended.Load() && strings.HasPrefix(r.URL.Path, "/404/"):
			w.WriteHeader(http.StatusNotFound)
		case !mended.Load() && strings.HasPrefix(r.URL.Path, "/500/"):
			w.WriteHeader(http.StatusInternalServerError)
		default:
			handle(w, r)
		}
	}), func() { mended.Store(true) }
}

func TestRetryByCauseAndHost(t *testing.T) {
	t.Parallel()
	d := e2e.NewDir(t)
	a, mendA := mendable(t, echo)
	b, mendB := mendable(t, echo)
	job := d.Command("-p", "download", "--files", "tree", "--retries", "0", "-")
	job.Cmd.Stdin = strings.NewReader(a.list("good", 2) + a.list("404", 2) + a.list("500", 1) + b.list("404", 1))
	job.Start().Expect(3).Says("crawl retry")
	mendA()
	mendB()

	d.Run(0, "retry", "--cause", "timeout").Says("Nothing to retry", "http-404 (3)")
	d.Run(3, "retry", "--cause", "http-404", "--host", strings.TrimPrefix(a.URL, "http://")).Says("Retrying 2 URLs")
	if got := []int{len(a.requests("/good")), len(a.requests("/404")), len(a.requests("/500")),
		len(b.requests("/"))}; !cmp.Equal(got, []int{2, 4, 1, 1}) {
		t.Errorf("requests: %v", got)
	}
	d.Run(0, "retry", "-j", "1").Says("Retrying 2 URLs", "1 at once")
	if files := d.Tree("files"); len(files) != 6 {
		t.Errorf("files: %v", files)
	}
	d.Run(0, "why", a.URL+"/500/5000").Says("HTTP 500", "attempt 2 succeeded")
	d.Run(0, "retry").Says("no URL has failed")
}

func TestRetryFollowsLinksAndUpdatesItems(t *testing.T) {
	t.Parallel()
	d := e2e.NewDir(t)
	s, mend := mendable(t, func(w http.ResponseWriter, r *http.Request) {
		next := map[string]string{"/": "/404/second", "/404/second": "/third", "/third": "/"}[r.URL.Path]
		page(w, "<h1>"+r.URL.Path+"</h1><a href="+next+">next</a>")
	})
	d.Write("job.yaml", "extends: scrape\nextract: [{name: title, fields: {text: h1}}]\n")
	d.Run(3, "-p", "job.yaml", s.URL)
	mend()
	d.Run(0, "retry")
	if items := d.Read("items/title.jsonl"); strings.Count(items, "\n") != 3 || len(s.requests("/")) != 4 {
		t.Errorf("after the requests %q the items are:\n%s", s.requests("/"), items)
	}
	d.Run(0, "-p", "job.yaml", s.URL).Says("already complete")
}

func TestRetryRepacksShardsWithoutTheList(t *testing.T) {
	t.Parallel()
	d := e2e.NewDir(t)
	s, mend := mendable(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(picture(64, 48)) })
	d.Write("rows.txt", s.list("good", 2)+s.list("404", 1))
	d.Start("-p", "dataset", "--allow-private", "rows.txt").Wait().Says("http-404")
	mend()
	if err := os.Remove(filepath.Join(d.Path, "rows.txt")); err != nil {
		t.Fatal(err)
	}
	d.Run(0, "retry")
	pictures := 0
	shard := tar.NewReader(strings.NewReader(d.Read("dataset/00000.tar")))
	for header, err := shard.Next(); err == nil; header, err = shard.Next() {
		if strings.HasSuffix(header.Name, ".jpg") {
			pictures++
		}
	}
	if pictures != 3 || len(s.requests("/good")) != 2 {
		t.Errorf("the shard has %d pictures after the requests %q", pictures, s.requests("/"))
	}
	if n := strings.Count(d.Read("report.html"), "data:image/jpeg"); n != 3 {
		t.Errorf("the report shows %d pictures", n)
	}
}

func TestRetryAsksForWithheldSecrets(t *testing.T) {
	t.Parallel()
	d := e2e.NewDir(t)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.Header.Get("X-Token") != "fresh" || password != "pass" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	d.Run(3, "-p", "download", "-H", "X-Token: stale", "--user", "me:pass", s.URL+"/file")
	d.Run(2, "retry").Says("never stored", "X-Token", "--user: <withheld>")
	d.Run(2, "retry", "-H", "x-token: fresh").Says("--user: <withheld>")
	d.Run(3, "retry", "--without-secrets")
	d.Run(2, "retry", "--user", "me:pass").Says("X-Token")
	d.Run(0, "retry", "-H", "X-Token: fresh", "--user", "me:pass")
}

func TestRetryKeepsASecretToOneOrigin(t *testing.T) {
	t.Parallel()
	d := e2e.NewDir(t)
	a, _ := mendable(t, echo)
	b, _ := mendable(t, echo)
	d.Run(3, "-p", "download", a.URL+"/404/a", b.URL+"/404/b")
	d.Run(2, "retry", "-H", "X-Token: secret").Says("several origins")
	d.Run(0, "status").Says("is complete")
}

//go:build unix

package cluster

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// bucket is a place on S3 for one test.
type bucket struct {
	t       *testing.T
	dir     *e2e.Dir
	client  *minio.Client
	name    string
	address string
	scratch string // the commands' temporary folder
}

const prefix = "jobs/one"

// newBucket gives the commands in dir a server in memory, or the one at $CRAWL_TEST_S3,
// a host and port that must take the key "crawl" with the secret "crawl-secret".
func newBucket(t *testing.T, dir *e2e.Dir) *bucket {
	store, puts := gofakes3.New(s3mem.New()).Server(), new(atomic.Int64)
	fake := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			switch puts.Add(1) { // a store has its bad moments
			case 3:
				panic(http.ErrAbortHandler)
			case 5:
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
		}
		store.ServeHTTP(w, r)
	}))
	t.Cleanup(fake.Close)
	endpoint := cmp.Or(os.Getenv("CRAWL_TEST_S3"), fake.Listener.Addr().String())
	client, err := minio.New(endpoint,
		&minio.Options{Creds: credentials.NewStaticV4("crawl", "crawl-secret", ""), Region: "us-east-1"})
	must(t, err)
	b := &bucket{t: t, dir: dir, client: client, name: strings.ToLower(rand.Text()), scratch: t.TempDir()}
	b.address = "s3://" + b.name + "/" + prefix
	must(t, client.MakeBucket(t.Context(), b.name, minio.MakeBucketOptions{}))
	dir.Env = append(dir.Env, "AWS_ENDPOINT_URL_S3=http://"+endpoint, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=crawl",
		"AWS_SECRET_ACCESS_KEY=crawl-secret",
		"AWS_SESSION_TOKEN=", "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_WEB_IDENTITY_TOKEN_FILE=",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=", "AWS_CONTAINER_CREDENTIALS_FULL_URI=", "TMPDIR="+b.scratch)
	return b
}

// download makes the default output folder a copy of the bucket.
func (b *bucket) download() {
	b.t.Helper()
	must(b.t, os.RemoveAll(filepath.Join(b.dir.Path, e2e.Out)))
	for object := range b.client.ListObjectsIter(b.t.Context(), b.name, minio.ListObjectsOptions{Recursive: true}) {
		must(b.t, object.Err)
		body, err := b.client.GetObject(b.t.Context(), b.name, object.Key, minio.GetObjectOptions{})
		must(b.t, err)
		content, err := io.ReadAll(body)
		must(b.t, cmp.Or(err, body.Close()))
		name, inside := strings.CutPrefix(object.Key, prefix+"/")
		if !inside {
			b.t.Errorf("%s is outside the prefix", object.Key)
		}
		b.dir.Write(filepath.Join(e2e.Out, name), string(content))
	}
}

// sums lists the files of an output that do not tell the time, each with its digest.
func sums(dir *e2e.Dir) (list []string) {
	for name, sum := range dir.Tree(".") {
		first, _, _ := strings.Cut(name, "/")
		if !slices.Contains([]string{".crawl", "warc", "report.html", "manifest.jsonl"}, first) {
			list = append(list, name+" "+sum)
		}
	}
	return list
}

func TestS3GetsWhatAFolderGets(t *testing.T) {
	t.Parallel()
	site := e2e.NewServer(t, e2e.Routes{
		"/": e2e.Serve("text/html",
			`<h1>home</h1><p><a href="a b+c%25/é.html?q=1">odd</a><a href="big.bin">big</a><img src="p.png">`),
		"*":      e2e.Serve("text/html", `<h1>odd</h1><p><a href="/">home</a>`),
		"/p.png": picture, "/robots.txt": e2e.Status(404),
		"/big.bin": e2e.Serve("application/octet-stream", strings.Repeat("0123456789abcdef", 1<<20+1)), // more than one part
	})
	folder, dir := e2e.NewDir(t), e2e.NewDir(t)
	b := newBucket(t, dir)
	args := []string{"-p", "job.yaml", "--markdown", "--warc", "--size", "16", "--keep-originals", site.URL + "/"}
	for _, d := range []*e2e.Dir{folder, dir} {
		d.Write("job.yaml", titleRule+"mirror: true\n")
	}
	folder.Run(0, args...)
	args = append(args, "-o", b.address)
	dir.Run(0, append(args, "--max-pages", "2")...).Says("Left")
	dir.Run(0, args...).Says(b.address + "/manifest.jsonl")
	b.download()
	once(t, "files", sums(dir), sums(folder))
	once(t, "WARC responses", archived(t, dir.Read("warc/crawl-00000.warc.gz")+dir.Read("warc/crawl-00001.warc.gz")),
		archived(t, folder.Read("warc/crawl-00000.warc.gz")))
	if _, err := os.Stat(filepath.Join(dir.Path, e2e.Out, ".crawl")); err == nil {
		t.Error("a job on one machine keeps files of its own in the bucket")
	}

	requests := len(site.Targets())
	dir.Run(0, args...).Says("complete")
	dir.Run(0, append(args, "--size", "8")...) // from the originals in the bucket
	dir.Run(0, "status", "-o", b.address).Says("complete")
	dir.Run(0, "report", "-o", b.address)
	b.download()
	if len(dir.Tree("images/8")) != 1 || len(site.Targets()) != requests {
		t.Errorf("another size took the requests %v and made %v", site.Targets()[requests:], dir.Tree("images"))
	}

	dir.Run(2, append(args, "--state", "elsewhere")...).Says("manifest.jsonl exists")
	dir.Run(2, append(args, "-o", b.address+"2", "--state",
		filepath.Join("crawl-state", b.name, prefix))...).Says("whose output is " + b.address)
}

func TestDatasetOnS3(t *testing.T) {
	t.Parallel()
	site, dir := newFarm(t, 1, 0, picture), e2e.NewDir(t)
	b := newBucket(t, dir)
	dir.Write("rows.csv", fmt.Sprintf("url,caption\n%s/a.png,a\n%[1]s/b.png,b\n", site.origins[0]))
	dir.Run(0, "-p", "dataset", "--allow-private", "--caption-column", "caption", "-o", b.address, "--state", "state",
		"rows.csv")
	b.download()
	once(t, "samples", captions(t, dir.Read("dataset/00000.tar")), []string{"a", "b"})
}

func TestS3MistakesComeBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	site, dir := newFarm(t, 1, 0, picture), e2e.NewDir(t)
	b := newBucket(t, dir)
	dir.Run(1, "-o", "s3://no-such-bucket/x", site.origins[0]).Says("s3://no-such-bucket/x", "NoSuchBucket")
	for _, address := range []string{"s3://crawl:hunter2@bucket/x", "s3://crawl:hunter2/2@bucket/x"} {
		if p := dir.Run(2, "-o", address, site.origins[0]).Says("s3://bucket/prefix"); strings.Contains(p.Stderr, "hunter2") {
			t.Errorf("the secret is shown: %s", p.Stderr)
		}
	}
	dir.Env = append(dir.Env, "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=", "AWS_ACCESS_KEY=", "AWS_SECRET_KEY=")
	dir.Run(1, "-o", b.address, site.origins[0]).Says("AWS_ACCESS_KEY_ID")
	dir.Env = append(dir.Env, "AWS_ENDPOINT_URL_S3=127.0.0.1:1")
	dir.Run(2, "-o", b.address, site.origins[0]).Says("AWS_ENDPOINT_URL")
	if left, _ := os.ReadDir(dir.Path); len(left) > 0 || site.requests > 0 {
		t.Errorf("there were %d requests, and the folder holds %v", site.requests, left)
	}
}

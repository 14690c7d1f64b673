package download_test

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// signing returns a site that redirects to another with a signature, and that other. Serving
// a request makes every signature given so far expire.
func signing(t *testing.T, serve http.HandlerFunc) (front, store *e2e.Server) {
	var current atomic.Int64
	store = e2e.NewServer(t, e2e.Routes{"*": func(w http.ResponseWriter, r *http.Request) {
		if signature, _ := strconv.ParseInt(r.FormValue("sig"), 10, 64); current.CompareAndSwap(signature, signature+1) {
			serve(w, r)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	}})
	return e2e.NewServer(t, e2e.Routes{"*": func(w http.ResponseWriter, r *http.Request) {
		e2e.Redirect(fmt.Sprintf("%s/%d%s.iso?sig=%[2]d", store.URL, current.Load(), r.URL.Path))(w, r)
	}}), store
}

func TestADownloadContinuesBehindAURLThatIsSignedAnewEachTime(t *testing.T) {
	t.Parallel()
	content, d := noise(2, 3_500_000), e2e.NewDir(t)
	front, store := signing(t, cut(1_000_000, file(content)))
	d.Run(0, "-p", "download", "--allow-private", "--retries", "0", front.URL+"/disk")
	name := d.Saved(front.URL+"/disk", content)
	if name != "files/disk.iso" || ranges(store.Hits("/")) != ",1000000-,2000000-,3000000-" ||
		ranges(front.Hits("/")) != ",,," {
		t.Errorf("%s came in the ranges %s, by way of %s", name, ranges(store.Hits("/")), ranges(front.Hits("/")))
	}
}

func TestASignatureThatExpiresBetweenRunsIsRenewed(t *testing.T) {
	t.Parallel()
	gate, d := e2e.NewGate(), e2e.NewDir(t)
	front, _ := signing(t, gate.Before(e2e.Serve("", "disk")))
	args := []string{"-p", "download", "--allow-private", "--retries", "0", front.URL + "/disk"}
	for range 5 {
		p := d.Start(args...)
		<-gate.Arrived
		p.Kill()
	}
	gate.Open()
	d.Run(0, args...)
	d.Saved(front.URL+"/disk", "disk")
}

func TestSignaturesThatExpireInTheQueueAreRenewed(t *testing.T) {
	t.Parallel()
	front, _ := signing(t, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(1100 * time.Millisecond) // a signature is taken to last a second
		e2e.Echo(w, r)
	})
	d := e2e.NewDir(t)
	d.Write("urls.txt", front.List("/%d", 4))
	d.Run(0, "-p", "download", "--allow-private", "--per-host", "1", "urls.txt")
	holds(t, d, "0.iso", "1.iso", "2.iso", "3.iso")
}

func TestARefusalOfAFreshSignatureIsBelieved(t *testing.T) {
	t.Parallel()
	front, store := signing(t, e2e.Status(http.StatusForbidden))
	d := e2e.NewDir(t)
	d.Run(3, "-p", "download", "--allow-private", front.URL+"/disk")
	d.Ended(front.URL+"/disk", "failed http-403", "after a redirect")
	if n := len(store.Targets()); n != 2 {
		t.Errorf("%d requests", n)
	}
}

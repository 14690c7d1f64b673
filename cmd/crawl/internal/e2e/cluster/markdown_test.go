//go:build unix

package cluster

import (
	"slices"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestMarkdownCopiesOfAClusterOnS3(t *testing.T) {
	t.Parallel()
	site := e2e.NewSite(t, e2e.Pages{
		"/":       "<main>Home</main><nav>" + e2e.Anchors("a.html", "a", "bb"),
		"/a.html": "<p>one", "/a": "<p>one", "/bb": "<p>one",
	})
	folder, r := e2e.NewDir(t), newRig(t)
	b := newBucket(t, r.Dir)
	defer r.worker("a", "--stay").Kill()
	for _, flags := range [][]string{nil, {"--refresh", "--keep-previous=false"}} {
		args := slices.Concat([]string{"-p", "markdown", site.URL + "/"}, flags)
		folder.Run(0, args...)
		r.Run(0, r.on(append(args, "-o", b.address)...)...)
		b.download()
		once(t, "files", sums(r.Dir), sums(folder))
		site.Set(e2e.Pages{"/a": "<p>one, two"}) // so that one of its copies needs a file again
	}
}

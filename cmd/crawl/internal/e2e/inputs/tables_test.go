// Package inputs tests tables, lists and folders as seeds, through the command.
package inputs

import (
	"fmt"
	"image"
	_ "image/jpeg"
	"maps"
	"slices"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/cmd/crawl/internal/e2e/gallery"
	"example.com/crawl/storage/manifest"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// job runs on a server whose pictures /11.jpg to /19.jpg are as wide as their names say.
type job struct {
	*e2e.Dir
	t      *testing.T
	server *gallery.Server
}

func start(t *testing.T) *job {
	t.Parallel()
	j := &job{Dir: e2e.NewDir(t), t: t, server: gallery.New(t)}
	for width := 11; width < 20; width++ {
		j.server.Put(fmt.Sprintf("/%d.jpg", width), gallery.JPEG(width, 10, width))
	}
	return j
}

// input writes a file, with the server's URL in place of each @.
func (j *job) input(name, text string) { j.Write(name, strings.ReplaceAll(text, "@", j.server.URL)) }

// expect checks the pictures in a folder, given as "name:width".
func (j *job) expect(folder, want string) {
	j.t.Helper()
	var got []string
	for _, name := range slices.Sorted(maps.Keys(j.Tree(folder))) {
		config, _, _ := image.DecodeConfig(strings.NewReader(j.Read(folder + "/" + name)))
		got = append(got, fmt.Sprintf("%s:%d", name, config.Width))
	}
	e2e.Equal(j.t, folder, strings.Join(got, " "), want)
}

func TestATableIsTheTruthForItsRows(t *testing.T) {
	j := start(t)
	run := func(code int, rows string) {
		t.Helper()
		j.input("t.csv", "sku,url\n"+rows)
		j.Run(code, "-p", "images", "--retries", "0", "--name", "{sku}", "t.csv")
	}
	run(3, "A,@/11.jpg\nB,@/typo.jpg\nC,@/12.jpg\nD,@/13.jpg\nE,@/14.jpg\nF,no url\nG,@/14.jpg\nH,\n")
	typo := j.Manifest()[j.server.URL+"/typo.jpg"]
	e2e.Equal(t, "the failed row", typo.Rows, []manifest.Row{{Input: "t.csv", Line: 3, Name: "B"}})
	j.Ended(typo.URL, "failed http-404", "t.csv line 3: B: ")
	j.Ended("no url", "failed bad-input", "t.csv line 7: F: ")
	j.server.Hits()

	// A and B are corrected, C and D swap, and E and F go.
	run(0, "A,@/15.jpg\nB,@/16.jpg\nC,@/13.jpg\nD,@/12.jpg\nG,@/14.jpg\n")
	j.expect("images/1600", "A.jpg:15 B.jpg:16 C.jpg:13 D.jpg:12 G.jpg:14")
	j.expect("previous/images/1600", "A.jpg:11 C.jpg:12 D.jpg:13 E.jpg:14")
	e2e.Equal(t, "URLs in the manifest", len(j.Manifest()), 5)
	e2e.Equal(t, "requests for the row that stayed", j.server.Hits()["/14.jpg"], 0)

	run(3, "A,@/11.jpg\nA,@/17.jpg\nF,no url\n")
	run(0, "A,@/17.jpg\n")
	j.expect("images/1600", "A.jpg:17")

	run(0, "") // An export that failed takes nothing away.
	j.expect("images/1600", "A.jpg:17")
}

func TestACorrectedTableUnderANewNameTakesOverItsNames(t *testing.T) {
	j := start(t)
	run := func(code int, args ...string) {
		t.Helper()
		j.Run(code, append([]string{"-p", "images", "--retries", "0", "--name", "{sku}"}, args...)...)
	}
	j.input("v1.csv", "sku,url\nA,@/11.jpg\nB,@/typo.jpg\nC,@/12.jpg\nD,@/13.jpg\n")
	j.input("v2.csv", "sku,url\nA,@/11.jpg\nB,@/14.jpg\nC,@/12.jpg\n")
	j.input("v3.csv", "sku,url\nA,@/15.jpg\nB,@/14.jpg\n")
	run(3, "v1.csv")
	run(0, "v2.csv")
	run(0, "v3.csv")
	j.expect("images/1600", "A.jpg:15 B.jpg:14 C.jpg:12 D.jpg:13")
	j.expect("previous/images/1600", "A.jpg:11")
	run(0, "v2.csv")
	j.expect("images/1600", "A.jpg:11 B.jpg:14 C.jpg:12 D.jpg:13")

	run(0, "v2.csv", "v3.csv") // Given together, neither corrects the other.
	e2e.Equal(t, "pictures", len(j.Tree("images/1600")), 5)
}

func TestNamesThatAreAlikeByChanceReplaceNothing(t *testing.T) {
	j := start(t)
	for _, width := range []string{"11", "12"} {
		j.input(width+".csv", "sku,url\nA,@/"+width+".jpg\n")
		j.Run(0, "-p", "images", "--name", "{row}", width+".csv")
	}
	e2e.Equal(t, "pictures", len(j.Tree("images/1600")), 2)
}

// A proxy stands in for both services.
func TestShareLinksAreNotBoundByRobotsTxt(t *testing.T) {
	j := start(t)
	proxy := e2e.NewServer(t, e2e.Routes{
		"/robots.txt": e2e.Serve("text/plain", "User-agent: *\nDisallow: /\n"),
		"/s/x/a.jpg":  e2e.Redirect("http://files.test/a.jpg"),
		"*":           gallery.File(gallery.JPEG(12, 10, 1)),
	})
	j.Write("l.txt", "http://www.dropbox.com/s/x/a.jpg?dl=0\nhttp://drive.google.com/file/d/1a/view\n"+
		"http://www.dropbox.com/13.jpg\n")
	j.Command("-p", "images", "--proxy", proxy.URL, "--allow-private", "l.txt").Start().Wait()
	e2e.Equal(t, "pictures", len(j.Tree("images/1600")), 2)
	j.Ended("http://www.dropbox.com/13.jpg", "skipped robots")
}

func TestOtherNamesForATableAddToTheJob(t *testing.T) {
	j := start(t)
	j.input("t.csv", "sku,front,back\nA,@/11.jpg,@/12.jpg\n")
	j.Run(0, "-p", "images", "--url-column", "front", "--name", "{sku}", "t.csv")
	j.Run(0, "-p", "images", "--url-column", "back", "--name", "{sku}-back", "t.csv")
	j.expect("images/1600", "A-back.jpg:12 A.jpg:11")
}

func TestAListKeepsItsDownloadsAndFollowsCorrections(t *testing.T) {
	j := start(t)
	j.input("l.txt", "@/11.jpg\n out=b.jpg\n@/12.jpg\n out=c.jpg\n@/13.jpg\n@/typo\n header Cookie: s3cret\n")
	first := j.Run(3, "-p", "download", "--retries", "0", "l.txt")
	if strings.Contains(first.Stdout+first.Stderr+j.Read("manifest.jsonl")+j.Read("report.html"), "s3cret") {
		t.Error("the mistyped header has been quoted")
	}
	j.input("l.txt", "@/14.jpg\n out=c.jpg\n@/11.jpg\n out=b.jpg\n@/11.jpg\n out=a.jpg\n")
	j.Run(0, "-p", "download", "l.txt")
	j.expect("files", "13.jpg:13 a.jpg:11 b.jpg:11 c.jpg:14")
	j.expect("previous/files", "c.jpg:12")
}

func TestSeveralURLsToARowAndAPageInPlaceOfOne(t *testing.T) {
	j := start(t)
	j.server.Handle("/share", e2e.Serve("text/html", "<img src=/19.jpg>"))
	j.input("t.csv", "sku,a,b\nA,@/11.jpg,\"@/12.jpg\n@/13.jpg\"\nB,,@/share\n")
	j.Write("job.yaml", "extends: images\ninput: {url_column: [a, b], name: '{sku}-{n}'}\n")
	j.Run(3, "-p", "job.yaml", "t.csv").Says("t.csv line 4: B-1: ")
	j.expect("images/1600", "A-1.jpg:11 A-2.jpg:12 A-3.jpg:13")
}

func TestAThumbnailLeadsToItsPictureAnywhereOnTheSite(t *testing.T) {
	j := start(t)
	page := j.server.Handle("/album/", e2e.Serve("text/html",
		`<a href=/19.jpg><img src=/11.jpg></a><a href=/blog/>blog</a>`))
	j.Run(0, "-p", "images", "--depth", "1", page)
	hits := j.server.Hits()
	e2e.Equal(t, "requests", []int{hits["/11.jpg"], hits["/19.jpg"], hits["/blog/"]}, []int{1, 1, 0})
}

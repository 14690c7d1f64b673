package download_test

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func holds(t *testing.T, d *e2e.Dir, names ...string) {
	t.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(names)), slices.Sorted(maps.Keys(d.Tree("files")))); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func TestNames(t *testing.T) {
	t.Parallel()
	named := func(disposition string) http.HandlerFunc {
		return e2e.Serve("", disposition, "Content-Disposition", disposition)
	}
	s := e2e.NewServer(t, e2e.Routes{
		"/d0": named(`attachment; filename="kit.tgz";`),
		"/d1": named(`attachment; filename="rates.txt"; filename*=UTF-8''%E2%82%AC%20rates.txt`),
		"/d2": named(`attachment; filename="../../up/last.txt"`),
		"/d3": named(`attachment; filename=".."`),
		"/d4": named(`attachment; filename="ignored.txt"`),
		"/":   e2e.Links("/never"),
		"*":   file("dated"),
	})
	d := e2e.NewDir(t)
	d.Write("urls.txt", s.List("/d%d", 5)+strings.ReplaceAll(`  out=chosen.txt
@/
@/a%20b.zip?token=1
@/escape
  out=../../x
@/root
  dir=/etc
@/both.bin
  dir=isos/new
  out=current.iso
@/both.bin
  out=again.iso
`, "@", s.URL))
	d.Run(0, "-p", "download", "urls.txt")
	holds(t, d, "kit.tgz", "€ rates.txt", "last.txt", "d3", "chosen.txt", "index.html", "a b.zip", "x", "etc/root",
		"isos/new/current.iso", "again.iso")
	if info, err := os.Stat(filepath.Join(d.Path, e2e.Out, "files/x")); err != nil || !info.ModTime().Equal(modified()) {
		t.Errorf("the file is %v, %v", info, err)
	}
	if n := len(s.Hits("/robots.txt")) + len(s.Hits("/never")); n > 0 {
		t.Errorf("%d requests were not in the list", n)
	}
}

func TestTheFirstInTheListGetsAContestedNameWhicheverIsFaster(t *testing.T) {
	t.Parallel()
	s := e2e.NewServer(t, e2e.Routes{"*": e2e.Echo})
	var names []string
	for _, priority := range []string{"1", "-1"} {
		d := e2e.NewDir(t)
		d.Write("urls.txt", s.List("/%d/a.jpg", 2)+"  priority="+priority+"\n")
		d.Run(0, "-p", "download", "-j", "1", "urls.txt")
		names = append(names, d.Saved(s.URL+"/0/a.jpg", "/0/a.jpg"), d.Saved(s.URL+"/1/a.jpg", "/1/a.jpg"))
	}
	if names[0] != "files/a.jpg" || !slices.Equal(names[:2], names[2:]) {
		t.Errorf("the names in two runs are %v", names)
	}
}

func TestForeignFilesAreNeverOverwritten(t *testing.T) {
	t.Parallel()
	s, d := e2e.NewServer(t,
		e2e.Routes{"*": e2e.InTurn(e2e.Echo, e2e.Echo, e2e.Echo, e2e.Serve("", "newer"))}), e2e.NewDir(t)
	foreign := []string{"files/a.txt", "files/folder/inside", "files/in-the-way"}
	for _, name := range foreign {
		d.Write(e2e.Out+"/"+name, "mine")
	}
	d.Write("urls.txt", s.URL+"/a.txt\n"+s.URL+"/folder\n"+s.URL+"/c\n  dir=in-the-way\n")
	d.Run(0, "-p", "download", "urls.txt")
	d.Saved(s.URL+"/c", "/c")
	name := d.Saved(s.URL+"/a.txt", "/a.txt")
	d.Run(0, "-p", "download", "--refresh", "--accept-changes", "urls.txt") // all three now say the same
	if again := d.Saved(s.URL+"/a.txt", "newer"); again != name || len(d.Tree("files")) != 6 {
		t.Errorf("%s became %s among %v", name, again, d.Tree("files"))
	}
	for _, name := range foreign {
		if d.Read(name) != "mine" {
			t.Errorf("%s was overwritten", name)
		}
	}
}

func TestMirrorsChecksumsAndOptions(t *testing.T) {
	t.Parallel()
	s := e2e.NewServer(t, e2e.Routes{
		"/good": e2e.Serve("", "right"), "/wrong": e2e.Serve("", "wrong"), "/busy": e2e.Status(500), "/echo": e2e.Echo,
	})
	mirror, d := e2e.NewServer(t, e2e.Routes{"*": e2e.Serve("", "right")}), e2e.NewDir(t)
	d.Write("urls.txt", strings.NewReplacer("@", s.URL, "MIRROR", mirror.URL, "SUM",
		fmt.Sprintf("checksum=md5=%x", md5.Sum([]byte("right")))).Replace(`
@/gone	@/busy	MIRROR/other-name
  header=X-Key: for-the-first
@/wrong	MIRROR/2
  SUM
@/good
  SUM
  split=4
@/wrong?alone
  out=never
  SUM
@/echo
  no-such-option=2
`))
	d.Run(3, "-p", "download", "urls.txt").Says("split", "no-such-option")
	for _, target := range []string{"/gone", "/wrong", "/good"} {
		d.Saved(s.URL+target, "right")
	}
	d.Ended(s.URL+"/wrong?alone", "failed checksum")
	holds(t, d, "gone", "wrong", "good")
	own, others := s.Hits("/gone")[0].Header.Get("X-Key"), mirror.Hits("/other")[0].Header.Get("X-Key")
	if own != "for-the-first" || others != "" {
		t.Errorf("the URL got the header %q and its mirror %q", own, others)
	}
}

func TestAMirrorStandsInForAHostThatIsDown(t *testing.T) {
	t.Parallel()
	down, mirror, d := e2e.RefusingURL(t), e2e.NewServer(t, e2e.Routes{"*": e2e.Echo}), e2e.NewDir(t)
	d.Write("urls.txt", down+"/a\t"+mirror.URL+"/a\n")
	d.Run(0, "-p", "download", "urls.txt")
	d.Saved(down+"/a", "/a")
}

func TestAPassingFailureIsRetriedThoughTheLastMirrorIsGone(t *testing.T) {
	t.Parallel()
	s, d := e2e.NewServer(t, e2e.Routes{"/a": e2e.InTurn(e2e.Status(500), e2e.Echo), "/b": e2e.Status(500)}), e2e.NewDir(t)
	d.Write("urls.txt", strings.ReplaceAll("@/a\t@/no-a\n@/b\t@/no-b\n@/c\t@/no-c\n", "@", s.URL))
	d.Run(3, "-p", "download", "--retries", "1", "urls.txt")
	d.Saved(s.URL+"/a", "/a")
	e2e.Equal(t, "requests", s.Asked(), "/a /a /b /b /c /no-a /no-b /no-b /no-c")
}

func TestAChecksumFile(t *testing.T) {
	t.Parallel()
	s, d := e2e.NewServer(t, e2e.Routes{"*": e2e.Echo}), e2e.NewDir(t)
	sums := func(second string) {
		d.Write("SHA256SUMS",
			fmt.Sprintf("%x *0.iso\r\n%x  ./1.iso\r\n", sha256.Sum256([]byte("/0.iso")), sha256.Sum256([]byte(second))))
	}
	sums("other")
	d.Write("urls.txt", s.List("/%d.iso", 3))
	d.Run(3, "-p", "download", "--checksums", "SHA256SUMS", "urls.txt").Says("does not list 2.iso")
	d.Ended(s.URL+"/1.iso", "failed checksum")
	holds(t, d, "0.iso", "2.iso")

	sums("/1.iso")
	d.Run(0, "-p", "download", "--checksums", "SHA256SUMS", "urls.txt")
	holds(t, d, "0.iso", "1.iso", "2.iso")
	if n := len(s.Targets()); n != 4 {
		t.Errorf("%d requests", n)
	}
}

// Package images tests the image step through the command.
package images

import (
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg"
	_ "image/png"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/gen2brain/avif"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	_ "golang.org/x/image/webp"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/cmd/crawl/internal/e2e/gallery"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func start(t *testing.T) (*gallery.Server, *e2e.Dir) {
	t.Parallel()
	return gallery.New(t), e2e.NewDir(t)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectPictures checks all that is under images/, each given as "NAME FORMAT WxH" with the
// server's folder left out, and that the manifest says the same.
func expectPictures(t *testing.T, s *gallery.Server, d *e2e.Dir, want ...string) {
	t.Helper()
	describe := func(name, format string, width, height int) string {
		name = strings.Replace(strings.TrimPrefix(name, "images/"), s.Host+"/", "", 1)
		return fmt.Sprintf("%s %s %dx%d", name, format, width, height)
	}
	var found, listed []string
	for name := range d.Tree("images") {
		config, format, err := image.DecodeConfig(strings.NewReader(d.Read("images/" + name)))
		if path.Ext(name) == ".svg" {
			format = "svg"
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		found = append(found, describe(name, format, config.Width, config.Height))
	}
	for _, line := range d.Manifest() {
		for _, output := range line.Outputs {
			listed = append(listed, describe(output.Path, output.Format, output.Width, output.Height))
			equal(t, "bytes of "+output.Path, output.Bytes, int64(len(d.Read(output.Path))))
		}
	}
	slices.Sort(want)
	equal(t, "files", slices.Sorted(slices.Values(found)), want)
	equal(t, "manifest", slices.Sorted(slices.Values(listed)), want)
}

func TestFitsAndFormats(t *testing.T) {
	for args, want := range map[string]string{
		"":                                      "1600/a.jpg jpeg 300x200",
		"--size none":                           "full/a.jpg jpeg 300x200",
		"--size 100":                            "100/a.jpg jpeg 100x67",
		"--size 600 --enlarge":                  "600/a.jpg jpeg 600x400",
		"--size 40x80 --fit cover --format png": "40x80/a.png png 40x80",
		"--size 64 --fit pad --format webp":     "64/a.webp webp 64x64",
		"--size 40 --fit short-side --format avif": "40/a.avif avif 60x40",
	} {
		t.Run(args, func(t *testing.T) {
			s, d := start(t)
			d.Run(0, append(strings.Fields(args), "-p", "images", s.Put("/a.jpg", gallery.JPEG(300, 200, 1)))...)
			expectPictures(t, s, d, want)
		})
	}
}

func TestBytesDecideTheFormatAndTransparencyStays(t *testing.T) {
	s, d := start(t)
	holed := gallery.Picture(80, 40, 1)
	holed.SetNRGBA(0, 0, color.NRGBA{})
	d.Run(0, "-p", "images", s.Put("/wrong.jpg", gallery.PNG(holed)), s.Put("/photo", gallery.JPEG(80, 40, 1)))
	expectPictures(t, s, d, "1600/wrong.png png 80x40", "1600/photo.jpg jpeg 80x40")
	m, _, err := image.Decode(strings.NewReader(d.Read("images/1600/" + s.Host + "/wrong.png")))
	if err != nil {
		t.Fatal(err)
	}
	_, _, _, alpha := m.At(0, 0).RGBA()
	equal(t, "alpha", alpha, 0)
}

func TestTableNamesOutputs(t *testing.T) {
	s, d := start(t)
	a, b := s.Put("/a.jpg", gallery.JPEG(120, 60, 1)), s.Put("/b.jpg", gallery.JPEG(60, 120, 2))
	d.Write("shop.csv", fmt.Sprintf("\ufeffSKU;Image URL\r\n007;%s\r\nv1.5;%[1]s\r\n\"B 2\";%s\r\n;\r\n", a, b))
	d.Run(0, "-p", "images", "--size", "40,20", "--name", "{SKU}-{size}", "shop.csv")
	expectPictures(t, s, d, "007-40.jpg jpeg 40x20", "007-20.jpg jpeg 20x10", "v1.5-40.jpg jpeg 40x20",
		"v1.5-20.jpg jpeg 20x10",
		"B 2-40.jpg jpeg 20x40", "B 2-20.jpg jpeg 10x20")
	equal(t, "requests", s.Hits(), map[string]int{"/a.jpg": 1, "/b.jpg": 1})
}

func TestFirstRowWinsAClashThatIsReported(t *testing.T) {
	s, d := start(t)
	// The first row is answered last.
	gate := e2e.NewGate()
	first, second := s.Handle("/a.jpg", gate.Before(gallery.File(gallery.JPEG(120, 60, 1)))),
		s.Put("/b.jpg", gallery.JPEG(60, 120, 2))
	s.Watch(func(path string) {
		if path == "/b.jpg" {
			gate.Open()
		}
	})
	d.Write("shop.csv", fmt.Sprintf("sku,url\nsame,%s\nSAME,%s\n", first, second))
	d.Run(0, "-p", "images", "--size", "40", "--name", "{sku}", "shop.csv").Says("name clash", second)
	equal(t, "the first row's name", d.Manifest()[first].Outputs[0].Path, "images/40/same.jpg")
	expectPictures(t, s, d, "40/same.jpg jpeg 40x20", "40/"+path.Base(d.Manifest()[second].Outputs[0].Path)+" jpeg 20x40")
}

func TestPicturesOfAPage(t *testing.T) {
	s, d := start(t)
	for _, name := range []string{"small", "large", "source", "fallback", "lazy", "social", "deep"} {
		s.Put("/"+name+".jpg", gallery.JPEG(30, 20, len(name)))
	}
	s.Put("/logo.svg", `<svg xmlns="http://www.w3.org/2000/svg"/>`)
	s.Put("/next.html", `<img src=deep.jpg>`)
	page := s.Put("/page.html", `<meta property=og:image content=social.jpg><link rel=stylesheet href=style.css>
		<img src=small.jpg srcset="small.jpg 300w, large.jpg 900w"><img src=logo.svg><a href=next.html>Next</a>
		<picture><source srcset="source.jpg 2x"><img src=fallback.jpg></picture>
		<img src="data:image/gif;base64,R0lGODlhAQABAAAAACw=" data-src=lazy.jpg>`)
	want := []string{"1600/large.jpg jpeg 30x20", "1600/source.jpg jpeg 30x20", "1600/lazy.jpg jpeg 30x20",
		"1600/social.jpg jpeg 30x20", "1600/logo.svg svg 0x0"}
	d.Run(0, "-p", "images", page)
	expectPictures(t, s, d, want...)
	equal(t, "requests", slices.Sorted(maps.Keys(s.Hits())),
		[]string{"/large.jpg", "/lazy.jpg", "/logo.svg", "/page.html", "/social.jpg", "/source.jpg"})

	d.Run(0, "-p", "images", "--depth", "1", page)
	expectPictures(t, s, d, append(want, "1600/deep.jpg jpeg 30x20")...)
	equal(t, "requests for a finished picture", s.Hits()["/large.jpg"], 0)
}

func TestTargetBytes(t *testing.T) {
	s, d := start(t)
	photo := s.Put("/a.jpg", gallery.JPEG(300, 200, 1))
	d.Run(0, "-p", "images", "--target-bytes", "8kB", photo)
	if size := d.Manifest()[photo].Outputs[0].Bytes; size > 8000 || size < 7400 {
		t.Errorf("the file has %d bytes, want just under 8000", size)
	}
	const missed = "--target-bytes was not reached"
	d.Run(3, "-p", "images", "--target-bytes", "100", photo).Says(missed+" on 1 URL", photo)
	d.Run(0, "why", photo).Says("was not reached")
	equal(t, "the report names it", strings.Contains(d.Read("report.html"), missed), true)
	equal(t, "note", d.Manifest()[photo].Outputs[0].Note, "target size not reached")
	d.Run(0, "-p", "images", "--target-bytes", "8kB", photo)
}

func TestChangedSettingsRebuildOnlyWhatTheyAffect(t *testing.T) {
	for keep, refetches := range map[string]map[string]int{"--keep-originals": {},
		"--keep-originals=false": {"/a.jpg": 1}} {
		t.Run(keep, func(t *testing.T) {
			s, d := start(t)
			photo := s.Put("/a.jpg", gallery.JPEG(300, 200, 1))
			run := func(args ...string) *e2e.Process { return d.Run(0, append(args, "-p", "images", keep, photo)...) }
			stat := func() os.FileInfo {
				info, err := os.Stat(filepath.Join(d.Path, e2e.Out, "images", "150", s.Host, "a.jpg"))
				if err != nil {
					t.Fatal(err)
				}
				return info
			}
			run("--size", "150")
			s.Hits()
			before := stat()

			run("--size", "150,30")
			expectPictures(t, s, d, "150/a.jpg jpeg 150x100", "30/a.jpg jpeg 30x20")
			equal(t, "the old size is untouched", os.SameFile(before, stat()), true)
			equal(t, "requests for a new size", s.Hits(), refetches)

			run("--size", "150,30", "--quality", "30")
			expectPictures(t, s, d, "150/a.jpg jpeg 150x100", "30/a.jpg jpeg 30x20")
			equal(t, "the file is lighter", stat().Size() < before.Size(), true)
			equal(t, "requests for a new quality", s.Hits(), refetches)

			run("--size", "150,30", "--quality", "30").Says("complete")
			equal(t, "requests for nothing new", s.Hits(), nil)
			if len(refetches) == 0 {
				d.Saved(photo, gallery.JPEG(300, 200, 1))
			}
		})
	}
}

func TestFiltersAndFaults(t *testing.T) {
	s, d := start(t)
	good, tiny, banner := s.Put("/good.jpg", gallery.JPEG(60, 40, 1)), s.Put("/tiny.jpg", gallery.JPEG(10, 10, 1)),
		s.Put("/banner.jpg", gallery.JPEG(200, 20, 1))
	args := []string{"-p", "images", "--min-size", "16", "--max-aspect", "3", "--max-pixels", "5000", good, tiny, banner}
	d.Run(0, args...)
	d.Ended(tiny, "skipped filtered", "10×10")
	d.Ended(banner, "skipped filtered", "200×20")

	cut, huge := s.Put("/cut.jpg", gallery.JPEG(60, 40, 1)[:1200]), s.Put("/huge.jpg", gallery.JPEG(100, 100, 1))
	page := s.Handle("/error.jpg", e2e.Serve("text/html", "<!doctype html><title>Sorry</title>"))
	d.Run(3, append(args, cut, huge, page)...)
	d.Ended(cut, "failed image", "corrupt jpeg")
	d.Ended(huge, "failed image", "--max-pixels")
	d.Ended(page, "failed not-an-image", "HTML")
	expectPictures(t, s, d, "1600/good.jpg jpeg 60x40")

	d.Run(3, "-p", "images", good)
	expectPictures(t, s, d, "1600/good.jpg jpeg 60x40", "1600/tiny.jpg jpeg 10x10", "1600/banner.jpg jpeg 200x20",
		"1600/huge.jpg jpeg 100x100")
}

func TestSizeInASiteJob(t *testing.T) {
	s, d := start(t)
	photo, tiny := s.Put("/a.jpg", gallery.JPEG(300, 200, 1)), s.Put("/tiny.jpg", gallery.JPEG(4, 4, 1))
	home := s.Put("/", `<!doctype html><img src=a.jpg><img src=tiny.jpg>`)
	d.Run(0, home)
	s.Hits()
	p := d.Run(0, "--size", "30", "--min-size", "8", home)
	equal(t, "requests", s.Hits(), nil)
	expectPictures(t, s, d, "30/a.jpg jpeg 30x20")
	d.Saved(photo, gallery.JPEG(300, 200, 1))
	d.Saved(tiny, gallery.JPEG(4, 4, 1))
	line := d.Manifest()[photo]
	p.Says(fmt.Sprintf("%d kB in, %d B out", (line.Bytes+500)/1000, line.Outputs[0].Bytes), "saved (98%)")
}

func TestEveryPublicImage(t *testing.T) {
	paths, _ := filepath.Glob("../../../../../../shared/data/images/*/*.*")
	if len(paths) == 0 {
		t.Skip("no public test images in ../shared/data/images")
	}
	s, d := start(t)
	list := ""
	for _, name := range paths {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		list += s.Put("/"+filepath.Base(name), string(content)) + "\n"
	}
	d.Write("list.txt", list)
	d.Run(0, "-p", "images", "--size", "24", "list.txt")
	equal(t, "files", len(d.Tree("images")), len(paths))
	for n := 1; n <= 8; n++ {
		output := d.Manifest()[fmt.Sprintf("%s/Landscape_%d.jpg", s.URL, n)].Outputs[0]
		equal(t, output.Path, image.Pt(output.Width, output.Height), image.Pt(24, 16))
	}
}

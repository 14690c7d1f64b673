package mirror

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func square(shade uint8) string {
	picture := image.NewRGBA(image.Rect(0, 0, 40, 40))
	draw.Draw(picture, picture.Rect, image.NewUniform(color.RGBA{R: shade, B: 99, A: 255}), image.Point{}, draw.Src)
	var file strings.Builder
	_ = png.Encode(&file, picture) // a Builder takes all
	return file.String()
}

// screenshot returns the pixels of a page in a browser that can reach only loopback.
func screenshot(t *testing.T, browser, url string) []byte {
	t.Helper()
	dir := t.TempDir()
	output, err := exec.CommandContext(t.Context(), browser, "--no-sandbox", "--disable-gpu", "--user-data-dir="+dir,
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=400,300",
		"--virtual-time-budget=2000", "--screenshot="+filepath.Join(dir, "page.png"), url).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	picture, err := os.ReadFile(filepath.Join(dir, "page.png"))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func TestTheMirrorLooksLikeTheSite(t *testing.T) {
	t.Parallel()
	browser, err := exec.LookPath("chromium-headless-shell")
	if err != nil {
		t.Skip("chromium-headless-shell is not installed")
	}
	site, d := e2e.NewSite(t, e2e.Pages{
		"/lazy.png": square(10), "/back.png": square(200),
		"/load.js": `for (const img of document.images) img.src = img.dataset.src`,
	}), e2e.NewDir(t)
	site.Handle("/style", e2e.Serve("text/css; charset=iso-8859-1",
		"h1::after{content:'\xe9'}h1{background:url(back.png)}"))
	site.Handle("/docs/", func(w http.ResponseWriter, r *http.Request) {
		e2e.Serve("text/html; charset=utf-8", `<!doctype html><meta charset=iso-8859-1><base href="/">
			<meta http-equiv=Content-Security-Policy content="default-src http://`+r.Host+`">
			<link rel=stylesheet href=style crossorigin><h1>Café Zürich</h1>
			<img data-src=lazy.png><script src=load.js crossorigin></script>`)(w, r)
	})
	d.Run(0, "-p", "mirror", site.URL+"/docs/")

	live := screenshot(t, browser, site.URL+"/docs/")
	site.Close()
	offline := screenshot(t, browser, "file://"+filepath.Join(d.Path, e2e.Out, "mirror/index.html"))
	if !bytes.Equal(live, offline) {
		t.Error("the mirror does not look like the site")
	}
	picture, err := png.Decode(bytes.NewReader(offline))
	if err != nil {
		t.Fatal(err)
	}
	e2e.Equal(t, "the heading's background", color.RGBAModel.Convert(picture.At(380, 30)).(color.RGBA).R, 200)
}

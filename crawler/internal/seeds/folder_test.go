package seeds

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crawl/fetch/local"
)

func TestLocalPictures(t *testing.T) {
	t.Chdir(t.TempDir())
	const png = "\x89PNG\r\n\x1a\n"
	for name, content := range map[string]string{
		"photos/june/a.JPG": "", "photos/scan": png, "photos/clip.mov": "", "photos/._a.jpg": "", "photos/out/b.jpg": "",
		"photo.dat": png, "list.txt": "file:///etc/passwd\nphotos/june/a.JPG\n",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content),
			0o666)); err != nil {
			t.Fatal(err)
		}
	}
	june, _ := filepath.Abs("photos/june")
	for arg, want := range map[string]string{
		"photos/": `photos/june/a.JPG photos/scan photos/: only its own pictures are read, which leaves out ` +
			`".mov" files: 1`,
		"photo.dat":              "photo.dat",
		local.URL(june).String(): "june/a.JPG",
		"list.txt":               "! !",
	} {
		source, err := Pictures(arg)
		if err != nil {
			t.Fatal(err)
		}
		var got, warnings []string
		warn := func(message string) { warnings = append(warnings, message) }
		source.Except = []string{"photos/out"}
		all, err := collect(t, source, Options{Warn: warn})
		for _, seed := range all {
			if seed.Problem != nil {
				got = append(got, "!")
			} else {
				got = append(got, seed.Local.Name)
			}
		}
		if got := strings.Join(append(got, warnings...), " "); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", arg, got, err, want)
		}
	}
}

package docs

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/cmd/crawl/internal/e2e/gallery"
)

// exampleHost matches the hosts for which a site on loopback stands in.
const exampleHost = `(https?://)?(([a-z]+\.)*example\.com|[a-z]+\.example|localhost:8000)\b`

// TestCommandsRun runs the crawl commands of each block in one folder, as a reader who pastes it would.
func TestCommandsRun(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	forEachPage(t, func(t *testing.T, p page) {
		if filepath.Base(p.path) == "tutorial.md" { // which has a test of its own
			return
		}
		t.Parallel()
		var blocks [][]string
		for _, block := range p.blocks["sh"] {
			blocks = append(blocks, matches(`(?m)^(?:bin/)?crawl (.*)$`, block))
		}
		for _, transcript := range p.blocks[""] {
			blocks = append(blocks, matches(`(?m)^\$ crawl (.*)$`, transcript))
		}
		for _, block := range slices.DeleteFunc(blocks, func(lines []string) bool { return len(lines) == 0 }) {
			d := site.newDir(t)
			for i, line := range block {
				args := split(t, site.standIn(line))
				if site.cannotServe(args) {
					parse(d, args)
					continue
				}
				if i == 0 && slices.Contains([]string{"status", "why", "retry", "report"}, args[0]) {
					d.Run(0, site.URL)
				}
				if slices.Contains(args, "dataset") { // which otherwise refuses loopback
					args = append(args, "--allow-private")
				}
				d.Run(0, args...)
			}
		}
	})
}

// TestCommandsInProseParse covers the commands that stand in a sentence or a table, often with placeholders.
func TestCommandsInProseParse(t *testing.T) {
	t.Parallel()
	var commands []string
	forEachPage(t, func(_ *testing.T, p page) {
		commands = append(commands, matches("`crawl ([^`]*-[^`]*)`", p.prose)...)
	})
	d := e2e.NewDir(t)
	for _, command := range slices.Compact(slices.Sorted(slices.Values(commands))) {
		parse(d, strings.Fields(strings.NewReplacer(" N]", " 1", "[", "", "]", "").Replace(command)))
	}
}

// TestFlagsExist covers the flags that are named alone.
func TestFlagsExist(t *testing.T) {
	t.Parallel()
	d := e2e.NewDir(t)
	help := d.Run(0, "help", "all").Stdout
	for _, command := range []string{"demo", "get", "status", "retry", "ctl add", "worker"} {
		help += d.Run(0, append(strings.Fields(command), "--help")...).Stdout
	}
	known := matches(`(--[a-z-]+)`, help)
	forEachPage(t, func(t *testing.T, p page) {
		switch filepath.Base(p.path) {
		case "switching.md": // whose first column has the flags of other programs
			p.prose = regexp.MustCompile(`(?m)^\|[^|]*`).ReplaceAllString(p.prose, "")
		case "performance.md", "CONTRIBUTING.md": // which are about running other programs
			return
		}
		for _, flag := range matches("`(--[a-z-]+)", p.prose) {
			if !slices.Contains(known, flag) {
				t.Errorf("there is no flag %s", flag)
			}
		}
	})
}

// parse fails the test unless the command takes the flags in args. It does not run it.
func parse(d *e2e.Dir, args []string) {
	// The last word is a value for a flag that was named without one.
	args = append(args, "1")
	firstFlag := max(slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }), 0)
	d.Run(0, slices.Insert(args, firstFlag, "--help")...)
}

// split returns the arguments that a shell would make of a line, up to a pipe or a redirection.
func split(t *testing.T, line string) []string {
	t.Helper()
	line = regexp.MustCompile(` 2?[|>].*`).ReplaceAllString(line, "")
	shell := exec.Command("sh", "-c", `printf '%s\n' `+line)
	shell.Dir, shell.Env = t.TempDir(), []string{"DB=postgres://"}
	words, err := shell.Output()
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return strings.Split(strings.TrimSuffix(string(words), "\n"), "\n")
}

// site answers every path: with a picture, or with a page of a shop.
type site struct {
	*e2e.Server
	picture string
}

func newSite(t *testing.T) site {
	picture := gallery.JPEG(60, 40, 1)
	return site{picture: picture, Server: e2e.NewServer(t, e2e.Routes{
		"/robots.txt": http.NotFound,
		"*": func(w http.ResponseWriter, r *http.Request) {
			if slices.Contains([]string{".jpg", ".png", ".iso", ".pdf"}, path.Ext(r.URL.Path)) {
				e2e.Serve("image/jpeg", picture)(w, r)
				return
			}
			e2e.Serve("text/html", `<title>Shop</title><img src=/img/logo.png><a href=list.pdf>Prices</a>
				<div class=product><h2>Kettle</h2><b class=price>19.90</b> <a href=kettle>More</a></div>`)(w, r)
		},
	})}
}

// standIn puts the site's address in place of the example hosts, so that no name is looked up.
func (s site) standIn(text string) string {
	return regexp.MustCompile(exampleHost).ReplaceAllStringFunc(text, func(host string) string {
		if strings.Contains(host, "://") {
			return s.URL
		}
		return s.Listener.Addr().String()
	})
}

// cannotServe reports whether a command needs more than the site: a database, a bucket, a port, a running job or
// another host.
func (s site) cannotServe(args []string) bool {
	return args[0] == "ctl" || slices.Contains(args, "--serve") || slices.ContainsFunc(args, func(arg string) bool {
		return arg == "--cluster" || arg == "--metrics" || strings.Contains(arg, "://") && !strings.HasPrefix(arg, s.URL)
	})
}

// newDir returns a folder with the files that the manual's commands name.
func (s site) newDir(t *testing.T) *e2e.Dir {
	d := e2e.NewDir(t)
	d.Env = []string{"TMPDIR=" + t.TempDir()}
	photo := s.URL + "/photo.jpg"
	table := fmt.Sprintf("url,sku,caption,md5\n%s,A17,A kettle,%x\n", photo, md5.Sum([]byte(s.picture)))
	type row struct{ URL, TEXT string }
	var rows strings.Builder
	if err := parquet.Write(&rows, []row{{photo, "A kettle"}}); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"seed.txt": s.URL + "/docs/", "urls.txt": photo, "photos.csv": table, "products.csv": table,
		"rows.parquet":      rows.String(),
		"public/index.html": "<h1>Manual</h1>", "README.md": "# Manual",
		"SHA256SUMS": fmt.Sprintf("%x  photo.jpg\n", sha256.Sum256([]byte(s.picture))),
		"shop.yaml":  s.standIn(readPage(t, filepath.Join(root, "docs/profiles.md")).blocks["yaml"][0]),
	} {
		d.Write(name, content)
	}
	return d
}

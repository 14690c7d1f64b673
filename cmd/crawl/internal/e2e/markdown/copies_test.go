package markdown

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// listed returns the file that the manifest gives for each URL that has one. It fails if a file is not as listed.
func listed(t *testing.T, d *e2e.Dir, site *e2e.Server) map[string]string {
	t.Helper()
	paths := map[string]string{}
	for url, line := range d.Manifest() {
		for _, output := range line.Outputs {
			e2e.Equal(t, "size of "+output.Path, int64(len(d.Read(output.Path))), output.Bytes)
			paths[strings.TrimPrefix(url, site.URL)] = strings.TrimPrefix(output.Path, "markdown/"+site.Host()+"/")
		}
	}
	return paths
}

func TestNamesDoNotDependOnTheOrderOfArrival(t *testing.T) {
	t.Parallel()
	site := e2e.NewSite(t, e2e.Pages{"/a": "<p>one", "/a.html": "<p>two"})
	first, second := e2e.NewDir(t), e2e.NewDir(t)
	first.Run(0, "-p", "markdown", "-j", "1", site.URL+"/a", site.URL+"/a.html")
	second.Run(0, "-p", "markdown", "-j", "1", site.URL+"/a.html", site.URL+"/a")
	e2e.Equal(t, "files", written(second, site), written(first, site))
	e2e.Equal(t, "file of /a", listed(t, second, site)["/a"], "a.md")
}

func TestCopiesFollowTheirOriginal(t *testing.T) {
	t.Parallel()
	const menu = `<main>Home</main><nav><a href=a>a</a><a href=bb>b</a>`
	site := e2e.NewSite(t, e2e.Pages{"/": menu + "<a href=ccc>c</a>", "/a": "<p>one", "/bb": "<p>one", "/ccc": "<p>one"})
	d := e2e.NewDir(t)
	run := func(flags ...string) *e2e.Process {
		return d.Start(slices.Concat([]string{"-p", "markdown", site.URL + "/"}, flags)...).Wait()
	}
	together := map[string]string{"/": "index.md", "/a": "a.md", "/bb": "a.md", "/ccc": "a.md"}
	run()
	e2e.Equal(t, "at first", listed(t, d, site), together)

	site.Set(e2e.Pages{"/a": "<p>one, two", "/bb": "<p>one, two", "/ccc": "<p>one, two"})
	if err := os.RemoveAll(filepath.Join(d.Path, e2e.Out, "markdown")); err != nil {
		t.Fatal(err)
	}
	run()
	e2e.Equal(t, "after the folder was deleted", listed(t, d, site), together)
	run().Says("already complete")

	site.Set(e2e.Pages{"/": menu, "/a": "<p>one, two, three", "/bb": "<p>one, two, three"})
	run("--refresh")
	e2e.Equal(t, "after one copy went and the others changed", listed(t, d, site), together)
	if diff := d.Run(0, "diff").Stdout; strings.Contains(diff, ".crawl") {
		t.Errorf("the differences name a file of the job's own:\n%s", diff)
	}

	site.Fail(404, "/a")
	run("--prune")
	e2e.Equal(t, "after the original was pruned", listed(t, d, site), map[string]string{"/": "index.md", "/bb": "bb.md"})
	e2e.Equal(t, "names", names(written(d, site)), []string{"llms-full.txt", "llms.txt", "site/bb.md", "site/index.md"})
}

func TestKillsWhileFilesMoveLoseNothing(t *testing.T) {
	t.Parallel()
	const folders = 40
	pages := e2e.Pages{}
	var seeds []string
	for i := range folders { // each copy arrives first, and takes the name of its original
		for _, target := range []string{fmt.Sprintf("/%d/index.html", i), fmt.Sprintf("/%d/", i)} {
			pages[target] = fmt.Sprint("<p>page ", i)
			seeds = append(seeds, target)
		}
	}
	site := e2e.NewSite(t, pages)
	args := []string{"-p", "markdown", "-j", "1"}
	for _, target := range seeds {
		args = append(args, site.URL+target)
	}
	unbroken := e2e.NewDir(t)
	unbroken.Run(0, args...)

	d := e2e.NewDir(t)
	count := func(pattern string) int {
		found, _ := filepath.Glob(filepath.Join(d.Path, e2e.Out, pattern))
		return len(found)
	}
	plain := func() int { return count("markdown/*/*/index.md") }
	for i, moment := range []func() bool{
		func() bool { return count(".crawl/copies/*") > 0 },
		func() bool { return plain() < folders },
		func() bool { return plain() == folders && count("markdown/*/*/index~*") < folders },
	} {
		p := d.Start(args...)
		for count("manifest.jsonl") == 0 && !moment() {
			time.Sleep(100 * time.Microsecond)
		}
		p.Kill()
		if i == 0 {
			site.Asked()
		}
	}
	d.Run(0, args...)
	e2e.Equal(t, "requests after the first kill", site.Asked(), "")
	e2e.Equal(t, "files", written(d, site), written(unbroken, site))
	e2e.Equal(t, "manifest", listed(t, d, site), listed(t, unbroken, site))
}

package docs

import (
	"bufio"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

// TestTheTutorialIsTrue follows the tutorial against the demo site. Each line that it shows
// under a command must be in that command's output, up to an ellipsis.
func TestTheTutorialIsTrue(t *testing.T) {
	t.Parallel()
	tutorial, d := readPage(t, filepath.Join(root, "docs/tutorial.md")), e2e.NewDir(t)
	d.Write("prints.yaml", tutorial.blocks["yaml"][0])
	server := d.Command("demo", "--serve")
	server.Cmd.Stdout = nil
	said, err := server.Cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	server.Start()
	serving, err := bufio.NewReader(said).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	onSite := strings.NewReplacer("http://127.0.0.1:28417/", matches(`(http\S+)`, serving)[0]).Replace

	// The reader ends the slow job by hand.
	slow := strings.Fields(onSite(tutorial.blocks["sh"][0]))[1:]
	d.Run(0, append(slow, "--max-pages", "2")...)

	var latest *e2e.Process
	for line := range strings.Lines(onSite(strings.Join(tutorial.blocks[""][1:], ""))) {
		if command, ok := strings.CutPrefix(line, "$ crawl "); ok {
			latest = d.Run(0, strings.Fields(command)...)
			continue
		}
		shown, _, _ := strings.Cut(strings.TrimSpace(line), "…")
		latest.Says(shown)
	}
}

package mirror

import (
	"compress/gzip"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestAnArchiveReplaysAfterARefresh(t *testing.T) {
	t.Parallel()
	site, d := e2e.NewSite(t, e2e.Pages{"/": e2e.Anchors("lost")}), e2e.NewDir(t)
	site.Handle("/lost", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, strings.Repeat("x", 100_000), http.StatusNotFound)
	})
	d.Run(3, "--warc", site.URL)
	d.Run(3, "--warc", "--refresh", site.URL)
	d.Run(3, "--warc", "--refresh", site.URL)

	unpacked, err := gzip.NewReader(strings.NewReader(d.Read("warc/crawl-00000.warc.gz")))
	if err != nil {
		t.Fatal(err)
	}
	archive, _ := io.ReadAll(unpacked)
	var original string
	var revisits []string
	for record := range strings.SplitSeq(string(archive), "WARC/1.1\r\n") {
		field := func(name string) string {
			return regexp.MustCompile(`(?m)^WARC-` + name + `: (\S*)|\z`).FindStringSubmatch(record)[1]
		}
		switch field("Type") + " " + strings.TrimPrefix(field("Target-URI"), site.URL) {
		case "response /":
			original = field("Date") + field("Payload-Digest")
		case "revisit /":
			revisits = append(revisits, field("Refers-To-Date")+field("Payload-Digest"))
		case "response /lost":
			e2e.Equal(t, "the mark of a cut body", field("Truncated"), "length")
		}
	}
	e2e.Equal(t, "what the revisits refer to", revisits, []string{original, original})
}

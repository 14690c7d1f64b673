package display

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rs/zerolog"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

const hostile = "é\x1b[2J\r\n\u009b\u202e\x9b"

func TestOutsideTextStaysText(t *testing.T) {
	if got, want := Line(hostile), `é\u001b[2J\u000d\u000a\u009b\u202e`+"\ufffd"; got != want {
		t.Errorf("Line gives %q, want %q", got, want)
	}

	var text, asJSON strings.Builder
	asText := new(Console).textLog(NewWriter(&text), true, strings.Clone)
	log := zerolog.New(zerolog.MultiLevelWriter(asText, NewWriter(&asJSON)))
	log.Warn().Str("url", hostile).Err(errors.New(hostile)).Msg(hostile)
	for _, out := range []string{text.String(), asJSON.String()} {
		if line := strings.TrimSuffix(out, "\n"); Line(line) != line {
			t.Errorf("the log holds control characters: %q", out)
		}
	}
	var event struct{ URL string }
	if err := json.Unmarshal([]byte(asJSON.String()), &event); err != nil ||
		event.URL != strings.ToValidUTF8(hostile, "\ufffd") {
		t.Errorf("the JSON log reads back as %q, %v", event.URL, err)
	}
}

type failingWriter struct{ error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.error }

func TestOnlyALostReaderIsForgiven(t *testing.T) {
	for cause, want := range map[error]error{syscall.EPIPE: nil, syscall.ENOSPC: syscall.ENOSPC} {
		w := NewWriter(failingWriter{cause})
		if _, err := w.Write([]byte("a")); err != nil || !errors.Is(w.Err(), want) {
			t.Errorf("after %v, Write gives %v and Err %v", cause, err, w.Err())
		}
	}
}

func TestLogsScrollAboveLiveLines(t *testing.T) {
	var out strings.Builder
	s := &screen{out: &out}
	s.setLive([]string{"a", "b"})
	_, _ = s.Write([]byte("log\n"))
	s.setLive(nil)
	const live = "a\x1b[K\nb\x1b[J\r\x1b[A"
	if got, want := out.String(), "\r"+live+"\r\x1b[Jlog\n"+live+"\r\x1b[J\r"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProgress(t *testing.T) {
	var m meter
	// A fast start has left the window, so it does not flatter the rate.
	m.read(crawler.Progress{Elapsed: 10 * time.Second, Ended: 900, Bytes: 90e6})
	r := m.read(crawler.Progress{
		Elapsed: 20 * time.Second, Ended: 1000, Bytes: 100e6, TotalKnown: true,
		Counts: crawler.Counts{Pending: 1000, Done: 998, Failed: 2},
		Stages: []crawler.StageProgress{{StageLoad: crawler.StageLoad{
			Name: crawler.Fetch, Concurrency: 32, Running: 6, Queued: 994, Done: 998, Failed: 2,
		}}},
		Transfers: []crawler.Transfer{
			{URL: "http://a.test/x/big.iso?token=1", Done: 50e6, Total: 200e6},
			{URL: "http://a.test/live", Done: 5e6, Total: -1},
		},
	})
	for width, want := range map[int]string{
		79: `██████████░░░░░░░░░░ 1,000 of 2,000 URLs
100 MB · 1.0 MB/s · 10 URLs/s · 20s, 2m30s left
           running      queued        done    failed
fetch         6/32         994         998         2
█████░░░░░░░░░░░░░░░ 50 MB of 200 MB  big.iso
5.0 MB live`,
		27: `1,000 of 2,000 URLs
1.0 MB/s · 20s, 2m30s left
fetch    6/32, 998 done
 25% big.iso
5.0 MB live`,
		39: `1,000 of 2,000 URLs
1.0 MB/s · 20s, 2m30s left
           run   queue    done  fail
fetch     6/32     994     998     2
 25% big.iso
5.0 MB live`,
	} {
		if diff := cmp.Diff(want, strings.Join(r.lines(width), "\n")); diff != "" {
			t.Errorf("width %d:\n%s", width, diff)
		}
	}
}

func TestOpening(t *testing.T) {
	p, err := configs.Parse([]byte("seeds: 'https://a.test/docs/?key=1'\nscope: {depth: 2}\nlimits: {max_time: 1h}"), "")
	if err != nil {
		t.Fatal(err)
	}
	got := Opening(p, crawler.Start{Continues: true, Counts: crawler.Counts{Pending: 1200}})
	want := "Continuing the site job in crawl-out (1,200 URLs left): pages under the folder of https://a.test/docs/, " +
		"to depth 2, " +
		"with assets; pace set by each host; stopping after 1h"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOpeningNamesListsAsLists(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("seed.txt", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	for profile, want := range map[string]string{
		"seeds: seed.txt": "the URLs from seed.txt, and pages under the folder of each, " +
			"with assets",
		"{extends: download, seeds: '-'}":                "only the URLs from standard input",
		"{extends: download, seeds: [a.test, b.test]}":   "only the 2 URLs given",
		"{extends: download, seeds: [a.test, seed.txt]}": "only a.test and the URLs from seed.txt",
	} {
		p, err := configs.Parse([]byte(profile), "")
		if err != nil {
			t.Fatal(err)
		}
		if got := describeScope(p); got != want {
			t.Errorf("%s: got %q, want %q", profile, got, want)
		}
	}
}

func TestTerminalLogReadsAsTheSummaryDoes(t *testing.T) {
	var out strings.Builder
	log := zerolog.New(new(Console).textLog(&out, true, strings.Clone))
	log.Warn().Str("url", "http://a.test/").Str("reason", "HTTP 404").Msg("failed")
	if got, want := out.String(), "warn: failed http://a.test/ - HTTP 404\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSummaryAccountsForEveryURL(t *testing.T) {
	var out strings.Builder
	Summary(&out, crawler.Summary{
		Ending: crawler.ReachedMaxPages, Elapsed: 2345 * time.Millisecond,
		Counts: crawler.Counts{Done: 1200, Failed: 12, Skipped: 1, Pending: 7}, Bytes: 8e6,
		Failures: []crawler.Group{{Cause: "HTTP 404", Count: 10, URL: "http://a.test/a", Reason: "Not\nFound"}},
		Skips:    []crawler.Group{{Cause: "robots.txt", Count: 1, URL: "http://a.test/b", Reason: "robots.txt"}},
		Images:   crawler.ImageTotals{Images: 2, Outputs: 6, BytesIn: 4e6, BytesOut: 1e6},
		Changes:  crawler.Changes{New: 1, Changed: 2, Unchanged: 3, Gone: 4},
		Items:    []crawler.ItemFile{{Rule: "product", Count: 5, Path: "items/product.jsonl"}},
		BrokenLinks: []crawler.BrokenLink{{URL: "http://a.test/a", Reason: "HTTP 404",
			Sources: []crawler.LinkSource{{Page: "http://a.test/"}}}}, BrokenLinkCount: 10,
		Files: []string{"manifest.jsonl"}, Shortfalls: []string{"12 URLs failed"},
	}, "s3://b/out")
	want := `Stopped at --max-pages after 2.3s: 1,220 URLs so far
  Done     1,200 (8.0 MB)
  Failed   12
             10 HTTP 404: such as http://a.test/a - Not\u000aFound
              2 for other causes
  Skipped  1
             1 robots.txt: http://a.test/b
  Left     7
  Images   2 to 6 files: 4.0 MB in, 1.0 MB out, 3.0 MB saved (75%)
  Refresh  1 new, 2 changed, 3 unchanged, 4 gone
  Items    5 product, in s3://b/out/items/product.jsonl
  Broken   10 links
             http://a.test/a - HTTP 404
               on http://a.test/
             and 9 more
  Output   s3://b/out/manifest.jsonl
Fell short: 12 URLs failed
Run the same command again to continue.
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestProgressAfterThePipeline(t *testing.T) {
	var m meter
	m.read(crawler.Progress{Elapsed: time.Second, Bytes: 1000})
	for range 2 {
		if lines := m.read(crawler.Progress{}).lines(80); len(lines) != 1 || !strings.HasPrefix(lines[0], "Writing") {
			t.Errorf("progress shows %q", lines)
		}
	}
}

func TestJSONLogRewordsOnlyTheMessage(t *testing.T) {
	var out strings.Builder
	log := zerolog.New(jsonLog{&out, strings.NewReplacer("`Why`", "crawl why").Replace})
	log.Warn().Str("url", "http://h/\"message\":\"`Why`").Msg("see `Why`")
	want := `{"level":"warn","url":"http://h/\"message\":\"` + "`Why`" + `","message":"see crawl why"}` + "\n"
	if out.String() != want {
		t.Errorf("got %s, want %s", &out, want)
	}
}

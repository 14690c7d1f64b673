package kills

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/textproto"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/storage/manifest"
)

// outcome is what a job leaves, less all that depends on the clock.
type outcome struct {
	Manifest map[string]manifest.Line
	// Files holds every file's digest or, if its bytes may differ, what must not.
	Files map[string]string
	// Records counts the WARC records of each type, URL and payload.
	Records map[string]int
}

const varies = "varies"

// lasting reports whether a file is the same, byte for byte, from the moment that it appears.
func lasting(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return !slices.Contains([]string{".crawl", "warc", "items", manifest.Name, "report.html"}, first) &&
		!strings.HasSuffix(name, "_stats.json")
}

// outputsOf returns the digests of the files in the output's folders, less the job's own, where a kill leaves a socket.
func outputsOf(d *e2e.Dir) map[string]string {
	sums := map[string]string{}
	entries, _ := os.ReadDir(filepath.Join(d.Path, e2e.Out)) // a job that was killed at once has made none
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != ".crawl" {
			for name, sum := range d.Tree(entry.Name()) {
				sums[entry.Name()+"/"+name] = sum
			}
		}
	}
	return sums
}

func outcomeOf(t *testing.T, d *e2e.Dir) outcome {
	t.Helper()
	o := outcome{Manifest: d.Manifest(), Files: d.Tree("."), Records: map[string]int{}}
	for _, name := range slices.Collect(maps.Keys(o.Files)) {
		var err error
		if !lasting(name) {
			o.Files[name] = varies
		}
		switch {
		case strings.HasPrefix(name, "warc/"):
			err = countRecords(d.Read(name), o.Records)
			// whose pages stand in the order in which they were found
		case strings.Contains(name, "items/"), name == "changes.tsv":
			o.Files[name] = strings.Join(slices.Sorted(strings.Lines(d.Read(name))), "")
		case strings.HasSuffix(name, "_stats.json"):
			var stats struct {
				Counts json.RawMessage `json:"status_dict"`
			}
			err = json.Unmarshal([]byte(d.Read(name)), &stats)
			o.Files[name] = string(stats.Counts)
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
	}
	return o
}

// countRecords reads a WARC file to its end.
func countRecords(file string, counts map[string]int) error {
	unpacked, err := gzip.NewReader(strings.NewReader(file))
	if err != nil {
		return err
	}
	records := textproto.NewReader(bufio.NewReader(unpacked))
	for {
		if _, err := records.ReadLine(); errors.Is(err, io.EOF) {
			return nil
		}
		header, err := records.ReadMIMEHeader()
		if err != nil {
			return err
		}
		length, err := strconv.Atoi(header.Get("Content-Length"))
		if err == nil {
			_, err = records.R.Discard(length + len("\r\n\r\n"))
		}
		if err != nil {
			return err
		}
		counts[header.Get("Warc-Type")+" "+header.Get("Warc-Target-Uri")+" "+header.Get("Warc-Payload-Digest")]++
	}
}

package images

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/cmd/crawl/internal/e2e/gallery"
)

func TestHintIsGivenOnceWithoutLibjpegTurbo(t *testing.T) {
	s, d := start(t)
	d.Write("lib/"+gallery.TurboJPEG, "a file that hides the system's library, and is none")
	d.Env = []string{"LD_LIBRARY_PATH=" + filepath.Join(d.Path, "lib")}
	args := []string{"-p", "images", "--size", "30", s.Put("/a.jpg", gallery.JPEG(300, 200, 1)),
		s.Put("/b.jpg", gallery.JPEG(200, 300, 1))}
	p := d.Run(0, args...)
	equal(t, "hints in\n"+p.Stderr+p.Stdout, strings.Count(p.Stderr+p.Stdout, "apt install libturbojpeg0"), 1)
	expectPictures(t, s, d, "30/a.jpg jpeg 30x20", "30/b.jpg jpeg 20x30")

	d.Env = []string{"CRAWL_CODECS=portable"}
	p = d.Run(0, append(args, "--quality", "50")...)
	equal(t, "hints when asked to be portable", strings.Count(p.Stderr+p.Stdout, "libturbojpeg"), 0)
	d.Run(0, "--version").Says("JPEG: built in")
}

func TestFetchingWaitsForProcessing(t *testing.T) {
	s, d := start(t)
	d.Env = []string{gallery.FaultyCodec(t), "FAULT=stall"}
	list := ""
	for n := range 200 {
		list += s.Put(fmt.Sprintf("/%d.jpg", n), gallery.JPEG(16, 16, n)) + "\n"
	}
	d.Write("list.txt", list)
	d.Run(9, "-p", "images", "--process-concurrency", "1", "--concurrency", "6", "list.txt")
	const processing, queued, inFlight = 1, 64, 6
	if fetched := len(s.Hits()); fetched > processing+queued+inFlight {
		t.Errorf("%d pictures were fetched while the first was being processed", fetched)
	}
}

func TestOnlyAnImageThatCrashesIsSetAside(t *testing.T) {
	t.Parallel()
	codec := gallery.FaultyCodec(t)
	signal := func(s syscall.Signal) string { return fmt.Sprint(int(s)) }
	for fault, guilty := range map[string]bool{
		"segfault": true, "abort": true, signal(syscall.SIGKILL): false, signal(syscall.SIGQUIT): false,
		signal(syscall.SIGABRT): false,
	} {
		t.Run(fault, func(t *testing.T) {
			s, d := start(t)
			content := gallery.JPEG(90, 60, 1)
			bad := s.Put("/bad.jpg", content)
			args := []string{"-p", "images", "--process-concurrency", "2", bad, s.Put("/bystander.jpg", gallery.JPEG(30, 20, 2))}
			d.Env = []string{codec, "FAULT=" + fault, fmt.Sprint("SIZE=", len(content))}
			if p := d.Start(args...).Wait(); p.Code == 0 || p.Code == 3 {
				t.Fatalf("the fault did not end the process:\n%s", p.Stderr)
			}
			d.Env = nil
			if guilty {
				d.Run(3, args...)
				report := ".crawl/crashes/" + fmt.Sprintf("%x.txt", sha256.Sum256([]byte(content)))
				d.Ended(bad, "failed crash", "set aside", report)
				expectPictures(t, s, d, "1600/bystander.jpg jpeg 30x20")
				d.Run(3, "retry")
				if err := os.Remove(filepath.Join(d.Path, e2e.Out, report)); err != nil {
					t.Fatal(err)
				}
				args = []string{"retry"}
			}
			d.Run(0, args...)
			expectPictures(t, s, d, "1600/bad.jpg jpeg 90x60", "1600/bystander.jpg jpeg 30x20")
		})
	}
}

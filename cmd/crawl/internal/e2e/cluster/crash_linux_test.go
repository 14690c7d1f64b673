package cluster

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/cmd/crawl/internal/e2e/gallery"
)

func TestImageCrashesOnlyOneWorker(t *testing.T) {
	t.Parallel()
	codec, content := gallery.FaultyCodec(t), gallery.JPEG(90, 60, 1)
	site := e2e.NewSite(t, e2e.Pages{"/bad.jpg": content, "/bystander.jpg": gallery.JPEG(30, 20, 2)})
	bad, bystander := site.URL+"/bad.jpg", site.URL+"/bystander.jpg"
	report := fmt.Sprintf(".crawl/crashes/%x.txt", sha256.Sum256([]byte(content)))
	crash := func(r *rig, output string) {
		job, sound := r.Start(r.on("-p", "images", "--process-concurrency", "2", "-o", output, bad, bystander)...), r.Env
		r.Env = append(slices.Clip(sound), codec, "FAULT=segfault", fmt.Sprint("SIZE=", len(content)))
		r.worker("a").Expect(2).Says("SIGSEGV")
		r.Env = sound
		r.rescueAtOnce()
		r.worker("b").Expect(0)
		job.Expect(3)
	}
	check := func(r *rig) {
		r.Ended(bad, "failed crash", "set aside", report)
		r.Ended(bystander, "done")
		r.Read(report)
	}

	t.Run("bucket", func(t *testing.T) {
		t.Parallel()
		r := newRig(t)
		b := newBucket(t, r.Dir)
		crash(r, b.address)
		b.download()
		check(r)
		if left, _ := os.ReadDir(b.scratch); len(left) > 0 {
			t.Errorf("the temporary folder still holds %v", left)
		}
	})
	t.Run("folder", func(t *testing.T) {
		t.Parallel()
		r := newRig(t)
		crash(r, e2e.Out)
		check(r)
		r.worker("c", "--stay")
		r.Run(3, r.on("retry")...)
		must(t, os.Remove(filepath.Join(r.Path, e2e.Out, report)))
		r.Run(0, r.on("retry")...)
	})
}

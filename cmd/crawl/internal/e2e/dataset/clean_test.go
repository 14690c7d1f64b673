package dataset

import (
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/cmd/crawl/internal/e2e/gallery"
)

// photo returns one of a series of pictures that look different, at any width.
func photo(t *testing.T, n, width, quality int) string {
	scene := imaging.AdjustContrast(gallery.Picture(6, 4, n), 40)
	var encoded strings.Builder
	var scaled image.Image = imaging.Resize(scene, width, 0, imaging.Linear)
	if err := jpeg.Encode(&encoded, scaled, &jpeg.Options{Quality: quality}); err != nil {
		t.Fatal(err)
	}
	return encoded.String()
}

func TestDuplicatesFollowTheFirstRow(t *testing.T) {
	j := start(t)
	j.server.Put("/a.jpg", photo(t, 1, 300, 90))
	j.server.Put("/same.jpg", photo(t, 1, 300, 90))
	j.server.Put("/small.jpg", photo(t, 1, 150, 60))
	j.server.Put("/b.jpg", photo(t, 2, 300, 90))
	j.input("rows.txt", "@/late.jpg\n@/a.jpg\n@/b.jpg\n@/same.jpg\n@/small.jpg\n@/a.jpg\n")
	const duplicate, missing = "duplicate duplicate", "failed_to_download http-404"

	j.run(0, "--dedupe", "exact", "--shard-size", "3", "--max-failures", "1", "rows.txt")
	j.expectRows("00001", duplicate, "success", duplicate)
	j.run(0, "--dedupe", "similar", "--shard-size", "3", "--max-failures", "1", "rows.txt")
	j.expectRows("00000", missing, "success", "success")
	j.expectRows("00001", duplicate, duplicate, duplicate)
	j.Ended(j.expand("@/small.jpg"), "skipped duplicate", "sample 000001")
	equal(t, "the original", j.Manifest()[j.expand("@/small.jpg")].DuplicateOf, j.expand("@/a.jpg"))

	// A retry brings an earlier copy, which the others then repeat.
	j.server.Put("/late.jpg", photo(t, 1, 300, 80))
	j.Run(0, "retry")
	j.expectRows("00000", "success", duplicate, "success")
	equal(t, "the original", j.Manifest()[j.expand("@/small.jpg")].DuplicateOf, j.expand("@/late.jpg"))
}

func TestAPlaceholderIsNoSampleAndReplacesNone(t *testing.T) {
	j := start(t)
	var rows strings.Builder
	for n := range 6 {
		fmt.Fprintf(&rows, "@/%d.jpg\n", n)
	}
	j.input("rows.txt", rows.String())
	j.run(0, "rows.txt")
	_, before := j.members("00000")

	for n := range 6 {
		j.server.Handle(fmt.Sprintf("/%d.jpg", n), e2e.Redirect("/9.jpg"))
	}
	j.run(3, "--refresh", "rows.txt")
	_, after := j.members("00000")
	equal(t, "samples after a refresh", after, before)

	j.run(3, "-o", "fresh", "rows.txt").Says("6 placeholder")
}

func TestAShardThatIsCutIsMadeAgain(t *testing.T) {
	j := start(t)
	j.input("rows.txt", "@/0.jpg\n@/1.jpg\n@/2.jpg\n")
	j.run(0, "--shard-size", "2", "rows.txt")
	before := j.Tree("dataset")
	j.server.Hits()
	folder := filepath.Join(j.Path, e2e.Out, "dataset")
	withinSecondImage := strings.Index(j.Read("dataset/00000.tar"), "000001.jpg") + 600
	if err := os.Truncate(filepath.Join(folder, "00000.tar"), int64(withinSecondImage)); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(filepath.Join(folder, "00001.parquet")); err != nil {
		t.Fatal(err)
	}
	j.run(0, "--shard-size", "2", "rows.txt")
	for _, name := range []string{"00000.tar", "00001.parquet"} {
		equal(t, name, j.Tree("dataset")[name], before[name])
	}
	equal(t, "requests", j.server.Hits(), map[string]int{"/1.jpg": 1})
}

func TestOnlyAnOptOutOrAPruneTakesASample(t *testing.T) {
	j := start(t)
	j.input("rows.txt", "@/0.jpg\n@/1.jpg\n@/2.jpg\n@/3.jpg\n@/4.jpg\n")
	j.run(0, "rows.txt")
	before := j.Tree("dataset")["00000.tar"]
	j.server.Handle("/0.jpg", e2e.Serve("image/jpeg", picture(0), "tdm-reservation", "1"))
	j.server.Handle("/1.jpg", e2e.Serve("image/jpeg", picture(1), "Content-Usage", "train-ai=n"))
	j.server.Handle("/2.jpg", e2e.Serve("image/jpeg", "<html>Back soon", "X-Robots-Tag", "noindex"))
	j.server.Handle("/3.jpg", e2e.Status(404))
	const optedOut = "failed_to_download opted-out"
	j.run(3, "--refresh", "rows.txt")
	j.expectRows("00000", optedOut, optedOut, "success", "success", "success")
	equal(t, "the earlier shard", j.Tree("previous/dataset")["00000.tar"], before)

	j.server.Put("/2.jpg", picture(2))
	j.run(3, "--prune", "rows.txt")
	j.expectRows("00000", optedOut, optedOut, "success", "failed_to_download http-404", "success")
}

func TestEachOfManyRowsWithOneURLIsASample(t *testing.T) {
	j := start(t)
	j.input("rows.txt", strings.Repeat("@/0.jpg\n", 1200))
	for _, format := range []string{"jpeg", "png"} {
		j.run(0, "--size", "8", "--format", format, "--shard-size", "1100", "rows.txt")
		j.expectRows("00001", slices.Repeat([]string{"success"}, 100)...)
	}
	_, contents := j.members("00001")
	equal(t, "the last sample", contents["000010099.png"][1:4], "PNG")
}

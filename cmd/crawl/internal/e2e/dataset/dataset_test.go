package dataset

import (
	"compress/gzip"
	"crypto/md5"
	"crypto/sha256"
	"errors"
	"fmt"
	"image/jpeg"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/storage/manifest"
)

func TestLayoutOfASample(t *testing.T) {
	j := start(t)
	j.input("rows.csv", "link,text,score\n@/0.jpg,\"A cat, \"\"asleep\"\"\",0.5\n@/0.jpg#again,Ünïcode,2\n")
	j.run(0, "--url-column", "link", "--caption-column", "text", "rows.csv")
	j.expectFiles("00000.parquet 00000.tar 00000_stats.json")
	names, contents := j.members("00000")
	equal(t, "members", names,
		strings.Fields("000000000.jpg 000000000.json 000000000.txt 000000001.jpg 000000001.json 000000001.txt"))
	equal(t, "caption", contents["000000000.txt"], `A cat, "asleep"`)
	equal(t, "metadata", strings.Join(strings.Fields(contents["000000001.json"]), " "), j.expand(fmt.Sprintf(
		`{ "score": 2, "caption": "Ünïcode", "url": "@/0.jpg#again", "key": "000000001", "status": "success", `+
			`"error_message": null, `+
			`"width": 256, "height": 256, "original_width": 60, "original_height": 40, "sha256": "%x" }`,
		sha256.Sum256([]byte(picture(0))))))
	config, err := jpeg.DecodeConfig(strings.NewReader(contents["000000001.jpg"]))
	equal(t, "size", fmt.Sprint(config.Width, config.Height, err), "256 256 <nil>")
	equal(t, "requests", j.server.Hits(), map[string]int{"/0.jpg": 1})
	equal(t, "manifest", j.Manifest()[j.expand("@/0.jpg")].Outputs[1], manifest.Output{
		Path: "dataset/00000.tar", Member: "000000001.jpg", Width: 256, Height: 256, Format: "jpeg",
		Bytes: int64(len(contents["000000001.jpg"])),
	})
}

func TestAnimationIsFittedLikeAnyOtherImage(t *testing.T) {
	j := start(t)
	animation, err := os.ReadFile("../../../../../pipeline/images/testdata/animated.webp")
	if err != nil {
		t.Fatal(err)
	}
	url := j.server.Put("/a.webp", string(animation))
	j.run(0, "--format", "webp", url)
	output := j.Manifest()[url].Outputs[0]
	equal(t, "sample", fmt.Sprintf("%s %dx%d %s", output.Member, output.Width, output.Height, output.Note),
		"000000000.webp 256x256 first frame")
}

func TestEveryInputFormatInOneJob(t *testing.T) {
	j := start(t)
	var inputs []string
	var want []row
	add := func(name, content, caption string) {
		j.Write(name, content)
		inputs = append(inputs, name)
		want = append(want, row{Key: fmt.Sprintf("%09d", len(want)), URL: j.expand("@/1.jpg"), Caption: caption,
			Status: "success"})
	}
	for _, format := range []struct{ name, text, caption string }{
		{"a.txt", "@/1.jpg\n", ""},
		{"a.csv", "url,caption\n@/1.jpg,comma\n", "comma"},
		{"a.tsv", "caption\turl\ntab\t@/1.jpg\n", "tab"},
		{"a.json", `[{"url": "@/1.jpg", "caption": "array"}]`, "array"},
		{"a.jsonl", `{"url": "@/1.jpg", "caption": "lines", "tags": [1]}` + "\n", "lines"},
	} {
		var packed strings.Builder
		w := gzip.NewWriter(&packed)
		if _, err := io.WriteString(w, j.expand(format.text)); errors.Join(err, w.Close()) != nil {
			t.Fatal(err)
		}
		add(format.name, j.expand(format.text), format.caption)
		add(format.name+".gz", packed.String(), format.caption)
	}
	var table strings.Builder
	if err := parquet.Write(&table, []row{{URL: j.expand("@/1.jpg"), Caption: "columns"}}); err != nil {
		t.Fatal(err)
	}
	add("a.parquet", table.String(), "columns")
	j.run(0, inputs...)
	equal(t, "rows", j.rows("00000"), want)
}

func TestRowsThatFail(t *testing.T) {
	j := start(t)
	j.server.Put("/cut.jpg", picture(0)[:900])
	j.server.Handle("/page.jpg", e2e.Serve("text/html", "<!doctype html><img src=/1.jpg>"))
	j.server.Handle("/noai.jpg", e2e.Serve("image/jpeg", picture(0), "X-Robots-Tag", "noai"))
	j.server.Handle("/other.jpg", e2e.Serve("image/jpeg", picture(0), "X-Robots-Tag", "otherbot: noindex"))
	j.server.Handle("/moved.jpg", e2e.Redirect("/2.jpg"))
	j.input("rows.csv",
		"url,caption\n@/gone.jpg,a\nno "+
			"url,b\n,c\n@/cut.jpg,d\n@/page.jpg,e\n@/noai.jpg,f\n@/other.jpg,g\n@/moved.jpg,h\n@/2.jpg,i\nno url,j\n")
	j.run(3, "rows.csv")
	j.expectRows("00000", "failed_to_download http-404", "failed_to_download bad-input", "failed_to_download blank",
		"failed_to_resize image",
		"failed_to_resize not-an-image", "failed_to_download opted-out", "success", "success", "success",
		"failed_to_download bad-input")
	equal(t, "URL of the row without one", j.rows("00000")[2].URL, "")
	stats := strings.Join(strings.Fields(j.Read("dataset/00000_stats.json")), " ")
	if want := `{ "count": 10, "successes": 3, "failed_to_download": 5, "failed_to_resize": ` +
		`2,`; !strings.HasPrefix(stats, want) {
		t.Errorf("the statistics are %s, want %s", stats, want)
	}
}

func TestEachRowHasItsOwnHash(t *testing.T) {
	j := start(t)
	right, wrong := md5.Sum([]byte(picture(0))), md5.Sum(nil)
	j.input("rows.csv", fmt.Sprintf("url,md5\n@/0.jpg,%x\n@/0.jpg,%x\n@/0.jpg,%[1]x\n@/1.jpg,%[1]x\n@/2.jpg,\n", wrong,
		right))
	j.run(3, "--hash-column", "md5", "--hash-algorithm", "md5", "rows.csv")
	const mismatch = "failed_to_download checksum"
	j.expectRows("00000", mismatch, "success", mismatch, mismatch, "success")
	j.Ended(j.expand("@/1.jpg"), "failed checksum", fmt.Sprintf("expected %x", wrong))
}

func TestPrivateAddressesNeedTheFlag(t *testing.T) {
	j := start(t)
	j.input("rows.txt", "@/0.jpg\n")
	j.Run(3, "-p", "dataset", "rows.txt").Says("--allow-private")
	j.expectRows("00000", "failed_to_download private-address")
	equal(t, "requests", j.server.Hits(), nil)
	j.Run(0, "-p", "dataset", "--max-failures", "1", "rows.txt")
	j.run(0, "rows.txt")
	j.expectRows("00000", "success")
}

func TestWhatWouldShiftSamplesIsRefused(t *testing.T) {
	j := start(t)
	const rows = "url,caption,alt\n@/0.jpg,a,b\n"
	j.input("rows.csv", rows)
	j.input("more.csv", "url,caption,alt\n@/1.jpg,c,d\n@/0.jpg,e,f\n")
	j.run(2, "--caption-column", "typo", "rows.csv").Says("typo")
	j.run(0, "rows.csv")
	before := j.Tree("dataset")
	j.run(2, "more.csv", "rows.csv").Says("more.csv is not the input")
	j.run(2, "--caption-column", "alt", "rows.csv").Says("columns")
	j.run(2, "--shard-size", "5", "rows.csv").Says("keys would shift")
	j.input("rows.csv", rows+"@/2.jpg,x,y\n")
	j.run(2, "rows.csv").Says("rows.csv is not the input")
	equal(t, "files after the refusals", j.Tree("dataset"), before)

	j.input("rows.csv", rows)
	j.run(0, "rows.csv", "more.csv")
	j.expectRows("00000", "success", "success", "success")
	equal(t, "the last row", j.rows("00000")[2], row{Key: "000000002", URL: j.expand("@/0.jpg"), Caption: "e",
		Status: "success"})
}

func TestChangedFormatsLeaveOneShard(t *testing.T) {
	j := start(t)
	j.input("rows.txt", "@/0.jpg\n@/1.jpg\n")
	j.run(0, "rows.txt")
	_, contents := j.members("00000")
	j.server.Hits()

	j.run(0, "--dataset-format", "files", "rows.txt")
	j.expectFiles("00000.parquet 00000/000000000.jpg 00000/000000000.json 00000/000000001.jpg 00000/000000001.json " +
		"00000_stats.json")
	for name, content := range contents {
		equal(t, name, j.Read("dataset/00000/"+name), content)
	}
	equal(t, "requests", j.server.Hits(), nil)

	// A sample that cannot be made anew stays as it was, until a prune.
	j.server.Handle("/1.jpg", http.NotFound)
	j.run(3, "--dataset-format", "files", "--format", "png", "rows.txt")
	equal(t, "the old sample", j.Read("dataset/00000/000000001.jpg"), contents["000000001.jpg"])
	j.run(3, "--dataset-format", "files", "--format", "png", "--prune", "rows.txt")
	equal(t, "the pruned sample", j.Read("previous/dataset/00000/000000001.jpg"), contents["000000001.jpg"])
	j.expectFiles("00000.parquet 00000/000000000.json 00000/000000000.png 00000_stats.json")

	j.server.Put("/1.jpg", picture(1))
	j.run(0, "rows.txt")
	j.expectFiles("00000.parquet 00000.tar 00000_stats.json")
	_, again := j.members("00000")
	equal(t, "members", again, contents)
}

func TestRefreshHonoursANewOptOut(t *testing.T) {
	j := start(t)
	j.input("rows.txt", "@/0.jpg\n@/1.jpg\n")
	j.run(0, "rows.txt")
	j.server.Handle("/0.jpg", e2e.Serve("image/jpeg", picture(0), "X-Robots-Tag", "noimageai"))
	j.run(3, "--refresh", "rows.txt")
	j.expectRows("00000", "failed_to_download opted-out", "success")
}

func TestRetryPacksItsShardAgain(t *testing.T) {
	j := start(t)
	j.input("rows.txt", "@/0.jpg\n@/1.jpg\n@/2.jpg\n@/late.jpg\n@/3.jpg\n@/never.jpg\n")
	j.run(3, "--shard-size", "3", "rows.txt")
	j.server.Hits()
	before := j.Tree("dataset")
	j.server.Put("/late.jpg", picture(4))
	j.server.Handle("/never.jpg", e2e.Status(http.StatusForbidden))

	j.Run(3, "retry")
	j.expectRows("00001", "success", "success", "failed_to_download http-403")
	equal(t, "requests", j.server.Hits(), map[string]int{"/late.jpg": 1, "/never.jpg": 1})
	equal(t, "the other shard's statistics", j.Tree("dataset")["00000_stats.json"], before["00000_stats.json"])
}

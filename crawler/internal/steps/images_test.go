package steps

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"testing"

	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/pipeline/images"
)

func TestIdenticalImagesAreProcessedOnce(t *testing.T) {
	env := newEnv(t, "images")
	step := must(NewImages(t.Context(), env)).(*imageStep)
	square := func(name string, side int) *task.Task {
		var content bytes.Buffer
		must(0, png.Encode(&content, image.NewGray(image.Rect(0, 0, side, side))))
		return process(t, env, step, fetched(t, env, name, content.Bytes(), nil))
	}
	first := square("first.png", 20)
	want := must(os.ReadFile(first.Files[0].File.Path))
	first.DiscardFiles() // as publishing takes it from the spool

	step.processor = must(images.New(images.Options{MaxPixels: 1})) // from here on, nothing can be decoded
	same, other := square("same.png", 20), square("other.png", 21)
	if got := fmt.Sprint(same.State, " ", other.State); got != "done failed" {
		t.Fatalf("the same image and another ended as %s", got)
	}
	file := same.Files[0]
	if file.Name != "images/1600/example.com/same.png" || !bytes.Equal(must(os.ReadFile(file.File.Path)), want) {
		t.Errorf("the same image's file is %+v, and not a copy under its own name", file)
	}
}

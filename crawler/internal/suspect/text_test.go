package suspect

import (
	"reflect"
	"testing"

	"example.com/crawl/fetch/weburl"
)

func TestTextSurvivesBeingStored(t *testing.T) {
	body := []byte(`<h1>Tides</h1><p>High water at noon. <a href=/>Home</a><input type=password>`)
	want := readPage(body, weburl.Trusted("http://example.com/"), text{}).text
	if got := parseText(want.String()); !reflect.DeepEqual(got, want) || len(got.blocks) != 2 {
		t.Errorf("got %+v, want %+v with two blocks", got, want)
	}
}

func TestCopiesOfAPageHaveTheSameMarkdownText(t *testing.T) {
	digest := func(url, words string) uint64 {
		return textOfMarkdown([]byte("---\nurl: " + url + "\n---\n[Reply](" + url + "#form) " + words)).digest
	}
	if digest("/a", "tides") != digest("/a?reply=1", "tides") {
		t.Error("two copies differ")
	}
	if digest("/a", "tides") == digest("/a", "winds") {
		t.Error("two texts are the same")
	}
}

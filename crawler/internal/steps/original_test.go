package steps

import (
	"os"
	"testing"
)

func TestALargeDownloadStaysInPlaceUntilItIsCommitted(t *testing.T) {
	env, closed := newEnv(t, "download"), 0
	download := fetched(t, env, "disk.iso", make([]byte, largeBody), func() { closed++ })
	partial := download.Body.Path()
	process(t, env, must(NewOriginal(t.Context(), env)), download)
	if _, err := os.Stat(partial); err != nil || closed != 0 {
		t.Errorf("before the commit, the body was closed %d times, and its file gives %v", closed, err)
	}
	download.ReleaseFiles()
	download.DiscardFiles()
	if closed != 1 {
		t.Errorf("the body was closed %d times", closed)
	}
}

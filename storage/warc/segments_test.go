package warc_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/warc"
)

func TestJoinTakesEachCommittedSegmentOnce(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := frontier.OpenSQLite(ctx, filepath.Join(dir, "state.db"))
	check(err)
	state, err := frontier.Open(ctx, db)
	check(err)
	defer state.Close()
	store, err := files.NewFolder(dir)
	check(err)
	spool, err := files.NewSpool(filepath.Join(dir, "staged"))
	check(err)
	output := files.Output{Store: store, Spool: spool, Placer: files.NewPlacer(store, state)}
	segments := warc.Segments{Output: output, Loose: "loose/", Joined: "warc/"}
	add := func(text string, committed bool) {
		var member strings.Builder
		packer := gzip.NewWriter(&member)
		_, err := io.WriteString(packer, "<<"+text+">>")
		check(err)
		check(packer.Close())
		segments.MaxSize = int64(2 * member.Len())
		lengths, err := segments.Add(ctx, func(yield func(io.Reader, error) bool) {
			yield(strings.NewReader(member.String()), nil)
		})
		check(err)
		if committed {
			check(state.Commit(ctx, nil, lengths))
		}
	}
	add("a", true)
	add("x", false)
	add("b", true)
	add("c", true)
	check(segments.Join(ctx, state))
	check(segments.Join(ctx, state))
	add("d", true)
	check(segments.Join(ctx, state))

	joined, _ := filepath.Glob(filepath.Join(dir, "warc", "*"))
	var sizes []int
	seen := map[string]int{}
	for _, path := range joined {
		content, err := os.ReadFile(path)
		check(err)
		unpacker, err := gzip.NewReader(strings.NewReader(string(content)))
		check(err)
		text, err := io.ReadAll(unpacker)
		check(err)
		if !strings.Contains(string(text), "WARC-Filename: "+filepath.Base(path)) {
			t.Errorf("%s lacks its warcinfo record", path)
		}
		found := regexp.MustCompile(`<<.>>`).FindAllString(string(text), -1)
		for _, exchange := range found {
			seen[exchange]++
		}
		sizes = append(sizes, len(found))
	}
	once := map[string]int{"<<a>>": 1, "<<b>>": 1, "<<c>>": 1, "<<d>>": 1}
	if diff := cmp.Diff([]int{2, 1, 1}, sizes) + cmp.Diff(once, seen); diff != "" {
		t.Errorf("the exchanges in each file (-want +got):\n%s", diff)
	}
	if left, _ := os.ReadDir(filepath.Join(dir, "loose")); len(left) != 1 {
		t.Errorf("%d segments are left, want the one that was never committed", len(left))
	}
}

package frontier_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/crawl/storage/frontier"
)

func testNames(x *fixture) {
	type claims = []frontier.Claim
	const huge = -1 << 62
	x.must(x.Add(x.ctx, frontier.Additions{Reserve: claims{{Name: "a", Owner: 1}}}))
	equal(x, "the first owner keeps a name",
		get(x.Claim(x.ctx, claims{{"a", 2, true}, {"b", huge, true}, {"b", 3, true}, {"a", 1, true}}))(x),
		claims{{"a", 1, true}, {"b", huge, true}, {"b", huge, true}, {"a", 1, true}})
	equal(x, "it stays written", get(x.Claim(x.ctx, claims{{"a", 1, false}}))(x), claims{{"a", 1, true}})
	x.must(x.MarkDeleted(x.ctx, []string{"a"}))
	equal(x, "vacated", get(x.Claim(x.ctx, claims{{"a", 2, true}}))(x), claims{{"a", 1, false}})
}

func (x *fixture) items() (all []string) {
	for item, err := range x.Items(x.ctx, "r") {
		x.must(err)
		all = append(all, string(item))
	}
	return all
}

func testItems(x *fixture) {
	x.add(page("a/10"), page("a/9"))
	pages := x.take("a", 2)
	pages[0], pages[1] = pages[1], pages[0]
	commit := func(e *frontier.Entry, state frontier.State, ending frontier.Completion) {
		x.must(x.Update(x.ctx, []int64{e.ID}, func(e *frontier.Entry) { e.State = frontier.Pending }))
		x.take("a", 1)
		e.State, ending.Entry = state, e
		x.must(x.Commit(x.ctx, []frontier.Completion{ending}, nil))
	}
	found := func(texts ...string) frontier.Completion {
		ending := frontier.Completion{
			ReplaceItems: true, SavedLinks: []byte{0, 255}, Items: []frontier.Item{{Rule: "other", JSON: []byte("0")}},
		}
		for _, text := range texts {
			ending.Items = append(ending.Items, frontier.Item{Rule: "r", JSON: []byte(text)})
		}
		return ending
	}
	commit(pages[1], frontier.Done, found("3"))
	commit(pages[0], frontier.Done, found("1", "2"))
	equal(x, "in the order of their URLs", x.items(), []string{"1", "2", "3"})
	commit(pages[0], frontier.Done, found("4"))
	commit(pages[1], frontier.Failed, frontier.Completion{})
	equal(x, "replaced, and kept on failure", x.items(), []string{"4", "3"})
	equal(x, "outline", get(x.SavedLinks(x.ctx, pages[1].ID))(x), []byte{0, 255})
	commit(pages[1], frontier.Skipped, frontier.Completion{})
	equal(x, "skipped", x.items(), []string{"4"})
}

func testShards(x *fixture) {
	x.must(x.UpdateJob(x.ctx, func(job *frontier.Job) { job.ShardSize = 2 }))
	var links []frontier.Link
	for i, url := range []string{"a/1", "a/1", "b/1"} {
		links = append(links, seed(url))
		links[i].Row = &frontier.Row{Key: fmt.Sprint(i), Position: int64(i), Caption: "c", Columns: []byte("{}")}
	}
	x.add(links...)
	x.add(links...)
	taken := x.take("a", 9)
	equal(x, "rows", taken[0].Rows, []frontier.Row{*links[0].Row, *links[1].Row})
	equal(x, "while one is open", get(x.ShardRows(x.ctx, 0))(x), nil)
	early := get(x.UnpackedShards(x.ctx))(x)
	x.end(frontier.Done, taken...)
	equal(x, "open", []bool{get(x.ShardIsOpen(x.ctx, 0))(x), get(x.ShardIsOpen(x.ctx, 1))(x)}, []bool{false, true})
	rows := get(x.ShardRows(x.ctx, 0))(x)
	equal(x, "packable", []string{rows[0].Key, rows[1].Key, string(rows[1].Entry.State)}, []string{"0", "1", "done"})

	x.must(x.Packed(x.ctx, early[0], ""))
	late := get(x.UnpackedShards(x.ctx))(x)
	equal(x, "packed too early", len(late), 2)
	x.must(x.Packed(x.ctx, late[0], ""))
	x.must(x.Packed(x.ctx, early[0], ""))
	equal(x, "packed", get(x.UnpackedShards(x.ctx))(x), late[1:])
}

func testLengths(x *fixture) {
	x.must(x.Commit(x.ctx, nil, map[string]int64{"a": 1, "b": 2}))
	x.must(x.Commit(x.ctx, nil, map[string]int64{"b": 1 << 40, "c": 3}))
	x.must(x.Merged(x.ctx, []string{"a", "c"}, "d", 4))
	equal(x, "lengths", get(x.Lengths(x.ctx))(x), map[string]int64{"b": 1 << 40, "d": 4})
}

func testOddText(x *fixture) {
	long := "a/"
	for len(long) < 16<<10 {
		long += rand.Text() // which no database can compress
	}
	texts := []string{long + "1", long + "2", "a/\x00\xff", "a/\x00", `a/\x41\\'; --`, "a/é", "a/É", "a/"}
	for _, text := range texts {
		l, short := seed(text), text[max(len(text)-900, 0):]
		l.Row = &frontier.Row{Key: short, Position: -1, Caption: text}
		source := &frontier.Source{Name: short, Stamp: text}
		x.must(x.Add(x.ctx, frontier.Additions{Links: []frontier.Link{l, l}, Source: source}))
		equal(x, "a source", get(x.Source(x.ctx, short))(x).Stamp, text)
		equal(x, "a name", get(x.Claim(x.ctx, []frontier.Claim{{Name: short, Owner: int64(len(text))}}))(x)[0].Owner,
			int64(len(text)))
		x.must(x.EditNote(x.ctx, "note", func(string) string { return text }))
		equal(x, "a note", get(x.Note(x.ctx, "note"))(x), text)
	}
	taken := x.take("a", 99)
	equal(x, "URLs", urlsOf(taken), texts)
	for i, e := range taken {
		equal(x, "a caption", e.Rows[0].Caption, texts[i])
		equal(x, "found", x.find(texts[i]).ID, e.ID)
	}
	equal(x, "by a long prefix", len(get(x.Seeds(x.ctx, long, 9))(x)), 2)
}

func testSeeds(x *fixture) {
	equal(x, "no bounds", get(x.SeedBounds(x.ctx))(x), nil)
	x.add(seed("b.c/~"), seed("b.c/A"), page("b.c/page"), seed("b.c.d/"), seed("bc/"), seed("b-c/"), seed("B.c/"),
		page("z/"))
	equal(x, "by prefix", slices.Sorted(slices.Values(urlsOf(get(x.Seeds(x.ctx, "b.c/", 9))(x)))),
		[]string{"b.c/A", "b.c/~"})
	equal(x, "bounds", get(x.SeedBounds(x.ctx))(x), []string{"B.c/", "bc/"})
}

func testPaging(x *fixture) {
	x.add(seed("p/"))
	var links []frontier.Link
	var want []string
	parent := x.find("p/").ID
	for i := range 1030 {
		links, want = append(links, page(fmt.Sprint("a/", i))), append(want, fmt.Sprint("a/", i))
		links[i].Parent = parent
	}
	x.add(links...)
	ending := frontier.Completion{Entry: x.take("p", 1)[0], ReplaceItems: true}
	for _, url := range want {
		ending.Items = append(ending.Items, frontier.Item{Rule: "r", JSON: []byte(url)})
	}
	ending.Entry.State = frontier.Done
	x.must(x.Commit(x.ctx, []frontier.Completion{ending}, nil))
	var got []string
	for record, err := range x.Records(x.ctx, frontier.Pending) {
		x.must(err)
		equal(x, "parent", record.ParentKey, "p/")
		got = append(got, record.URL)
	}
	equal(x, "records", got, want)
	equal(x, "items", x.items(), want)
}

func testReopened(x *fixture) {
	l, source := seed("a/"), frontier.Source{
		Name: "list", Stamp: "s", Seeds: 1 << 33, Digest: "d", Complete: true, Secret: true,
	}
	l.Options = &frontier.SeedOptions{Algorithm: "md5", Checksum: "00"}
	x.must(x.Add(x.ctx, frontier.Additions{Links: []frontier.Link{l}, Source: &source}))
	e := x.take("a", 1)[0]
	e.Result = frontier.Result{
		HTTPStatus: 200, Copy: frontier.Copy{Path: "p", Outputs: []frontier.Output{{ID: "s", Bytes: 1}}},
	}
	x.end(frontier.Done, e)
	job := x.Job()
	x.reopen()
	equal(x, "the job", x.Job(), job)
	equal(x, "the entry", x.find("a/").Entry, e)
	equal(x, "the source", get(x.Source(x.ctx, "list"))(x), source)
}

func testFailedWrite(x *fixture) {
	x.add(page("a/1"))
	e := x.take("a", 1)[0]
	x.Listen(func(frontier.QueueUpdate) { x.t.Fatalf("there is news of a write that failed") })
	e.State = frontier.Pending
	completion := frontier.Completion{Entry: e, Items: []frontier.Item{{Rule: "r"}}, ReplaceItems: true}
	if x.Commit(x.ctx, []frontier.Completion{completion, completion}, nil) == nil {
		x.t.Fatalf("one item was stored twice")
	}
	equal(x, "the state", x.find("a/1").State, frontier.Taken)
}

func testUnreadable(x *fixture) {
	inspect := func(open opener) error {
		f, err := frontier.Inspect(x.ctx, get(open())(x))
		if err == nil {
			err = f.Close()
		}
		return err
	}
	x.must(inspect(x.open))
	x.add(page("a/"))
	x.sql(`UPDATE urls SET result = '{"cau'`)
	if _, _, err := x.Find(x.ctx, "a/"); !errors.Is(err, frontier.ErrDamaged) {
		x.t.Fatalf("a broken result gives %v", err)
	}
	x.sql(`UPDATE urls SET result = ''`)
	x.sql(`UPDATE job SET version = version + 1`)
	_, err := frontier.Open(x.ctx, get(x.open())(x))
	for _, err := range []error{err, inspect(x.open)} {
		if newer, ok := errors.AsType[*frontier.VersionError](err); !ok || newer.Found != frontier.Version+1 {
			x.t.Fatalf("newer state gives %v", err)
		}
	}
}

func TestSQLiteFileThatIsNoDatabase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	junk := bytes.Repeat([]byte("junk"), 4096)
	if err := os.WriteFile(path, junk, 0o666); err != nil {
		t.Fatal(err)
	}
	db, err := frontier.OpenSQLite(t.Context(), path)
	if err == nil {
		_, err = frontier.Open(t.Context(), db)
	}
	if after, _ := os.ReadFile(path); !errors.Is(err, frontier.ErrDamaged) || !bytes.Equal(after, junk) {
		t.Errorf("got %v, and the file has %d bytes", err, len(after))
	}
}

func TestSQLiteReleasesAll(t *testing.T) {
	x := newFixture(t, func() (frontier.DB, error) {
		return frontier.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "a b?#%.db"))
	})
	x.add(page("a/1"), page("a/2"))
	x.take("a", 1)
	x.must(x.ReleaseAll(x.ctx))
	equal(x, "queued", urlsOf(x.take("a", 9)), []string{"a/1", "a/2"})
}

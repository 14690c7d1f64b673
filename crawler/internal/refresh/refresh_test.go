package refresh_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/previous"
	"example.com/crawl/crawler/internal/refresh"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

const name = "files/a.txt"

// job has one URL, whose file says "old". Its methods are the steps of a commit, between which a kill may come.
type job struct {
	*state.State
	t      *testing.T
	dir    string
	keeper previous.Keeper
}

func (j *job) must(err error) {
	j.t.Helper()
	if err != nil {
		j.t.Fatal(err)
	}
}

func newJob(t *testing.T) *job {
	j := &job{t: t, dir: t.TempDir()}
	var err error
	j.State, err = state.OpenLocal(t.Context(), &configs.Profile{Output: j.dir}, state.Create)
	j.must(err)
	t.Cleanup(func() { j.must(j.Release()) })
	j.keeper = previous.Keeper{Output: j.Output, Keep: true}
	link := frontier.Link{URL: "http://a.test/a.txt", Host: "a.test", State: frontier.Pending}
	j.must(j.Frontier.Add(t.Context(), frontier.Additions{Links: []frontier.Link{link}}))
	j.rename("old")
	j.commit("old")
	j.must(j.Frontier.UpdateJob(t.Context(), func(job *frontier.Job) { job.Round, job.Pass = 2, 2 }))
	return j
}

func (j *job) entry() *frontier.Entry {
	record, _, err := j.Frontier.Find(j.t.Context(), "http://a.test/a.txt")
	j.must(err)
	return record.Entry
}

func (j *job) rename(content string) {
	staged, err := j.Output.Spool.Bytes([]byte(content))
	j.must(errors.Join(err, j.Frontier.BeginReplacing(j.t.Context(), j.entry().Replacements())))
	placement := &files.Placement{File: staged, Name: name, Owner: "a"}
	j.must(j.Output.Placer.PlaceOver(j.t.Context(), []*files.Placement{placement}, j.keeper.BackUp))
}

func (j *job) commit(content string) {
	j.must(j.Frontier.Update(j.t.Context(), []int64{j.entry().ID}, func(e *frontier.Entry) {
		e.State, e.Result.Copy = frontier.Done, frontier.Copy{Path: name, SHA256: content, Round: 1}
	}))
}

func (j *job) prune() {
	j.must(j.Frontier.Prune(j.t.Context(), []int64{j.entry().ID}, j.entry().Replacements()))
}

func (j *job) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(j.dir, name)) // one that is not there reads as empty
	return string(data)
}

func TestFilesAgreeWithTheStateWhereverAKillCame(t *testing.T) {
	for _, c := range []struct{ steps, file, previous string }{
		{"rename:new", "old", ""},
		{"rename:new commit:new", "new", "old"},
		{"rename:new rename:newer", "old", ""},
		{"rename:new rename:newer commit:newer", "newer", "old"},
		{"rename:new rename:new commit:new", "new", "old"},
		{"prune", "", "old"},
		{"rename:new commit:new prune", "", "new"},
	} {
		j := newJob(t)
		for step := range strings.FieldsSeq(c.steps) {
			switch action, content, _ := strings.Cut(step, ":"); action {
			case "rename":
				j.rename(content)
			case "commit":
				j.commit(content)
			default:
				j.prune()
			}
		}
		j.must(refresh.SettleReplacements(t.Context(), j.Frontier, j.keeper))
		file, earlier, recorded := j.read(name), j.read(previous.Name(name)), j.entry().Result.SHA256
		if file != c.file || earlier != c.previous || recorded != file || j.read(previous.BackupName(name)) != "" {
			t.Errorf("after %s: the file is %q, recorded as %q, and before it %q", c.steps, file, recorded, earlier)
		}
	}
}

func TestAPrunedURLIsStillGoneWhenTheEndOfTheRunIsRepeated(t *testing.T) {
	j := newJob(t)
	for _, step := range []func(){func() {}, j.prune} {
		step()
		_, err := refresh.MarkUnreached(t.Context(), j.Frontier)
		if e := j.entry(); err != nil || e.State != frontier.Skipped || e.Result.Change != frontier.Gone {
			t.Errorf("it is %s and %q, with %v", e.State, e.Result.Change, err)
		}
	}
}

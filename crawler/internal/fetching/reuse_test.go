package fetching_test

import (
	"context"
	"errors"
	"os"
	"testing"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/fetching"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// planning is a step that only plans one output.
type planning struct {
	planned part.PlannedOutput
	version int
}

func (planning) Name() string                               { return "planning" }
func (p planning) Version() int                             { return p.version }
func (p planning) Plan(*part.Document) []part.PlannedOutput { return []part.PlannedOutput{p.planned} }

func (planning) Run(context.Context, *part.Document, []part.PlannedOutput) (part.Result, error) {
	return part.Result{}, nil
}

func TestWhatStepsPlanDecidesWhetherAHostIsAsked(t *testing.T) {
	profile, err := configs.Builtin("download")
	if err != nil {
		t.Fatal(err)
	}
	p, errPolicy := policy.New(profile)
	store, errStore := files.NewFolder(t.TempDir())
	if err := errors.Join(errPolicy, errStore, os.WriteFile(store.Path("four"), []byte("1234"), 0o666)); err != nil {
		t.Fatal(err)
	}
	p.Round = 2
	wanted := planning{part.PlannedOutput{ID: "s", Recipe: "r"}, 1}
	made := func(path string, bytes int64) frontier.Copy {
		return frontier.Copy{Round: 2, Outputs: []frontier.Output{{ID: "s", Recipe: "r", Path: path, Bytes: bytes}}}
	}
	original := frontier.Copy{Round: 2, Path: "four", Bytes: 4}
	marks := []frontier.Mark{{OutputID: "s", Recipe: "r"}}
	for name, c := range map[string]struct {
		step   planning
		stored frontier.Copy
		asked  bool
	}{
		"its file is there":             {wanted, made("four", 4), false},
		"its file is cut":               {wanted, made("four", 5), true},
		"its file is missing":           {wanted, made("none", 4), true},
		"it has another recipe":         {planning{part.PlannedOutput{ID: "s", Recipe: "q"}, 1}, made("four", 4), true},
		"it has another version":        {planning{wanted.planned, 2}, made("four", 4), true},
		"it is marked as done":          {wanted, frontier.Copy{Round: 2, Marks: marks}, false},
		"the copy is of an older round": {wanted, frontier.Copy{Round: 1, Marks: marks}, true},
		"it is not remembered":          {planning{version: 1}, frontier.Copy{Round: 2}, false},
		"the original can stand in":     {wanted, original, false},
		"it needs the server's answer":  {planning{part.PlannedOutput{ID: "s", NeedsResponse: true}, 1}, original, true},
	} {
		reuse := fetching.Reuse{Policy: p, Steps: task.Steps{List: []part.Step{c.step}, Store: store}}
		entry := &frontier.Entry{URL: "http://a.test/x", Result: frontier.Result{Copy: c.stored}}
		if asked := !reuse.NeedsNoTurn(t.Context(), entry); asked != c.asked {
			t.Errorf("when %s, the host is asked: %v", name, asked)
		}
	}
}

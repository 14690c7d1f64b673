package steps

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newEnv returns what the steps of a built-in profile are built from.
func newEnv(t *testing.T, profile string) *part.Env {
	s := &state.State{Dir: t.TempDir()}
	must(0, s.UseStore(must(files.NewFolder(t.TempDir()))))
	return &part.Env{Policy: must(policy.New(must(configs.Load(profile)))), State: s}
}

// fetched returns a task whose answer is in a file.
func fetched(t *testing.T, env *part.Env, name string, body []byte, onClose func()) *task.Task {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, body, 0o666))
	made := task.New(&frontier.Entry{URL: "http://example.com/" + name, State: frontier.Taken}, env.Policy)
	made.Response = new(fetch.Response)
	made.SetBody(must(fetch.BodyFromFile(path)), onClose)
	return made
}

// process takes a task through one step to its end.
func process(t *testing.T, env *part.Env, step part.Step, through *task.Task) *task.Task {
	must(0, task.Steps{List: []part.Step{step}, Store: env.Output.Store}.Run(t.Context(), through))
	through.End(true)
	through.Release()
	return through
}

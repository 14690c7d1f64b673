package shards_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeding"
	"example.com/crawl/crawler/internal/shards"
	"example.com/crawl/crawler/internal/sinks"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// job is a dataset of the URLs /0 to /n-1, two to a shard, whose answers the test commits itself.
type job struct {
	t *testing.T
	*state.State
	sink    part.Sink
	entries []*frontier.Entry
}

func newJob(t *testing.T, rows int, dedupe configs.Dedupe) *job {
	ctx, profile := t.Context(), must(configs.Load("dataset"))
	profile.Output, profile.Dataset.ShardSize, profile.Dataset.Dedupe = t.TempDir(), 2, dedupe
	profile.Seeds = []string{fmt.Sprintf("http://a.test/{0..%d}", rows-1)}
	p := must(policy.New(profile))
	j := &job{t: t, State: must(state.OpenLocal(ctx, profile, state.Create))}
	t.Cleanup(func() { must(0, j.Release()) })
	j.sink = must(sinks.NewShards(ctx, &part.Env{Policy: p, State: j.State}))
	must(0, j.Frontier.UpdateJob(ctx, func(stored *frontier.Job) { must(0, j.sink.(part.Starter).Start(stored, false)) }))

	loader := must(seeding.New(p, shards.Rows{Policy: p}, must(p.NewCredentials()), nil))
	must(0, must(loader.Prepare(ctx, j.State))(ctx))
	j.entries = must(j.Frontier.Take(ctx, []frontier.QueueRange{{Host: "a.test", Count: rows}}))
	return j
}

// answer commits a row's image, and packs what can be packed.
func (j *job) answer(row int, image, finalURL string) {
	ctx, e := j.t.Context(), j.entries[row]
	name := policy.SampleFolder + e.Rows[0].Key
	must(0, j.Output.Store.Publish(ctx, []files.Move{{File: must(j.Output.Spool.Bytes([]byte(image))), Name: name}}))
	e.State = frontier.Done
	e.Result.Copy = frontier.Copy{
		Round: 1, SHA256: image, FinalURL: finalURL,
		Outputs: []frontier.Output{{Path: name, Bytes: int64(len(image)), Format: "jpeg"}},
	}
	must(0, j.Frontier.Commit(ctx, []frontier.Completion{{Entry: e}}, nil))
	j.finish()
}

func (j *job) finish() { must(0, j.sink.Finish(j.t.Context(), &part.RunEnd{Seeded: true})) }

// expect checks each row's error and original, with "ok" for a sample.
func (j *job) expect(want string) {
	j.t.Helper()
	type row struct {
		Error       string `parquet:"error_message,optional"`
		DuplicateOf string `parquet:"duplicate_of,optional"`
	}
	var got []string
	for shard := range len(j.entries) / 2 {
		file := strings.NewReader(string(must(j.Output.Read(j.t.Context(), fmt.Sprintf("dataset/%05d.parquet", shard)))))
		for _, r := range must(parquet.Read[row](file, file.Size())) {
			if r.Error == "" {
				r.Error = "ok"
			}
			got = append(got, r.Error+r.DuplicateOf)
		}
	}
	if diff := cmp.Diff(strings.Fields(want), got); diff != "" {
		j.t.Error(diff)
	}
}

func TestTheOrderOfAnswersDoesNotMatter(t *testing.T) {
	const gone = "http://a.test/gone.png"
	answers := [][2]string{{"x", gone}, {"a"}, {"x"}, {"x", gone}, {"a"}, {"x", gone}, {"x", gone}, {"x", gone}}
	for dedupe, want := range map[configs.Dedupe]string{
		configs.DedupeNone:  "placeholder ok ok placeholder ok placeholder placeholder placeholder",
		configs.DedupeExact: "placeholder ok ok placeholder duplicate000001 placeholder placeholder placeholder",
	} {
		for _, order := range [][]int{{0, 1, 2, 3, 4, 5, 6, 7}, {7, 6, 5, 4, 3, 2, 1, 0}} {
			j := newJob(t, len(answers), dedupe)
			for _, row := range order {
				j.answer(row, answers[row][0], answers[row][1])
			}
			j.expect(want)
		}
	}
}

func TestRepairQueuesOnlyWhatWasLost(t *testing.T) {
	j, ctx := newJob(t, 4, configs.DedupeNone), t.Context()
	for row, image := range []string{"a", "b", "c", "d"} {
		j.answer(row, image, "")
	}
	repairer := j.sink.(part.Repairer)
	if !must(repairer.Repair(ctx)) {
		t.Error("whole shards count as damaged")
	}
	whole := must(j.Output.Read(ctx, "dataset/00001.tar"))
	must(j.Output.Write(ctx, "dataset/00001.tar", func(w io.Writer) error {
		_, err := w.Write(whole[:1024])
		return err
	}))
	if must(repairer.Repair(ctx)) {
		t.Error("a shard that is cut counts as whole")
	}
	queued := must(j.Frontier.Take(ctx, []frontier.QueueRange{{Host: "a.test", Count: 4}}))
	if len(queued) != 1 || queued[0].URL != "http://a.test/3" {
		t.Fatalf("queued: %v", queued)
	}
	j.entries[3] = queued[0]
	j.answer(3, "d", "")
	if !slices.Equal(must(j.Output.Read(ctx, "dataset/00001.tar")), whole) {
		t.Error("the repaired shard differs")
	}
}

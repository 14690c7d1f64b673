package crawler

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/segmentio/encoding/json"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/check"
	"example.com/crawl/crawler/internal/mirror"
	"example.com/crawl/crawler/internal/refresh"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/items"
	"example.com/crawl/storage/manifest"
)

// finisher writes the outputs that belong to the job as a whole. Each step starts from
// the frontier and writes whole files, so one that is killed is simply done again.
type finisher struct {
	*Job
	*state
	// over is set when no URL is open and no seed unread.
	over    bool
	summary Summary
	figures figures
}

// finish ends a run whose pipeline has drained. If seeded is not set, some seeds were not read.
func (j *Job) finish(ctx context.Context, s *state, seeded bool) (Summary, error) {
	if err := s.frontier.ReleaseAll(ctx); err != nil {
		return Summary{}, err
	}
	tally, err := s.frontier.Tally(ctx)
	if err != nil || !seeded && countsOf(tally).Total() == 0 {
		return Summary{Ending: Stopped}, err
	}
	f := &finisher{Job: j, state: s, over: seeded && tally.Open() == 0, summary: Summary{Ending: Stopped}}
	if _, err := s.output.Store.Stat(ctx, manifest.Name); err == nil && f.over && s.frontier.Job().Complete {
		err := json.Unmarshal([]byte(s.frontier.Job().Summary), &f.summary)
		f.summary.Ending = AlreadyComplete
		f.judge()
		return f.summary, err
	}

	p := j.policy
	for _, step := range []struct {
		wanted bool
		run    func(context.Context) error
	}{
		{f.over, f.sweep},
		{true, refresh.IndexAliases{Frontier: s.frontier, Output: s.output, Derived: f.derived()}.Settle},
		{len(p.Extract) > 0, f.writeItems},
		{f.over && p.Prune, f.prune},
		{seeded && p.Kind == configs.KindDataset, j.packer(s).PackFinished},
		{p.WARC && j.segments(s) != nil, f.joinArchive},
		{s.shared != nil, j.remains(s).clear},
		{p.Mirror, mirror.New(p, s.frontier, s.output).Write},
		{p.Kind == configs.KindCheck, f.writeBrokenLinks},
		{true, f.writeManifest},
		{true, f.writeReport},
		{f.over, f.complete},
	} {
		if !step.wanted {
			continue
		}
		if err := step.run(ctx); err != nil {
			return f.summary, err
		}
	}
	f.judge()
	return f.summary, nil
}

func (f *finisher) sweep(ctx context.Context) error {
	note, err := refresh.Settle(ctx, f.frontier)
	if note != "" {
		f.warn(note)
	}
	return err
}

// derived names a saved file's place in the mirror, if the job has one.
func (f *finisher) derived() refresh.Derived {
	if !f.policy.Mirror {
		return nil
	}
	return mirror.New(f.policy, f.frontier, f.output).Name
}

func (f *finisher) prune(ctx context.Context) error {
	if len(f.summary.Shortfalls) > 0 {
		f.warn("nothing was pruned, since the refresh found too few items to be trusted")
		return nil
	}
	loss, err := refresh.Weigh(ctx, f.frontier)
	if err != nil {
		return err
	}
	if loss.Most() && !f.policy.PruneMost {
		f.summary.Shortfalls = append(f.summary.Shortfalls, fmt.Sprintf(
			"nothing was pruned, since %d of %d saved URLs seem gone, as behind a login or maintenance page: read %s, and if it is right run again with --prune-most",
			loss.Gone, loss.Of, changesFile))
		return nil
	}
	return refresh.Prune(ctx, f.frontier, f.output.Placer, f.derived())
}

// writeItems replaces each rule's file, unless that would put a worse one in place of a good one.
func (f *finisher) writeItems(ctx context.Context) error {
	if !f.over && f.frontier.Job().Pass > 1 {
		return nil
	}
	// A refresh in which nothing was had says nothing of the items.
	if answered, err := refresh.Answered(ctx, f.frontier); err != nil || !answered && f.policy.Round > 1 {
		return err
	}
	extractor, err := f.newExtractor()
	if err != nil {
		return err
	}
	for _, rule := range f.policy.Extract {
		var found int
		staged, err := f.output.Spool.Write(func(w io.Writer) (err error) {
			found, err = items.Write(w, items.Format(f.policy.ItemsFormat), extractor.Columns(rule.Name), f.frontier.Items(ctx, rule.Name))
			return err
		})
		if err != nil {
			return err
		}
		file := ItemFile{Rule: rule.Name, Count: int64(found)}
		name := "items/" + rule.Name + "." + string(f.policy.ItemsFormat)
		_, err = f.output.Store.Stat(ctx, name)
		short := found < rule.Minimum()
		if !short || found > 0 && errors.Is(err, fs.ErrNotExist) {
			if file.Path, err = f.output.Publish(ctx, name, staged); err != nil {
				return err
			}
		}
		if short && f.over {
			f.summary.Shortfalls = append(f.summary.Shortfalls, fmt.Sprintf(
				"the rule %s found %s, fewer than its min_items of %d (crawl profile try shows what a page gives)", rule.Name, count(file.Count, "item"), rule.Minimum()))
		}
		f.summary.Items = append(f.summary.Items, file)
	}
	return nil
}

// shownBrokenLinks is how many of them a summary holds.
const shownBrokenLinks = 50

func (f *finisher) writeBrokenLinks(ctx context.Context) error {
	broken, err := check.Find(ctx, f.policy, f.frontier)
	if err != nil {
		return err
	}
	for i, link := range broken {
		if link.HasNoRequest() {
			f.summary.BrokenAnchors++
		}
		if i < shownBrokenLinks {
			f.summary.BrokenLinks = append(f.summary.BrokenLinks, BrokenLink(link))
		}
	}
	f.summary.BrokenLinkCount = int64(len(broken))
	return f.writeJobFile(ctx, check.Name, func(w io.Writer) (err error) {
		lines := newLineEncoder(w)
		for i := 0; i < len(broken) && err == nil; i++ {
			err = lines.Encode(broken[i])
		}
		return err
	})
}

// newLineEncoder returns an encoder that reports a failed write one call late. The spool reports the last.
func newLineEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// writeJobFile publishes a file that describes the job.
func (f *finisher) writeJobFile(ctx context.Context, name string, write func(io.Writer) error) error {
	name, err := f.output.Write(ctx, name, write)
	f.summary.Files = append(f.summary.Files, name)
	return err
}

// complete records that the pass has ended, with all of its outputs written.
func (f *finisher) complete(ctx context.Context) error {
	f.summary.Ending = Finished
	stored, err := json.Marshal(f.summary)
	// A retry continues the partial files of downloads that failed.
	if err == nil && (f.policy.Kind != configs.KindDownload || f.summary.Counts.Failed == 0) {
		err = os.RemoveAll(filepath.Join(f.dir, partialFolder))
	}
	if err != nil {
		return err
	}
	return f.frontier.UpdateJob(ctx, func(job *frontier.Job) {
		job.Complete, job.RoundEnded, job.Summary = true, true, string(stored)
	})
}

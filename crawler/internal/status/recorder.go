package status

import (
	"context"
	"sync"
	"time"

	"example.com/crawl/crawler/internal/status/timeline"
	"example.com/crawl/storage/frontier"
)

const (
	timelineNote = "timeline"
	// saveEvery is how much of the timeline a kill can cost.
	saveEvery = 2 * time.Second
	// recentSpan is how far back a running job looks to find its bottleneck.
	recentSpan = 5 * time.Second
)

// Recorder adds a run to the job's timeline, and keeps its latest few seconds. The zero value is ready.
type Recorder struct {
	mu     sync.Mutex
	recent []timeline.Sample
}

func (r *Recorder) add(sample timeline.Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recent = append(r.recent, sample)
	for len(r.recent) > 2 && sample.At-r.recent[0].At > recentSpan {
		r.recent = r.recent[1:]
	}
}

// recentEnds returns the oldest and the latest of the recent samples.
func (r *Recorder) recentEnds() (from, to timeline.Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.recent) == 0 {
		return from, to
	}
	return r.recent[0], r.recent[len(r.recent)-1]
}

// Run records until ctx ends.
func (r *Recorder) Run(ctx context.Context, f *frontier.Frontier, progress func() Progress) error {
	lasting := context.WithoutCancel(ctx)
	line, err := LoadTimeline(lasting, f)
	if err != nil {
		return err
	}
	base := line.Last()
	r.add(base)
	for sample, saved := base, base.At; ; {
		select {
		case <-time.After(min(line.Step(), time.Second)):
		case <-ctx.Done():
		}
		over := ctx.Err() != nil
		sample = nextSample(base, sample, progress())
		line.Add(sample)
		r.add(sample)
		// A run that found nothing to do leaves no trace.
		if sample.At-saved >= saveEvery || over && (sample.Ended > base.Ended || saved > base.At) {
			saved, err = sample.At, frontier.SaveNote(lasting, f, timelineNote, line)
		}
		if over || err != nil {
			return err
		}
	}
}

// nextSample returns the sample that follows previous, in a run that began at base.
func nextSample(base, previous timeline.Sample, p Progress) timeline.Sample {
	sample := timeline.Sample{At: base.At + p.Elapsed, Ended: base.Ended + p.Ended, Bytes: base.Bytes + p.Bytes}
	sample.Stages = previous.Stages
	for i, stage := range p.Stages {
		before := base.Stages[i]
		sample.Stages[i] = timeline.Stage{
			Done: before.Done + stage.Done, Failed: before.Failed + stage.Failed, Queued: stage.Queued,
			Busy: before.Busy + stage.Busy, Blocked: before.Blocked + stage.Blocked,
			SlotTime: previous.Stages[i].SlotTime + (sample.At-previous.At)*time.Duration(stage.Concurrency),
		}
	}
	return sample
}

// LoadTimeline returns a job's timeline as it was last saved.
func LoadTimeline(ctx context.Context, f *frontier.Frontier) (timeline.Timeline, error) {
	return frontier.LoadNote[timeline.Timeline](ctx, f, timelineNote)
}

package status

import (
	"context"
	"errors"
	"slices"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/status/timeline"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/fetch/hosts"
	"example.com/crawl/storage/frontier"
)

// Pipeline is what a running pipeline tells of itself.
type Pipeline interface {
	Progress() Progress
	// WaitingHosts returns up to limit of the hosts being waited for, the longest queues first.
	WaitingHosts(limit int) []HostWait
	// OldestTasks returns up to limit of the running tasks, the oldest first.
	OldestTasks(limit int) []Task
}

// Stored returns the status of a job as its state shows it. It does not take longer for a larger job.
func Stored(ctx context.Context, p *configs.Profile, f *frontier.Frontier) (Status, error) {
	tally, errTally := f.Tally(ctx)
	next, errNext := f.NextRetry(ctx)
	postponed, errHosts := f.PostponedHosts(ctx, time.Now(), shownWaits)
	cancelled, errCancelled := CancelledPatterns(ctx, f)
	line, errLine := LoadTimeline(ctx, f)
	totals, current, errTotals := LoadTotals(ctx, f)
	queue, errQueue := queuedPaths(ctx, f)
	if err := errors.Join(errQueue, errTally, errNext, errHosts, errCancelled, errLine, errTotals); err != nil {
		return Status{}, err
	}
	status := Status{
		Kind: p.Kind, Phase: RestingPhase(f), Began: f.Job().Began, Counts: summary.CountsOf(tally),
		Retrying: tally[frontier.Waiting], NextRetry: next, Cancelled: cancelled, Queue: queue,
	}
	if current {
		status.Counts, status.Failures = totals.Summary.Counts, totals.Summary.Failures
	}
	for _, host := range postponed {
		status.Hosts = append(status.Hosts, HostWait{
			Host: host.Name, Why: hosts.WaitRetryAfter, Queued: host.Queued, Until: host.Due,
		})
	}
	last := line.Last()
	stages := IdleStages(StageCount)
	if last.Stages[Render.Index()].Done+last.Stages[Render.Index()].Failed == 0 {
		stages = stages[:Render.Index()]
	}
	stages[Fetch.Index()].Queued = status.Counts.Pending
	status.setStages(stages, timeline.Sample{}, last)
	status.Bottleneck = FindBottleneck(p, timeline.Sample{}, last)
	return status, nil
}

// AddPipeline brings a stored status up to date with the pipeline that is running the job.
func (s *Status) AddPipeline(p *configs.Profile, pipeline Pipeline, recorder *Recorder) {
	progress := pipeline.Progress()
	s.Phase, s.Counts, s.Failures = PhaseOf(progress), progress.Counts, nil
	s.Oldest = pipeline.OldestTasks(shownWaits)
	waiting := pipeline.WaitingHosts(shownWaits)
	for _, postponed := range s.Hosts {
		known := slices.ContainsFunc(waiting, func(h HostWait) bool { return h.Host == postponed.Host })
		if !known && len(waiting) < shownWaits {
			waiting = append(waiting, postponed)
		}
	}
	s.Hosts = waiting
	from, to := recorder.recentEnds()
	s.setStages(progress.Stages, from, to)
	s.Bottleneck = Bottleneck{}
	if s.Phase == PhaseRunning {
		s.Bottleneck = liveBottleneck(p, from, to, s)
	}
}

// setStages takes what is running and queued from stages, and the rest from the time between two samples.
func (s *Status) setStages(stages []StageProgress, from, to timeline.Sample) {
	s.Seconds, s.Received, s.Stages = to.At.Seconds(), to.Bytes, nil
	for i, stage := range stages {
		stage.Done, stage.Failed = to.Stages[i].Done, to.Stages[i].Failed
		busy, _ := to.Load(from, i)
		s.Stages = append(s.Stages, StageStatus{StageLoad: stage.StageLoad, Busy: busy})
	}
}

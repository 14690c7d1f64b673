package engine

import (
	"context"
	"slices"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/pipeline/scheduler"
)

// anyStage is what can be done with a stage, whatever it works on.
type anyStage interface {
	Name() string
	Stats() scheduler.Stats
	SetConcurrency(int)
	Running(n int) []scheduler.RunningTask
}

// allStages returns the stages in the order of [status.StageName.Index].
func (e *Engine) allStages() []anyStage {
	all := make([]anyStage, len(e.laterStages())+1)
	all[status.Fetch.Index()] = e.fetch
	for _, s := range e.laterStages() {
		all[s.name.Index()] = s
	}
	return all
}

// Progress implements [status.Pipeline].
func (e *Engine) Progress() status.Progress {
	findsNoURLs := e.Env.Policy.Scope.Links == configs.LinksNone ||
		e.counts.stages[status.Discover.Index()].done.Load() == 0
	progress := status.Progress{
		Elapsed: time.Since(e.began), Counts: e.tally(), Ended: e.counts.ended.Load(), Bytes: e.Env.Client.BytesReceived(),
		TotalKnown: e.Seeded.Load() && findsNoURLs,
		Paused:     e.fetch.Stats().Paused, Stopping: e.Stopper.Reason() != "", Offline: e.fetching.Network.Offline(),
	}
	inPipeline := e.counts.committing.Load()
	for i, stage := range e.allStages() {
		stats := stage.Stats()
		inPipeline += int64(stats.Running + stats.Pending)
		progress.Stages = append(progress.Stages, status.StageProgress{
			StageLoad: status.StageLoad{
				Name: status.StageName(stage.Name()), Concurrency: stats.Concurrency, Running: stats.Running,
				Queued: int64(stats.Pending), Done: e.counts.stages[i].done.Load(), Failed: e.counts.stages[i].failed.Load(),
			},
			Busy: stats.Busy, Blocked: stats.Blocked,
		})
	}
	progress.Stages[status.Fetch.Index()].Queued = max(progress.Counts.Pending-inPipeline, 0)
	for _, transfer := range e.fetching.Transfers.List() {
		progress.Transfers = append(progress.Transfers, transfer.Transfer)
	}
	return progress
}

// tally returns the job's counts, or zeros if the frontier has failed, which the run will report.
func (e *Engine) tally() summary.Counts {
	tally, _ := e.Env.Frontier.Tally(context.Background())
	return summary.CountsOf(tally)
}

// WaitingHosts implements [status.Pipeline].
func (e *Engine) WaitingHosts(limit int) []status.HostWait { return e.Dispatcher.Waiting(limit) }

// OldestTasks implements [status.Pipeline].
func (e *Engine) OldestTasks(limit int) (tasks []status.Task) {
	for _, stage := range e.allStages() {
		for _, running := range stage.Running(limit) {
			tasks = append(tasks, status.Task{Stage: status.StageName(stage.Name()), URL: running.Label, Since: running.Start})
		}
	}
	slices.SortStableFunc(tasks, func(a, b status.Task) int { return a.Since.Compare(b.Since) })
	return tasks[:min(len(tasks), limit)]
}

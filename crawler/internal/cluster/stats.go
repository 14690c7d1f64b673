package cluster

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

// usualStages is how many stages a job has unless it renders pages.
const usualStages = status.StageCount - 1

// progressOf returns what a worker last reported, which is nothing if it has just joined.
func progressOf(w frontier.Worker) status.Progress {
	var p status.Progress
	if json.Unmarshal([]byte(w.Report), &p) != nil || len(p.Stages) == 0 {
		return status.Progress{Stages: status.IdleStages(usualStages)}
	}
	return p
}

// workerStats adds up the workers' reports. Its counters keep what workers did before they left.
type workerStats struct {
	began time.Time

	mu   sync.Mutex
	last map[int64]status.Progress
	sum  status.Progress
}

// start begins the counters at zero, whatever the workers have done before.
func (s *workerStats) start(view jobView) {
	s.update(view)
	s.sum = status.Progress{}
	s.update(view)
}

// update takes in the workers' latest reports.
func (s *workerStats) update(view jobView) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sum := status.Progress{
		Counts: summary.CountsOf(view.Tally), Ended: s.sum.Ended, Bytes: s.sum.Bytes,
		Paused: view.Paused, Stopping: view.mustStop(),
		TotalKnown: view.Seeded && len(view.Workers) > 0, Offline: len(view.Workers) > 0,
		Stages: status.IdleStages(max(usualStages, len(s.sum.Stages))),
	}
	copy(sum.Stages, s.sum.Stages)
	for i := range sum.Stages {
		stage := &sum.Stages[i]
		stage.Concurrency, stage.Running, stage.Queued = 0, 0, 0
	}
	latest, inStages := map[int64]status.Progress{}, int64(0)
	for _, w := range view.Workers {
		latest[w.ID] = progressOf(w)
		inStages += addProgress(&sum, s.last[w.ID], latest[w.ID])
	}
	sum.Stages[status.Fetch.Index()].Queued = max(sum.Counts.Pending-inStages, 0)
	s.last, s.sum = latest, sum
}

// addProgress adds to sum one worker's present load, and what it has done since before. It returns how many URLs are
// in that worker's stages.
func addProgress(sum *status.Progress, before, now status.Progress) (inStages int64) {
	sum.Ended += now.Ended - before.Ended
	sum.Bytes += now.Bytes - before.Bytes
	sum.TotalKnown = sum.TotalKnown && now.TotalKnown
	sum.Offline = sum.Offline && now.Offline
	sum.Transfers = append(sum.Transfers, now.Transfers...)
	for i, stage := range now.Stages {
		if i == len(sum.Stages) {
			sum.Stages = append(sum.Stages, status.IdleStages(i + 1)[i])
		}
		var earlier status.StageProgress
		if i < len(before.Stages) {
			earlier = before.Stages[i]
		}
		total := &sum.Stages[i]
		total.Concurrency += stage.Concurrency
		total.Running += stage.Running
		total.Done += stage.Done - earlier.Done
		total.Failed += stage.Failed - earlier.Failed
		total.Busy += stage.Busy - earlier.Busy
		total.Blocked += stage.Blocked - earlier.Blocked
		inStages += int64(stage.Running)
		if total.Name != status.Fetch {
			total.Queued += stage.Queued
			inStages += stage.Queued
		}
	}
	return inStages
}

func (s *workerStats) progress() status.Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	progress := s.sum
	progress.Elapsed = time.Since(s.began)
	return progress
}

// addWorkers completes the status of a cluster's job.
func addWorkers(ctx context.Context, f *frontier.Frontier, current *status.Status) error {
	view, err := loadView(ctx, f)
	if err != nil || len(view.Workers) == 0 {
		return err
	}
	var s workerStats
	s.update(view)
	current.Phase = status.PhaseOf(s.sum)
	for i, live := range s.sum.Stages {
		if i == len(current.Stages) {
			current.Stages = append(current.Stages, status.StageStatus{StageLoad: live.StageLoad})
		}
		stage := &current.Stages[i]
		stage.Concurrency, stage.Running, stage.Queued = live.Concurrency, live.Running, live.Queued
		// The stored figures are those of the timeline, which only a submitter keeps.
		stage.Done, stage.Failed = max(stage.Done, live.Done), max(stage.Failed, live.Failed)
	}
	for _, w := range view.Workers {
		current.Workers = append(current.Workers, status.WorkerStatus{
			Name: w.Name, Batches: w.Batches, Ended: progressOf(w).Ended, Silent: w.Silence.Seconds(),
		})
	}
	return nil
}

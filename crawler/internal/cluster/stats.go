package cluster

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

// progressOf returns what a worker last reported, which is nothing if it has just joined.
func progressOf(w frontier.Worker) status.Progress {
	var p status.Progress
	if json.Unmarshal([]byte(w.Report), &p) != nil || len(p.Stages) == 0 {
		return status.Progress{Stages: status.IdleStages(3)}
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

// start makes what the workers have done so far not count.
func (c *workerStats) start(view View) {
	c.see(view)
	c.sum = status.Progress{}
	c.see(view)
}

func (c *workerStats) see(view View) {
	c.mu.Lock()
	defer c.mu.Unlock()
	sum := status.Progress{Counts: summary.CountsOf(view.Tally), Ended: c.sum.Ended, Bytes: c.sum.Bytes, Paused: view.Paused, Stopping: view.Halted()}
	sum.Stages = status.IdleStages(max(3, len(c.sum.Stages)))
	copy(sum.Stages, c.sum.Stages)
	for i := range sum.Stages {
		stage := &sum.Stages[i]
		stage.Concurrency, stage.Running, stage.Queued = 0, 0, 0
	}
	last, inStages := map[int64]status.Progress{}, int64(0)
	sum.TotalKnown, sum.Offline = view.Seeded && len(view.Workers) > 0, len(view.Workers) > 0
	for _, w := range view.Workers {
		now := progressOf(w)
		before, known := c.last[w.ID]
		if last[w.ID] = now; !known {
			before = progressOf(frontier.Worker{})
		}
		sum.Ended, sum.Bytes = sum.Ended+now.Ended-before.Ended, sum.Bytes+now.Bytes-before.Bytes
		sum.TotalKnown, sum.Offline = sum.TotalKnown && now.TotalKnown, sum.Offline && now.Offline
		sum.Transfers = append(sum.Transfers, now.Transfers...)
		for i, n := range now.Stages {
			if i == len(sum.Stages) {
				sum.Stages = append(sum.Stages, status.IdleStages(i + 1)[i])
			}
			s, b := &sum.Stages[i], status.StageProgress{}
			if i < len(before.Stages) {
				b = before.Stages[i]
			}
			s.Concurrency, s.Running = s.Concurrency+n.Concurrency, s.Running+n.Running
			s.Done, s.Failed = s.Done+n.Done-b.Done, s.Failed+n.Failed-b.Failed
			s.Busy, s.Blocked = s.Busy+n.Busy-b.Busy, s.Blocked+n.Blocked-b.Blocked
			if inStages += int64(n.Running); s.Name != status.Fetch {
				s.Queued, inStages = s.Queued+n.Queued, inStages+n.Queued
			}
		}
	}
	sum.Stages[1].Queued = max(sum.Counts.Pending-inStages, 0)
	c.last, c.sum = last, sum
}

func (c *workerStats) progress() status.Progress {
	c.mu.Lock()
	defer c.mu.Unlock()
	progress := c.sum
	progress.Elapsed = time.Since(c.began)
	return progress
}

// addWorkers completes the status of a cluster's job.
func addWorkers(ctx context.Context, f *frontier.Frontier, current *status.Status) error {
	view, err := Look(ctx, f)
	view.Workers = slices.DeleteFunc(view.Workers, func(w frontier.Worker) bool { return w.Lapsed })
	if err != nil || len(view.Workers) == 0 {
		return err
	}
	var c workerStats
	c.see(view)
	current.Phase = status.PhaseOf(c.sum)
	for i, live := range c.sum.Stages {
		if i == len(current.Stages) {
			current.Stages = append(current.Stages, status.StageStatus{StageLoad: live.StageLoad})
		}
		stage := &current.Stages[i]
		stage.Concurrency, stage.Running, stage.Queued = live.Concurrency, live.Running, live.Queued
		stage.Done, stage.Failed = max(stage.Done, live.Done), max(stage.Failed, live.Failed) // only a submitter keeps the timeline
	}
	for _, w := range view.Workers {
		current.Workers = append(current.Workers, status.WorkerStatus{Name: w.Name, Lanes: max(w.Busy, 0), Ended: progressOf(w).Ended, Silent: w.Silence.Seconds()})
	}
	return nil
}

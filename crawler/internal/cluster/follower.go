package cluster

import (
	"context"
	"encoding/json"

	"example.com/crawl/crawler/internal/engine"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

// follower makes a worker's pipeline carry out the job's commands.
type follower struct {
	worker  *Worker
	engine  *engine.Engine
	session int64
	// concurrency is what has been set so far, by stage.
	concurrency map[string]int
}

// follow returns the worker's report to the other processes.
func (f *follower) follow(ctx context.Context, view jobView) (report string, err error) {
	e := f.engine
	ended, err := hasNoMoreWork(ctx, e.Env.Frontier, &view)
	if err != nil {
		return "", err
	}
	if ended || f.worker.stopping.Err() != nil {
		e.Stopper.Stop(summary.Stopped)
	}
	for stage, n := range view.Concurrency {
		if f.concurrency[stage] != n {
			f.concurrency[stage] = n
			_, _ = e.SetConcurrency(ctx, status.StageName(stage), n) // the command's sender has checked it
		}
	}
	changed, err := e.Cancelled.Load(ctx, e.Env.Frontier)
	if changed {
		_, err = e.CancelTaken(ctx)
	}
	if err != nil {
		return "", err
	}
	// Resuming comes last, since the commands given during the pause may arrive together with it.
	if view.Paused && e.Stopper.Reason() == "" {
		_ = e.Pause(ctx) // it fails only for a worker that has just begun to leave
	} else {
		_ = e.Resume(ctx)
	}
	e.Seeded.Store(view.Seeded)
	text, err := json.Marshal(e.Progress())
	view.Workers = []frontier.Worker{{ID: f.session, Report: string(text)}}
	f.worker.stats.update(view)
	return string(text), err
}

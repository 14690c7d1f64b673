package cluster

import (
	"context"
	"encoding/json"

	"example.com/crawl/crawler/internal/engine"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

// follower keeps a worker's pipeline in step with the job's orders.
type follower struct {
	worker *Worker
	engine *engine.Engine
	term   int64
	// What has been carried out so far.
	concurrency map[string]int
}

func (f *follower) obey(ctx context.Context, view View) (report string, leaving bool, err error) {
	e := f.engine
	ended, err := workEnded(ctx, e.Env.Frontier, &view)
	if err != nil {
		return "", false, err
	}
	select {
	case <-f.worker.stopped:
		ended = true
	default:
	}
	if ended {
		e.Stopper.Stop(summary.Stopped)
	}
	for stage, n := range view.Concurrency {
		if f.concurrency[stage] != n {
			f.concurrency[stage] = n
			_, _ = e.SetConcurrency(ctx, status.StageName(stage), n) // whoever ordered it has checked it
		}
	}
	changed, err := e.Cancelled.Load(ctx, e.Env.Frontier)
	if changed {
		_, err = e.CancelTaken(ctx)
	}
	if err != nil {
		return "", false, err
	}
	// Resuming comes last, since all that was ordered during the pause may arrive in the same beat.
	leaving = e.Stopper.Reason() != ""
	if view.Paused && !leaving {
		_ = e.Pause(ctx) // it fails only for a worker that has just begun to leave
	} else {
		_ = e.Resume(ctx)
	}
	e.Seeded.Store(view.Seeded)
	text, err := json.Marshal(e.Progress())
	view.Workers = []frontier.Worker{{ID: f.term, Report: string(text)}}
	f.worker.own.see(view)
	return string(text), leaving, err
}

package engine

import (
	"sync/atomic"

	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/storage/frontier"
)

// counters counts what a run has done.
type counters struct {
	stages     [status.StageCount]struct{ done, failed atomic.Int64 }
	ended      atomic.Int64
	failures   atomic.Int64
	committing atomic.Int64 // tasks that have left the stages and are not yet committed
}

// passed counts a task that has been through a stage.
func (c *counters) passed(name status.StageName, t *task.Task) {
	switch t.State {
	case frontier.Pending, frontier.Waiting:
	case frontier.Failed:
		c.stages[name.Index()].failed.Add(1)
	default:
		c.stages[name.Index()].done.Add(1)
	}
}

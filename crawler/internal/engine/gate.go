package engine

import (
	"context"
	"time"

	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/storage/frontier"
)

const (
	// gateInterval is how often the engine looks whether the tasks at the gate are all that it has.
	gateInterval = 10 * time.Millisecond
	// gateMaxWait is how long they then wait for URLs that are still in the frontier.
	gateMaxWait = time.Second
)

// Gate stands before the process stage. It may fail the tasks that it takes, and keep them waiting to compare them
// with later ones. Its methods are called from many goroutines.
type Gate interface {
	// Admit takes a task, and returns those that may go on: it, earlier ones, or none.
	Admit(ctx context.Context, t *task.Task) ([]*task.Task, error)
	// Waiting counts the tasks that wait.
	Waiting() int
	// Open returns all of those. It is called when no other task is on its way.
	Open() []*task.Task
}

// watchGate lets the tasks at the gate go on whenever no other answer is on its way, until
// drained is closed. If the run has been interrupted by then, they are left for the next.
func (e *Engine) watchGate(ctx context.Context, drained <-chan struct{}, send func(*task.Task)) error {
	ticker := time.NewTicker(gateInterval)
	defer ticker.Stop()
	for busy := time.Now(); ; {
		select {
		case <-ticker.C:
		case <-drained:
			for _, t := range e.Gate.Open() {
				if e.Stopper.Reason() == summary.Stopped {
					t.Abandon(frontier.Pending)
				}
				send(t)
			}
			return nil
		}
		if waiting := e.Gate.Waiting(); waiting == 0 || waiting < e.Dispatcher.Taken() {
			busy = time.Now()
			continue
		}
		if err := e.inbox.Flush(ctx); err != nil {
			return err
		}
		if e.tally().Pending == int64(e.Gate.Waiting()) || time.Since(busy) > gateMaxWait {
			for _, t := range e.Gate.Open() {
				send(t)
			}
		}
	}
}

package engine

import (
	"context"
	"sync/atomic"
)

// maxBacklog is how much memory the fetched tasks may hold while they wait for a full stage.
const maxBacklog = 8 << 20

// backlog weighs the tasks that have been fetched and that the next stage has yet to take. The fetch stage has hundreds
// of slots, so their number alone would not bound its memory.
type backlog struct {
	weight atomic.Int64
	shrank chan struct{}
}

func newBacklog() *backlog { return &backlog{shrank: make(chan struct{}, 1)} }

func (b *backlog) add(weight int64) { b.weight.Add(weight) }

func (b *backlog) remove(weight int64) {
	b.weight.Add(-weight)
	select {
	case b.shrank <- struct{}{}:
	default:
	}
}

// awaitRoom returns once another request may start, or ctx has ended. One goroutine may call it.
func (b *backlog) awaitRoom(ctx context.Context) {
	for b.weight.Load() > maxBacklog && ctx.Err() == nil {
		select {
		case <-b.shrank:
		case <-ctx.Done():
		}
	}
}

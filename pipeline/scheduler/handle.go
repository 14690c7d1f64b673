package scheduler

import "context"

type state uint8

const (
	stateBlocked state = iota // the call to Add waits for room
	stateQueued
	stateRunning
	stateBackoff
	stateSettled
)

// Handle follows one task. Every handle settles, at the latest when its
// scheduler stops. Its methods may be called from any goroutine.
type Handle[T any] struct {
	s      *Scheduler[T]
	task   Task[T]
	id     uint64
	values context.Context // the one given to Add

	// The rest is guarded by s.mu; value and err are fixed once settled.
	prev, next *Handle[T]
	index      int32 // in the heap or, while running, in s.active
	failures   int32
	state      state
	changed    signal // fires on admission for Add, then on settling for Done
	value      T
	err        error
}

// Done returns a channel that is closed once the task has settled.
func (h *Handle[T]) Done() <-chan struct{} {
	h.s.mu.Lock()
	defer h.s.mu.Unlock()
	done := h.changed.wait()
	if h.state == stateSettled {
		h.changed.fire()
	}
	return done
}

// Wait returns the task's result. If ctx ends first it returns ctx's error and
// leaves the task alone.
func (h *Handle[T]) Wait(ctx context.Context) (T, error) {
	if err := h.s.await(ctx, &h.changed, func() bool { return h.state == stateSettled }); err != nil {
		var zero T
		return zero, err
	}
	return h.value, h.err
}

// Cancel makes the task settle with [ErrCanceled]: at once if it is waiting,
// or when it returns if it is running, within [CancelGrace]. It reports false
// if the task had settled or been cancelled already.
func (h *Handle[T]) Cancel() bool {
	h.s.mu.Lock()
	defer h.s.mu.Unlock()
	canceled := h.s.cancel(h, ErrCanceled)
	h.s.dispatch()
	return canceled
}

// signal wakes everyone waiting for a change, and costs nothing while nobody
// is. It is guarded by the scheduler's mutex.
type signal struct{ ch chan struct{} }

func (g *signal) wait() <-chan struct{} {
	if g.ch == nil {
		g.ch = make(chan struct{})
	}
	return g.ch
}

func (g *signal) fire() {
	if g.ch != nil {
		close(g.ch)
		g.ch = nil
	}
}

// await blocks until met, which it calls under the mutex whenever g fires.
func (s *Scheduler[T]) await(ctx context.Context, g *signal, met func() bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.awaitLocked(ctx, g, met)
}

func (s *Scheduler[T]) awaitLocked(ctx context.Context, g *signal, met func() bool) error {
	for !met() {
		if err := ctx.Err(); err != nil {
			return err
		}
		fired := g.wait()
		s.mu.Unlock()
		select {
		case <-fired:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	return nil
}

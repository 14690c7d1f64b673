package scheduler

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"time"
)

// worker is a goroutine and, while it is listed in active, the slot it holds.
// Its fields are guarded by the scheduler's mutex.
type worker[T any] struct {
	wake  chan struct{} // a send hands over a task; closing it ends the worker
	timer *time.Timer   // calls expire; reused from task to task

	index      int // in active
	handle     *Handle[T]
	run        func(context.Context) (T, error) // nil if only Then is left
	ctx        context.Context                  // of the attempt
	cancel     context.CancelCauseFunc          // interrupts the attempt
	endAttempt context.CancelFunc               // releases ctx once Run has returned
	running    bool                             // in Run, as opposed to Then
	since      time.Duration                    // when Run or Then began
	deadline   time.Duration                    // when Run loses the slot; 0 is never
	timeout    error                            // the error at the deadline
	interrupt  error                            // why the attempt was told to stop
	abandoned  bool
}

func (s *Scheduler[T]) newWorker() *worker[T] {
	s.goroutines++
	return &worker[T]{wake: make(chan struct{}, 1)}
}

// assign gives w a slot and h to work on.
func (s *Scheduler[T]) assign(w *worker[T], h *Handle[T], now time.Duration) {
	w.index, w.handle, w.since = len(s.active), h, now
	w.deadline, w.interrupt = 0, nil
	s.active = append(s.active, w)
	if h.state == stateSettled {
		return
	}
	w.run, w.running = h.task.Run, true
	h.state, h.index = stateRunning, int32(w.index)
	w.ctx, w.cancel = context.WithCancelCause(context.WithoutCancel(h.values))
	w.endAttempt = func() { w.cancel(nil) }
	// The sum is negative only for a limit so long that it overflows.
	if limit := cmp.Or(h.task.Timeout, s.cfg.Timeout); limit > 0 && now+limit > 0 {
		w.timeout = &TimeoutError{Limit: limit}
		w.ctx, w.endAttempt = context.WithDeadlineCause(w.ctx, s.epoch.Add(now+limit), w.timeout)
		s.setDeadline(w, now, limit)
	}
	s.emit(Started, h, nil)
}

func (s *Scheduler[T]) release(w *worker[T]) {
	last := len(s.active) - 1
	moved := s.active[last]
	s.active[w.index], moved.index = moved, w.index
	if moved.running {
		moved.handle.index = int32(w.index)
	}
	s.active[last] = nil
	s.active = s.active[:last]
	w.handle, w.run, w.ctx = nil, nil, nil
}

func (s *Scheduler[T]) setDeadline(w *worker[T], now, after time.Duration) {
	w.deadline = now + after
	if w.timer == nil {
		w.timer = time.AfterFunc(after, func() { s.expire(w) })
	} else {
		w.timer.Reset(after)
	}
}

func (s *Scheduler[T]) interrupt(w *worker[T], cause error) {
	w.interrupt = cause
	w.cancel(cause)
	if now := s.now(); w.deadline == 0 || now+CancelGrace < w.deadline {
		s.setDeadline(w, now, CancelGrace)
	}
}

// work is the body of a worker goroutine. It starts with a task assigned.
func (s *Scheduler[T]) work(w *worker[T]) {
	for more := true; more; {
		more = s.serve(w)
	}
	s.exit(w)
}

func (s *Scheduler[T]) exit(w *worker[T]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if w.abandoned {
		s.stats.Abandoned--
		s.dispatch()
	}
	s.goroutines--
	if s.goroutines == 0 {
		s.exited.fire()
	}
}

// serve runs w's task to its end, and reports whether w was given another.
func (s *Scheduler[T]) serve(w *worker[T]) bool {
	if w.run == nil {
		s.mu.Lock()
		return s.handOver(w, w.since, w.settled())
	}
	value, err := s.call(w)
	now := s.now()
	w.endAttempt()
	s.mu.Lock()
	if w.abandoned {
		s.mu.Unlock()
		if err == nil && s.cfg.Discard != nil {
			s.cfg.Discard(value)
		}
		return false
	}
	kept := s.conclude(w, now, value, err)
	settled := w.settled()
	if !kept && err == nil && s.cfg.Discard != nil {
		s.mu.Unlock()
		s.cfg.Discard(value)
		s.mu.Lock()
		now = s.now()
	}
	return s.handOver(w, now, settled)
}

// settled returns w's task if it has settled, in which case w must run its Then.
func (w *worker[T]) settled() *Handle[T] {
	if w.handle.state == stateSettled {
		return w.handle
	}
	return nil
}

// handOver runs the Then of settled, if any, frees w's slot and waits for w's next
// task. It is entered with the mutex held and releases it.
func (s *Scheduler[T]) handOver(w *worker[T], now time.Duration, settled *Handle[T]) bool {
	if settled != nil {
		if then := settled.task.Then; then != nil {
			s.mu.Unlock()
			then(settled.value, settled.err)
			s.mu.Lock()
			now = s.now()
			s.stats.Blocked += now - w.since
		}
		s.retire(settled)
	}
	s.release(w)
	h := s.next()
	stay := h != nil || !s.closed && len(s.idle)+len(s.active) < s.stats.Concurrency
	if h != nil {
		s.assign(w, h, now)
	} else if stay {
		s.idle = append(s.idle, w)
	}
	s.dispatch()
	s.mu.Unlock()
	if h == nil && stay {
		_, stay = <-w.wake
	}
	return stay
}

func (s *Scheduler[T]) call(w *worker[T]) (value T, err error) {
	returned := false
	defer func() {
		if returned {
			return
		}
		failure := &PanicError{Value: recover(), Stack: debug.Stack()}
		err = failure
		if failure.Value == nil {
			// Goexit ends this goroutine regardless; another reports the failure.
			failure.Value = "runtime.Goexit called"
			w.run = func(context.Context) (T, error) { return value, failure }
			go s.work(w)
		}
	}()
	value, err = w.run(w.ctx)
	returned = true
	return value, err
}

// conclude decides what w's attempt means for its task, and reports whether
// the value became the task's result.
func (s *Scheduler[T]) conclude(w *worker[T], now time.Duration, value T, err error) bool {
	h := w.handle
	s.stats.Busy += now - w.since
	w.since, w.running = now, false
	late := w.deadline != 0 && now >= w.deadline
	if w.deadline != 0 {
		w.timer.Stop()
	}
	preempted := errors.Is(w.interrupt, ErrPreempted)
	_, panicked := errors.AsType[*PanicError](err)
	switch {
	case w.interrupt != nil && !preempted:
		s.settle(h, Canceled, w.interrupt)
	case panicked:
		s.settle(h, Failed, err)
	case preempted && (late || err != nil):
		s.enqueue(h)
		s.emit(Preempted, h, nil)
	case late:
		s.fail(h, TimedOut, w.timeout)
	case err != nil:
		s.fail(h, Failed, err)
		if h.state == stateSettled {
			h.value = value
		}
	default:
		h.value = value
		s.settle(h, Succeeded, nil)
		return true
	}
	return false
}

// expire abandons an attempt that has reached its deadline, and moves its slot
// to a new worker. The attempt's context expires on a timer of its own.
func (s *Scheduler[T]) expire(w *worker[T]) {
	s.mu.Lock()
	now := s.now()
	if !w.running || w.deadline == 0 || now < w.deadline {
		s.mu.Unlock() // the timer was meant for an earlier task
		return
	}
	w.abandoned = true
	s.stats.Abandoned++
	var zero T
	s.conclude(w, now, zero, nil)
	replacement := s.newWorker()
	replacement.index, replacement.handle, replacement.since = w.index, w.handle, now
	s.active[w.index] = replacement
	if s.handOver(replacement, now, replacement.settled()) {
		s.work(replacement)
	} else {
		s.exit(replacement)
	}
}

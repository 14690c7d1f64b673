package scheduler

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// Scheduler runs tasks that yield a T. Its methods may be called from any
// goroutine. It keeps idle goroutines for reuse until it is stopped or closed.
type Scheduler[T any] struct {
	cfg   Config[T]
	epoch time.Time

	mu       sync.Mutex
	blocked  queue[T] // not admitted yet
	queued   queue[T]
	canceled queue[T] // settled while waiting; their Then needs a slot
	backoff  map[*Handle[T]]*time.Timer
	active   []*worker[T] // one per slot in use
	idle     []*worker[T]

	stats      Stats // the counters and settings; snapshot fills in the rest
	lastID     uint64
	unfinished int // admitted, and not yet through Then
	goroutines int
	closed     bool

	room, drained, exited signal
}

// New returns a scheduler that is ready for tasks.
func New[T any](cfg Config[T]) *Scheduler[T] {
	if cfg.Concurrency < 1 {
		cfg.Concurrency = runtime.GOMAXPROCS(0)
	}
	if cfg.Backoff == nil {
		cfg.Backoff = defaultBackoff
	}
	return &Scheduler[T]{
		cfg:     cfg,
		epoch:   time.Now(),
		backoff: make(map[*Handle[T]]*time.Timer),
		stats:   Stats{Concurrency: cfg.Concurrency},
	}
}

// Add admits a task, blocking while there is no room. Blocked callers are
// admitted by priority. The context bounds only that wait. After an error,
// which is ctx's or [ErrClosed], neither Run nor Then is ever called.
func (s *Scheduler[T]) Add(ctx context.Context, task Task[T]) (*Handle[T], error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return s.add(ctx, task, true)
}

// Go is like Add but gives no handle. The result goes only to Then.
func (s *Scheduler[T]) Go(ctx context.Context, task Task[T]) error {
	_, err := s.Add(ctx, task)
	return err
}

// TryAdd is like Add but returns [ErrFull] where Add would block.
func (s *Scheduler[T]) TryAdd(task Task[T]) (*Handle[T], error) {
	return s.add(context.Background(), task, false)
}

func (s *Scheduler[T]) add(ctx context.Context, task Task[T], mayBlock bool) (*Handle[T], error) {
	task.Weight = max(task.Weight, 0)
	h := &Handle[T]{s: s, task: task, values: ctx}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	s.lastID++
	h.id = s.lastID
	if s.slotFree() {
		s.admit(h)
		s.dispatch()
		return h, nil
	}
	switch {
	case s.fits(task.Weight) && earlier(h, s.blocked.first()) == h:
		s.admit(h)
	case mayBlock:
		s.blocked.push(h)
	default:
		return nil, ErrFull
	}
	if task.Urgent {
		s.preemptFor(h)
	}
	if h.state == stateBlocked {
		if err := s.awaitAdmission(ctx, h); err != nil {
			return nil, err
		}
	}
	return h, nil
}

func (s *Scheduler[T]) awaitAdmission(ctx context.Context, h *Handle[T]) error {
	err := s.awaitLocked(ctx, &h.changed, func() bool { return h.state != stateBlocked || s.closed })
	switch {
	case h.state != stateBlocked:
		return nil
	case s.closed:
		return ErrClosed
	}
	s.blocked.remove(h)
	s.dispatch() // a lighter task behind it may fit
	return err
}

// WaitRoom blocks until a light task could be added without blocking. It
// reserves nothing: it lets a sole producer choose its task at the last moment.
func (s *Scheduler[T]) WaitRoom(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.awaitLocked(ctx, &s.room, func() bool { return s.closed || s.hasRoom() })
	if s.closed {
		return ErrClosed
	}
	return ctx.Err() // also when room came in the same moment
}

// Wait blocks until every admitted task has settled and its Then has returned.
func (s *Scheduler[T]) Wait(ctx context.Context) error {
	return s.await(ctx, &s.drained, func() bool { return s.unfinished == 0 })
}

// SetConcurrency changes the number of slots, to 1 at least. Shrinking lets
// running tasks finish.
func (s *Scheduler[T]) SetConcurrency(n int) {
	s.change(func() { s.stats.Concurrency = max(n, 1) })
}

// Pause stops tasks from starting. Running ones go on and the queue still fills.
func (s *Scheduler[T]) Pause() { s.change(func() { s.stats.Paused = true }) }

// Resume undoes Pause.
func (s *Scheduler[T]) Resume() { s.change(func() { s.stats.Paused = false }) }

// Stop refuses new tasks and cancels all others with [ErrClosed], without
// waiting. To let them finish, call Wait first.
func (s *Scheduler[T]) Stop() {
	s.change(func() {
		s.closed = true
		for h := s.blocked.first(); h != nil; h = s.blocked.first() {
			s.blocked.remove(h)
			h.changed.fire()
		}
		for h := s.queued.first(); h != nil; h = s.queued.first() {
			s.cancel(h, ErrClosed)
		}
		for h := range s.backoff {
			s.cancel(h, ErrClosed)
		}
		for _, w := range s.active {
			if w.running {
				s.cancel(w.handle, ErrClosed)
			}
		}
		for _, w := range s.idle {
			close(w.wake)
		}
		s.idle = nil
		s.room.fire()
	})
}

// Close stops the scheduler and waits for all its goroutines, abandoned
// attempts included, or until ctx ends.
func (s *Scheduler[T]) Close(ctx context.Context) error {
	s.Stop()
	return s.await(ctx, &s.exited, func() bool { return s.goroutines == 0 })
}

// change applies f under the mutex and starts whatever that makes possible.
func (s *Scheduler[T]) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	s.dispatch()
}

// now returns the time since the scheduler was made.
func (s *Scheduler[T]) now() time.Duration { return time.Since(s.epoch) }

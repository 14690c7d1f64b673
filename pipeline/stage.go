// Package pipeline builds pipelines out of stages. Each [Stage] has its own
// concurrency, priority queue and timeout, and a slow stage holds back the ones
// before it. It knows nothing of the work that the stages do.
package pipeline

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"example.com/crawl/pipeline/scheduler"
)

// stragglerWait is how long Run waits, once all is emitted, for work that was
// timed out or cancelled and has ignored that.
const stragglerWait = 2 * time.Second

// Config sets up a [Stage]. Only Work is required.
type Config[In, Out any] struct {
	// Name tells stages apart in logs and progress.
	Name string
	// Concurrency is how many inputs are worked on at once. Below 1 means GOMAXPROCS.
	Concurrency int
	// Queue is how many inputs may wait for a slot. At 0, an input is pulled
	// only when it can start.
	Queue int
	// QueueWeight bounds the total [Traits.Weight] in the queue; 0 means no
	// bound. A weight is known only once its input is pulled, so one more input
	// may be waiting to get in.
	QueueWeight int64
	// Timeout limits Work on one input; 0 means no limit.
	Timeout time.Duration
	// Work turns an input into an output. After a timeout or cancellation it may
	// still be running when the input's Result is emitted.
	Work func(context.Context, In) (Out, error)
	// Describe says how to schedule an input. Nil treats all alike.
	Describe func(In) Traits
	// Discard receives an output that Work returned without error after its
	// input had timed out or been cancelled.
	Discard func(Out)
}

// Traits are what a stage needs to know about an input.
type Traits struct {
	Priority int           // higher first; equal ones as they arrived
	Weight   int64         // counts against Config.QueueWeight
	Timeout  time.Duration // replaces Config.Timeout unless 0; negative is no limit
	Label    string        // shown by Stage.Running
}

// Result is what became of one input. Err is Work's own error, a
// [*scheduler.TimeoutError], a [*scheduler.PanicError], [scheduler.ErrCanceled]
// after CancelWhere, or [scheduler.ErrClosed] when Run's context ended.
type Result[In, Out any] struct {
	In  In
	Out Out
	Err error
}

// Stage applies one function to a stream of inputs. Its methods may be called
// from any goroutine, before and after Run as well.
type Stage[In, Out any] struct {
	cfg   Config[In, Out]
	tasks *scheduler.Scheduler[Out]

	mu   sync.Mutex
	held map[*input[In, Out]]struct{} // pulled and not settled
}

type input[In, Out any] struct {
	value    In
	handle   atomic.Pointer[scheduler.Handle[Out]] // nil until admitted
	canceled atomic.Bool
}

// NewStage returns a stage that does nothing until it is run.
func NewStage[In, Out any](cfg Config[In, Out]) *Stage[In, Out] {
	return &Stage[In, Out]{
		cfg:  cfg,
		held: make(map[*input[In, Out]]struct{}),
		tasks: scheduler.New(scheduler.Config[Out]{
			Concurrency: cfg.Concurrency,
			Queue:       cfg.Queue,
			QueueWeight: cfg.QueueWeight,
			Timeout:     cfg.Timeout,
			Discard:     cfg.Discard,
		}),
	}
}

// Run works through in, pulling each input only when there is room for it, and
// calls emit exactly once for every input pulled. Calls to emit are concurrent
// and hold a slot, so an emit that blocks slows the stage. Both in and emit
// must stop blocking when ctx ends.
//
// Run returns nil once in has ended and all is emitted. If ctx ends first it
// cancels and emits what it holds, and returns ctx's error. Its goroutines have
// ended by then, except for Work that has ignored its context for two seconds
// more. A stage runs once; a second Run returns [scheduler.ErrClosed].
func (s *Stage[In, Out]) Run(ctx context.Context, in iter.Seq[In], emit func(Result[In, Out])) error {
	defer context.AfterFunc(ctx, s.tasks.Stop)()
	err := s.tasks.WaitRoom(ctx)
	if err == nil {
		for value := range in {
			s.add(ctx, value, emit)
			err = s.tasks.WaitRoom(ctx)
			if err != nil {
				break
			}
		}
	}
	lasting := context.WithoutCancel(ctx)
	_ = s.tasks.Wait(lasting) // fails only with its context
	grace, cancel := context.WithTimeout(lasting, stragglerWait)
	defer cancel()
	_ = s.tasks.Close(grace) // what is left shows as Stats.Abandoned
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (s *Stage[In, Out]) add(ctx context.Context, value In, emit func(Result[In, Out])) {
	var traits Traits
	if s.cfg.Describe != nil {
		traits = s.cfg.Describe(value)
	}
	in := &input[In, Out]{value: value}
	s.mu.Lock()
	s.held[in] = struct{}{}
	s.mu.Unlock()
	settled := func(out Out, err error) {
		s.mu.Lock()
		delete(s.held, in)
		s.mu.Unlock()
		emit(Result[In, Out]{In: in.value, Out: out, Err: err})
	}
	handle, err := s.tasks.Add(ctx, scheduler.Task[Out]{
		Priority: traits.Priority, Weight: traits.Weight, Timeout: traits.Timeout, Label: traits.Label,
		Then: settled,
		Run: func(ctx context.Context) (out Out, err error) {
			if in.canceled.Load() {
				return out, scheduler.ErrCanceled
			}
			return s.cfg.Work(ctx, in.value)
		},
	})
	if err != nil {
		var zero Out
		settled(zero, scheduler.ErrClosed)
		return
	}
	in.handle.Store(handle)
	if in.canceled.Load() {
		handle.Cancel()
	}
}

// CancelWhere cancels the waiting and running inputs that match, and returns
// how many. Each is still emitted, with [scheduler.ErrCanceled]. Work may be
// using an input while match looks at it, and match must not call the stage.
func (s *Stage[In, Out]) CancelWhere(match func(In) bool) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := 0
	for in := range s.held {
		if !match(in.value) || in.canceled.Swap(true) {
			continue
		}
		if handle := in.handle.Load(); handle == nil || handle.Cancel() {
			count++
		}
	}
	return count
}

// Name returns [Config.Name].
func (s *Stage[In, Out]) Name() string { return s.cfg.Name }

// SetConcurrency changes the number of slots, to 1 at least. Shrinking lets
// running work finish.
func (s *Stage[In, Out]) SetConcurrency(n int) { s.tasks.SetConcurrency(n) }

// Pause stops work from starting. Running work goes on and the queue still fills.
func (s *Stage[In, Out]) Pause() { s.tasks.Pause() }

// Resume undoes Pause.
func (s *Stage[In, Out]) Resume() { s.tasks.Resume() }

// Stats returns the stage's counts. Blocked is the time spent in emit.
func (s *Stage[In, Out]) Stats() scheduler.Stats { return s.tasks.Stats() }

// Running returns the n inputs that have been worked on longest, oldest first.
func (s *Stage[In, Out]) Running(n int) []scheduler.RunningTask { return s.tasks.Running(n) }

package control

import (
	"sync"

	"example.com/crawl/crawler/internal/summary"
)

// Stopper tells a run to stop, once and for one reason.
type Stopper struct {
	once   sync.Once
	done   chan struct{}
	reason summary.Ending

	interruptOnce sync.Once
	interrupted   chan struct{}
}

// NewStopper returns one that has not been stopped.
func NewStopper() *Stopper {
	return &Stopper{done: make(chan struct{}), interrupted: make(chan struct{})}
}

// Stop keeps the reason of its first call.
func (s *Stopper) Stop(reason summary.Ending) {
	s.once.Do(func() {
		s.reason = reason
		close(s.done)
	})
	if reason == summary.Stopped {
		s.interruptOnce.Do(func() { close(s.interrupted) })
	}
}

// Interrupted is closed when someone stops the run, even after it has reached a limit.
func (s *Stopper) Interrupted() <-chan struct{} { return s.interrupted }

// Done is closed by Stop.
func (s *Stopper) Done() <-chan struct{} { return s.done }

// Reason returns what Stop was given, or "" before that.
func (s *Stopper) Reason() summary.Ending {
	select {
	case <-s.done:
		return s.reason
	default:
		return ""
	}
}

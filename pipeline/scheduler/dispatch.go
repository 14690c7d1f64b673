package scheduler

import (
	"errors"
	"time"
)

// Everything in this file runs under the scheduler's mutex. Whenever that is
// released, no slot is free while a task could use it.

func (s *Scheduler[T]) slotFree() bool {
	tolerated := s.cfg.MaxAbandoned
	if tolerated < 1 {
		tolerated = s.stats.Concurrency
	}
	withheld := max(s.stats.Abandoned-tolerated, 0)
	return !s.stats.Paused && len(s.active)+withheld < s.stats.Concurrency
}

func (s *Scheduler[T]) fits(weight int64) bool {
	if s.queued.count+s.canceled.count >= s.cfg.Queue {
		return false
	}
	return s.cfg.QueueWeight <= 0 || s.queued.count == 0 || weight <= s.cfg.QueueWeight-s.queued.weight
}

func (s *Scheduler[T]) hasRoom() bool {
	return s.slotFree() || s.blocked.count == 0 && s.fits(1)
}

func (s *Scheduler[T]) admit(h *Handle[T]) {
	s.unfinished++
	s.enqueue(h)
	s.emit(Queued, h, nil)
}

func (s *Scheduler[T]) unblock(h *Handle[T]) {
	s.blocked.remove(h)
	s.admit(h)
	h.changed.fire()
}

func (s *Scheduler[T]) enqueue(h *Handle[T]) {
	h.state = stateQueued
	s.queued.push(h)
}

// next takes the task that should have a slot now, if there is one.
func (s *Scheduler[T]) next() *Handle[T] {
	if s.canceled.count > 0 && len(s.active) < s.stats.Concurrency {
		h := s.canceled.first()
		s.canceled.remove(h)
		return h
	}
	if !s.slotFree() {
		return nil
	}
	h := earlier(s.queued.first(), s.blocked.first())
	if h == nil {
		return nil
	}
	if h.state == stateBlocked {
		s.unblock(h)
	}
	s.queued.remove(h)
	return h
}

// dispatch fills the free slots, then the queue.
func (s *Scheduler[T]) dispatch() {
	for h := s.next(); h != nil; h = s.next() {
		if last := len(s.idle) - 1; last >= 0 {
			w := s.idle[last]
			s.idle = s.idle[:last]
			s.assign(w, h, s.now())
			w.wake <- struct{}{}
		} else {
			w := s.newWorker()
			s.assign(w, h, s.now())
			go s.work(w)
		}
	}
	for h := s.blocked.first(); h != nil && s.fits(h.task.Weight); h = s.blocked.first() {
		s.unblock(h)
	}
	if s.room.ch != nil && s.hasRoom() {
		s.room.fire()
	}
}

func (s *Scheduler[T]) preemptFor(urgent *Handle[T]) {
	if s.stats.Paused {
		return
	}
	var victim *worker[T]
	for _, w := range s.active {
		if w.running && w.interrupt == nil && (victim == nil || victim.handle.before(w.handle)) {
			victim = w
		}
	}
	if victim != nil && victim.handle.task.Priority < urgent.task.Priority {
		s.interrupt(victim, ErrPreempted)
	}
}

func (s *Scheduler[T]) cancel(h *Handle[T], cause error) bool {
	switch h.state {
	case stateRunning:
		w := s.active[h.index]
		if w.interrupt != nil && !errors.Is(w.interrupt, ErrPreempted) {
			return false
		}
		s.interrupt(w, cause)
		return true
	case stateQueued:
		s.queued.remove(h)
	case stateBackoff:
		s.backoff[h].Stop()
		delete(s.backoff, h)
	default:
		return false
	}
	s.settle(h, Canceled, cause)
	if h.task.Then == nil {
		s.retire(h)
	} else {
		s.canceled.push(h)
	}
	return true
}

// fail retries h if it may, and otherwise settles it as kind.
func (s *Scheduler[T]) fail(h *Handle[T], kind EventKind, err error) {
	if int(h.failures) >= s.cfg.Retries {
		s.settle(h, kind, err)
		return
	}
	wait, retry := s.cfg.Backoff(int(h.failures)+1, err)
	if !retry {
		s.settle(h, kind, err)
		return
	}
	h.state = stateBackoff
	s.backoff[h] = time.AfterFunc(wait, func() {
		s.change(func() {
			if h.state == stateBackoff {
				delete(s.backoff, h)
				s.enqueue(h)
			}
		})
	})
	s.emit(Retried, h, err)
	h.failures++
}

func (s *Scheduler[T]) settle(h *Handle[T], kind EventKind, err error) {
	h.state, h.err = stateSettled, err
	s.emit(kind, h, err)
	h.changed.fire()
}

// retire forgets a settled task, so that a kept handle pins only the result.
func (s *Scheduler[T]) retire(h *Handle[T]) {
	h.task.Run, h.task.Then = nil, nil
	s.unfinished--
	if s.unfinished == 0 {
		s.drained.fire()
	}
}

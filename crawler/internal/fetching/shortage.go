package fetching

import (
	"sync"
	"time"
)

// reliefTime is how long the requests in flight get to end after the concurrency was lowered.
const reliefTime = 200 * time.Millisecond

// fileShortage makes one event of the many requests that run out of open files together.
type fileShortage struct {
	mu      sync.Mutex
	lowered time.Time
}

// relieve calls lower unless that has just been done, and gives it time to take
// effect. It reports whether the job can go on.
func (s *fileShortage) relieve(lower func() bool) bool {
	s.mu.Lock()
	if time.Since(s.lowered) >= reliefTime {
		if !lower() {
			s.mu.Unlock()
			return false
		}
		s.lowered = time.Now()
	}
	wait := reliefTime - time.Since(s.lowered)
	s.mu.Unlock()
	time.Sleep(wait)
	return true
}

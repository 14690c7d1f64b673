package cluster

import (
	"context"
	"sync"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// fetchLimiter tells River how many batches to fetch. River's own limit is a fixed number of jobs, but the number
// that a worker can use keeps changing: a batch that waits for its host, or for its commit, needs no connection.
type fetchLimiter struct {
	mu      sync.Mutex
	allowed int // may be fetched next
	coming  int // are being fetched, or have been and have not arrived yet
}

// allow lets River's next fetch fill room for n batches.
func (l *fetchLimiter) allow(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.allowed = max(n-l.coming, 0)
}

// beginFetch uses up what is allowed, and returns how many batches to fetch.
func (l *fetchLimiter) beginFetch(limit int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := min(l.allowed, limit)
	l.allowed = 0
	l.coming += n
	return n
}

// release notes that n batches have arrived, or will not come after all.
func (l *fetchLimiter) release(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.coming -= n
}

// limitedDriver is River's driver with the limiter in front of its fetches.
type limitedDriver struct {
	*riverpgxv5.Driver
	limiter *fetchLimiter
}

func (d limitedDriver) GetExecutor() riverdriver.Executor {
	return limitedExecutor{d.Driver.GetExecutor(), d.limiter}
}

// SupportsListenNotify keeps River from announcing inserts. PostgreSQL commits transactions with a NOTIFY one at a
// time.
func (limitedDriver) SupportsListenNotify() bool { return false }

type limitedExecutor struct {
	riverdriver.Executor
	limiter *fetchLimiter
}

func (e limitedExecutor) JobGetAvailable(
	ctx context.Context, params *riverdriver.JobGetAvailableParams,
) (*riverdriver.JobGetAvailableResult, error) {
	// River sets no deadline, and could not stop while the network is silent.
	ctx, cancel := context.WithTimeout(ctx, rescueAfter/2)
	defer cancel()
	if params.Queue != batchQueue {
		return e.Executor.JobGetAvailable(ctx, params)
	}
	params.MaxToLock = e.limiter.beginFetch(params.MaxToLock)
	if params.MaxToLock == 0 {
		return &riverdriver.JobGetAvailableResult{}, nil
	}
	result, err := e.Executor.JobGetAvailable(ctx, params)
	if err != nil {
		e.limiter.release(params.MaxToLock)
		return nil, err
	}
	e.limiter.release(params.MaxToLock - len(result.Jobs))
	return result, nil
}

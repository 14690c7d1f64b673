package cluster

import (
	"context"
	"sync"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

// fetchGate tells River how many batches to fetch. River's own limit is a fixed number of jobs, but how many a worker
// can use changes all the time: one that waits for its host, or for its commit, needs no connection.
type fetchGate struct {
	mu      sync.Mutex
	allowed int // may be fetched next
	coming  int // are being fetched, or have been and have not arrived yet
}

// allow lets River's next fetch fill room for n batches.
func (g *fetchGate) allow(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.allowed = max(n-g.coming, 0)
}

// beginFetch uses up what is allowed, and returns how many batches to fetch.
func (g *fetchGate) beginFetch(limit int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	n := min(g.allowed, limit)
	g.allowed = 0
	g.coming += n
	return n
}

// settle notes that n batches have arrived, or will not come after all.
func (g *fetchGate) settle(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.coming -= n
}

// gatedDriver is River's driver with the gate in front of its fetches.
type gatedDriver struct {
	*riverpgxv5.Driver
	gate *fetchGate
}

func (d gatedDriver) GetExecutor() riverdriver.Executor {
	return gatedExecutor{d.Driver.GetExecutor(), d.gate}
}

// SupportsListenNotify keeps River from announcing inserts. PostgreSQL commits transactions with a NOTIFY one at a
// time.
func (gatedDriver) SupportsListenNotify() bool { return false }

type gatedExecutor struct {
	riverdriver.Executor
	gate *fetchGate
}

func (e gatedExecutor) JobGetAvailable(
	ctx context.Context, params *riverdriver.JobGetAvailableParams,
) (*riverdriver.JobGetAvailableResult, error) {
	// River sets no deadline, and could not stop while the network is silent.
	ctx, cancel := context.WithTimeout(ctx, rescueAfter/2)
	defer cancel()
	if params.Queue != batchQueue {
		return e.Executor.JobGetAvailable(ctx, params)
	}
	params.MaxToLock = e.gate.beginFetch(params.MaxToLock)
	if params.MaxToLock == 0 {
		return &riverdriver.JobGetAvailableResult{}, nil
	}
	result, err := e.Executor.JobGetAvailable(ctx, params)
	if err != nil {
		e.gate.settle(params.MaxToLock)
		return nil, err
	}
	e.gate.settle(params.MaxToLock - len(result.Jobs))
	return result, nil
}

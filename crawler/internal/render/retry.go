package render

import (
	"context"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/fetch/browser"
	"example.com/crawl/storage/frontier"
)

// retrier queues again the pages whose rendering fell short, so that the same command completes a job once a
// browser has been installed or allowed.
type retrier struct{ env *part.Env }

// NewRetrier returns the sink that does that.
func NewRetrier(_ context.Context, env *part.Env) (part.Sink, error) {
	if !env.Policy.MayRender() {
		return nil, nil
	}
	return &retrier{env}, nil
}

// Repair implements [part.Repairer].
func (r *retrier) Repair(ctx context.Context) (intact bool, err error) {
	p := r.env.Policy
	// A cluster's workers may have a browser where this process has none.
	hasBrowser := !p.Cluster.IsZero() || browser.Check(browserOptions(p)) == nil
	round := r.env.Frontier.Job().Round
	queued, err := r.env.Frontier.UpdateWhere(ctx, []frontier.State{frontier.Done},
		func(e *frontier.Entry) bool { return isWorthRetrying(&e.Result.Copy, hasBrowser) },
		func(e *frontier.Entry) { e.AskAgain(round) })
	return queued == 0, err
}

func (*retrier) Finish(context.Context, *part.RunEnd) error { return nil }

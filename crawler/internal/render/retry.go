package render

import (
	"context"
	"slices"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/fetch/browser"
	"example.com/crawl/storage/frontier"
)

// Unexamined returns the mark of a stored page that may need rendering. The page is looked into by the next run if it
// is saved, and otherwise by the next refresh.
func Unexamined() frontier.Mark { return frontier.Mark{OutputID: OutputID, Recipe: "unexamined"} }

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
	fellShort := func(e *frontier.Entry) bool { return isWorthRetrying(&e.Result.Copy, hasBrowser) }
	queued, err := r.env.Frontier.UpdateWhere(ctx, []frontier.State{frontier.Done},
		func(e *frontier.Entry) bool { return fellShort(e) || canBeExamined(e) },
		func(e *frontier.Entry) {
			if fellShort(e) {
				e.AskAgain(round)
			} else {
				e.Requeue() // its copy stays current, so no request is made
			}
		})
	return queued == 0, err
}

// canBeExamined reports whether a page has the mark [Unexamined], and a saved file to look into.
func canBeExamined(e *frontier.Entry) bool {
	isPage := e.Roles.Has(frontier.Page | frontier.Detail)
	return isPage && e.Result.Path != "" && slices.Contains(e.Result.Marks, Unexamined())
}

func (*retrier) Finish(context.Context, *part.RunEnd) error { return nil }

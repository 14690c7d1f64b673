package job

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/control"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Retry chooses among a job's failures. An empty list chooses all.
type Retry struct {
	// Causes are those that summaries show. The cause "cancelled" takes back every
	// cancel, though those URLs were skipped and did not fail.
	Causes []string
	// Hosts are names, with or without a port.
	Hosts []string
}

// ErrNothingToRetry is returned by a retry that chose no URL of a complete job.
var ErrNothingToRetry = errors.New("nothing to retry")

func (r *Run) prepareRetry(ctx context.Context, f *frontier.Frontier) (err error) {
	if err := r.rows.CheckRetry(f.Job()); err != nil {
		return err
	}
	if err := r.seeds.ReadCredentials(ctx, f); err != nil {
		return err
	}
	if err := r.BindCredentials(ctx, f); err != nil {
		return err
	}
	states := []frontier.State{frontier.Failed}
	if slices.Contains(r.Retry.Causes, string(cause.Cancelled)) {
		if len(r.Retry.Hosts) > 0 {
			return cause.Usagef("a retry of the cause %s takes back every cancel, and cannot be narrowed to a host",
				cause.Cancelled)
		}
		if err := control.ForgetCancels(ctx, f); err != nil {
			return err
		}
		states = append(states, frontier.Skipped)
	}
	round := f.Job().Round
	r.retried, err = f.UpdateWhere(ctx, states, r.Retry.chooses, func(e *frontier.Entry) { e.AskAgain(round) })
	if err == nil && r.retried == 0 && f.Job().Complete {
		return ErrNothingToRetry
	}
	return err
}

// BindCredentials finds "the seeds' origin" in the job's state, for a run that reads no seeds.
func (r *Run) BindCredentials(ctx context.Context, f *frontier.Frontier) error {
	if !r.Credentials.NeedSeeds() {
		return nil
	}
	// The seeds are sorted, so if the first and the last share an origin, all do.
	bounds, err := f.SeedBounds(ctx)
	for _, seed := range bounds {
		if err := r.Credentials.NoteSeed(weburl.Trusted(seed)); err != nil {
			return &cause.UsageError{Err: err}
		}
	}
	return err
}

func (r *Retry) chooses(e *frontier.Entry) bool {
	if e.Host == "" || e.State == frontier.Skipped && e.Result.Cause != cause.Cancelled {
		return false // an entry without a host is a bad line of a list, which would fail again
	}
	onHost := func(host string) bool {
		host = strings.ToLower(host)
		return e.Host == host || strings.HasPrefix(e.Host, host+":")
	}
	return (len(r.Causes) == 0 || slices.Contains(r.Causes, string(e.Result.Cause))) &&
		(len(r.Hosts) == 0 || slices.ContainsFunc(r.Hosts, onHost))
}

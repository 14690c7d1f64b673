package crawler

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Retry chooses among a job's failures. An empty list chooses all.
type Retry struct {
	// Causes are those that summaries show. The cause "cancelled" takes back every
	// [Job.Cancel], though those URLs were skipped and did not fail.
	Causes []string
	// Hosts are names, with or without a port.
	Hosts []string
}

// ErrNothingToRetry is returned by the run of a [NewRetry] that chose no URL of a complete job.
var ErrNothingToRetry = errors.New("nothing to retry")

// NewRetry is [New] for a run that queues a job's failures again. The profile should be
// the job's own, from [StoredProfile], changed in pace or credentials only. It is not
// stored, and no seed is added: lists that are still there are read only for their
// credentials. URLs that an unfinished job has left are fetched too.
func NewRetry(profile *configs.Profile, which Retry, with ...Option) (*Job, error) {
	own := *profile
	own.Refresh, own.Prune, own.PruneMost, own.Input.Checksums = false, false, false, ""
	own.Seeds, own.Inputs = nil, nil
	for _, name := range slices.Concat(profile.Seeds, profile.Inputs) {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && own.Kind != configs.KindDataset {
			own.Inputs = append(own.Inputs, name)
		}
	}
	return New(&own, append(slices.Clip(with), func(o *options) { o.retry = &which })...)
}

// prepare does what must come before the engine is made, and returns the function that loads the seeds.
func (j *Job) prepare(ctx context.Context, f *frontier.Frontier) (load func(context.Context) error, err error) {
	if load, err = j.seeds.Prepare(ctx, f); err != nil {
		return nil, err
	}
	if j.retry != nil {
		load, err = func(context.Context) error { return nil }, j.prepareRetry(ctx, f)
	}
	return load, errors.Join(err, j.cancelled.load(ctx, f))
}

func (j *Job) prepareRetry(ctx context.Context, f *frontier.Frontier) error {
	if j.policy.Kind == configs.KindDataset && f.Job().Layout == "" {
		return usagef("this dataset's rows have not all been read: run the command that began it first")
	}
	if err := j.bindCredentials(ctx, f); err != nil {
		return err
	}
	states := []frontier.State{frontier.Failed}
	if slices.Contains(j.retry.Causes, cause.Cancelled) {
		if len(j.retry.Hosts) > 0 {
			return usagef("--cause %s takes back every cancel, and cannot be narrowed by --host", cause.Cancelled)
		}
		if err := forgetCancels(ctx, f); err != nil {
			return err
		}
		states = append(states, frontier.Skipped)
	}
	round := f.Job().Round
	queued, err := f.UpdateWhere(ctx, states, j.retry.chooses, func(e *frontier.Entry) {
		e.State, e.Fetch = frontier.Pending, frontier.FetchState{Failures: e.Fetch.Failures}
		e.Result.Round = min(e.Result.Round, round-1) // so that the server is asked again
	})
	if err == nil && queued == 0 && f.Job().Complete {
		return ErrNothingToRetry
	}
	announce := j.onStart
	j.onStart = func(start Start) {
		start.Retrying = queued
		announce(start)
	}
	return err
}

// bindCredentials finds "the seeds' origin" in the job's state, since the seeds may be gone.
func (j *Job) bindCredentials(ctx context.Context, f *frontier.Frontier) error {
	if !j.credentials.NeedSeeds() {
		return nil
	}
	// If the first and the last in order have one origin, so have those between.
	bounds, err := f.SeedBounds(ctx)
	for _, seed := range bounds {
		if err := j.credentials.NoteSeed(weburl.Trusted(seed)); err != nil {
			return &UsageError{err}
		}
	}
	return err
}

func (r *Retry) chooses(e *frontier.Entry) bool {
	if e.Host == "" || e.State == frontier.Skipped && e.Result.Cause != cause.Cancelled {
		return false // a line that is no URL would fail again
	}
	onHost := func(host string) bool {
		host = strings.ToLower(host)
		return e.Host == host || strings.HasPrefix(e.Host, host+":")
	}
	return (len(r.Causes) == 0 || slices.Contains(r.Causes, e.Result.Cause)) && (len(r.Hosts) == 0 || slices.ContainsFunc(r.Hosts, onHost))
}

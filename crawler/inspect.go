package crawler

import (
	"context"
	"io"
	"os"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/diff"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
)

// Where a job stands.
type (
	// Start says what a run is about to do.
	Start = status.Start
	// Progress is a snapshot of a running job.
	Progress = status.Progress
	// StageLoad counts one stage's tasks.
	StageLoad = status.StageLoad
	// StageProgress is one stage in this run.
	StageProgress = status.StageProgress
	// Transfer is one large file on its way.
	Transfer = status.Transfer
	// Status is where a job stands, over all its runs.
	Status = status.Status
	// URLHistory is what a job knows of one URL.
	URLHistory = status.URLHistory
	// Hop is one URL on the way to another.
	Hop = status.Hop
	// StageName names a stage.
	StageName = status.StageName
	// Via is how a URL was reached.
	Via = status.Via
)

// The parts of a [Status].
type (
	// Phase is what a job is doing.
	Phase = status.Phase
	// StageStatus is one stage, over all the job's runs.
	StageStatus = status.StageStatus
	// Bottleneck says what limits the job's speed.
	Bottleneck = status.Bottleneck
	// HostWait is a host whose URLs cannot be asked for now.
	HostWait = status.HostWait
	// QueuedPath is a place that many of the queued URLs are in.
	QueuedPath = status.QueuedPath
	// Task is one URL that a stage is working on.
	Task = status.Task
	// WorkerStatus is one worker of a cluster's job.
	WorkerStatus = status.WorkerStatus
)

// The stages. A job has Render only if it may render pages.
const (
	Discover = status.Discover
	Fetch    = status.Fetch
	Process  = status.Process
	Render   = status.Render
)

// What a job is doing. In the last two phases, no process runs it.
const (
	PhaseRunning  = status.PhaseRunning
	PhasePaused   = status.PhasePaused
	PhaseOffline  = status.PhaseOffline
	PhaseStopping = status.PhaseStopping
	PhaseBusy     = status.PhaseBusy
	PhaseStopped  = status.PhaseStopped
	PhaseComplete = status.PhaseComplete
)

// StatusOf returns the status of a job, running or not. It does not take longer for a larger job.
func StatusOf(ctx context.Context, where *configs.Profile) (Status, error) {
	return coordinatorOf(where).Status(ctx, where)
}

// Why returns the history of a URL in a job, running or not. The URL may lack its scheme.
func Why(
	ctx context.Context, where *configs.Profile, url string, options ...Option,
) (history URLHistory, err error) {
	err = job.WithStored(ctx, coordinatorOf(where), where, state.Read, optionsOf(options), func(stored job.Stored) error {
		history, err = status.Why(ctx, stored.Policy, stored.Frontier, url)
		return err
	})
	return history, err
}

// Diff writes what a job's latest refresh has changed, in one URL or, if url is empty, in
// all. It counts the URLs that are new, changed or gone.
func Diff(ctx context.Context, where *configs.Profile, url string, w io.Writer) (changed int, err error) {
	err = job.WithStored(ctx, coordinatorOf(where), where, state.Read, optionsOf(nil), func(stored job.Stored) error {
		if stored.Policy.Round < 2 {
			return cause.Usagef("the job in %s has not been refreshed: run it again with `refresh` first", where.Output)
		}
		store, err := state.OpenStore(ctx, where.Output, os.TempDir())
		if err != nil {
			return err
		}
		changes := diff.Job{Frontier: stored.Frontier, Store: store}
		if url == "" {
			changed, err = changes.WriteAll(ctx, w)
			return err
		}
		record, err := status.Find(ctx, stored.Policy, stored.Frontier, url)
		if err != nil {
			return err
		}
		wrote, err := changes.Write(ctx, w, record.Entry)
		if wrote {
			changed = 1
		}
		return err
	})
	return changed, err
}

// WriteReport writes the report.html of a job as it now stands, running or not, and
// returns its name in the output folder.
func WriteReport(ctx context.Context, where *configs.Profile, options ...Option) (name string, err error) {
	return coordinatorOf(where).Report(ctx, where, optionsOf(options))
}

// StoredProfile returns the profile of a job's latest run, without the secrets that were written
// in it. withheld lists their keys.
func StoredProfile(ctx context.Context, where *configs.Profile) (p *configs.Profile, withheld []string, err error) {
	err = job.WithStored(ctx, coordinatorOf(where), where, state.Read, optionsOf(nil), func(stored job.Stored) error {
		p, withheld = stored.Policy.Profile, stored.Withheld
		return nil
	})
	return p, withheld, err
}

package crawler

import (
	"context"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/steps"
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
	// Story is what a job knows of one URL.
	Story = status.Story
	// Hop is one URL on the way to another.
	Hop = status.Hop
	// StageName names a stage.
	StageName = status.StageName
)

// The stages. A job has the last only if it may render pages.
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

// Why returns the story of a URL in a job, running or not. The URL may lack its scheme.
func Why(ctx context.Context, where *configs.Profile, url string, options ...Option) (story Story, err error) {
	err = job.WithStored(ctx, coordinatorOf(where), where, state.Read, optionsOf(options), func(stored job.Stored) error {
		story, err = status.Why(ctx, stored.Policy, stored.Frontier, url)
		return err
	})
	return story, err
}

// WriteReport writes the report.html of a job as it now stands, running or not, and
// returns its name in the output folder.
func WriteReport(ctx context.Context, where *configs.Profile, options ...Option) (name string, err error) {
	return coordinatorOf(where).Report(ctx, where, optionsOf(options))
}

// StoredProfile returns the profile of a job's latest run, less the secrets that it was
// given as they are, which withheld names by their keys.
func StoredProfile(ctx context.Context, where *configs.Profile) (p *configs.Profile, withheld []string, err error) {
	err = job.WithStored(ctx, coordinatorOf(where), where, state.Read, optionsOf(nil), func(stored job.Stored) error {
		p, withheld = stored.Policy.Profile, stored.Withheld
		return nil
	})
	return p, withheld, err
}

// Codecs describes on one line the image codecs that jobs use: the system's where they
// are installed, unless the environment has CRAWL_CODECS=portable.
func Codecs() (string, error) { return steps.Codecs() }

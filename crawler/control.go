package crawler

import (
	"context"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/control"
)

type (
	// Command steers a running job. It is plain data, so that it can be sent to another process.
	Command = control.Command
	// Action is what a [Command] does.
	Action = control.Action
)

// The actions, each like the method of [Job] that has its name.
const (
	ActionPause       = control.Pause
	ActionResume      = control.Resume
	ActionConcurrency = control.Concurrency
	ActionAdd         = control.Add
	ActionCancel      = control.Cancel
	ActionStop        = control.Stop
)

// ErrNotRunning reports that a job cannot be steered, since its pipeline has not begun or has ended.
var ErrNotRunning = control.ErrNotRunning

// Stop lets the URLs in flight finish and starts no more. The run then writes the
// manifest and returns; running the job again continues it. A run that submitted the job
// to a cluster returns at once, and leaves the workers to go on.
func (j *Job) Stop() { j.run.Stopper.Stop(Stopped) }

// Pause starts no more requests until [Job.Resume] or [Job.Stop]. The URLs in flight
// finish. Like the other ways of steering, it works from [OnStart] until the pipeline
// ends, and otherwise returns [ErrNotRunning].
func (j *Job) Pause() error { return j.steer(context.Background(), Command{Action: ActionPause}) }

// Resume undoes [Job.Pause].
func (j *Job) Resume() error { return j.steer(context.Background(), Command{Action: ActionResume}) }

// SetConcurrency changes how many tasks a stage runs at once, for the rest of the run.
func (j *Job) SetConcurrency(stage StageName, n int) error {
	return j.steer(context.Background(), Command{Action: ActionConcurrency, Stage: stage, Concurrency: n})
}

// Add makes a URL one more seed. A higher priority goes first; that of other seeds is 0.
// A URL that is queued already has its priority raised.
func (j *Job) Add(ctx context.Context, url string, priority int) error {
	return j.steer(ctx, Command{Action: ActionAdd, URL: url, Priority: priority})
}

// Cancel skips the URLs that match a glob like those of the profile's scope: those queued,
// those in flight, and those found later, in this run or another.
func (j *Job) Cancel(ctx context.Context, pattern string) error {
	return j.steer(ctx, Command{Action: ActionCancel, Pattern: pattern})
}

func (j *Job) steer(ctx context.Context, command Command) error {
	_, err := j.run.Steer(ctx, command)
	return err
}

// Send carries out a command on the job that another process runs, and says in a sentence
// what it did. It reads only Output, State and Cluster from where, as do the other functions
// that take where.
func Send(ctx context.Context, where *configs.Profile, command Command) (said string, err error) {
	return coordinatorOf(where).Send(ctx, where, command)
}

package cluster

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rs/zerolog"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/control"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/storage/frontier"
)

// Coordinator implements [job.Coordinator] for a job whose work is done by [Worker]s.
type Coordinator struct{}

// Open implements [job.Coordinator]. If where has the default output, that is replaced with the job's own.
func (Coordinator) Open(
	ctx context.Context, where *configs.Profile, access state.Access, log zerolog.Logger,
) (*state.State, error) {
	s, _, err := open(ctx, where, access, log)
	return s, err
}

// Send implements [job.Coordinator].
func (c Coordinator) Send(
	ctx context.Context, where *configs.Profile, command control.Command,
) (said string, err error) {
	err = job.WithStored(ctx, c, where, state.Read, job.Options{}, func(stored job.Stored) error {
		if stored.Frontier.Job().Complete {
			return fmt.Errorf("%s: %w", where.Output, control.ErrNotRunning)
		}
		if _, err := stored.Cancelled.Load(ctx, stored.Frontier); err != nil {
			return err
		}
		said, err = stored.Apply(ctx, stored.State, allWorkers{stored.Frontier}, command)
		return err
	})
	return said, err
}

// Status implements [job.Coordinator].
func (c Coordinator) Status(ctx context.Context, where *configs.Profile) (current status.Status, err error) {
	err = job.WithStored(ctx, c, where, state.Read, job.Options{}, func(stored job.Stored) error {
		current, err = status.Stored(ctx, stored.Policy.Profile, stored.Frontier)
		if err != nil {
			return err
		}
		return addWorkers(ctx, stored.Frontier, &current)
	})
	return current, err
}

// Report implements [job.Coordinator].
func (c Coordinator) Report(ctx context.Context, where *configs.Profile, options job.Options) (string, error) {
	return job.WriteReport(ctx, c, where, options)
}

// allWorkers is the [control.Target] that leaves commands in the database, where each worker soon finds them.
type allWorkers struct{ frontier *frontier.Frontier }

func (w allWorkers) Pause(ctx context.Context) error {
	return editCommands(ctx, w.frontier, func(c *commands) { c.Paused = true })
}

func (w allWorkers) Resume(ctx context.Context) error {
	return editCommands(ctx, w.frontier, func(c *commands) { c.Paused = false })
}

func (w allWorkers) Stop(ctx context.Context) (string, error) {
	err := editCommands(ctx, w.frontier, func(c *commands) { c.Stopped = true })
	return "The workers stop once their URLs in flight have finished", err
}

func (w allWorkers) SetConcurrency(ctx context.Context, stage status.StageName, n int) (string, error) {
	err := editCommands(ctx, w.frontier, func(c *commands) {
		if c.Concurrency == nil {
			c.Concurrency = map[string]int{}
		}
		c.Concurrency[string(stage)] = n
	})
	return fmt.Sprintf("The %s stage's concurrency is now %d on each worker", stage, n), err
}

// TakesURLs refuses once the job is over, since the workers are leaving and the manifest may be half written.
func (w allWorkers) TakesURLs(ctx context.Context) error {
	if view, err := loadView(ctx, w.frontier); err != nil || view.isOver() {
		return cmp.Or(err, control.ErrNotRunning)
	}
	return nil
}

func (allWorkers) CancelTaken(context.Context) (int64, error) { return 0, nil }

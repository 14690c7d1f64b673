package job

import (
	"context"
	"errors"
	"fmt"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/sinks"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/storage/frontier"
)

// Stored is a job as its state has it. Its Run can describe the job, but not run it.
type Stored struct {
	*Run
	*state.State
	// Withheld names by their keys the secrets that the latest run was given and did not store.
	Withheld []string
}

// WithStored opens a job that has begun, for as long as use runs.
func WithStored(
	ctx context.Context, c Coordinator, where *configs.Profile, access state.Access, options Options,
	use func(Stored) error,
) error {
	s, err := c.Open(ctx, where, access, options.Log)
	if err == nil {
		err = errors.Join(useStored(s, where, options, use), s.Release())
	}
	if errors.Is(err, frontier.ErrNoJob) {
		return cause.Usagef("%s: %w; `output` names a job's output folder", where.Output, frontier.ErrNoJob)
	}
	return Explain(err, where)
}

func useStored(s *state.State, where *configs.Profile, options Options,
	use func(Stored) error) error {
	job := s.Frontier.Job()
	if job.Kind == "" {
		return frontier.ErrNoJob
	}
	p, withheld, err := configs.ParseStored([]byte(job.Profile))
	if err != nil {
		return fmt.Errorf("%w: its profile: %s", frontier.ErrDamaged, err.Error())
	}
	p.Output, p.State, p.Cluster = where.Output, where.State, where.Cluster // the job may have been moved
	r := &Run{Options: options}
	if err := r.compile(p); err != nil {
		return err
	}
	r.AdoptJob(job)
	return use(Stored{r, s, withheld})
}

// WriteReport writes the report of a job that this process is not running.
func WriteReport(ctx context.Context, c Coordinator, where *configs.Profile, options Options) (name string, err error) {
	err = WithStored(ctx, c, where, state.Write, options, func(job Stored) error {
		name, err = sinks.WriteReport(ctx, job.Env(job.State), status.RestingPhase(job.Frontier))
		return err
	})
	return name, err
}

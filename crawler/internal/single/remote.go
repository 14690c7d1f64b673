package single

import (
	"context"
	"errors"
	"fmt"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/control"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/sinks"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
)

// request is what another process asks of a running job: a command, a report, or else its status.
type request struct {
	Command *control.Command
	Report  bool
}

type reply struct {
	Said   string
	Status status.Status
	Error  string
	Usage  bool // the error is a UsageError
}

// listen answers other processes until release is called. A job whose folder can hold no socket runs without one.
func (p *process) listen(ctx context.Context) (release func()) {
	release, err := control.Serve(ctx, p.state.Dir, p.answer)
	if err != nil {
		p.run.Log.Warn().Err(err).Msg("other processes cannot steer this run or ask for its status")
		return func() {}
	}
	return release
}

func (p *process) answer(ctx context.Context, r request) (answer reply) {
	var err error
	switch {
	case r.Command != nil:
		answer.Said, err = p.run.Steer(ctx, *r.Command)
	case r.Report:
		answer.Said, err = p.run.WhileAttached(func(runner job.Runner, s *state.State) (string, error) {
			return sinks.WriteReport(ctx, p.run.Env(s), status.PhaseOf(runner.Progress()))
		})
	default:
		answer.Status, err = p.status(ctx)
	}
	if errors.Is(err, control.ErrNotRunning) || errors.Is(err, context.Canceled) {
		err = errors.New("the job is just starting or finishing, and cannot do that now")
	}
	if err != nil {
		_, answer.Usage = errors.AsType[*cause.UsageError](err)
		answer.Error = err.Error()
	}
	return answer
}

func (p *process) status(ctx context.Context) (status.Status, error) {
	profile := p.run.Policy.Profile
	current, err := status.Stored(ctx, profile, p.state.Frontier)
	if err != nil {
		return current, err
	}
	_, errIdle := p.run.WhileAttached(func(runner job.Runner, _ *state.State) (string, error) {
		current.AddPipeline(profile, runner.(status.Pipeline), &p.recorder)
		return "", nil
	})
	if errIdle != nil {
		current.Phase, current.Bottleneck = status.PhaseBusy, status.Bottleneck{}
	}
	return current, nil
}

// ask returns the reply of the process that runs a job, or [control.ErrNotRunning].
func ask(ctx context.Context, where *configs.Profile, r request) (reply, error) {
	answer, err := control.Call[reply](ctx, state.Dir(where), r)
	switch {
	case errors.Is(err, control.ErrNobody):
		err = fmt.Errorf("%s: %w", where.Output, control.ErrNotRunning)
	case answer.Usage:
		err = &cause.UsageError{Err: errors.New(answer.Error)}
	case answer.Error != "":
		err = errors.New(answer.Error)
	}
	return answer, err
}

// Send implements [job.Coordinator].
func (Coordinator) Send(ctx context.Context, where *configs.Profile, command control.Command) (string, error) {
	answer, err := ask(ctx, where, request{Command: &command})
	return answer.Said, err
}

// Status implements [job.Coordinator].
func (c Coordinator) Status(ctx context.Context, where *configs.Profile) (status.Status, error) {
	answer, err := ask(ctx, where, request{})
	if !errors.Is(err, control.ErrNotRunning) {
		return answer.Status, err
	}
	err = job.WithStored(ctx, c, where, state.Read, job.Options{}, func(stored job.Stored) error {
		answer.Status, err = status.Stored(ctx, stored.Policy.Profile, stored.Frontier)
		return err
	})
	return answer.Status, err
}

// Report implements [job.Coordinator].
func (c Coordinator) Report(ctx context.Context, where *configs.Profile, options job.Options) (string, error) {
	answer, err := ask(ctx, where, request{Report: true})
	if errors.Is(err, control.ErrNotRunning) {
		return job.WriteReport(ctx, c, where, options)
	}
	return answer.Said, err
}

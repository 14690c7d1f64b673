package job

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/control"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
)

// Coordinator hands out a job's work, carries commands to whoever does it, and knows when
// the job is over. Its methods read only Output, State and Cluster from where.
type Coordinator interface {
	// Open opens a job's state.
	Open(ctx context.Context, where *configs.Profile, access state.Access, log zerolog.Logger) (*state.State, error)
	// Run has the job worked on until it is over or stopped, and finishes it.
	Run(ctx context.Context, run *Run) (summary.Summary, error)
	// Send carries out a command on a job that another process may be running.
	Send(ctx context.Context, where *configs.Profile, command control.Command) (said string, err error)
	// Status returns where a job stands, running or not.
	Status(ctx context.Context, where *configs.Profile) (status.Status, error)
	// Report writes a job's report as it now stands, and returns its name.
	Report(ctx context.Context, where *configs.Profile, options Options) (name string, err error)
}

// Runner is the engine or the cluster that takes commands during a run.
type Runner interface {
	control.Target
	Progress() status.Progress
}

type attached struct {
	Runner
	state *state.State
}

// live holds the Runner that is attached to a run, if any.
type live struct {
	current atomic.Pointer[attached]
	inUse   sync.RWMutex // each command takes a read lock
}

// Attach lets the run be steered and watched until detach is called. detach waits for the
// commands under way, since Finish needs sole use of the frontier.
func (r *Run) Attach(s *state.State, runner Runner) (detach func()) {
	r.live.current.Store(&attached{runner, s})
	return func() {
		r.live.inUse.Lock()
		defer r.live.inUse.Unlock()
		r.live.current.Store(nil)
	}
}

// WhileAttached calls use, or returns [control.ErrNotRunning] if nothing is attached.
func (r *Run) WhileAttached(use func(Runner, *state.State) (string, error)) (string, error) {
	r.live.inUse.RLock()
	defer r.live.inUse.RUnlock()
	current := r.live.current.Load()
	if current == nil {
		return "", control.ErrNotRunning
	}
	return use(current.Runner, current.state)
}

// Progress returns where the run stands. It is zero while nothing is attached.
func (r *Run) Progress() status.Progress {
	if current := r.live.current.Load(); current != nil {
		return current.Progress()
	}
	return status.Progress{}
}

// Steer carries out a command, and says in a sentence what it did.
func (r *Run) Steer(ctx context.Context, command control.Command) (string, error) {
	said, err := r.WhileAttached(func(runner Runner, s *state.State) (string, error) {
		return r.Apply(ctx, s, runner, command)
	})
	if errors.Is(err, control.ErrNotRunning) && command.Action == control.Stop {
		r.Stopper.Stop(summary.Stopped) // it is just starting or finishing
		said, err = "Stopping", nil
	}
	if err == nil {
		r.Log.Info().Str("action", string(command.Action)).Str("detail", said).Msg("command")
	}
	return said, err
}

// Apply carries out a command on a target.
func (r *Run) Apply(ctx context.Context, s *state.State, target control.Target, c control.Command) (string, error) {
	j := control.Job{Policy: r.Policy, Rows: r.rows, Frontier: s.Frontier, Cancelled: &r.Cancelled, Target: target}
	return j.Apply(ctx, c)
}

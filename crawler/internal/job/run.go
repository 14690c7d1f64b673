// Package job is one run of a job from its profile to its summary, apart from the pipeline
// itself: checking the settings, beginning a pass, reading the seeds and finishing. A
// [Coordinator] calls these in turn, whether one process does the work or many.
package job

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/rs/zerolog"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/builtin"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/control"
	"example.com/crawl/crawler/internal/engine"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeding"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/suspect"
	"example.com/crawl/fetch"
)

// maxWarnings bounds the warnings that a summary repeats.
const maxWarnings = 20

// Options holds what a profile cannot: the parts of a job that are code.
type Options struct {
	Log     zerolog.Logger
	Stdin   io.Reader
	OnStart func(status.Start)
	Custom  builtin.Custom
	// NamedSteps lists those of Custom's steps that have a name.
	NamedSteps []NamedStep
	// VisitsOnly is set if the program's own code chooses the pages.
	VisitsOnly bool
	// Seeds are the program's own, beside the profile's.
	Seeds []part.Request
	// Temporary is set if the job's folder lasts only for the run.
	Temporary bool
	Resolver  fetch.Resolver
	Dial      func(ctx context.Context, network, address string) (net.Conn, error)
	// Reword, if set, becomes [policy.Policy.Reword].
	Reword func(string) string
	// Retry selects the failures to queue again. It is nil in a normal run.
	Retry        *Retry
	GuardCrashes bool
	// Observed is set if someone waits for each result.
	Observed bool
}

// NamedStep identifies one of a program's own steps.
type NamedStep struct {
	Name    string
	Version int
}

// Run is one run of a profile. Its methods may be called from any goroutine.
type Run struct {
	Options
	Policy      *policy.Policy
	Credentials *policy.Credentials
	Cancelled   control.CancelList
	Stopper     *control.Stopper

	rows    seeding.Rows
	seeds   *seeding.Loader
	retried int64 // the failures that a retry has queued again
	live    live

	mu       sync.Mutex
	warnings []string
}

// New checks a profile, of which it keeps a copy, and finds its inputs. It touches neither
// the network nor the output folder.
func New(profile *configs.Profile, options Options) (*Run, error) {
	own := *profile
	if err := own.Validate(); err != nil {
		return nil, err
	}
	r := &Run{Options: options, Stopper: control.NewStopper()}
	if most := fetch.MostRequests(); own.Stages.Fetch.Concurrency > most {
		r.Warn(fmt.Sprintf("the limit on open files lowers stages.fetch.concurrency from %d to %d (ulimit -n raises it)",
			own.Stages.Fetch.Concurrency, most))
		own.Stages.Fetch.Concurrency = most
	}
	if err := r.compile(&own); err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	var err error
	r.Credentials, err = r.Policy.NewCredentials()
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	r.seeds, err = seeding.New(r.Policy, r.rows, r.Credentials, r.Stdin)
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	r.seeds.Warn, r.seeds.Extra, r.seeds.FetchChecksums = r.Warn, r.Seeds, r.fetchChecksums
	return r, nil
}

func (r *Run) compile(p *configs.Profile) (err error) {
	r.Policy, err = policy.New(p)
	if err != nil {
		return err
	}
	r.rows = builtin.Rows(r.Policy)
	r.Policy.VisitsOnly = r.VisitsOnly
	r.Policy.HasCustomCode = len(r.Custom.Steps) > 0
	for i, step := range r.NamedSteps {
		switch {
		case strings.ContainsFunc(step.Name, unicode.IsControl):
			return fmt.Errorf("the step name %q has a control character", step.Name)
		case slices.ContainsFunc(r.NamedSteps[:i], func(earlier NamedStep) bool { return earlier.Name == step.Name }):
			return fmt.Errorf("two steps are named %q", step.Name)
		}
		r.Policy.CustomSteps = append(r.Policy.CustomSteps, fmt.Sprint(step.Name, " ", step.Version))
	}
	if r.Reword != nil {
		r.Policy.Reword = r.Reword
	}
	return nil
}

// LocalSeed is [seeding.Loader.LocalSeed].
func (r *Run) LocalSeed() string { return r.seeds.LocalSeed() }

// Warn tells the user of something at once and in the summary. It drops repeats.
func (r *Run) Warn(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(r.warnings, message) {
		return
	}
	r.Log.Warn().Str("detail", message).Msg("warning")
	if len(r.warnings) < maxWarnings {
		r.warnings = append(r.warnings, message)
	}
}

// Warnings returns those given so far.
func (r *Run) Warnings() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.warnings)
}

// Env returns what the run's parts are built from.
func (r *Run) Env(s *state.State) *part.Env {
	return &part.Env{
		Policy: r.Policy, State: s, Log: r.Log, Warn: r.Warn, GuardCrashes: r.GuardCrashes,
	}
}

// EngineConfig returns the settings of the run's pipeline.
func (r *Run) EngineConfig(s *state.State) engine.Config {
	return engine.Config{
		Env: r.Env(s), BuildParts: r.Custom.Build, Credentials: r.Credentials, Cancelled: &r.Cancelled,
		Gate:    suspect.NewGate(r.Policy, s.Output),
		Stopper: r.Stopper, Resolver: r.Resolver, Dial: r.Dial, SmallBatches: r.Observed,
	}
}

// Package crawler runs a crawl that a [configs.Profile] describes.
//
// A [Job] moves URLs through stages, each a bounded scheduler. Only a job that may use a browser has RENDER.
//
//	seeds ─▶ frontier ─▶ FETCH ─▶ (RENDER) ─▶ DISCOVER ─▶ PROCESS ─▶ commit ─▶ sinks
//	            ▲                                │
//	            └─────────── requests ───────────┘
//
// A program can add its own [Fetcher], [Step] and [Sink]. The command's other work is here too, such as [NewRetry],
// [NewGetter], [StatusOf] and [Why]. Names that the manual does not show may change between releases.
//
// The frontier is on disk, so memory follows concurrency and running the same
// job again resumes it. Jobs share nothing: several may run in one process, each
// with its own output folder.
package crawler

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cluster"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/single"
)

// Job is one run of a profile. Its methods may be called from any goroutine.
type Job struct {
	run     *job.Run
	started atomic.Bool
	summary atomic.Pointer[Summary]
}

// New checks a profile, of which it keeps a copy, and finds its inputs. It touches neither
// the network nor the output folder. Its error is a [*configs.Error] or a [*UsageError].
func New(profile *configs.Profile, options ...Option) (*Job, error) {
	settings := optionsOf(options)
	if settings.Temporary {
		own := *profile
		own.Output, own.State, own.Cluster = filepath.Join(os.TempDir(), "crawl-"+rand.Text()), "", configs.SecretURL{}
		profile = &own
	}
	run, err := job.New(profile, settings)
	if err != nil {
		return nil, err
	}
	return &Job{run: run}, nil
}

// Run runs a profile to its end. It is [New] and [Job.Run] in one.
func Run(ctx context.Context, profile *configs.Profile, options ...Option) (Summary, error) {
	j, err := New(profile, options...)
	if err != nil {
		return Summary{}, err
	}
	return j.Run(ctx)
}

// coordinatorOf returns what hands out the work of the job that a profile points to.
func coordinatorOf(p *configs.Profile) job.Coordinator {
	if p.Cluster.IsZero() {
		return single.Coordinator{}
	}
	return cluster.Coordinator{}
}

// Run starts or continues the job in the profile's output folder, and returns when its
// goroutines have. URLs that fail are no error: the summary counts them.
//
// When ctx ends, Run returns its error at once, and the next run repeats the work that
// was in flight; [Job.Stop] lets that work finish. A Job runs only once.
func (j *Job) Run(ctx context.Context) (Summary, error) {
	if j.started.Swap(true) {
		return Summary{}, errRunTwice
	}
	return j.runOnce(ctx)
}

var errRunTwice = errors.New("a Job runs only once: call New again")

func (j *Job) runOnce(ctx context.Context) (Summary, error) {
	p := j.run.Policy.Profile
	if j.run.Temporary {
		if err := os.Mkdir(p.Output, 0o700); err != nil {
			return Summary{}, err
		}
		defer os.RemoveAll(p.Output)
	}
	summary, err := coordinatorOf(p).Run(ctx, j.run)
	if err != nil {
		return summary, job.Explain(err, p)
	}
	summary.Warnings = append(j.run.Warnings(), summary.Warnings...)
	j.summary.Store(&summary)
	if j.run.VisitsOnly && summary.Ending == AlreadyComplete {
		return summary, ErrAlreadyComplete
	}
	return summary, nil
}

// Progress returns where the job stands. It is zero unless the pipeline is running.
func (j *Job) Progress() Progress { return j.run.Progress() }

// Retry chooses among a job's failures. An empty list chooses all.
type Retry = job.Retry

// ErrNothingToRetry is returned by the run of a [NewRetry] that chose no URL of a complete job.
var ErrNothingToRetry = job.ErrNothingToRetry

// NewRetry is [New] for a run that queues a job's failures again. The profile should be
// the job's own, from [StoredProfile], changed in pace or credentials only. It is not
// stored, and no seed is added: lists that are still there are read only for their
// credentials. URLs that an unfinished job has left are fetched too.
func NewRetry(profile *configs.Profile, which Retry, options ...Option) (*Job, error) {
	own := *profile
	own.Refresh, own.Prune, own.PruneMost, own.Input.Checksums = false, false, false, ""
	own.Seeds, own.Inputs = nil, nil
	for _, name := range slices.Concat(profile.Seeds, profile.Inputs) {
		if own.Kind == configs.KindCheck && policy.IsLocalSeed(name) {
			own.Seeds = append(own.Seeds, name)
			continue
		}
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			own.Inputs = append(own.Inputs, name)
		}
	}
	return New(&own, append(slices.Clip(options), func(o *job.Options) { o.Retry = &which })...)
}

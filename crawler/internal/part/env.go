package part

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/rs/zerolog"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/previous"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/browser"
)

// Env is what a part is built from. A constructor returns no part if the profile does not ask for it.
type Env struct {
	Policy *policy.Policy
	// State has the job's frontier and its output folder.
	*state.State
	Log zerolog.Logger
	// Warn tells the user of something at once and in the summary. It drops repeats.
	Warn func(message string)

	// Client, Requester and Credentials are nil in a process that fetches nothing, where only sinks are built.
	Client      *fetch.Client
	Requester   Requester
	Credentials *policy.Credentials
	// SignIn sends a login form in the job's browser, with the requests made through via. It fills in the login's
	// Fetcher and Timeout. It is set once all parts are built, and only in a job that may render.
	SignIn func(ctx context.Context, login browser.Login, via Requester) error

	// GuardCrashes is set if the image step may take over the process's crash output.
	GuardCrashes bool
	// CrashReport, if set, returns where the report is of a crash that the image with
	// this SHA-256 caused in another process, or "".
	CrashReport func(ctx context.Context, sha256 string) string
}

// Set is the parts of one run.
type Set struct {
	// Fetchers is the chain from the HTTP client outwards: the last sees a request first.
	Fetchers []Fetcher
	// Render, Discover and Process hold the steps of those stages, in the order that they run.
	// There is a render stage only if it has steps.
	Render, Discover, Process []Step
	Sinks                     []Sink
}

// Only returns those of the parts that also have the optional interface T.
func Only[T, Part any](parts []Part) (found []T) {
	for _, p := range parts {
		if with, ok := any(p).(T); ok {
			found = append(found, with)
		}
	}
	return found
}

// Fetcher returns the fetcher that requests are given to.
func (s *Set) Fetcher() Fetcher { return s.Fetchers[len(s.Fetchers)-1] }

// Steps returns the steps of all stages.
func (s *Set) Steps() []Step { return slices.Concat(s.Render, s.Discover, s.Process) }

// Close closes the steps and the sinks that need it.
func (s *Set) Close() (err error) {
	for _, closer := range slices.Concat(Only[io.Closer](s.Steps()), Only[io.Closer](s.Sinks)) {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// Previous returns what keeps the earlier versions of the job's files.
func (e *Env) Previous() previous.Keeper {
	return previous.Keeper{Output: e.Output, Keep: e.Policy.KeepPrevious}
}

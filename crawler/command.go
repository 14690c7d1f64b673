package crawler

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Action is what a [Command] does.
type Action string

// The actions, each like the method of [Job] that has its name.
const (
	ActionPause       Action = "pause"
	ActionResume      Action = "resume"
	ActionConcurrency Action = "concurrency" // takes Stage and Concurrency
	ActionAdd         Action = "add"         // takes URL and Priority
	ActionCancel      Action = "cancel"      // takes Pattern
	ActionStop        Action = "stop"
)

// Command steers a running job. It is plain data, so that it can be sent to another process.
type Command struct {
	Action      Action    `json:"action"`
	Stage       StageName `json:"stage,omitempty"`
	Concurrency int       `json:"concurrency,omitempty"`
	URL         string    `json:"url,omitempty"`
	Priority    int       `json:"priority,omitempty"`
	Pattern     string    `json:"pattern,omitempty"`
}

// The bounds of a command's numbers.
const (
	maxConcurrency = 100_000
	maxPriority    = 1_000_000_000
)

// ErrNotRunning reports that a job cannot be steered, since its pipeline has not begun or has ended.
var ErrNotRunning = errors.New("the job is not running")

// Pause starts no more requests until [Job.Resume] or [Job.Stop]. The URLs in flight
// finish. Like the other ways of steering, it works from [OnStart] until the pipeline
// ends, and otherwise returns [ErrNotRunning].
func (j *Job) Pause() error { return j.do(context.Background(), Command{Action: ActionPause}) }

// Resume undoes [Job.Pause].
func (j *Job) Resume() error { return j.do(context.Background(), Command{Action: ActionResume}) }

// SetConcurrency changes how many tasks a stage runs at once, for the rest of the run.
func (j *Job) SetConcurrency(stage StageName, n int) error {
	return j.do(context.Background(), Command{Action: ActionConcurrency, Stage: stage, Concurrency: n})
}

// Add makes a URL one more seed. A higher priority goes first; that of other seeds is 0.
// A URL that is queued already has its priority raised.
func (j *Job) Add(ctx context.Context, url string, priority int) error {
	return j.do(ctx, Command{Action: ActionAdd, URL: url, Priority: priority})
}

// Cancel skips the URLs that match a glob like those of the profile's scope: those queued,
// those in flight, and those found later, in this run or another.
func (j *Job) Cancel(ctx context.Context, pattern string) error {
	return j.do(ctx, Command{Action: ActionCancel, Pattern: pattern})
}

func (j *Job) do(ctx context.Context, c Command) error {
	_, err := j.Steer(ctx, c)
	return err
}

// Steer carries out a command, and says in a sentence what it did. A command that
// makes no sense gets a [*UsageError].
func (j *Job) Steer(ctx context.Context, c Command) (said string, err error) {
	switch u := j.submission.Load(); {
	case u != nil:
		said, err = j.order(ctx, u.frontier, c)
	case c.Action == ActionStop:
		j.Stop()
		said = "Stopping once the URLs in flight have finished"
	default:
		said, err = j.withEngine(func(e *engine) (string, error) { return e.steer(ctx, c) })
	}
	if err == nil {
		j.log.Info().Msg(said)
	}
	return said, err
}

func (e *engine) steer(ctx context.Context, c Command) (string, error) {
	switch c.Action {
	case ActionPause:
		// Stopping resumes only once, so it must not be undone.
		if e.fetch.Pause(); e.job.stopping() != "" {
			e.fetch.Resume()
			return "", usagef("the job is stopping, and cannot be paused")
		}
		return "Paused: the URLs in flight finish, and no more start", nil
	case ActionResume:
		e.fetch.Resume()
		return "Resumed", nil
	case ActionConcurrency:
		return e.setConcurrency(c.Stage, c.Concurrency)
	case ActionAdd:
		return e.job.add(ctx, e.state.frontier, c.URL, c.Priority)
	case ActionCancel:
		n, err := e.cancel(ctx, c.Pattern)
		return fmt.Sprintf("Cancelled %s, and any found later that match %s", count(n, "URL"), c.Pattern), err
	default:
		return "", usagef("unknown action %q", c.Action)
	}
}

// stageIndex returns the place of a stage, if it may be given concurrency n.
func stageIndex(name StageName, n int) (int, error) {
	names := stageNames()
	i := slices.Index(names[:], name)
	if i < 0 {
		return 0, usagef("%q is not one of the stages discover, fetch and process", name)
	}
	if n < 1 || n > maxConcurrency {
		return 0, usagef("concurrency must be from 1 to %d", maxConcurrency)
	}
	return i, nil
}

func (e *engine) setConcurrency(name StageName, n int) (string, error) {
	i, err := stageIndex(name, n)
	if err != nil {
		return "", err
	}
	if most := fetch.MostRequests(); name == Fetch && n > most {
		return "", usagef("the job's limit on open files allows %d requests at once (ulimit -n raises it, for its next run)", most)
	}
	said := fmt.Sprintf("The %s stage's concurrency is now %d, from %d", name, n, e.stages()[i].Stats().Concurrency)
	if name != Fetch {
		e.stages()[i].SetConcurrency(n)
		return said, nil
	}
	e.setFetchConcurrency(n)
	if perHost := e.job.policy.Stages.Fetch.PerHost; n > perHost {
		said += fmt.Sprintf("; one host still gets %d at most", perHost)
	}
	return said, nil
}

func (j *Job) add(ctx context.Context, f *frontier.Frontier, address string, priority int) (string, error) {
	p := j.policy
	if given, err := url.Parse(address); err == nil && given.User != nil {
		return "", usagef("a URL with a login cannot be added: give the job --user when it starts")
	}
	u, err := weburl.Parse(address)
	switch {
	case err != nil:
		return "", &UsageError{err}
	case p.Kind == configs.KindDataset:
		return "", usagef("a dataset takes its rows only from its inputs, which give them their keys")
	case priority < -maxPriority || priority > maxPriority:
		return "", usagef("a priority must be from %d to %d", -maxPriority, maxPriority)
	}
	link := p.Link(0, u, policy.SeedReach(u, priority), policy.SkipReason{})
	if reason := link.Reason + j.cancelled.reason(link.URL); reason != "" {
		return "", usagef("%s was not added: it %s", u, reason)
	}
	if priority != 0 {
		link.Priority = priority
	}
	known, found, err := f.Find(ctx, link.URL)
	if err == nil {
		err = f.Add(ctx, frontier.Batch{Links: []frontier.Link{link}, Named: []string{link.Host}})
	}
	switch {
	case found && known.Final.State == frontier.Failed:
		return fmt.Sprintf("%s has failed already; crawl retry tries it again", u), err
	case found && known.Final.State == frontier.Done:
		return fmt.Sprintf("%s is done already", u), err
	}
	return fmt.Sprintf("Added %s with priority %d", u, link.Priority), err
}

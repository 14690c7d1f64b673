// Package control steers a running job: it holds the commands, checks them and carries them
// out on a [Target], and brings them from another process over a socket.
package control

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeding"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Action is what a [Command] does.
type Action string

// The actions.
const (
	Pause       Action = "pause"
	Resume      Action = "resume"
	Concurrency Action = "concurrency" // takes Stage and Concurrency
	Add         Action = "add"         // takes URL and Priority
	Cancel      Action = "cancel"      // takes Pattern
	Stop        Action = "stop"
)

// Command steers a running job. It is plain data, so that it can be sent to another process.
type Command struct {
	Action      Action           `json:"action"`
	Stage       status.StageName `json:"stage,omitempty"`
	Concurrency int              `json:"concurrency,omitempty"`
	URL         string           `json:"url,omitempty"`
	Priority    int              `json:"priority,omitempty"`
	Pattern     string           `json:"pattern,omitempty"`
}

// The bounds of a command's numbers.
const (
	maxConcurrency = 100_000
	maxPriority    = 1_000_000_000
)

// ErrNotRunning reports that a job cannot be steered, since its pipeline has not begun or has ended.
var ErrNotRunning = errors.New("the job is not running")

// Target is whatever works on a job: one pipeline, or all of a cluster's. Where a method
// returns text, that is a sentence which says what it did.
type Target interface {
	Pause(ctx context.Context) error
	Resume(ctx context.Context) error
	Stop(ctx context.Context) (string, error)
	// SetConcurrency is given a known stage, and a number within bounds.
	SetConcurrency(ctx context.Context, stage status.StageName, n int) (string, error)
	// TakesURLs returns an error if a URL that is added now would not be fetched.
	TakesURLs(ctx context.Context) error
	// CancelTaken ends the cancelled URLs that have left the frontier, and counts those that it can.
	CancelTaken(ctx context.Context) (int64, error)
}

// Job is what commands act on.
type Job struct {
	Policy    *policy.Policy
	Rows      seeding.Rows
	Frontier  *frontier.Frontier
	Cancelled *CancelList
	Target    Target
}

// Apply carries out a command, and says in a sentence what it did.
func (j Job) Apply(ctx context.Context, c Command) (string, error) {
	switch c.Action {
	case Pause:
		return "Paused: the URLs in flight finish, and no more start", j.Target.Pause(ctx)
	case Resume:
		return "Resumed", j.Target.Resume(ctx)
	case Stop:
		return j.Target.Stop(ctx)
	case Concurrency:
		return j.setConcurrency(ctx, c.Stage, c.Concurrency)
	case Add:
		return j.add(ctx, c.URL, c.Priority)
	case Cancel:
		return j.cancel(ctx, c.Pattern)
	}
	return "", cause.Usagef("unknown action %q", c.Action)
}

func (j Job) setConcurrency(ctx context.Context, stage status.StageName, n int) (string, error) {
	switch {
	case stage.Index() < 0:
		return "", cause.Usagef("%q is not one of the stages discover, fetch, render and process", stage)
	case n < 1 || n > maxConcurrency:
		return "", cause.Usagef("concurrency must be from 1 to %d", maxConcurrency)
	}
	return j.Target.SetConcurrency(ctx, stage, n)
}

func (j Job) cancel(ctx context.Context, pattern string) (string, error) {
	queued, err := j.Cancelled.add(ctx, j.Frontier, pattern)
	if err != nil {
		return "", err
	}
	taken, err := j.Target.CancelTaken(ctx)
	count := summary.Plural(queued+taken, "URL")
	return fmt.Sprintf("Cancelled %s, and any found later that match %s", count, pattern), err
}

func (j Job) add(ctx context.Context, address string, priority int) (string, error) {
	if err := j.Target.TakesURLs(ctx); err != nil {
		return "", err
	}
	if err := j.Rows.CheckAdd(); err != nil {
		return "", err
	}
	link, err := j.seedLink(address, priority)
	if err != nil {
		return "", err
	}
	known, found, err := j.Frontier.Find(ctx, link.URL)
	if err != nil {
		return "", err
	}
	err = j.Frontier.Add(ctx, frontier.Additions{Links: []frontier.Link{link}, Named: []string{link.Host}})
	switch {
	case found && known.Final.State == frontier.Failed:
		return link.URL + " has failed already; `NewRetry` tries it again", err
	case found && known.Final.State == frontier.Done:
		return link.URL + " is done already", err
	}
	return fmt.Sprintf("Added %s with priority %d", link.URL, link.Priority), err
}

// seedLink returns the link that makes an address one more seed, or why it cannot be one.
func (j Job) seedLink(address string, priority int) (link frontier.Link, err error) {
	if given, err := url.Parse(address); err == nil && given.User != nil {
		return link, cause.Usagef("a URL with a login cannot be added: give the job http.user when it starts")
	}
	u, err := weburl.Parse(address)
	switch {
	case err != nil:
		return link, &cause.UsageError{Err: err}
	case priority < -maxPriority || priority > maxPriority:
		return link, cause.Usagef("a priority must be from %d to %d", -maxPriority, maxPriority)
	}
	link = j.Policy.Link(0, u, policy.SeedReach(u, priority), cause.Failure{})
	if link.State != frontier.Pending {
		return link, cause.Usagef("%s was not added: it %s", u, link.Reason)
	}
	if j.Cancelled.Covers(&frontier.Entry{URL: link.URL}) {
		return link, cause.Usagef("%s was not added: it %s", u, j.Cancelled.Reason(link.URL))
	}
	if priority != 0 {
		link.Priority = priority
	}
	return link, nil
}

// Package suspect holds back the answers that must not replace what a job has: login pages,
// challenges for robots, maintenance notices and empty files. A suspect answer fails its
// URL, which keeps its copy and all that was made from it, and what it linked to is not gone.
//
// Some answers are suspect by themselves. Others are only in company, when several URLs that
// differed now land on one page or say the same. So an answer that differs from its copy
// waits at the [Gate] while the next ones arrive, and is adopted only then.
package suspect

import (
	"context"
	"slices"
	"strings"
	"sync"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/storage/files"
)

const (
	// many is how many URLs must have become alike.
	many = 3
	// A changed answer waits until waitFor later ones have come, or while those that wait hold under mostWeight.
	waitFor    = 64
	mostWeight = 32 << 20
	// remembered is how many of the latest changes an answer is compared with.
	remembered = 256
)

// Gate stands before the process stage. It is safe for concurrent use.
type Gate struct {
	policy *policy.Policy
	output files.Output

	mu      sync.Mutex
	arrived int64
	waiting []waiter // the oldest first
	weight  int64
	changes []*change // the latest last
}

type waiter struct {
	task    *task.Task
	change  *change
	arrival int64
	weight  int64
}

// NewGate returns the gate of a job.
func NewGate(p *policy.Policy, output files.Output) *Gate { return &Gate{policy: p, output: output} }

// Admit takes a task, and returns those that may go on: it, earlier ones, or none. The suspect ones have failed.
func (g *Gate) Admit(ctx context.Context, t *task.Task) ([]*task.Task, error) {
	if g.policy.ChecksLinks() { // which keeps nothing, and asks only whether a URL answers
		return []*task.Task{t}, nil
	}
	v, err := g.judge(ctx, t)
	if g.policy.AcceptChanges || g.policy.Round == 1 && v.reason == "" {
		return []*task.Task{t}, err
	}
	if v.reason != "" {
		hold(t, v.reason)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.arrived++
	if v.change == nil {
		return append(g.overdue(), t), err
	}
	t.Parsed = nil // a tree is large, and can be made again
	w := waiter{t, v.change, g.arrived, t.Weight()}
	g.waiting, g.weight = append(g.waiting, w), g.weight+w.weight
	held := g.holdAlike(v.change)
	g.changes = append(g.changes[max(len(g.changes)-remembered+1, 0):], v.change)
	return append(g.overdue(), held...), err
}

// holdAlike fails the waiting tasks that have changed as latest has, if many have, and returns them.
func (g *Gate) holdAlike(latest *change) (held []*task.Task) {
	befores := []uint64{latest.before.digest}
	for _, earlier := range g.changes {
		if len(befores) < many && latest.alike(earlier) && !slices.Contains(befores, earlier.before.digest) {
			befores = append(befores, earlier.before.digest)
		}
	}
	if len(befores) < many {
		return nil
	}
	reason := "many URLs that differed now have the same content"
	if latest.landing != "" {
		reason = "many URLs that differed now lead to " + strings.TrimSuffix(latest.landing, "?")
	}
	g.waiting = slices.DeleteFunc(g.waiting, func(w waiter) bool {
		same := w.change.landing == latest.landing && w.change.now.digest == latest.now.digest
		if !same && !w.change.alike(latest) {
			return false
		}
		hold(w.task, reason)
		held, g.weight = append(held, w.task), g.weight-w.weight
		return true
	})
	return held
}

// overdue returns the tasks that have waited long enough.
func (g *Gate) overdue() (tasks []*task.Task) {
	for len(g.waiting) > 0 && (g.arrived-g.waiting[0].arrival >= waitFor || g.weight > mostWeight) {
		tasks, g.weight = append(tasks, g.waiting[0].task), g.weight-g.waiting[0].weight
		g.waiting = slices.Delete(g.waiting, 0, 1)
	}
	return tasks
}

// Waiting counts the tasks that wait.
func (g *Gate) Waiting() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.waiting)
}

// Open returns all the tasks that wait. It is for when no other answer is on its way.
func (g *Gate) Open() (tasks []*task.Task) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, w := range g.waiting {
		tasks = append(tasks, w.task)
	}
	g.waiting, g.weight = nil, 0
	return tasks
}

func failure(reason string) cause.Failure {
	return cause.Failure{Cause: cause.Suspect, Reason: reason, Temporary: true}
}

func hold(t *task.Task, reason string) { t.Fail(failure(reason)) }

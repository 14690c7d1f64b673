// Package suspect holds back the answers that must not replace what a job has: login pages,
// challenges for robots, maintenance notices and empty files. A suspect answer fails its
// URL, which keeps its copy and all that was made from it, and what it linked to is not gone.
//
// Some answers are suspect by themselves. Others are suspect only when several URLs that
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
	// A changed answer waits until waitFor later answers have come. A doubtful one waits much longer, since the
	// part of a site that is down may be thinly spread.
	waitFor, doubtfulWaitFor = 64, 1 << 16
	// Past these bounds on all that wait, the oldest go on, the doubtful ones last.
	mostWaiting, mostWeight = 96, 32 << 20
	// remembered is how many of the latest changes an answer is compared with, and how many doubtful ones besides.
	remembered = 128
)

// Gate stands before the process stage. It is safe for concurrent use.
type Gate struct {
	policy *policy.Policy
	output files.Output

	mu      sync.Mutex
	arrived int64
	waiting []waiter // the oldest first
	weight  int64
	// These hold the latest changes, the latest last.
	ordinary, doubtful []*change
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
	if g.policy.AcceptChanges || !hasCopy(t) && v.reason == "" {
		return []*task.Task{t}, err
	}
	if v.reason != "" {
		t.Fail(failure(v.reason))
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.arrived++
	if v.change == nil {
		return append(g.overdue(), t), err
	}
	t.DropPage() // its tree is large, and can be made again
	w := waiter{t, v.change, g.arrived, t.Weight()}
	g.waiting, g.weight = append(g.waiting, w), g.weight+w.weight
	var held []*task.Task
	// An answer that an earlier run has held is held again, even if no other URL gives it now.
	if t.Previous.Refused == v.change.key() || g.isOneOfMany(v.change) {
		held = g.holdAlike(v.change)
	}
	g.remember(v.change)
	return append(g.overdue(), held...), err
}

func (g *Gate) remember(c *change) {
	list := &g.ordinary
	if c.doubtful {
		list = &g.doubtful
	}
	*list = append((*list)[max(len(*list)-remembered+1, 0):], c)
}

func (g *Gate) isOneOfMany(latest *change) bool {
	befores := []uint64{latest.before}
	for _, earlier := range slices.Concat(g.doubtful, g.ordinary) {
		if !slices.Contains(befores, earlier.before) && latest.alike(earlier) {
			befores = append(befores, earlier.before)
		}
		if len(befores) == many {
			return true
		}
	}
	return false
}

// holdAlike fails the waiting tasks that have changed as latest has, and returns them.
func (g *Gate) holdAlike(latest *change) (held []*task.Task) {
	reason := "many URLs that differed now have the same content"
	if latest.landing != "" {
		reason = "many URLs that differed now lead to " + strings.TrimSuffix(latest.landing, "?")
	}
	g.waiting = slices.DeleteFunc(g.waiting, func(w waiter) bool {
		if !w.change.sameAnswer(latest) && !w.change.alike(latest) {
			return false
		}
		w.task.Previous.Refused = w.change.key()
		w.task.Fail(failure(reason))
		held, g.weight = append(held, w.task), g.weight-w.weight
		return true
	})
	return held
}

// overdue returns the tasks that have waited long enough, or for which there is no room.
func (g *Gate) overdue() (tasks []*task.Task) {
	isOrdinary := func(w waiter) bool { return !w.change.doubtful }
	for len(g.waiting) > 0 {
		i := slices.IndexFunc(g.waiting, isOrdinary)
		switch {
		case len(g.waiting) > mostWaiting || g.weight > mostWeight:
			i = max(i, 0)
		case g.arrived-g.waiting[0].arrival >= doubtfulWaitFor:
			i = 0
		case i < 0 || g.arrived-g.waiting[i].arrival < waitFor:
			return tasks
		}
		tasks, g.weight = append(tasks, g.waiting[i].task), g.weight-g.waiting[i].weight
		g.waiting = slices.Delete(g.waiting, i, i+1)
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
	// If the run has had only two answers, two alike are enough.
	if g.arrived == 2 && len(g.waiting) == 2 {
		if first, second := g.waiting[0].change, g.waiting[1].change; first.doubtful && first.alike(second) {
			tasks = g.holdAlike(first)
		}
	}
	for _, w := range g.waiting {
		tasks = append(tasks, w.task)
	}
	g.waiting, g.weight = nil, 0
	return tasks
}

func failure(reason string) cause.Failure {
	return cause.Failure{Cause: cause.Suspect, Reason: reason, Temporary: true}
}

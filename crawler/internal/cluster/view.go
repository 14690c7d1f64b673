package cluster

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"example.com/crawl/storage/frontier"
)

const (
	// viewInterval is how often each process reads the job's state.
	viewInterval = 200 * time.Millisecond
	// commandsNote is the name under which the commands are stored.
	commandsNote = "orders"
)

// commands is what all workers have been told, also those that join later.
type commands struct {
	// Seeded is set once all seeds are in the frontier.
	Seeded  bool `json:"seeded,omitempty"`
	Paused  bool `json:"paused,omitempty"`
	Stopped bool `json:"stopped,omitempty"`
	// Until, unless it is zero, is when the workers stop.
	Until time.Time `json:"until,omitzero"`
	// Concurrency overrides that of each worker's stages, by name.
	Concurrency map[string]int `json:"concurrency,omitempty"`
}

func editCommands(ctx context.Context, f *frontier.Frontier, edit func(*commands)) error {
	return f.EditNote(ctx, commandsNote, func(text string) string {
		var current commands
		_ = json.Unmarshal([]byte(text), &current) // there are none at first
		edit(&current)
		edited, _ := json.Marshal(current) // they hold nothing that JSON refuses
		return string(edited)
	})
}

// outOfTime reports whether Until has passed.
func (c *commands) outOfTime() bool { return !c.Until.IsZero() && time.Now().After(c.Until) }

// mustStop reports whether the workers are to stop, though the job may not be over.
func (c *commands) mustStop() bool { return c.Stopped || c.outOfTime() }

// jobView is a job's state at one moment.
type jobView struct {
	commands
	Job   frontier.Job
	Tally frontier.Tally
	// Workers leaves out those that have been silent for so long that they are probably dead.
	Workers []frontier.Worker
}

// loadView returns the job's state. Its error is [frontier.ErrNoJob] until a job has been submitted.
func loadView(ctx context.Context, f *frontier.Frontier) (view jobView, err error) {
	view.Job, err = f.Reload(ctx)
	if err != nil {
		return view, err
	}
	if view.Job.Kind == "" {
		return view, frontier.ErrNoJob
	}
	// The commands are read before the tally, so that if Seeded is set, every seed is counted.
	view.commands, err = frontier.LoadNote[commands](ctx, f, commandsNote)
	if err != nil {
		return view, err
	}
	view.Tally, err = f.Tally(ctx)
	if err != nil {
		return view, err
	}
	workers, err := f.Workers(ctx)
	view.Workers = slices.DeleteFunc(workers, func(w frontier.Worker) bool { return w.Silence > rescueAfter })
	return view, err
}

// isOver reports whether no URL is open and no seed unread.
func (v *jobView) isOver() bool { return v.Seeded && v.Tally.Open() == 0 }

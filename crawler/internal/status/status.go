// Package status says where a job stands, running or not: as a whole, for one URL, and as metrics.
package status

import (
	"context"
	"strings"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/storage/frontier"
)

// Phase is what a job is doing.
type Phase string

// The phases. In the last two, no process runs the job.
const (
	PhaseRunning  Phase = "running"
	PhasePaused   Phase = "paused"
	PhaseOffline  Phase = "offline"
	PhaseStopping Phase = "stopping"
	// PhaseBusy is a run outside its pipeline: it prepares, or writes the job's own files.
	PhaseBusy     Phase = "busy"
	PhaseStopped  Phase = "stopped"
	PhaseComplete Phase = "complete"
)

// shownWaits is the most hosts, and the most tasks, in a status.
const shownWaits = 8

// Status is where a job stands, over all its runs.
type Status struct {
	Kind  configs.Kind `json:"kind"`
	Phase Phase        `json:"phase"`
	Began time.Time    `json:"began"`
	// Seconds is the time that it has run, and Received the bytes that it took from the network.
	Seconds  float64        `json:"seconds"`
	Received int64          `json:"received"`
	Counts   summary.Counts `json:"counts"`
	// Retrying counts the pending URLs that wait to be tried again, the first at NextRetry.
	Retrying  int64     `json:"retrying"`
	NextRetry time.Time `json:"next_retry,omitzero"`

	// Stages and Bottleneck judge the latest few seconds of a running job, and the whole of any other.
	Stages     []StageStatus `json:"stages"`
	Bottleneck Bottleneck    `json:"bottleneck,omitzero"`
	// Hosts holds those being waited for that have the longest queues.
	Hosts []HostWait `json:"hosts,omitempty"`
	// Queue holds the places that most of the newest queued URLs are in.
	Queue []QueuedPath `json:"queue,omitempty"`
	// Oldest holds the tasks that have been running longest.
	Oldest []Task `json:"oldest,omitempty"`
	// Workers holds those of a cluster's job.
	Workers []WorkerStatus `json:"workers,omitempty"`
	// Failures is known only once a run has ended by itself.
	Failures  []summary.Group `json:"failures,omitempty"`
	Cancelled []string        `json:"cancelled,omitempty"`
}

// StageStatus is one stage, over all the job's runs.
type StageStatus struct {
	StageLoad
	// Busy is the share of its slots' time, from 0 to 1, that went into work.
	Busy float64 `json:"busy"`
}

// HostWait is a host whose URLs cannot be asked for now.
type HostWait = dispatch.HostWait

// Task is one URL that a stage is working on.
type Task struct {
	Stage StageName `json:"stage"`
	URL   string    `json:"url"`
	Since time.Time `json:"since"`
}

// RestingPhase returns the phase of a job whose pipeline is not running.
func RestingPhase(f *frontier.Frontier) Phase {
	if f.Job().Complete {
		return PhaseComplete
	}
	return PhaseStopped
}

// PhaseOf returns the phase of a job whose pipeline is running.
func PhaseOf(p Progress) Phase {
	switch {
	case p.Stopping:
		return PhaseStopping
	case p.Paused:
		return PhasePaused
	case p.Offline:
		return PhaseOffline
	}
	return PhaseRunning
}

// WorkerStatus is one worker of a cluster's job.
type WorkerStatus struct {
	// Name is its machine and process.
	Name string `json:"name"`
	// Batches counts those that it is running, and Ended the URLs that it has finished since it joined.
	Batches int   `json:"batches"`
	Ended   int64 `json:"ended"`
	// Silent is the number of seconds since it was last heard of.
	Silent float64 `json:"silent"`
}

// CancelsNote is the frontier's note with the patterns that have been cancelled, one to a line.
const CancelsNote = "cancelled"

// CancelledPatterns returns them.
func CancelledPatterns(ctx context.Context, f *frontier.Frontier) ([]string, error) {
	text, err := f.Note(ctx, CancelsNote)
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }), err
}

package status

import (
	"slices"
	"time"

	"example.com/crawl/crawler/internal/summary"
)

// StageName names a stage.
type StageName string

// The stages. A job has the last only if it may render pages.
const (
	Discover StageName = "discover"
	Fetch    StageName = "fetch"
	Process  StageName = "process"
	Render   StageName = "render"
)

// StageCount is the most stages that a job has.
const StageCount = 4

func stageNames() []StageName { return []StageName{Discover, Fetch, Process, Render} }

// Index returns the stage's place in [Progress.Stages], or -1 for an unknown name.
func (n StageName) Index() int { return slices.Index(stageNames(), n) }

// IdleStages returns the first n stages, before they have done anything.
func IdleStages(n int) (stages []StageProgress) {
	for _, name := range stageNames()[:n] {
		stages = append(stages, StageProgress{StageLoad: StageLoad{Name: name}})
	}
	return stages
}

// Start says what a run is about to do.
type Start struct {
	// Continues is set when the output folder already holds this job.
	Continues bool
	// Refreshing is set while a pass of conditional requests is under way.
	Refreshing bool
	// Rebuilding is set when changed settings are being applied to earlier results.
	Rebuilding bool
	// Retrying counts the failures that a retry has queued again.
	Retrying int64
	// Counts is where the job stood before this run.
	Counts summary.Counts
}

// Progress is a snapshot of a running job.
type Progress struct {
	Elapsed time.Duration  `json:"elapsed"`
	Counts  summary.Counts `json:"counts"`
	// Ended and Bytes count the URLs finished and the bytes received in this run.
	Ended int64 `json:"ended"`
	Bytes int64 `json:"bytes"`
	// TotalKnown is set once no more URLs can be found, so that time left can be told.
	TotalKnown bool `json:"total_known"`
	Paused     bool `json:"paused"`
	Stopping   bool `json:"stopping"`
	// Offline is set while the job waits for a lost network.
	Offline bool `json:"offline"`
	// Stages holds discover, fetch, process and, if the job has it, render, in that order.
	Stages []StageProgress `json:"stages"`
	// Transfers lists the large files being received.
	Transfers []Transfer `json:"transfers"`
}

// StageLoad counts one stage's tasks. Concurrency and Running are zero unless the pipeline runs.
type StageLoad struct {
	Name        StageName `json:"name"`
	Concurrency int       `json:"concurrency"`
	Running     int       `json:"running"`
	Queued      int64     `json:"queued"`
	Done        int64     `json:"done"`
	Failed      int64     `json:"failed"`
}

// StageProgress is one stage in this run.
type StageProgress struct {
	StageLoad
	// Busy is the time that the stage's slots spent working, and Blocked the time
	// that they spent waiting for the next stage.
	Busy    time.Duration `json:"busy"`
	Blocked time.Duration `json:"blocked"`
}

// Transfer is one large file on its way. Total is negative when the server did not say.
type Transfer struct {
	URL   string `json:"url"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// Package timeline keeps a job's progress over all its runs in a bounded number of samples.
package timeline

import "time"

const (
	// MaxSamples bounds a timeline. When it is full, every second sample is dropped.
	MaxSamples = 128
	// FirstStep is the spacing of the samples until then.
	FirstStep = 25 * time.Millisecond
)

// Stage is one stage at one moment. All but Queued count from the job's beginning.
type Stage struct {
	Done, Failed, Queued int64
	// SlotTime is the stage's concurrency multiplied by the time that it had it.
	SlotTime time.Duration `json:"Slots"`
	// Busy is the part of SlotTime that went into work, and Blocked the part spent waiting for the next stage.
	Busy, Blocked time.Duration
}

// Sample is a job at one moment.
type Sample struct {
	// At is how long the job had run. The time between runs does not count.
	At time.Duration
	// Ended counts URLs, and Bytes what was received.
	Ended, Bytes int64
	// Stages holds discover, fetch, process and render.
	Stages [4]Stage
}

// Load returns the shares of a stage's slot time, between an earlier sample and s, in
// which it worked and in which it waited for the next stage.
func (s Sample) Load(earlier Sample, stage int) (busy, blocked float64) {
	now, then := s.Stages[stage], earlier.Stages[stage]
	slotTime := float64(max(now.SlotTime-then.SlotTime, 1))
	return min(float64(now.Busy-then.Busy)/slotTime, 1), min(float64(now.Blocked-then.Blocked)/slotTime, 1)
}

// Timeline is samples in order. The zero value is empty.
type Timeline struct {
	Samples []Sample
	// Halvings counts the times that it was full.
	Halvings int
}

// Step returns the spacing that the samples now have.
func (t *Timeline) Step() time.Duration { return FirstStep << t.Halvings }

// Last returns the latest sample, or the zero one.
func (t *Timeline) Last() Sample {
	if len(t.Samples) == 0 {
		return Sample{}
	}
	return t.Samples[len(t.Samples)-1]
}

// Add makes s the latest sample, in place of one that is too close to its predecessor.
func (t *Timeline) Add(s Sample) {
	if n := len(t.Samples); n >= 2 && t.Samples[n-1].At-t.Samples[n-2].At < t.Step()*9/10 {
		t.Samples = t.Samples[:n-1]
	}
	if len(t.Samples) == MaxSamples {
		for i := range MaxSamples / 2 {
			t.Samples[i] = t.Samples[2*i+1]
		}
		t.Samples, t.Halvings = t.Samples[:MaxSamples/2], t.Halvings+1
	}
	t.Samples = append(t.Samples, s)
}

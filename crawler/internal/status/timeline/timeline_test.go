package timeline

import (
	"testing"
	"time"
)

func TestStaysBoundedAndEvenlySpaced(t *testing.T) {
	var line Timeline
	const week = 7 * 24 * time.Hour
	for at := time.Duration(0); at < week; {
		at += min(line.Step(), time.Second)
		line.Add(Sample{At: at, Bytes: int64(at)})
		if len(line.Samples) > MaxSamples || line.Last().At != at {
			t.Fatalf("at %s: %d samples, the last at %s", at, len(line.Samples), line.Last().At)
		}
	}
	if len(line.Samples) < MaxSamples/2 {
		t.Errorf("only %d samples are left", len(line.Samples))
	}
	var before time.Duration
	for _, sample := range line.Samples {
		if gap := sample.At - before; gap <= 0 || gap > 2*week/MaxSamples*2 {
			t.Errorf("a gap of %s before %s", gap, sample.At)
		}
		before = sample.At
	}
}

func TestLoad(t *testing.T) {
	var then, now Sample
	then.Stages[1] = Stage{SlotTime: 100, Busy: 100}
	now.Stages[1] = Stage{SlotTime: 200, Busy: 125, Blocked: 50}
	if busy, blocked := now.Load(then, 1); busy != 0.25 || blocked != 0.5 {
		t.Errorf("busy %g, blocked %g; want 0.25 and 0.5", busy, blocked)
	}
}

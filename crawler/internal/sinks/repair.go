package sinks

import (
	"context"
	"errors"
	"os"
	"time"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// repairsAtOnce is how many URLs are looked at together.
const repairsAtOnce = 1024

type repairSink struct {
	*part.Env
	// before is the job as this run found it.
	before frontier.Job
	began  time.Time
}

// NewRepair returns the sink that repairs the output when a job is run again. It queues the URLs whose files are
// missing, are too short or fail their checksum. In a job that was complete, it also queues those whose failure was
// temporary. It makes no request.
func NewRepair(_ context.Context, env *part.Env) (part.Sink, error) {
	return &repairSink{Env: env, before: env.Frontier.Job(), began: time.Now()}, nil
}

func (*repairSink) Finish(context.Context, *part.RunEnd) error { return nil }

// Repair implements [part.Repairer].
func (s *repairSink) Repair(ctx context.Context) (intact bool, err error) {
	if s.Frontier.Job().Pass != s.before.Pass {
		return true, nil // the new pass looks at each URL as it comes to it
	}
	var entries []*frontier.Entry
	for record, err := range s.Frontier.Records(ctx, frontier.Done, frontier.Failed) {
		if err != nil {
			return false, err
		}
		if record.Pass == s.before.Pass {
			entries = append(entries, record.Entry)
		}
		if len(entries) == repairsAtOnce {
			if err := s.repair(ctx, entries); err != nil {
				return false, err
			}
			entries = entries[:0]
		}
	}
	return true, s.repair(ctx, entries) // a URL that is queued makes the job incomplete by itself
}

func (s *repairSink) repair(ctx context.Context, entries []*frontier.Entry) error {
	again := make([]bool, len(entries))
	err := files.ForEach(s.Output.Store, len(entries), func(i int) (err error) {
		again[i], err = s.needsRepair(ctx, entries[i])
		return err
	})
	var ids []int64
	for i, e := range entries {
		if again[i] {
			ids = append(ids, e.ID)
		}
	}
	if err != nil || len(ids) == 0 {
		return err
	}
	return s.Frontier.Update(ctx, ids, func(e *frontier.Entry) {
		switch e.State {
		case frontier.Failed:
			e.AskAgain(s.before.Round)
		case frontier.Done:
			e.Requeue()
		}
	})
}

func (s *repairSink) needsRepair(ctx context.Context, e *frontier.Entry) (bool, error) {
	if e.State == frontier.Failed {
		failures := e.Fetch.Failures
		inThisRun := len(failures) > 0 && failures[len(failures)-1].At.After(s.began)
		accepted := s.Policy.AcceptChanges && e.Result.Cause == cause.Suspect
		return e.Result.Temporary && (s.before.Complete || accepted) && !inThisRun, nil
	}
	for _, output := range e.Result.Files() {
		if !task.Intact(ctx, s.Output.Store, output) {
			return true, nil
		}
	}
	if e.Options.Checksum == "" || e.Result.Path == "" {
		return false, nil
	}
	err := s.verify(ctx, e)
	if errors.Is(err, seeds.ErrMismatch) {
		return true, nil
	}
	return false, err
}

// verify compares an entry's saved file with the checksum that its list gave.
func (s *repairSink) verify(ctx context.Context, e *frontier.Entry) error {
	path, release, err := s.Output.Store.Local(ctx, e.Result.Path)
	if err != nil {
		return err
	}
	defer release()
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return seeds.Checksum{Algorithm: e.Options.Algorithm, Hex: e.Options.Checksum}.Verify(file)
}

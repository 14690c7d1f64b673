package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"example.com/crawl/storage/frontier"
)

const (
	// upkeepInterval is how often River's leader inserts an upkeep job.
	upkeepInterval = time.Second
	// maxShardJobs bounds the shards that one upkeep job queues, and maxOpenShards the unfinished ones it looks past.
	maxShardJobs  = 64
	maxOpenShards = 16
	// shardAttempts is how often a job tries to pack its shard. The next upkeep job then queues another.
	shardAttempts = 5
)

// upkeepJob asks some worker for the duties that need doing once for the whole cluster.
type upkeepJob struct{}

func (upkeepJob) Kind() string { return "upkeep" }

// shardJob asks some worker to pack a shard of a dataset.
type shardJob struct{ frontier.Shard }

func (shardJob) Kind() string { return "shard" }

func (s *session) upkeep(ctx context.Context, _ *river.Job[upkeepJob]) error {
	return errors.Join(s.queueRetries(ctx), s.queueShards(ctx), s.stored.ForgetIdleWorkers(ctx, rescueAfter))
}

// queueRetries wakes the entries whose time for another attempt has come.
func (s *session) queueRetries(ctx context.Context) error {
	next, err := s.stored.NextRetry(ctx)
	for err == nil && !next.IsZero() && next.Before(time.Now()) {
		next, err = s.stored.Wake(ctx, time.Now())
	}
	return err
}

// queueShards inserts a job for each finished shard that has none.
func (s *session) queueShards(ctx context.Context) error {
	if !s.seeded.Load() || s.stored.Job().ShardSize == 0 {
		return nil
	}
	shards, err := s.stored.UnpackedShards(ctx)
	if err != nil {
		return err
	}
	options := &river.InsertOpts{Queue: shardQueue, MaxAttempts: shardAttempts, UniqueOpts: river.UniqueOpts{
		ByArgs: true,
		ByState: []rivertype.JobState{
			rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable,
			rivertype.JobStateRunning, rivertype.JobStateScheduled,
		},
	}}
	var jobs []river.InsertManyParams
	for i := 0; i < len(shards) && i-len(jobs) < maxOpenShards && len(jobs) < maxShardJobs; i++ {
		isOpen, err := s.stored.ShardIsOpen(ctx, shards[i].Number)
		if err != nil {
			return err
		}
		if !isOpen {
			jobs = append(jobs, river.InsertManyParams{Args: shardJob{shards[i]}, InsertOpts: options})
		}
	}
	if len(jobs) > 0 {
		_, err = s.client.InsertMany(ctx, jobs)
	}
	return err
}

// packShard runs a shard's job. Its ctx is the session's, since the job's ends at a deadline that may be extended.
func (s *session) packShard(ctx context.Context, job *river.Job[shardJob]) error {
	defer s.deadlines.track(job.JobRow)()
	// The dataset's layout may have been stored since this worker last looked.
	if _, err := s.stored.Reload(ctx); err != nil {
		return err
	}
	unpacked, err := s.stored.UnpackedShards(ctx)
	if err == nil && slices.Contains(unpacked, job.Args.Shard) {
		err = s.pack(ctx, job.Args.Shard)
	}
	if err != nil && ctx.Err() == nil {
		s.log.Warn().Err(err).Int64("shard", job.Args.Number).Msg("a shard will be packed again")
	}
	return err
}

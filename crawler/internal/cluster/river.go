package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"example.com/crawl/storage/frontier"
)

// River's queues.
const (
	batchQueue  = "batches"
	shardQueue  = "shards"
	upkeepQueue = "upkeep"
)

// maxBatches bounds the batches that one worker holds. Most of them would be waiting for their hosts.
const maxBatches = 2048

// migrateRiver creates River's tables beside the frontier's.
func migrateRiver(ctx context.Context, db *frontier.Postgres) error {
	config := &rivermigrate.Config{Schema: db.Schema(), Logger: slog.New(slog.DiscardHandler)}
	migrator, err := rivermigrate.New(riverpgxv5.New(db.Pool()), config)
	if err == nil {
		err = db.Alone(ctx, func() error {
			_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("creating the job queue in %s: %w", db, err)
	}
	return nil
}

// newRiverClient returns a client that runs the three kinds of job, and fetches batches only as the limiter allows.
func newRiverClient(
	db *frontier.Postgres, limiter *fetchLimiter, workers *river.Workers,
) (*river.Client[pgx.Tx], error) {
	upkeep := func() (river.JobArgs, *river.InsertOpts) {
		return upkeepJob{}, &river.InsertOpts{Queue: upkeepQueue, MaxAttempts: 1}
	}
	return river.NewClient[pgx.Tx](limitedDriver{riverpgxv5.New(db.Pool()), limiter}, &river.Config{
		Schema:  db.Schema(),
		Logger:  slog.New(slog.DiscardHandler),
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			batchQueue:  {MaxWorkers: maxBatches, FetchPollInterval: 2 * time.Millisecond}, // a limit of 0 costs nothing
			shardQueue:  {MaxWorkers: 1, FetchPollInterval: upkeepInterval / 2},
			upkeepQueue: {MaxWorkers: 1, FetchPollInterval: upkeepInterval / 2},
		},
		PeriodicJobs: []*river.PeriodicJob{
			river.NewPeriodicJob(river.PeriodicInterval(upkeepInterval), upkeep, &river.PeriodicJobOpts{RunOnStart: true}),
		},
		PollOnly:                    true,
		FetchCooldown:               time.Millisecond,
		JobTimeout:                  rescueAfter,
		RescueStuckJobsAfter:        rescueAfter,
		RetryPolicy:                 promptRetries{},
		MaxAttempts:                 math.MaxInt16, // a batch that was given up would keep its URLs for ever
		CompletedJobRetentionPeriod: time.Second,
		ReindexerSchedule:           river.NeverSchedule(),
	})
}

// promptRetries replaces River's backoff, which soon reaches minutes.
type promptRetries struct{}

func (promptRetries) NextRetry(*rivertype.JobRow) time.Time { return time.Now().Add(time.Second) }

// permanentQueueError returns an error if waiting will not mend err, as when one of River's tables is missing or may
// not be used. Otherwise it returns nil.
func permanentQueueError(db *frontier.Postgres, err error) error {
	const syntaxOrAccess = "42" // a class of PostgreSQL's codes
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if ok && strings.HasPrefix(refusal.Code, syntaxOrAccess) {
		return fmt.Errorf("cannot use the job queue in %s: %s", db, refusal.Message)
	}
	return nil
}

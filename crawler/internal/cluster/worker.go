package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/engine"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/shards"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/fetch/retry"
	"example.com/crawl/storage/frontier"
)

// WorkerConfig says which job a worker serves, and how.
type WorkerConfig struct {
	// Where gives the Cluster. Its Output, unless that is the default, is where this machine
	// has the job's folder, and its State a scratch folder for output to S3.
	Where *configs.Profile
	// Adjust, if set, may change the job's pace or credentials for this worker.
	Adjust func(*configs.Profile) error
	// Stay keeps the worker waiting for more when the job is over or stopped.
	Stay bool
}

// Worker runs the pipeline on its share of a job that has been
// submitted to a cluster. Its methods may be called from any goroutine.
type Worker struct {
	options job.Options
	config  WorkerConfig

	stopping context.Context // ends when Stop is called
	stop     context.CancelFunc
	stats    workerStats // of all its sessions
}

// NewWorker returns a worker. Steps and callbacks among the options must be the same for every worker.
func NewWorker(config WorkerConfig, options job.Options) (*Worker, error) {
	if config.Where == nil || config.Where.Cluster.IsZero() {
		return nil, cause.Usagef("a worker needs `cluster`, the postgres:// URL of the job's database")
	}
	w := &Worker{options: options, config: config, stats: workerStats{began: time.Now()}}
	w.stopping, w.stop = context.WithCancel(context.Background())
	w.stats.update(jobView{})
	return w, nil
}

// Stop lets the URLs in flight finish, and leaves the rest to the other workers.
func (w *Worker) Stop() { w.stop() }

// Progress returns the whole job's counts, with the stages and bytes of this worker alone.
func (w *Worker) Progress() status.Progress { return w.stats.progress() }

// Run waits for a job to be submitted, and works on it until it is over or stopped, or
// Stop is called. It joins again whenever it has lost its share, as after an outage.
func (w *Worker) Run(ctx context.Context) error {
	db, err := connect(ctx, w.config.Where.Cluster, w.options.Log)
	if err != nil {
		return err
	}
	defer db.Close()
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	defer context.AfterFunc(w.stopping, stopWaiting)()
	for {
		hasWork, err := w.awaitWork(waiting, db)
		if waiting.Err() != nil {
			return ctx.Err()
		}
		if !hasWork || err != nil {
			return err
		}
		err = w.runSession(ctx, db)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, frontier.ErrUnreachable):
			return err
		case errors.Is(err, frontier.ErrEvicted), errors.Is(err, errOutOfTouch):
			w.options.Log.Warn().
				Msg("joining again, since this worker was out of touch for too long or the job's settings have changed")
		case err != nil:
			return err
		}
	}
}

// awaitWork returns true once there is work, or false if there will be none.
func (w *Worker) awaitWork(ctx context.Context, db *frontier.Postgres) (bool, error) {
	f, logged := db.Frontier(), ""
	for {
		view, err := loadView(ctx, f)
		view.Workers = nil
		w.stats.update(view)
		message, ended := "Waiting for a job", false
		if err == nil {
			ended, err = hasNoMoreWork(ctx, f, &view)
		}
		switch {
		case errors.Is(err, frontier.ErrNoJob):
		case errors.Is(err, frontier.ErrOutdated), view.Job.MigratedFrom != 0 && !view.Job.RecipesMigrated:
			message, ended = "Waiting for the job to be upgraded: submit it again, with this release", false
		case err != nil:
			return false, err
		case ended && view.isOver():
			message = "The job has no more work"
		case ended:
			message = "The job has been stopped; submitting it again continues it"
		case view.Seeded || view.Tally.Open() > 0: // until there is a seed, credentials have no origin
			return true, nil
		}
		if message != logged {
			w.options.Log.Info().Stringer("database", db).Str("detail", message).Msg("idle")
			logged = message
		}
		if ended && !w.config.Stay {
			return false, nil
		}
		if err := retry.Sleep(ctx, viewInterval); err != nil {
			return false, err
		}
	}
}

// hasNoMoreWork reports whether workers have nothing more to do.
func hasNoMoreWork(ctx context.Context, f *frontier.Frontier, view *jobView) (bool, error) {
	if view.mustStop() || !view.isOver() {
		return view.mustStop(), nil
	}
	left, err := f.UnpackedShards(ctx)
	return len(left) == 0 || view.Job.Complete, err
}

// runSession joins the job, runs the pipeline and leaves.
func (w *Worker) runSession(ctx context.Context, db *frontier.Postgres) error {
	machine, _ := os.Hostname() // the name is only for people
	stored, err := db.Join(ctx, fmt.Sprintf("%s:%d", machine, os.Getpid()))
	if err != nil {
		return err
	}
	current := &session{db: db, stored: stored, source: newBatchSource(), log: w.options.Log}
	s := &state.State{Frontier: stored.Frontier}
	err = w.runPipeline(ctx, current, s)
	if err != nil && current.deadlines != nil && current.deadlines.missed() {
		err = errOutOfTouch // whatever has gone wrong may be due to that
	}
	return errors.Join(err, s.Release(), stored.Leave(context.WithoutCancel(ctx)))
}

func (w *Worker) runPipeline(ctx context.Context, current *session, s *state.State) error {
	j, err := w.newJob(current.stored.Job())
	if err != nil {
		return err
	}
	if err := openOutput(ctx, s, current.db, j.Policy.Profile, fmt.Sprint(workerFolder, current.stored.ID)); err != nil {
		return err
	}
	s.LogRetries(j.Log)
	current.orphans = &orphanCleaner{State: s, address: j.Policy.Output}
	_, errCancelled := j.Cancelled.Load(ctx, s.Frontier)
	if err := cmp.Or(j.BindCredentials(ctx, s.Frontier), errCancelled, current.orphans.clear(ctx)); err != nil {
		return err
	}
	config := j.EngineConfig(s)
	config.Env.CrashReport = current.orphans.crashReport
	config.Source = current.source
	e, err := engine.New(ctx, config)
	if err != nil {
		return err
	}
	current.source.dispatcher, current.deadlines = e.Dispatcher, newDeadlines(current.db.Pool())
	current.follower = &follower{worker: w, engine: e, session: current.stored.ID, concurrency: map[string]int{}}
	current.pack = func(ctx context.Context, shard frontier.Shard) error {
		packer := shards.NewPacker(j.Policy, s)
		_, err := packer.Pack(ctx, shard)
		return err
	}
	serveMetrics := func(ctx context.Context) error {
		return status.ServeMetrics(ctx, j.Policy.Metrics, j.Log, e.Progress)
	}
	w.options.Log.Info().Str("kind", string(j.Policy.Kind)).Str("output", j.Policy.Output).Msg("Working on the job")
	err = e.Run(ctx, current.run, engine.AbortOnError(serveMetrics))
	return job.Explain(errors.Join(err, e.Close()), j.Policy.Profile)
}

// newJob returns a job with the submitter's settings and this machine's secrets. It has no seeds.
func (w *Worker) newJob(stored frontier.Job) (*job.Run, error) {
	p, err := fromSubmitter(stored)
	if err == nil && w.config.Adjust != nil {
		err = w.config.Adjust(p)
	}
	if err != nil {
		return nil, err
	}
	p.Cluster, p.Output, p.State = w.config.Where.Cluster, w.config.Where.Output, w.config.Where.State
	locate(p, stored)
	j, err := job.New(p, w.options)
	if err == nil {
		j.AdoptJob(stored)
	}
	return j, err
}

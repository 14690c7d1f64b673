package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/dispatch"
	"example.com/crawl/crawler/internal/engine"
	"example.com/crawl/crawler/internal/job"
	"example.com/crawl/crawler/internal/shards"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/crawler/internal/status"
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

// Worker runs the pipeline on its share of the hosts of a job that has been
// submitted to a cluster. Its methods may be called from any goroutine.
type Worker struct {
	options job.Options
	config  WorkerConfig

	stopOnce sync.Once
	stopped  chan struct{}
	// own adds up this worker's terms.
	own workerStats
}

// NewWorker returns a worker. Steps and callbacks among the options must be the same for every worker.
func NewWorker(config WorkerConfig, options job.Options) (*Worker, error) {
	if config.Where == nil || config.Where.Cluster.IsZero() {
		return nil, cause.Usagef("a worker needs `cluster`, the postgres:// URL of the job's database")
	}
	w := &Worker{options: options, config: config, stopped: make(chan struct{}), own: workerStats{began: time.Now()}}
	w.own.see(View{})
	return w, nil
}

// Stop lets the URLs in flight finish, and then leaves the worker's hosts to the others.
func (w *Worker) Stop() { w.stopOnce.Do(func() { close(w.stopped) }) }

// Progress returns the whole job's counts, with the stages and bytes of this worker alone.
func (w *Worker) Progress() status.Progress { return w.own.progress() }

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
	go func() {
		select {
		case <-w.stopped:
			stopWaiting()
		case <-waiting.Done():
		}
	}()
	for {
		wanted, err := w.await(waiting, db)
		if waiting.Err() != nil {
			return ctx.Err()
		}
		if !wanted || err != nil {
			return err
		}
		switch err := w.serve(ctx, db); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, frontier.ErrUnreachable):
			return err
		case errors.Is(err, frontier.ErrFenced), errors.Is(err, ErrLapsed):
			w.options.Log.Warn().Msg("joining again, since this worker was out of touch for too long or the job's settings have changed")
		case err != nil:
			return err
		}
	}
}

// await returns true once there is work, or false if there will be none.
func (w *Worker) await(ctx context.Context, db *frontier.Postgres) (bool, error) {
	for f, said := db.Frontier(), ""; ; {
		view, err := Look(ctx, f)
		view.Workers = nil
		w.own.see(view)
		news, ended := "Waiting for a job in "+db.String(), false
		if err == nil {
			ended, err = workEnded(ctx, f, &view)
		}
		switch {
		case errors.Is(err, frontier.ErrNoJob), errors.Is(err, frontier.ErrOutdated):
		case err != nil:
			return false, err
		case ended && view.Over():
			news = "The job has no more work"
		case ended:
			news = "The job has been stopped; the command that began it continues it"
		case view.Seeded || view.Tally.Open() > 0: // until there is a seed, credentials have no origin
			return true, nil
		}
		if news != said {
			w.options.Log.Info().Msg(news)
			said = news
		}
		if ended && !w.config.Stay {
			return false, nil
		}
		if err := Rest(ctx); err != nil {
			return false, err
		}
	}
}

// workEnded reports whether workers have nothing more to do.
func workEnded(ctx context.Context, f *frontier.Frontier, view *View) (bool, error) {
	if view.Halted() || !view.Over() {
		return view.Halted(), nil
	}
	left, err := shardsLeft(ctx, f)
	return left == 0 || view.Job.Complete, err
}

// serve is one term.
func (w *Worker) serve(ctx context.Context, db *frontier.Postgres) (err error) {
	term := &Term{DB: db, Log: w.options.Log, Began: time.Now()}
	term.Lease, _ = Lease()     // it was read to connect
	machine, _ := os.Hostname() // the name is only for people
	if term.Member, err = db.Frontier().Enlist(ctx, fmt.Sprintf("%s:%d", machine, os.Getpid()), term.Lease); err != nil {
		return err
	}
	s := &state.State{Frontier: term.Member.Frontier}
	defer func() {
		if err != nil && term.Lapsed() {
			err = ErrLapsed
		}
		err = errors.Join(err, s.Release(), term.Member.Resign(context.WithoutCancel(ctx)))
	}()
	j, err := w.newJob(term.Member.Job())
	if err != nil {
		return err
	}
	if err := openOutput(ctx, s, db, j.Policy.Profile, fmt.Sprint(workerFolder, term.Member.ID)); err != nil {
		return err
	}
	orphans := &orphanCleaner{State: s, address: j.Policy.Output}
	_, errCancelled := j.Cancelled.Load(ctx, s.Frontier)
	if err := cmp.Or(j.BindCredentials(ctx, s.Frontier), errCancelled, orphans.clear(ctx)); err != nil {
		return err
	}
	config := j.EngineConfig(s)
	config.Env.CrashReport = orphans.crashReport
	config.Dispatch = func(c *dispatch.Config) { c.Shared = true }
	e, err := engine.New(ctx, config)
	if err != nil {
		return err
	}
	follower := &follower{worker: w, engine: e, term: term.Member.ID, concurrency: map[string]int{}}
	term.Dispatcher, term.Obey, term.Inherit = e.Dispatcher, follower.obey, orphans.clear
	term.Pack = func(ctx context.Context, shard frontier.Shard) error {
		packer := shards.NewPacker(j.Policy, s)
		_, err := packer.Pack(ctx, shard)
		return err
	}
	w.options.Log.Info().Msgf("Working on the %s job in %s", j.Policy.Kind, j.Policy.Output)
	err = e.Run(ctx, term.Run, engine.Must(func(ctx context.Context) error { return status.ServeMetrics(ctx, j.Policy.Metrics, j.Log, e.Progress) }))
	if err == nil {
		err = term.HandOver(ctx)
	}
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
		j.Follow(stored)
	}
	return j, err
}
